package planned

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/immutable"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ssa"
	"github.com/kubewright/terraform-provider-kubewright/internal/fieldtree"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/kubetest"
)

const salt = fieldtree.Salt("owner")

func tree(t *testing.T, manifest string, visibility fieldtree.Visibility) *fieldtree.Node {
	t.Helper()
	u := kubetest.Object(t, manifest)
	return salt.Build(u.Object, ssa.AsStored(u), visibility)
}

// scenario returns a planner and an owned object whose manifest changes.
func scenario(t *testing.T, name, before, after string, visibility fieldtree.Visibility) (*Planner, Object) {
	t.Helper()
	name += " "
	return &Planner{Prior: inventory.Inventory{Owner: string(salt)}}, Object{
		ID: object.IDOf(kubetest.Object(t, name)),
		Record: &inventory.Record{
			Manifest:  tree(t, name+before, visibility).Encode(),
			Immutable: immutable.Hashes(string(salt), kubetest.Object(t, name+before)),
		},
		Manifest:    func() *fieldtree.Node { return tree(t, name+after, visibility) },
		Changed:     true,
		MayRecreate: func([]string) bool { return true },
	}
}

func oneLine(p *Planner) string { return strings.ReplaceAll(p.String(), "\n  ", " | ") }

func TestRecreation(t *testing.T) {
	const (
		binding = "RoleBinding.rbac.authorization.k8s.io"
		class   = "StorageClass.storage.k8s.io"
		job     = "Job.batch"
	)
	pod := func(spec string) string { return "spec: {template: {spec: {" + spec + "}}}" }
	for _, test := range []struct{ want, kind, before, after string }{
		{"update", "ConfigMap", "data: {a: b}", "data: {a: c}, immutable: true"},
		{"recreate", "ConfigMap", "immutable: true", "immutable: true, data: {a: ''}"},
		{"recreate", "ConfigMap", "immutable: true", "immutable: false"},
		{"update", "Secret", "", "type: Opaque"},
		{"recreate", "Secret", "type: Opaque", "type: a"},
		{"recreate", "Secret", "type: a", ""},
		{"update", "Secret.example.com", "type: a", "type: b"},
		{"update", binding, "roleRef: {name: a}", "roleRef: {name: a, apiGroup: rbac.authorization.k8s.io}"},
		{"recreate", binding, "roleRef: {name: a}", "roleRef: {name: b}"},
		{"update", class, "", "parameters: {}, reclaimPolicy: Delete"},
		{"recreate", class, "", "parameters: {type: Opaque}"},
		{"update", "Service", "spec: {clusterIP: 10.0.0.1}", "spec: {}"},
		{"update", "Service", "spec: {clusterIP: 10.0.0.1}", "spec: {clusterIP: ''}"},
		{"update", "Service", "spec: {}", "spec: {clusterIP: ''}"},
		{"recreate", "Service", "spec: {clusterIP: None}", "spec: {}"},
		{"recreate", "Service", "spec: {clusterIP: ''}", "spec: {clusterIP: None}"},
		{"update", "Service", "spec: {type: ClusterIP}", "spec: {type: LoadBalancer, loadBalancerClass: a}"},
		{"recreate", "Service", "spec: {loadBalancerClass: a}", "spec: {loadBalancerClass: b}"},
		{"update", "PersistentVolumeClaim", "spec: {}", "spec: {volumeName: a}"},
		{"recreate", "PersistentVolumeClaim", "spec: {volumeName: a}", "spec: {volumeName: b}"},
		{"update", "Pod", "spec: {containers: [{name: a, image: a}]}", "spec: {containers: [{name: a, image: b}]}"},
		{"recreate", "Pod", "spec: {containers: [{name: a, image: a}]}", "spec: {containers: [{name: b, image: a}]}"},
		{"update", job, pod(""), pod("hostNetwork: false, volumes: [], securityContext: {}, dnsPolicy: ClusterFirst")},
		{"update", job, pod("containers: [{name: a}]"), pod("containers: [{name: a, resources: {}}]")},
		{"recreate", job, pod("containers: [{name: a}]"), pod("containers: [{name: a, env: [{name: A, value: ''}]}]")},
		{"recreate", job, pod(""), pod("automountServiceAccountToken: false")},
		{"recreate", job, pod(""), pod("volumes: [{name: a, emptyDir: {}}]")},
		{"recreate", job, pod("volumes: [{name: a}, {name: b}]"), pod("volumes: [{name: b}, {name: a}]")},
	} {
		for _, visibility := range []fieldtree.Visibility{fieldtree.ShowAll, {}} {
			p, o := scenario(t, test.kind+"/a", test.before, test.after, visibility)
			require.NoError(t, p.Write(o))
			assert.Equal(t, []string{test.want + " " + test.kind + "/a"}, p.Keys(), "%v", test)
		}
	}
}

