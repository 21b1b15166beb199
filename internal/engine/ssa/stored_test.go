package ssa

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/kubetest"
)

func TestAsStored(t *testing.T) {
	const crd = "CustomResourceDefinition.apiextensions.k8s.io/a "
	for _, test := range []struct {
		manifest, path string
		want           any
	}{
		{"Pod/a spec: {overhead: {cpu: 0.5}}", "spec.overhead.cpu", "500m"},
		{"Pod/a spec: {hostPID: false}", "spec.hostPID", nil},
		{"Pod/a spec: {hostUsers: false}", "spec.hostUsers", false},
		{"Pod/a spec: malformed", "kind", nil},
		{"Pod.example.com/a", "kind", nil},
		{crd + "spec: {preserveUnknownFields: false}", "spec.preserveUnknownFields", nil},
		{crd + "spec: {default: false}", "spec.default", false},
		{crd + "spec: {subresources: {status: {}}}", "spec.subresources.status", map[string]any{}},
	} {
		stored := AsStored(kubetest.Object(t, test.manifest))
		assert.Equal(t, test.want, object.Field(stored, strings.Split(test.path, ".")...), test.manifest)
	}
}
