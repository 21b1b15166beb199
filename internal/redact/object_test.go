package redact

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestANameIsKnownByItsPlace(t *testing.T) {
	for want, places := range map[string][]string{
		"text": {
			"spec: {containers: [{name: text}]}",
			"spec: {containers: [{image: text}]}",
			"spec: {env: [{valueFrom: {secretKeyRef: {key: text}}}]}",
			"spec: {env: [{valueFrom: {configMapKeyRef: {key: text}}}]}",
			"spec: {volumes: [{secret: {items: [{key: text}]}}]}",
			"spec: {volumes: [{configMap: {name: text}}]}",
			"spec: {storageClassName: text}",
			"spec: {target: {kind: Widget, name: text}}",
			"metadata: {annotations: {meta.helm.sh/release-name: text}}",
		},
		Hidden: {
			"data: {name: text}",
			"data: {image: text}",
			"data: {secretName: text}",
			"metadata: {labels: {className: text}}",
			"metadata: {annotations: {namespace: text}}",
			"spec: {template: {metadata: {labels: {kind: text}}}}",
			"spec: {values: {users: [{name: text}]}}",
			"spec: {env: {serviceName: text}}",
			"spec: {userName: text}",
			"spec: {externalName: text}",
			"spec: {user: {name: text}}",
			"spec: {license: {key: text}}",
			"spec: {ports: [{port: text}]}",
			"spec: {ports: [{protocol: text}]}",
		},
	} {
		for _, place := range places {
			var u unstructured.Unstructured
			require.NoError(t, yaml.Unmarshal([]byte(place), &u.Object))
			var r Redactor
			r.Add(&u)
			require.Equal(t, want, r.Redact("text"), place)
		}
	}
}

func TestListKeysAreNames(t *testing.T) {
	var u unstructured.Unstructured
	const spec = "spec: {ports: [{port: 8080, protocol: SCTP}], volumeMounts: [{mountPath: /data}], db: {port: 5432}}"
	require.NoError(t, yaml.Unmarshal([]byte(spec), &u.Object))
	var r Redactor
	r.Add(&u)
	require.Equal(t, "8080 SCTP /data (hidden)", r.Redact("8080 SCTP /data 5432"))
}