func TestWrite(t *testing.T) {
	const (
		before = "spec: {serviceName: a, replicas: 1}"
		after  = "spec: {serviceName: b, image: i}"
		fields = " | .spec.image: (none) -> i | .spec.replicas: 1 -> (none) | .spec.serviceName: a -> b"
	)
	for name, test := range map[string]struct {
		arrange func(*Planner, *Object)
		want    string
	}{
		"changed":   {func(*Planner, *Object) {}, "recreate" + fields + " (forces recreation)"},
		"unchanged": {func(_ *Planner, o *Object) { o.Changed = false }, ""},
		"only read": {func(_ *Planner, o *Object) { o.Mode = inventory.Used }, ""},
		"guarded": {
			func(_ *Planner, o *Object) { o.MayRecreate = func([]string) bool { return false } }, "update" + fields,
		},
		"missing": {func(_ *Planner, o *Object) { o.Record.Missing = true }, "create | .spec.image: (none) -> i"},
		"new and write-only": {
			func(p *Planner, o *Object) { o.Record, o.WriteOnly, p.IfExists = nil, true, ownership.IfExistsUse },
			"create | note: or use it, if it exists",
		},
		"a new patch": {
			func(_ *Planner, o *Object) { o.Record, o.Mode = nil, inventory.Patched },
			"update | .spec.image: (none) -> i | .spec.serviceName: (none) -> b",
		},
		"a patch whose object is missing": {
			func(_ *Planner, o *Object) { o.Record.Missing, o.Mode = true, inventory.Patched },
			"update | .spec.image: (none) -> i | .spec.serviceName: (none) -> b",
		},
		"others' fields stay": {
			func(_ *Planner, o *Object) { o.Record.HasOthersFields = true },
			"recreate | .spec.image: (none) -> i | .spec.serviceName: a -> b (forces recreation)",
		},
		"no longer ignored": {
			func(_ *Planner, o *Object) { o.Record.Ignored = []object.Path{object.MustParsePath(".spec.image")} },
			"recreate" + strings.Replace(fields, "(none)", "(hidden)", 1) + " (forces recreation)",
		},
		"an unknown immutable field": {
			func(_ *Planner, o *Object) {
				other := tree(t, "StatefulSet.apps/a spec: {serviceName: c, image: i}", fieldtree.ShowAll)
				either := salt.Either(o.Manifest(), other)
				o.Manifest = func() *fieldtree.Node { return either }
			},
			"recreate" + strings.TrimSuffix(fields, "b") + "(known after apply) (forces recreation if it changes)",
		},
		"no recorded fields": {
			func(_ *Planner, o *Object) { o.Record.Manifest, o.ChangedImmutables = nil, []string{".spec.selector"} },
			"recreate | .spec.selector: (forces recreation) | note: its earlier fields are not recorded",
		},
		"the last apply stopped at it": {
			func(p *Planner, o *Object) {
				o.Record.Manifest = o.Manifest().Encode()
				p.Prior.Unplanned.Recreated = map[object.ID][]string{o.ID: {immutable.PVCTemplatesPath}}
			},
			"recreate | .spec.volumeClaimTemplates: (forces recreation) | note: its pods and PVCs stay",
		},
	} {
		p, o := scenario(t, "StatefulSet.apps/a", before, after, fieldtree.ShowAll)
		test.arrange(p, &o)
		require.NoError(t, p.Write(o), name)
		assert.Equal(t, test.want, strings.Replace(oneLine(p), " StatefulSet.apps/a", "", 1), name)
	}
}

func TestOnImmutableFailNamesTheField(t *testing.T) {
	p, o := scenario(t, "Secret/a", "type: a", "type: b", fieldtree.Visibility{})
	p.FailOnImmutable = true
	require.ErrorContains(t, p.Write(o), "These immutable fields would change: .type.")
}

func TestPlanDoesNotDependOnAWriteOnlyManifest(t *testing.T) {
	const sealed = "immutable: true, "
	for after, changed := range map[string][]string{"data: {k: YQ==}": nil, "data: {other: Yg==}": {".data"}} {
		p, o := scenario(t, "Secret/a", sealed+"data: {k: YQ==}", sealed+after, fieldtree.Visibility{})
		o.WriteOnly = true
		o.ChangedImmutables = changed
		require.NoError(t, p.Write(o))
		require.Equal(t, "recreate Secret/a | .data: (forces recreation if it changes) | "+
			".data.k: (hidden) -> (known after apply) | "+
			"note: its manifest is write-only, so any field may change", oneLine(p))
	}
}

func TestPrune(t *testing.T) {
	id := object.ID{Kind: "Node", Name: "a"}
	patch := tree(t, "Node/a spec: {podCIDR: a}", fieldtree.ShowAll).Encode()
	for _, test := range []struct {
		record inventory.Record
		want   string
	}{
		{inventory.Record{}, "delete Node/a"},
		{inventory.Record{Missing: true}, ""},
		{inventory.Record{Foreign: true}, ""},
		{inventory.Record{Mode: inventory.Shared}, ""},
		{inventory.Record{Kept: true}, "keep Node/a | note: it is no longer declared, and stays on the cluster"},
		{inventory.Record{Mode: inventory.Patched}, "update Node/a | note: it is no longer patched"},
		{
			inventory.Record{Mode: inventory.Patched, Manifest: patch},
			"update Node/a | .spec.podCIDR: a -> (none) | note: it is no longer patched",
		},
	} {
		p := &Planner{Prior: inventory.Inventory{Records: map[object.ID]inventory.Record{id: test.record}}}
		p.Prune(id)
		assert.Equal(t, test.want, oneLine(p))
	}
}

func TestRememberAddsUpWhatAppliesStoppedAt(t *testing.T) {
	a := object.ID{Kind: "Secret", Name: "a"}
	b := object.ID{Kind: "Secret", Name: "b"}
	stopped := inventory.Unplanned{Deleted: []object.ID{a, b}, Recreated: map[object.ID][]string{a: {".type"}}}
	err := fmt.Errorf("wrapped: %w", (&UnplannedError{stopped}).OrNil())
	require.ErrorContains(t, err, "and to recreate Secret/a to change .type")

	inv := inventory.Inventory{Unplanned: inventory.Unplanned{Deleted: []object.ID{b}}}
	require.False(t, Remember(&inv, errors.New("other")))
	require.True(t, Remember(&inv, err))
	require.Equal(t, stopped, inv.Unplanned)
	require.NoError(t, (&UnplannedError{}).OrNil())
}
