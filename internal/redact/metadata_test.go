package redact

import (
	"encoding/base64"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func isCopy(key, value string) bool {
	data := map[string]any{}
	for key, value := range map[string]string{"pass": `hun"ter 2?`, "user": "robot", "pin": "417", "ns": "shop"} {
		data[key] = base64.StdEncoding.EncodeToString([]byte(value))
	}
	metadata := map[string]any{"name": "db", "namespace": "shop", "annotations": map[string]any{key: value}}
	secret := &unstructured.Unstructured{Object: map[string]any{"metadata": metadata, "data": data}}
	return len(SensitiveMetadataKeys(secret, "annotations")) > 0
}

func TestCopiesAreFoundByTheirValue(t *testing.T) {
	for name, value := range map[string]string{
		"plain":               `it is hun"ter 2?`,
		"short":               "417",
		"base64":              "x aHVuInRlciAyPw==",
		"base64 for a label":  "v-aHVuInRlciAyPw",
		"JSON":                `["hun\"ter 2?"]`,
		"URL":                 "hun%22ter+2%3F",
		"hex":                 "68756e2274657220323f",
		"compressed":          "H4sIAAAAAAAA/8oozStJLTICBAAA//8",
		"a digest":            "2ab96390c7dbe3439de74d0c9b0b1767",
		"old, in JSON":        `{"data":{"gone":"b2xk"}}`,
		"old, escaped twice":  `"{\"stringData\":{\"gone\":\"old\"}}"`,
		"old, in YAML":        "stringData:\n  gone: old",
		"old, in a patch":     `[{"op":"add","path":"/data/gone","value":"b2xk"}]`,
		"old, as a setting":   "pass=hunter1",
		"old, in base64":      "aHVudGVyMQ==",
		"old, in a URL":       "postgres://app:hunter1@db/shop",
		"old, in a data line": "password: hunter1",
	} {
		require.True(t, isCopy("a.test/note", value), name)
	}
}

func TestCopiesAreFoundByTheirKey(t *testing.T) {
	for _, key := range []string{
		"pass", "a.test/pass", "a.test/previous", "a.test/old-value", "a.test/adminPassword", "kapp.k14s.io/original",
		"kubectl.kubernetes.io/last-applied-configuration", "a.test/data-hash",
	} {
		require.True(t, isCopy(key, "hunter1"), key)
	}
}

func TestOrdinaryMetadataIsNotACopy(t *testing.T) {
	for key, value := range map[string]string{
		"team":                               "payments",
		"environment":                        "production",
		"backup":                             "daily",
		"replicate-from":                     "shop",
		"a.test/copy":                        "true",
		"a.test/password-rotated-at":         "2026-01-02T03:04:05Z",
		"a.test/docs":                        "https://example.com/runbooks/databases/rotation",
		"a.test/owners":                      `{"team": "payments"}`,
		"a.test/id":                          "0b7c6f3e-5a0e-4d55-9c1b-2f6f0c1d7e88",
		"kapp.k14s.io/app":                   "1700000000000000000",
		"kubernetes.io/service-account.name": "robot",
		"app.kubernetes.io/name":             "robot",
	} {
		require.False(t, isCopy(key, value), key)
	}
}
