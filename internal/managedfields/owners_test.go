package managedfields

import (
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

func TestManages(t *testing.T) {
	for manager, want := range map[string]bool{
		"kubewright":   true,
		"mesh":         true,
		"kubectl-edit": false, // It only updated the object.
		"rollouts":     false, // It only applied a subresource.
		"absent":       false,
	} {
		require.Equal(t, want, Manages(deployment(t), manager), manager)
	}
}

func TestManagersLeavesOutSubresources(t *testing.T) {
	require.Equal(t, []string{"kubewright", "mesh", "kubectl-edit"}, Managers(deployment(t)))
	require.Empty(t, Managers(managedBy()))
}

func TestOwnershipOfAPath(t *testing.T) {
	path := fieldpath.MakePathOrDie
	containers := path("spec", "template", "spec", "containers")
	image := func(name string) fieldpath.Path {
		return append(containers.Copy(), path(fieldpath.KeyByFields("name", name), "image")...)
	}
	for name, test := range map[string]struct {
		path   fieldpath.Path
		ours   bool
		owners []string
	}{
		"shared field":         {path("metadata", "labels", "app"), true, []string{"kubectl-edit", "kubewright"}},
		"updated field":        {path("spec", "paused"), false, []string{"kubectl-edit"}},
		"scaled field":         {path("spec", "replicas"), false, []string{"kube-controller-manager"}},
		"defaulted field":      {path("spec", "revisionHistoryLimit"), false, nil},
		"atomic map":           {path("spec", "selector"), true, []string{"kubewright"}},
		"inside an atomic map": {path("spec", "selector", "matchLabels"), false, nil},
		"list of owned items":  {containers, true, []string{"kubewright", "mesh"}},
		"our list item":        {image("web"), true, []string{"kubewright"}},
		"injected list item":   {image("proxy"), false, []string{"mesh"}},
		"missing list item":    {image("absent"), false, nil},
	} {
		t.Run(name, func(t *testing.T) {
			require.Equal(t, test.ours, Owns(deployment(t), "kubewright", test.path))
			require.Equal(t, test.owners, OwnersAt(deployment(t), test.path))
			require.False(t, Owns(deployment(t), "kubectl-edit", test.path), "an update is not an apply")
		})
	}
}

func TestOwnersAtMatchesNumericKeysAndNamesAManagerOnce(t *testing.T) {
	fields := `{f:spec: {f:ports: {'k:{"port":80,"protocol":"TCP"}': {f:nodePort: {}}}}}`
	service := managedBy(entry(t, helmApply, fields), entry(t, helmUpdate, fields))
	key := fieldpath.KeyByFields("port", int64(80), "protocol", "TCP")
	require.Equal(t, []string{"helm"}, OwnersAt(service, fieldpath.MakePathOrDie("spec", "ports", key, "nodePort")))
}

func TestManagersWithSameFields(t *testing.T) {
	const fields = "{f:data: {f:a: {}, f:b: {}}}"
	for name, test := range map[string]struct {
		header, fields string
		want           []string
	}{
		"same fields":  {helmApply, fields, []string{"helm"}},
		"fewer fields": {helmApply, "{f:data: {f:a: {}}}", nil},
		"more fields":  {helmApply, "{f:data: {.: {}, f:a: {}, f:b: {}}}", nil},
		"update":       {helmUpdate, fields, nil},
		"subresource":  {statusApply, fields, nil},
	} {
		u := managedBy(entry(t, ourApply, fields), entry(t, test.header, test.fields))
		require.Equal(t, test.want, ManagersWithSameFields(u, "kubewright"), name)
		require.Empty(t, ManagersWithSameFields(u, "absent"), name)
	}
}

func TestEntriesOfOthersAlwaysIncludesScale(t *testing.T) {
	var managers []any
	for _, entry := range EntriesOfOthers(deployment(t), "kubewright", "kube-controller-manager") {
		managers = append(managers, entry["manager"])
	}
	require.Equal(t, []any{"mesh", "kubectl-edit", "kube-controller-manager"}, managers)
}
