package immutable

import (
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/kubetest"
)

const sealed = "ConfigMap/a immutable: true, data: {k: v}"

func TestChangedSince(t *testing.T) {
	for name, test := range map[string]struct {
		before, after string
		want          []string
	}{
		"no change":         {"Secret/a type: a", "Secret/a type: a", nil},
		"a mutable field":   {"Secret/a data: {k: a}", "Secret/a data: {k: b}", nil},
		"changed":           {"Secret/a type: a", "Secret/a type: b", []string{".type"}},
		"added":             {"Secret/a", "Secret/a type: a", []string{".type"}},
		"removed":           {"Secret/a type: a", "Secret/a", []string{".type"}},
		"sealed data":       {sealed, "ConfigMap/a immutable: true, data: {k: w}", []string{".data"}},
		"unsealed":          {sealed, "ConfigMap/a data: {k: v}", []string{".immutable"}},
		"sealed just now":   {"ConfigMap/a data: {k: w}", sealed, nil},
		"a custom namesake": {"Secret.example.com/a immutable: true, type: a", "Secret.example.com/a", nil},
	} {
		hashes := Hashes("salt", kubetest.Object(t, test.before))
		require.Equal(t, test.want, ChangedSince(hashes, "salt", kubetest.Object(t, test.after)), name)
	}
}

func TestDiffering(t *testing.T) {
	const pod = "Pod/a spec: {containers: [{name: a}]}"
	for name, test := range map[string]struct {
		declared, live string
		want           []string
	}{
		"not declared":      {"Secret/a", "Secret/a type: a", nil},
		"another value":     {"Secret/a type: a", "Secret/a type: b", []string{".type"}},
		"not live":          {"Secret/a type: a", "Secret/a", []string{".type"}},
		"defaults":          {pod, "Pod/a spec: {dnsPolicy: None, containers: [{name: a, tty: false}]}", nil},
		"another list item": {pod, "Pod/a spec: {containers: [{name: b}]}", []string{".spec"}},
		"a longer list":     {pod, "Pod/a spec: {containers: [{name: a}, {name: b}]}", []string{".spec"}},
		"live is sealed":    {"ConfigMap/a data: {k: w}", sealed, []string{".data"}},
		"live is unsealed":  {sealed, "ConfigMap/a data: {k: w}", nil},
	} {
		require.Equal(t, test.want, Differing(kubetest.Object(t, test.declared), kubetest.Object(t, test.live)), name)
	}
}

func TestRemoveLeavesSealedData(t *testing.T) {
	secret := kubetest.Object(t, "Secret/a type: a, immutable: true, data: {k: v}")
	Remove(secret)
	require.Equal(t, kubetest.Object(t, "Secret/a immutable: true, data: {k: v}"), secret)
}

func TestRejected(t *testing.T) {
	for message, want := range map[string][]string{
		"field is immutable":      {".spec"},
		"may not change once set": {".spec"},
		"cannot be changed":       {".spec"},
		"updates to statefulset spec for other fields are forbidden": {".spec"},
		"must be positive": nil,
	} {
		causes := field.ErrorList{field.Forbidden(field.NewPath("spec"), message)}
		require.Equal(t, want, Rejected(apierrors.NewInvalid(object.Pod, "a", causes)), message)
	}
	require.Empty(t, Rejected(apierrors.NewBadRequest("field is immutable")))
}

func TestKnown(t *testing.T) {
	for live, want := range map[string][]string{
		"Secret/a":           {".type"},
		sealed:               {".data"},
		"StatefulSet.apps/a": nil,
		"StatefulSet.apps/a spec: {volumeClaimTemplates: [{}]}":   {PVCTemplatesPath},
		"Widget.example.com/a spec: {volumeClaimTemplates: [{}]}": nil,
	} {
		require.Equal(t, want, Known([]string{".spec", ".type", ".data"}, kubetest.Object(t, live)), live)
	}
}

func TestKeepsPods(t *testing.T) {
	require.True(t, KeepsPods(object.StatefulSet, []string{PVCTemplatesPath, ".spec.podManagementPolicy"}))
	require.False(t, KeepsPods(object.StatefulSet, []string{PVCTemplatesPath, ".spec.selector"}))
	require.False(t, KeepsPods(object.StatefulSet, nil))
	require.False(t, KeepsPods(object.Deployment, []string{PVCTemplatesPath}))
}

func TestNeedsRestart(t *testing.T) {
	for live, want := range map[string]bool{
		"Job.batch/a": false,
		"Job.batch/a status: {conditions: [{type: Failed, status: 'True'}]}": true,
		"Pod/a status: {phase: Failed}":                                      true,
		"PersistentVolume/a status: {phase: Failed}":                         false,
		"StatefulSet.apps/a spec: {replicas: 2}":                             true,
		"StatefulSet.apps/a spec: {replicas: 2}, status: {readyReplicas: 1}": false,
		"StatefulSet.apps/a spec: {replicas: 0}":                             false,
	} {
		require.Equal(t, want, NeedsRestart(kubetest.Object(t, live)), live)
	}
}
