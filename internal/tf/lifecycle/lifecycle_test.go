package lifecycle_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	k8sschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/tftest"
)

const (
	named  = `name = "a"`
	volume = `kind = "PersistentVolumeClaim"`
	gone   = "kubernetes = { gone = true }"
)

var errApply = errors.New("the server said no")

func TestCreateUpdateAndDestroy(t *testing.T) {
	r, d := newInstance(t)
	require.Equal(t, tftest.Unknown, r.Plan(named).Succeeded().Get("id"))
	id := r.Apply(named).Succeeded().Get("id")
	r.PlanIsEmpty(named)
	require.True(t, d.lastPlan.IsUnchanged())

	updated := r.Apply(named + `, note = "b"`).Succeeded()
	require.False(t, d.lastPlan.IsUnchanged())
	require.Equal(t, id, updated.Get("id"))
	require.Equal(t, "note b", updated.Get("objects", "ConfigMap/default/a"))
	require.Equal(t, "[]", updated.Get("drift"))

	require.Empty(t, r.PlanDestroy().Succeeded().Warnings)
	r.Destroy().Succeeded()
	require.Equal(t, []string{"refresh", "destroy [ConfigMap/default/a]"}, d.calls)
}

func TestDriftIsPlannedAway(t *testing.T) {
	r, d := newInstance(t)
	r.Apply(named).Succeeded()
	drifted := object.ID{Kind: "ConfigMap", Namespace: "default", Name: "a"}
	d.findings = []drift.Finding{{Object: drifted, Problem: "missing"}}
	require.Equal(t, `["ConfigMap/default/a: missing"]`, r.Refresh().Succeeded().Get("drift"))
	require.Equal(t, "[]", r.Plan(named).Succeeded().Get("drift"))
	require.False(t, d.lastPlan.IsUnchanged())
	require.True(t, d.lastPlan.HasDrifted(drifted))
	require.False(t, d.lastPlan.HasDrifted(object.ID{Kind: "Secret", Name: "other"}))
}

func TestFailedCreateSavesStateOnlyIfItWrote(t *testing.T) {
	r, d := newInstance(t)
	d.applyErr = errApply
	d.writesNothing = true
	r.Apply(named).FailedWith("Cannot apply the objects: the server said no")
	require.True(t, r.State.IsNull())

	d.writesNothing = false
	require.Contains(t, r.Apply(named).FailedWith("the server said no").Get("drift"), engine.Unfinished.String())
}

func TestFailedUpdateSavesOnlyProtections(t *testing.T) {
	const orphan = `delete_options = { propagation_policy = "Orphan" }`
	for _, test := range []struct{ before, after, attribute, want string }{
		{``, `note = "b"`, "note", "null"},
		{``, `on_destroy = "keep"`, "on_destroy", "keep"},
		{`on_destroy = "keep"`, `on_destroy = "delete"`, "on_destroy", "keep"},
		{`allow_data_loss = true`, `allow_data_loss = false`, "allow_data_loss", "false"},
		{``, `allow_data_loss = true`, "allow_data_loss", "null"},
		{``, orphan, "delete_options", "Orphan"},
		{orphan, ``, "delete_options", "Orphan"},
	} {
		for _, writesNothing := range []bool{false, true} {
			t.Run(fmt.Sprint(test.before, " to ", test.after, " ", writesNothing), func(t *testing.T) {
				r, d := newInstance(t)
				r.Apply(named + "\n" + test.before).Succeeded()
				d.applyErr = errApply
				d.writesNothing = writesNothing
				failed := r.Apply(named + "\n" + test.after).FailedWith("the server said no")
				require.Contains(t, failed.Get(test.attribute), test.want)
			})
		}
	}
}

