package simulate

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/sprig/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/redact"
)

// The two variants of a stand-in have no character in common, so they differ whatever part a template takes.

// certificate has the fields of Sprig's own type, which is not exported.
type certificate struct{ Cert, Key string }

// sprigFuncs is read before any stand-in replaces them.
var sprigFuncs = sprig.GenericFuncMap()

// standInFuncs replaces each template function whose result differs between two runs.
func (r *renderer) standInFuncs() map[string]any {
	letters := func(count int) string { return r.draw(count, "abcdefghijklm", "nopqrstuvwxyz") }
	text := func(...any) string { return letters(32) }
	newCertificate := func(...any) certificate { return certificate{letters(32), letters(32)} }
	funcs := map[string]any{
		"randAlpha":    letters,
		"randAlphaNum": letters,
		"randAscii":    letters,
		"randNumeric":  func(count int) string { return r.draw(count, "1234", "56789") },
		"randBytes":    func(count int) string { return base64.StdEncoding.EncodeToString([]byte(letters(count))) },
		"randInt":      func(low, high int) int { return choose(r, low, high-1) },
		"uuidv4":       func() string { return r.draw(36, "abc", "def") },
		"shuffle":      func(s string) string { return letters(len(s)) },
		"keys":         r.keys,
		"values":       r.values,

		"bcrypt": text, "htpasswd": text, "encryptAES": text, "genPrivateKey": text,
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

// draw returns another text each time, so that two random names do not collide.
func (r *renderer) draw(count int, first, second string) string {
	alphabet := choose(r, first, second)
	r.draws++
	seed := sha256.Sum256(fmt.Append(nil, r.draws))
	text := make([]byte, max(count, 0))
	for i := range text {
		text[i] = alphabet[int(seed[i%len(seed)])%len(alphabet)]
	}
	return string(text)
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
			slices.Reverse(keys)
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
	return choose(r, time.Date(2021, 1, 2, 3, 4, 5, 6, time.UTC), time.Date(2134, 11, 27, 18, 39, 47, 8e8, time.UTC))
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
	text := fmt.Sprintf(pick(variant, "a%x", "zz%Xz"), hash)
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
