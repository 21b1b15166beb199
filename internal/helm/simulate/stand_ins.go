package simulate

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/sprig/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/redact"
)

// A stand-in has the form of the real value, so that a template can take it apart. The random parts of its two variants
// have no character in common, so they differ whatever part the template takes.

// certificate has the fields of Sprig's own type, which is not exported.
type certificate struct{ Cert, Key string }

// sprigFuncs is read before any stand-in replaces them.
var sprigFuncs = sprig.GenericFuncMap()

// standInFuncs replaces each template function whose result differs between two runs.
func (r *renderer) standInFuncs() map[string]any {
	drawFrom := func(alphabets ...alphabet) func(int) string {
		return func(count int) string { return r.draw(count, alphabets...) }
	}
	text := drawFrom(lowercase, uppercase, digits)
	bcrypt := func(string) string { return "$2a$10$" + text(53) }
	pem := func(label string) string {
		return fmt.Sprintf("-----BEGIN %s-----\n%s\n-----END %[1]s-----\n", label, text(64))
	}
	newCertificate := func(...any) certificate { return certificate{pem("CERTIFICATE"), pem("RSA PRIVATE KEY")} }
	funcs := map[string]any{
		"randAlpha":    drawFrom(lowercase, uppercase),
		"randAlphaNum": text,
		"randAscii":    text,
		"randNumeric":  drawFrom(digits),
		"randBytes":    func(count int) string { return base64.StdEncoding.EncodeToString([]byte(text(count))) },
		"randInt":      r.randInt,
		"uuidv4":       r.uuid,
		"shuffle":      func(s string) string { return text(len(s)) },
		"keys":         r.keys,
		"values":       r.values,

		"bcrypt":        bcrypt,
		"htpasswd":      func(user, password string) string { return user + ":" + bcrypt(password) },
		"encryptAES":    func(_, _ string) string { return text(44) },
		"genPrivateKey": func(string) string { return pem("PRIVATE KEY") },

		"genCA": newCertificate, "genCAWithKey": newCertificate,
		"genSelfSignedCert": newCertificate, "genSelfSignedCertWithKey": newCertificate,
		"genSignedCert": newCertificate, "genSignedCertWithKey": newCertificate,
		"buildCustomCert": func(cert, key string) certificate { return certificate{decoded(cert), decoded(key)} },

		"now": r.now,
		"ago": func(any) string { return choose(r, "1h2m3s", "45h56m57s") },
	}
	maps.Copy(funcs, r.dateFuncs())
	return funcs
}

func choose[T any](r *renderer, first, second T) T {
	r.UsedStandIns = true
	return pick(r.Variant, first, second)
}

// alphabet has the characters for each variant. They spell no YAML boolean, and stay apart in base64.
type alphabet struct{ first, second string }

var (
	lowercase  = alphabet{"abcdefghij", "lmpqrstuvw"}
	uppercase  = alphabet{"ABCDEFGHIJ", "LMPQRSTUVW"}
	digits     = alphabet{"1234", "6789"}
	hexLetters = alphabet{"abc", "def"}
)

// draw takes from the alphabets in turn. It returns another text each time, so that two random names do not collide.
func (r *renderer) draw(count int, alphabets ...alphabet) string {
	r.draws++
	seed := sha256.Sum256(fmt.Append(nil, r.draws))
	text := make([]byte, max(count, 0))
	for i := range text {
		next := alphabets[i%len(alphabets)]
		characters := choose(r, next.first, next.second)
		text[i] = characters[int(seed[i%len(seed)])%len(characters)]
	}
	return string(text)
}

func (r *renderer) uuid() string {
	var groups []string
	for _, length := range []int{8, 4, 4, 4, 12} {
		groups = append(groups, r.draw(length, hexLetters, digits))
	}
	return strings.Join(groups, "-")
}

// randInt has variants that are a large prime apart, so that their quotients and their remainders differ too.
func (r *renderer) randInt(low, high int) int {
	distance := high - 1 - low
	for distance > 1 && !big.NewInt(int64(distance)).ProbablyPrime(0) {
		distance--
	}
	return choose(r, low, low+distance)
}

func decoded(text string) string {
	data, _ := base64.StdEncoding.DecodeString(text)
	return string(data)
}