func TestReplacement(t *testing.T) {
	const dataLoss = "This change would lose data"
	for name, test := range map[string]struct {
		before, after string
		replaces      bool
		err           string
	}{
		"other argument":     {before: named, after: named + `, note = "b"`},
		"name":               {before: named, after: `name = "b"`, replaces: true},
		"unknown name":       {before: named, after: `name = unknown`, replaces: true},
		"cluster":            {before: named, after: named + `, cluster = "edge"`, replaces: true},
		"immutable argument": {before: named, after: named + `, kind = "Secret"`, replaces: true},
		"invalid update":     {before: named, after: named + `, note = "forbidden"`, err: "this note is forbidden"},
		"argument with data": {before: named, after: named + `, class = "b"`, err: dataLoss + ": a class is permanent"},
		"allowed argument":   {before: named, after: named + `, class = "b", allow_data_loss = true`, replaces: true},
		"volume":             {before: volume + "\n" + named, after: volume + `, name = "b"`, err: dataLoss},
		"allowed volume": {
			before:   volume + "\n" + named,
			after:    volume + `, name = "b", allow_data_loss = true`,
			replaces: true,
		},
		"kept volume": {
			before:   volume + `, name = "a", on_destroy = "keep"`,
			after:    volume + `, name = "b"`,
			replaces: true,
		},
		"volume that is not kept yet": {
			before: volume + "\n" + named,
			after:  volume + `, name = "b", on_destroy = "keep"`,
			err:    dataLoss,
		},
	} {
		t.Run(name, func(t *testing.T) {
			r, _ := newInstance(t)
			r.Apply(test.before).Succeeded()
			plan := r.Plan(test.after)
			if test.err != "" {
				plan.FailedWith(test.err, "terraform destroy -refresh=false")
				return
			}
			require.Equal(t, test.replaces, plan.Succeeded().RequiresReplace)
		})
	}
}

func TestTaintedResourceIsHandedToItsSuccessor(t *testing.T) {
	const destroy = "destroy [ConfigMap/default/a]"
	for name, test := range map[string]struct {
		tainted, successor string
		applyErr           error
		calls              []string
	}{
		"same objects":    {named, named, errApply, []string{"hand over"}},
		"unknown objects": {named, `name = unknown`, errApply, []string{"hand over"}},
		"finished create": {named, named, nil, []string{"hand over", destroy}},
		"other location":  {named, named + `, cluster = "edge"`, errApply, []string{destroy}},
		"other objects":   {named, named + `, kind = "Secret"`, errApply, []string{destroy}},
		"shared objects":  {named + `, if_exists = "use"`, named, errApply, []string{destroy}},
	} {
		t.Run(name, func(t *testing.T) {
			r, d := newInstance(t)
			d.applyErr = test.applyErr
			r.Apply(test.tainted)
			result := r.DestroyTainted(test.successor).Succeeded()
			require.Equal(t, test.calls, d.calls)
			if !slices.Contains(d.calls, destroy) {
				require.Contains(t, result.Warnings, "no state tracks these objects: ConfigMap/default/a")
			}
		})
	}
}

func TestDestroyOfAFailedCreateDeletesItsObjects(t *testing.T) {
	r, d := newInstance(t)
	d.applyErr = errApply
	r.Apply(named).FailedWith("the server said no")
	r.Destroy().Succeeded()
	require.Equal(t, []string{"destroy [ConfigMap/default/a]"}, d.calls)
}

func TestGoneClusterIsNeverContacted(t *testing.T) {
	r, d := newInstance(t)
	r.Apply(volume + "\n" + named).Succeeded()
	r.Provider = gone
	r.Refresh().Succeeded()
	require.True(t, r.Plan(volume+`, name = "b"`).Succeeded().RequiresReplace)
	r.Apply(volume + `, name = "a", note = "b"`).FailedWith("marked as gone")
	require.Empty(t, r.PlanDestroy().Succeeded().Warnings)
	r.Destroy().Succeeded()
	require.Empty(t, d.calls)
}

func TestPlanWithoutACluster(t *testing.T) {
	r, d := newInstance(t)
	r.Plan(`cluster = "typo"`).FailedWith(`"typo" is not a key of the provider's clusters, which are ["edge"]`)
	r.Apply(volume + "\n" + named).Succeeded()
	known := r.Provider

	r.Provider = "clusters = {}"
	require.Contains(t, r.Plan(volume+"\n"+named).Succeeded().Warnings, "The apply will have no cluster")
	require.Contains(t, r.PlanDestroy().Succeeded().Warnings, "The destroy deletes data")

	// After a refresh that was skipped, the plan during the apply must agree with the first plan.
	r.Provider = "kubernetes = unknown"
	r.Refresh().Succeeded()
	r.Provider = known
	r.Plan(volume + "\n" + named).Succeeded()
	require.False(t, d.lastPlan.ClusterKnown)
	require.Empty(t, d.calls)
}

