package ssa

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/kubetest"
)

func invalid(paths ...string) error {
	var causes field.ErrorList
	for _, path := range paths {
		causes = append(causes, &field.Error{Type: field.ErrorTypeForbidden, Field: path})
	}
	return apierrors.NewInvalid(object.Deployment, "a", causes)
}

func TestErrorsAreClassified(t *testing.T) {
	forbidden := func(why string) error { return apierrors.NewForbidden(schema.GroupResource{}, "a", errors.New(why)) }
	for name, test := range map[string]struct {
		err                   error
		rbac, lacksDependency bool
	}{
		"RBAC":                     {forbidden(`User "a" cannot patch resource "pods"`), true, false},
		"admission":                {forbidden("pods cannot be privileged"), false, false},
		"a missing ServiceAccount": {forbidden("error looking up service account n/a"), false, true},
		"a missing namespace":      {apierrors.NewNotFound(schema.GroupResource{}, "n"), false, true},
		"not from the server":      {errors.New("it cannot get resource: status unknown for quota"), false, false},
	} {
		require.Equal(t, test.rbac, IsDeniedByRBAC(test.err), name)
		require.Equal(t, test.lacksDependency, LacksDependency(test.err), name)
		require.Empty(t, InvalidFields(test.err), name)
	}
}

func TestConflictPatchRemovesAnUndeclaredField(t *testing.T) {
	live := kubetest.Object(t,
		"Deployment.apps/a spec: {replicas: 3, strategy: {type: RollingUpdate, rollingUpdate: {}}}")
	declared := kubetest.Object(t, "Deployment.apps/a spec: {strategy: {type: Recreate}}")
	require.Equal(t, []ConflictPatch{{
		Paths: []string{".spec.strategy"},
		Patch: map[string]any{
			"spec": map[string]any{"strategy": map[string]any{"type": "Recreate", "rollingUpdate": nil}},
		},
	}}, ConflictPatches(invalid("spec.strategy.rollingUpdate"), live, declared))
}

func TestConflictPatchesStayNarrow(t *testing.T) {
	live := kubetest.Object(t, "Pod/a spec: {same: {a: 1}, outer: {inner: {b: 1}}, containers: [{name: a, tty: true}]}")
	declared := kubetest.Object(t, "Pod/a spec: {same: {a: 1}, outer: {inner: {a: 1}}, containers: [{name: a}]}")
	for rejected, want := range map[string][]string{
		"spec.outer.inner.a":     {".spec.outer.inner", ".spec.outer"},
		"spec.outer":             nil,
		"spec.same.a":            nil,
		"spec.containers[0].tty": nil,
		"metadata.labels.a":      nil,
		"spec.outer[key].a":      nil,
	} {
		var paths []string
		for _, patch := range ConflictPatches(invalid(rejected), live, declared) {
			paths = append(paths, patch.Paths...)
		}
		require.Equal(t, want, paths, rejected)
	}
	require.Empty(t, ConflictPatches(errors.New("no response"), live, declared))
}

func TestEnclosingNeverLeavesAListItem(t *testing.T) {
	require.Equal(t, ".spec.containers[*].env[*]", enclosing("spec.containers[0].env[12].value", 2))
}

