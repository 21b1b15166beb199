package object

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestNormalize(t *testing.T) {
	tests := map[string]struct{ kind, input, want string }{
		"server fields are removed, but zero values and nulls stay": {
			kind: "Service",
			input: `{metadata: {uid: a, labels: {}}, spec: {clusterIP: "", a: false, b: 0, c: {}, d: null},
				status: {a: 1}}`,
			want: `{metadata: {}, spec: {a: false, b: 0, c: {}, d: null}}`,
		},
		"a custom kind with a built-in name is unchanged": {
			kind:  "Secret.a.test",
			input: `{stringData: {a: b}, list: [null], status: {a: 1}}`,
			want:  `{stringData: {a: b}, list: [null], status: {a: 1}}`,
		},
		"stringData overrides data": {
			kind:  "Secret",
			input: `{data: {a: eA==, b: eA==}, stringData: {a: b}}`,
			want:  `{data: {a: Yg==, b: eA==}}`,
		},
		"aggregated rules are removed": {
			kind:  "ClusterRole.rbac.authorization.k8s.io",
			input: `{aggregationRule: {}, rules: []}`,
			want:  `{aggregationRule: {}}`,
		},
		"only a placeholder CA is removed": {
			kind:  "ValidatingWebhookConfiguration.admissionregistration.k8s.io",
			input: `{webhooks: [{clientConfig: {caBundle: Cg==}}, {clientConfig: {caBundle: eA==}}]}`,
			want:  `{webhooks: [{clientConfig: {}}, {clientConfig: {caBundle: eA==}}]}`,
		},
	}
	for name, test := range tests {
		kind := schema.ParseGroupKind(test.kind).WithVersion("v1")
		want := parseObject(t, test.want)
		want.SetGroupVersionKind(kind)
		u := parseObject(t, test.input)
		u.SetGroupVersionKind(kind)
		Normalize(u)
		assert.Equal(t, want, u, name)
	}
}

func TestWithoutNulls(t *testing.T) {
	const spec = "spec: {a: null, list: [null], pools: [{patch: {a: null}}]}}"
	for apiVersion, want := range map[string]string{
		"example.com/v1":      "spec: {list: [null], pools: [{patch: {}}]}}",
		"apps.openyurt.io/v1": "spec: {list: [null], pools: [{patch: {a: null}}]}}",
	} {
		head := "{kind: A, apiVersion: " + apiVersion + ", "
		u := parseObject(t, head+spec)
		assert.Equal(t, parseObject(t, head+want), WithoutNulls(u))
		assert.Equal(t, parseObject(t, head+spec), u)
	}
}