func TestSwitchOfCluster(t *testing.T) {
	const switched = "The kubeconfig leads to another cluster"
	second := tftest.NewAPIServer(t, "second", nil)
	r, d := newInstance(t)
	r.Apply(named).Succeeded()

	r.Provider = fmt.Sprintf("kubernetes = { config_content = %q }", second.Kubeconfig("staging"))
	r.Refresh().FailedWith(switched)
	r.Apply(named + `, note = "b"`).FailedWith(switched)
	r.PlanDestroy().FailedWith(switched)
	r.Destroy().FailedWith(switched)
	d.refreshErr = apierrors.NewForbidden(k8sschema.GroupResource{}, "a", errors.New("no rights"))
	r.Refresh().FailedWith(switched)

	r.Provider = second.Provider()
	r.Refresh().FailedWith("no rights")
	d.refreshErr = nil
	require.Contains(t, r.Refresh().Succeeded().Get("drift"), "the cluster is not the one of the last apply")
	require.Contains(t, r.Apply(named).Succeeded().Warnings, "This is another cluster")
	require.Empty(t, r.Refresh().Succeeded().Warnings)
}

func TestImport(t *testing.T) {
	r, _ := newInstance(t)
	r.Import("absent").FailedWith("Cannot import: absent does not exist")
	r.Import("typo:a").FailedWith("not a key of the provider's clusters")
	require.Equal(t, "imported", r.Import("edge:a").Succeeded().Get("id"))
	r.PlanIsEmpty(named + `, cluster = "edge"`)
}

func TestMovedStateLearnsItsClusterFromAnApply(t *testing.T) {
	r, d := newInstance(t)
	r.Move("other", "other_resource", "{}").Succeeded()
	r.Refresh().Succeeded()
	r.Destroy().FailedWith("apply first")
	require.Empty(t, d.calls)

	const onEdge = named + `, cluster = "edge"`
	require.False(t, r.Plan(onEdge).Succeeded().RequiresReplace)
	d.applyErr = errApply
	require.Equal(t, "edge", r.Apply(onEdge).FailedWith("the server said no").Get("cluster"))
	r.Destroy().Succeeded()
	require.Equal(t, []string{"destroy [ConfigMap/default/a]"}, d.calls)
}

func TestMoveNeverReplaces(t *testing.T) {
	r, _ := newInstance(t)
	r.Move("other", "other_resource", "{}").Succeeded()
	for _, arguments := range []string{`name = "b"`, `name = unknown`, `name = "b", allow_data_loss = true`} {
		r.Plan(arguments).FailedWith(`Invalid name: it was "a" in the other provider, and a move never replaces`)
	}
	r.Apply(named).Succeeded()
	require.True(t, r.Plan(`name = "b"`).Succeeded().RequiresReplace)
}

func TestListIsSortedAndLimited(t *testing.T) {
	ctx := t.Context()
	r := newResource(&driver{})
	r.Load(tftest.Configure(t, tftest.NewAPIServer(t, "first", nil).Provider()))
	var (
		listSchema     list.ListResourceSchemaResponse
		resourceSchema resource.SchemaResponse
		identitySchema resource.IdentitySchemaResponse
		stream         list.ListResultsStream
	)
	r.ListResourceConfigSchema(ctx, list.ListResourceSchemaRequest{}, &listSchema)
	r.Schema(ctx, resource.SchemaRequest{}, &resourceSchema)
	r.IdentitySchema(ctx, resource.IdentitySchemaRequest{}, &identitySchema)
	noArguments := tftypes.NewValue(listSchema.Schema.Type().TerraformType(ctx), nil)
	r.List(ctx, list.ListRequest{
		Config:                 tfsdk.Config{Schema: listSchema.Schema, Raw: noArguments},
		IncludeResource:        true,
		Limit:                  2,
		ResourceSchema:         resourceSchema.Schema,
		ResourceIdentitySchema: identitySchema.IdentitySchema,
	}, &stream)

	var names []string
	for result := range stream.Results {
		require.Empty(t, result.Diagnostics)
		var inIdentity, inResource string
		require.Empty(t, result.Identity.GetAttribute(ctx, path.Root("name"), &inIdentity))
		require.Empty(t, result.Resource.GetAttribute(ctx, path.Root("name"), &inResource))
		names = append(names, result.DisplayName+inIdentity+inResource)
	}
	require.Equal(t, []string{"aaa", "bbb"}, names)
}
