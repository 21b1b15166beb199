package hostlifecycle

import (
	"context"
	"errors"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/hosttest"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
)

// testModel never connects to its host. Its behaviour argument chooses the result of each operation.
type testModel struct {
	SharedModel
	Behaviour types.String `tfsdk:"behaviour"`
	OnDestroy types.String `tfsdk:"on_destroy"`
}

func (m *testModel) act(ctx context.Context, scope Scope) error {
	switch m.Behaviour.ValueString() {
	case "fail":
		return errors.New("it failed")
	case "hang":
		<-ctx.Done()
		return ctx.Err()
	case "connect":
		_, err := scope.Host.Run(ctx, remote.Command{Script: "true"})
		return err
	case "unknown":
		return remote.ErrUnknown
	default:
		return nil
	}
}

func (*testModel) Plan(context.Context, Scope, *testModel, *testModel) error { return nil }

func (m *testModel) Apply(ctx context.Context, scope Scope, _ *testModel) error {
	if m.ID.IsUnknown() {
		m.ID = types.StringValue("new")
	}
	return m.act(ctx, scope)
}

func (m *testModel) Refresh(ctx context.Context, scope Scope) ([]string, error) {
	return []string{"drifted"}, m.act(ctx, scope)
}

func (m *testModel) Destroy(ctx context.Context, scope Scope) error { return m.act(ctx, scope) }

func start(t *testing.T) *hosttest.Client {
	return hosttest.Provider{Resource: func() resource.Resource {
		return New[testModel]("test", schema.Schema{Attributes: map[string]schema.Attribute{
			"behaviour":  attr.OptionalString(""),
			"on_destroy": attr.OptionalString(""),
		}})
	}}.Start(t)
}

func TestDriftCausesAnUpdateThatKeepsTheID(t *testing.T) {
	const config = `{"host": "down"}`
	c := start(t)
	created := c.Apply(c.Value("null"), config)
	require.Empty(t, created.Errors)
	require.True(t, c.Plan(created.Value, config).Value.Equal(created.Value))

	refreshed := c.Refresh(created.Value)
	require.Equal(t, `["drifted"]`, refreshed.Get("drift"))
	plan := c.Plan(refreshed.Value, config)
	require.Equal(t, "[]", plan.Get("drift"))
	require.Equal(t, "new", plan.Get("id"))
	require.False(t, plan.RequiresReplace)

	require.True(t, c.Plan(created.Value, `{"host": "gone"}`).RequiresReplace)
}

func TestImportPlansANewID(t *testing.T) {
	c := start(t)
	require.Equal(t, hosttest.Unknown, c.Plan(c.Import("down").Value, `{"host": "down"}`).Get("id"))
	require.Contains(t, c.Import("other").Errors, `"other" is not a key`)
}

func TestMisspeltHostFailsThePlan(t *testing.T) {
	c := start(t)
	errs := c.Plan(c.Value("null"), `{"host": "h"}`).Errors
	require.Contains(t, errs, `"h" is not a key of the provider's hosts`)
	require.Contains(t, errs, `["down" "gone"]`)
}

func TestFailedApplySavesOnlyASaferOnDestroy(t *testing.T) {
	c := start(t)
	failed := c.Apply(c.Value("null"), `{"host": "down", "behaviour": "fail"}`)
	require.Contains(t, failed.Errors, "it failed")
	require.True(t, failed.Value.IsNull())

	for _, change := range [][2]string{{"reset", "keep"}, {"keep", "reset"}} {
		prior := c.Value(`{"host": "down", "id": "a", "drift": [], "on_destroy": "` + change[0] + `"}`)
		failed := c.Apply(prior, `{"host": "down", "behaviour": "fail", "on_destroy": "`+change[1]+`"}`)
		require.Contains(t, failed.Errors, "it failed")
		require.Equal(t, "keep", failed.Get("on_destroy"))
		require.Equal(t, "null", failed.Get("behaviour"))
	}
}

func TestUpdateHasItsOwnTimeout(t *testing.T) {
	c := start(t)
	prior := c.Value(`{"host": "down", "id": "a", "drift": []}`)
	failed := c.Apply(prior, `{"host": "down", "behaviour": "hang", "timeouts": {"update": "1ms"}}`)
	require.Contains(t, failed.Errors, "deadline exceeded")
}

func TestUnreachableHostKeepsItsResourcesUntilItIsGone(t *testing.T) {
	c := start(t)
	state := c.Value(`{"host": "down", "id": "a", "drift": [], "behaviour": "connect"}`)
	for _, result := range []hosttest.Result{c.Refresh(state), c.Destroy(state)} {
		require.Contains(t, result.Errors, "cannot connect to down")
		require.Contains(t, result.Errors, "gone = true")
		require.Equal(t, "a", result.Get("id"))
	}

	state = c.Value(`{"host": "gone", "id": "a", "drift": [], "behaviour": "connect"}`)
	refreshed := c.Refresh(state)
	require.Empty(t, refreshed.Errors)
	require.True(t, c.Plan(refreshed.Value, `{"host": "gone", "behaviour": "connect"}`).Value.Equal(state))
	destroyed := c.Destroy(state)
	require.Empty(t, destroyed.Errors)
	require.True(t, destroyed.Value.IsNull())
}

func TestUnknownSettingsAreDrift(t *testing.T) {
	c := start(t)
	refreshed := c.Refresh(c.Value(`{"host": "down", "id": "a", "behaviour": "unknown"}`))
	require.Empty(t, refreshed.Errors)
	require.Contains(t, refreshed.Get("drift"), "not known until apply")
}