func TestKeepExplicitDefaults(t *testing.T) {
	tolerating := func(kind, fields string) string {
		return kind + "/a spec: {template: {spec: {tolerations: [{" + fields + "}]}}}"
	}
	deployment := func(fields string) string { return tolerating("Deployment.apps", fields) }
	widget := func(fields string) string { return tolerating("Widget.example.com", fields) }
	set := func(fields string) string {
		return "StatefulSet.apps/a spec: {volumeClaimTemplates: [{metadata: {" + fields + "}}]}"
	}
	for name, test := range map[string]struct{ live, declared, want string }{
		"a default":              {deployment("operator: Equal"), deployment(""), deployment("operator: Equal")},
		"another value":          {deployment("operator: Exists"), deployment(""), deployment("")},
		"a custom kind":          {widget("operator: Equal"), widget(""), widget("")},
		"a template's namespace": {set("namespace: a"), set(""), set("namespace: a")},
		"a declared namespace":   {set("namespace: a"), set("namespace: b"), set("namespace: b")},
		"no namespace":           {set(""), set(""), set("")},
		"a declared value": {
			deployment("optional: false"),
			deployment("optional: true"),
			deployment("optional: true"),
		},
	} {
		declared := kubetest.Object(t, test.declared)
		KeepExplicitDefaults(kubetest.Object(t, test.live), declared)
		require.Equal(t, kubetest.Object(t, test.want), declared, name)
	}
}

// managedBy returns metadata in which each manager has applied the field of spec that is named after it.
func managedBy(managers ...string) string {
	var entries []string
	for _, manager := range managers {
		fields := "{'f:spec': {'f:template': {}, 'f:" + manager + "': {}}}"
		entries = append(entries, "{manager: "+manager+", operation: Apply, fieldsV1: "+fields+"}")
	}
	return "metadata: {uid: '1', managedFields: [" + strings.Join(entries, ", ") + "]}"
}

func TestExtract(t *testing.T) {
	const (
		restarted = "template: {metadata: {annotations: {kubectl.kubernetes.io/restartedAt: today}}}"
		spec      = "spec: {kubewright: 1, kubectl: 1, kubelet: 1, " + restarted + "}"
	)
	for name, test := range map[string]struct{ metadata, want string }{
		"applied by a resource": {managedBy("kubewright", "kubectl"), "kubewright: 1, " + restarted},
		"written by others":     {managedBy("kubectl", "kubelet"), "kubectl: 1, template: {metadata: {}}"},
		"no managed fields": {
			"metadata: {uid: '1', ownerReferences: [{name: a}], labels: {kubewright.io/owner: us}}",
			"kubewright: 1, kubectl: 1, kubelet: 1, template: {metadata: {}}",
		},
	} {
		live := kubetest.Object(t, "Deployment.apps/n/a "+spec+", "+test.metadata)
		unchanged := live.DeepCopy()
		require.Equal(t, kubetest.Object(t, "Deployment.apps/n/a spec: {"+test.want+"}"), Extract(live), name)
		require.Equal(t, unchanged, live, name)
	}
}

func TestIsControlPlaneOnly(t *testing.T) {
	require.True(t, IsControlPlaneOnly(kubetest.Object(t, "Pod/a "+managedBy("kubelet", "kube-scheduler"))))
	require.False(t, IsControlPlaneOnly(kubetest.Object(t, "Pod/a "+managedBy("kubelet", "kubectl"))))
	require.False(t, IsControlPlaneOnly(kubetest.Object(t, "Pod/a")))
}

func TestReplacedValuesAreDeclaredAndDifferent(t *testing.T) {
	live := kubetest.Object(t, "Secret/a data: {same: YQ==, changed: Yg==, undeclared: Yw==}")
	declared := kubetest.Object(t, "Secret/a data: {same: YQ==, changed: ZA==, added: ZQ==}")
	require.Equal(t, []string{"b"}, ReplacedValues(live, declared))
}

func TestSecretCopies(t *testing.T) {
	declared := kubetest.Object(t, "Secret/a metadata: {annotations: {declared: text}}")
	for annotation, isCopy := range map[string]bool{
		object.LastAppliedAnnotation + ": text": true,
		"note: it was password":                 true,
		"note: cGFzc3dvcmQ=":                    true,
		"note: short":                           false,
		"declared: password":                    false,
		"kubewright.io/journal: password":       false,
	} {
		live := kubetest.Object(t, "Secret/a metadata: {annotations: {"+annotation+"}}")
		require.Equal(t, isCopy, len(SecretCopies(live, declared, []string{"password", "short"})) > 0, annotation)
	}
}
