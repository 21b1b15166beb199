package lifecycle_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/tftest"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/lifecycle"
)

// model is a resource with one object, whose kind and name are arguments.
type model struct {
	lifecycle.SharedModel
	Name  types.String `tfsdk:"name"`
	Kind  types.String `tfsdk:"kind"`
	Class types.String `tfsdk:"class"`
	Note  types.String `tfsdk:"note"`
}

func (m *model) Location() map[string]types.String {
	return map[string]types.String{"cluster": m.Cluster, "name": m.Name}
}

func (m *model) Identity() map[string]types.String { return m.Location() }

func (m *model) RequiresReplace(_ context.Context, prior *model, _ bool) []lifecycle.Replacement {
	switch {
	case !m.Class.Equal(prior.Class):
		return []lifecycle.Replacement{{Argument: "class", Reason: "a class is permanent"}}
	case !m.Kind.Equal(prior.Kind):
		return []lifecycle.Replacement{{Argument: "kind"}}
	default:
		return nil
	}
}

func (m *model) ValidateUpdate(context.Context, *model) error {
	if m.Note.ValueString() == "forbidden" {
		return errors.New("this note is forbidden")
	}
	return nil
}

func (m *model) objectID() object.ID {
	kind := attr.OrDefault(m.Kind, "ConfigMap").ValueString()
	return object.ID{Kind: kind, Namespace: "default", Name: m.Name.ValueString()}
}

func (m *model) summaries() map[string]string {
	return map[string]string{m.objectID().String(): "note " + m.Note.ValueString()}
}

// driver sends no requests. A test sets its results.
type driver struct {
	// applyErr fails an apply after it has written the object, or before that if writesNothing is true.
	applyErr      error
	writesNothing bool
	findings      []drift.Finding
	refreshErr    error

	lastPlan lifecycle.PlanRequest[*model]
	// calls records the calls of Refresh, HandOver and Destroy.
	calls []string
}

func (d *driver) Plan(_ context.Context, p lifecycle.PlanRequest[*model]) error {
	d.lastPlan = p
	if p.ConfigKnown {
		p.Planned.Objects = attr.FromStringMap(p.Config.summaries())
	}
	return nil
}

func (d *driver) Apply(_ context.Context, _ time.Duration, c lifecycle.Change[*model]) (*lifecycle.Outcome, error) {
	if d.writesNothing {
		return nil, d.applyErr
	}
	id := c.Config.objectID()
	inv := c.Inventory.Clone()
	inv.EnsureOwner()
	inv.Records[id] = inventory.Record{Digest: "digest", HoldsData: id.Kind == "PersistentVolumeClaim"}
	inv.FinishApply(c.Inventory, d.applyErr)
	return &lifecycle.Outcome{Inventory: inv, Summaries: c.Config.summaries()}, d.applyErr
}

func (d *driver) Refresh(
	_ context.Context, _ lifecycle.Clients, _ *model, inv inventory.Inventory,
) (inventory.Inventory, []drift.Finding, error) {
	d.calls = append(d.calls, "refresh")
	return inv, d.findings, d.refreshErr
}

func (d *driver) HandOver(context.Context, lifecycle.Clients, *model, inventory.Inventory) (bool, error) {
	d.calls = append(d.calls, "hand over")
	return d.applyErr != nil, nil
}

func (d *driver) Destroy(
	_ context.Context, _ lifecycle.Clients, _ *model, inv inventory.Inventory,
) ([]engine.Warning, error) {
	d.calls = append(d.calls, fmt.Sprint("destroy ", inv.IDs()))
	return nil, nil
}

func (*driver) Find(_ context.Context, _ *engine.Engine, name string) (inventory.Inventory, attr.Arguments, error) {
	if name == "absent" {
		return inventory.Inventory{}, nil, errors.New("absent does not exist")
	}
	return inventory.Inventory{Owner: "imported"}, attr.Arguments{"name": name}, nil
}

func (*driver) MatchImported(_ context.Context, c lifecycle.Change[*model]) (*lifecycle.Outcome, error) {
	return &lifecycle.Outcome{Inventory: c.Inventory, Summaries: c.Config.summaries()}, nil
}

func (*driver) List(context.Context, *engine.Engine, string, kube.ListOptions) ([]string, error) {
	return []string{"c", "b", "a"}, nil
}

type fakeResource struct{ *lifecycle.Resource[*model] }

func newResource(d *driver) fakeResource {
	return fakeResource{lifecycle.New[model]("fake", schema.Schema{Attributes: map[string]schema.Attribute{
		"name":  attr.OptionalString(""),
		"kind":  attr.OptionalString(""),
		"class": attr.OptionalString(""),
		"note":  attr.OptionalString(""),
	}}, d)}
}

func (r fakeResource) MoveState(context.Context) []resource.StateMover {
	return r.StateMovers(func(resource.MoveStateRequest) (inventory.Inventory, attr.Arguments, error) {
		return inventory.Inventory{Owner: "moved", Move: &inventory.Move{}}, attr.Arguments{"name": "a"}, nil
	})
}

// newInstance returns a resource whose provider has a default cluster and the cluster "edge".
func newInstance(t *testing.T) (*tftest.Instance, *driver) {
	server := tftest.NewAPIServer(t, "first", nil)
	block := fmt.Sprintf("%s, clusters = { edge = { host = %q } }", server.Provider(), server.URL)
	d := &driver{}
	return tftest.Resource(t, newResource(d), block), d
}
