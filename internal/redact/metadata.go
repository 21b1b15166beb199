package redact

import (
	"encoding/base64"
	"encoding/hex"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

const credentialWords = `password|passwd|token|credentials?`

var (
	// wellKnownKey matches keys whose values are names, which are public even if the Secret's data has them too.
	wellKnownKey = regexp.MustCompile(`^(kubernetes\.io/service-account\.|` +
		`(app\.kubernetes\.io|meta\.helm\.sh|helm\.sh|cert-manager\.io|kubewright\.io)/)`)
	// suspiciousKey matches a key name that suggests a credential, a previous value or a digest.
	suspiciousKey = regexp.MustCompile(`(?i)^(previous|old|original)([-_.]|$)|last-applied|` +
		`(` + credentialWords + `)$|` +
		`(^|[-_.])(previous|old|original|copy|hash|checksum|digest)$`)
	// encoded matches text that may be compressed data or a digest, from which a password could be guessed.
	encoded   = regexp.MustCompile(`[\w+/-]{20,}`)
	hexDigest = regexp.MustCompile(`(?i)[0-9a-f]{32}`)
	// urlWithPassword matches a connection string.
	urlWithPassword = regexp.MustCompile(`://[^\s/]*:\S+@`)
)

// SensitiveMetadataKeys returns the keys of a Secret's "labels" or "annotations" that may hold a copy of its data.
// Comparing with the current data misses a copy of an old value, so key names and value formats are checked too.
func SensitiveMetadataKeys(secret *unstructured.Unstructured, field string) []string {
	finder := newCopyFinder(secret)
	var keys []string
	for _, key := range slices.Sorted(maps.Keys(object.Map(secret.Object, "metadata", field))) {
		if finder.isCopy(key, object.String(secret.Object, "metadata", field, key)) {
			keys = append(keys, key)
		}
	}
	return keys
}

type copyFinder struct {
	name, namespace string
	data            map[string]string
	values          Redactor
	// dataField matches a key of the Secret's data where it is set in JSON, YAML, a patch or key=value lines.
	dataField *regexp.Regexp
}

func newCopyFinder(secret *unstructured.Unstructured) *copyFinder {
	f := &copyFinder{name: secret.GetName(), namespace: secret.GetNamespace(), data: object.SecretData(secret)}
	fields := []string{"data", "stringData", credentialWords}
	for key, value := range f.data {
		fields = append(fields, regexp.QuoteMeta(key))
		for _, form := range []string{value, strings.TrimSpace(value)} {
			f.values.AddValue(form)
			if len(form) >= minLength {
				f.values.AddValue(url.QueryEscape(form))
				f.values.AddValue(hex.EncodeToString([]byte(form)))
				f.values.AddValue(base64.RawURLEncoding.EncodeToString([]byte(form)))
			}
		}
	}
	f.dataField = regexp.MustCompile(`(?i)\b(` + strings.Join(fields, "|") + `)[\\"' ]*[:=]|"/data\b`)
	return f
}

func (f *copyFinder) isCopy(key, value string) bool {
	if wellKnownKey.MatchString(key) || slices.Contains([]string{"", "true", "false", f.name, f.namespace}, value) {
		return false
	}
	_, isDataKey := f.data[path.Base(key)]
	return isDataKey || suspiciousKey.MatchString(path.Base(key)) || f.containsSecretValue(value) ||
		f.dataField.MatchString(value) || urlWithPassword.MatchString(value) || isEncoded(value)
}

func (f *copyFinder) containsSecretValue(text string) bool {
	for _, value := range f.data { // A Redactor ignores short values.
		if text == value || text == base64.StdEncoding.EncodeToString([]byte(value)) {
			return true
		}
	}
	return f.values.Redact(text) != text
}

func isEncoded(text string) bool {
	isMixedCase := func(run string) bool { return run != strings.ToLower(run) && run != strings.ToUpper(run) }
	if hexDigest.MatchString(text) || slices.ContainsFunc(encoded.FindAllString(text, -1), isMixedCase) {
		return true
	}
	decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "="))
	isBinary := func(r rune) bool { return r >= utf8.RuneSelf || (!unicode.IsPrint(r) && !unicode.IsSpace(r)) }
	return err == nil && len(decoded) >= minLength && !strings.ContainsFunc(string(decoded), isBinary)
}