// keys stands in for Sprig's function, which returns a map's keys in random order.
func (r *renderer) keys(dicts ...map[string]any) []string {
	all := []string{}
	for _, dict := range dicts {
		keys := slices.Sorted(maps.Keys(dict))
		if len(keys) > 1 && choose(r, false, true) {
			keys = slices.Concat(keys[1:], keys[:1]) // No key stays in its place.
		}
		all = append(all, keys...)
	}
	return all
}

func (r *renderer) values(dict map[string]any) []any {
	values := []any{}
	for _, key := range r.keys(dict) {
		values = append(values, dict[key])
	}
	return values
}

func (r *renderer) now() time.Time {
	return choose(r, time.Date(2021, 1, 2, 3, 4, 5, 6, time.UTC), time.Date(2134, 11, 29, 18, 39, 47, 8e8, time.UTC))
}

// dateFuncs wraps the functions that take the current time in place of an invalid one, or measure the time since one.
func (r *renderer) dateFuncs() map[string]any {
	inZone := func(layout string, date any, zone string) string {
		switch date.(type) {
		case time.Time, *time.Time, int, int32, int64:
		default:
			date = r.now()
		}
		return sprigFuncs["dateInZone"].(func(string, any, string) string)(layout, date, zone)
	}
	return map[string]any{
		"dateInZone":     inZone,
		"date_in_zone":   inZone,
		"htmlDateInZone": func(date any, zone string) string { return inZone(time.DateOnly, date, zone) },
		"date":           func(layout string, date any) string { return inZone(layout, date, "Local") },
		"htmlDate":       func(date any) string { return inZone(time.DateOnly, date, "Local") },
		"durationRound": func(duration any) string {
			if _, isTime := duration.(time.Time); isTime {
				return choose(r, "1h", "2d")
			}
			return sprigFuncs["durationRound"].(func(any) string)(duration)
		},
	}
}

// secretStandIn returns what a template gets for a value in a Secret's data, given the value's hash.
func secretStandIn(hash string, variant Variant) string {
	if hash == "" {
		return ""
	}
	text := fmt.Sprintf("a%x", hash)
	if variant == Second {
		toLetter := func(digit rune) rune { return 'G' + rune(strings.IndexRune("0123456789abcdef", digit)) }
		text = strings.Map(toLetter, text) + "zzz" // Its length differs in base64 too.
	}
	return base64.StdEncoding.EncodeToString([]byte(text))
}

var (
	quotedWord = regexp.MustCompile(`"([\w./-]{1,64})"`)
	// fieldChain matches a template's access to a field of an object, such as .status.loadBalancer.
	fieldChain = regexp.MustCompile(`\.(?:data|metadata|spec|status)(?:\.\w+)+`)
)

// standInObject returns an object that has every field that the chart's templates may read, as far as their text shows.
func (r *renderer) standInObject(query Query) unstructured.Unstructured {
	value := choose(r, "1.1.1", "22.22.22")
	if query.Kind == "Secret" {
		value = base64.StdEncoding.EncodeToString([]byte(value))
	}
	keys := map[string]any{}
	content := map[string]any{}
	var chains []string
	eachAction(r.chart, func(action []byte) {
		for _, word := range quotedWord.FindAllSubmatch(action, -1) {
			keys[string(word[1])] = value
		}
		chains = append(chains, fieldChain.FindAllString(string(action), -1)...)
	})
	for _, word := range redact.Strings(r.chart.Values) { // The user's values must not become keys.
		keys[word] = value
	}
	for _, path := range [][]string{{"data"}, {"spec"}, {"metadata", "labels"}, {"metadata", "annotations"}} {
		_ = unstructured.SetNestedMap(content, keys, path...)
	}
	// Longer chains go first, and a shorter one then finds its field taken.
	slices.SortFunc(chains, func(a, b string) int { return strings.Count(b, ".") - strings.Count(a, ".") })
	for _, chain := range chains {
		setIfAbsent(content, strings.Split(chain, ".")[1:], value)
	}
	u := unstructured.Unstructured{Object: content}
	u.SetAPIVersion(query.APIVersion)
	u.SetKind(query.Kind)
	u.SetNamespace(query.Namespace)
	u.SetName(cmp.Or(query.Name, choose(r, "a", "zz")))
	return u
}

func setIfAbsent(content map[string]any, path []string, value string) {
	for _, name := range path[:len(path)-1] {
		if _, isMap := content[name].(map[string]any); !isMap {
			content[name] = map[string]any{}
		}
		content = content[name].(map[string]any)
	}
	if name := path[len(path)-1]; content[name] == nil {
		content[name] = value
	}
}
