package object

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestNormalize(t *testing.T) {
	tests := map[string]struct{ kind, input, want string }{
		"server fields and nulls are removed, but zero values stay": {
			kind: "Service",
			input: `{metadata: {uid: a, labels: {}}, spec: {clusterIP: "", a: false, b: 0, c: {}, d: null},
				status: {a: 1}}`,
			want: `{metadata: {}, spec: {a: false, b: 0, c: {}}}`,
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
		"nulls in an OpenYurt patch stay": {
			kind:  "YurtAppSet.apps.openyurt.io",
			input: `{spec: {a: null, pools: [{patch: {a: null}}]}}`,
			want:  `{spec: {pools: [{patch: {a: null}}]}}`,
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
