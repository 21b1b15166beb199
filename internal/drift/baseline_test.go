package drift

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

var tracker = Tracker{Manager: "kubewright", Salt: "salt"}

func parse(t *testing.T, text string) map[string]any {
	t.Helper()
	var content map[string]any
	require.NoError(t, utilyaml.Unmarshal([]byte(text), &content))
	return content
}

// newObject builds an object from YAML: its content, and then its managedFields entries.
func newObject(t *testing.T, content string, entries ...string) *unstructured.Unstructured {
	t.Helper()
	var managedFields []any
	for _, entry := range entries {
		managedFields = append(managedFields, parse(t, entry))
	}
	u := &unstructured.Unstructured{Object: parse(t, content)}
	u.SetAPIVersion("v1")
	u.Object["metadata"] = map[string]any{"managedFields": managedFields}
	return u
}

func applied(fields string) string {
	return "{manager: kubewright, operation: Apply, apiVersion: v1, fieldsType: FieldsV1, fieldsV1: " + fields + "}"
}

func updated(manager, fields string) string {
	return "{manager: " + manager + ", operation: Update, fieldsV1: " + fields + "}"
}

func TestHashIsStable(t *testing.T) {
	content := map[string]any{"b": "<", "a": 1}
	require.Equal(t, "tXPpPkS21Rf6", Hash("salt", content))
	require.NotEqual(t, Hash("salt", content), Hash("pepper", content))
}

func TestRecordedStepKeys(t *testing.T) {
	hash := func(text string) string { return Hash("salt", parse(t, "value: "+text)["value"]) }
	for name, test := range map[string]struct {
		item, key, want string
		confidential    bool
	}{
		"name":       {item: "{name: web}", key: `k:{"name":"web"}`},
		"escaped":    {item: "{name: a<é}", key: `k:{"name":"a\u003cé"}`},
		"port":       {item: "{port: 2000000, protocol: TCP}", key: `k:{"port":2000000,"protocol":"TCP"}`},
		"index":      {item: "a", key: "i:0"},
		"set text":   {item: "a", key: `v:"a"`, want: "#:" + hash("a")},
		"set number": {item: "2000000", key: "v:2000000", want: "#:" + hash("2000000")},
		"private key": {
			item: "{port: 80, ip: a}",
			key:  `k:{"ip":"a","port":80}`,
			want: "#ip,port:" + hash("{ip: a, port: 80}"),
		},
		"confidential": {
			item:         "{name: web}",
			key:          `k:{"name":"web"}`,
			want:         "#name:" + hash("{name: web}"),
			confidential: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			tracker := Tracker{Manager: "kubewright", Salt: "salt", Sensitive: test.confidential}
			reply := newObject(t, "{list: ["+test.item+"], other: 1}", applied("{f:list: {'"+test.key+"': {}}}"))
			stored, err := json.Marshal(tracker.Record(reply))
			require.NoError(t, err)
			key := cmp.Or(test.want, test.key)
			var order string
			if strings.HasPrefix(test.key, "k:") {
				order = fmt.Sprintf(`,"o":%q`, Hash("salt", []string{key}))
			}
			want := fmt.Sprintf(`{"f":{"f:list":{"f":{%q:{"h":%q}}%s}}}`, key, hash(test.item), order)
			require.Equal(t, want, string(stored))
		})
	}
}

func TestRecordNeedsAnApplyByTheManager(t *testing.T) {
	status := "{manager: kubewright, operation: Apply, subresource: status, fieldsV1: {f:a: {}}}"
	require.Nil(t, tracker.Record(newObject(t, "{a: 1}", updated("kubewright", "{f:a: {}}"), status)))
}
