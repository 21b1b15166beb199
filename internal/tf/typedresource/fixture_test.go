package typedresource

import (
	"context"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/modeltest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/typedtest"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

var (
	configMapKind = object.ID{Kind: "ConfigMap"}.GroupKind()
	noteID        = object.ID{Kind: "ConfigMap", Namespace: "default", Name: "a"}
)

// note is a reconciler for a ConfigMap whose key "text" holds the facts. That key is also its status.
type note struct {
	typed.Meta
	preflightErr error
}

func (n *note) Main() object.ID { return n.ID(configMapKind, n.Name) }

func (n *note) Preflight(context.Context, *typed.Scope) (string, error) {
	return "facts", n.preflightErr
}

func (n *note) Build(facts string) (typed.Desired, error) {
	if object.String(n.Overrides, "data", "text") == "rejected" {
		return typed.Desired{}, typed.InvalidArgument("overrides", "it is rejected")
	}
	document, err := n.BuildMain(configMapKind.WithVersion("v1"), typed.Fields{"data": typed.Fields{"text": facts}})
	return typed.Desired{Main: n.Main(), Objects: engine.Objects(document)}, err
}

func (n *note) PostApply(context.Context, *typed.Scope, string, engine.Snapshot) error { return nil }

func (n *note) Observe(
	_ context.Context, _ *typed.Scope, main *unstructured.Unstructured,
) (string, []drift.Finding, error) {
	return object.String(main.Object, "data", "text"), []drift.Finding{{Problem: "observed"}}, nil
}

func (n *note) Destroy(ctx context.Context, scope *typed.Scope) error { return scope.Remove(ctx) }

type noteModel struct {
	NamespacedModel
	Text types.String `tfsdk:"text"`

	PreflightErr error `tfsdk:"-"`
}

func (m *noteModel) Reconciler(context.Context, *noteModel) (*note, error) {
	meta, err := m.Meta()
	return &note{Meta: meta, preflightErr: m.PreflightErr}, err
}

func (m *noteModel) PlanComputed(*note, *noteModel, *noteModel) { m.Text = types.StringUnknown() }

func (m *noteModel) SetStatus(text string, o attr.Observer) {
	attr.Observe(o, &m.Text, types.StringValue(text))
}

var noteDriver = driver[*noteModel, *note, string, string]{
	importer:  typed.Importer[*note]{Import: importNote},
	arguments: func(*note) attr.Arguments { return attr.Arguments{} },
}

func importNote(ctx context.Context, scope *typed.Scope, meta typed.Meta) (*note, inventory.Inventory, error) {
	n := &note{Meta: meta}
	live, err := scope.GetExisting(ctx, n.Main())
	if err != nil {
		return nil, inventory.Inventory{}, err
	}
	return n, scope.Import(live), nil
}

func newNoteModel(t *testing.T, arguments attr.Arguments) *noteModel {
	s := Schema("A note.", "ConfigMap", attr.IsName, map[string]schema.Attribute{
		"namespace": NamespaceAttribute,
		"text":      attr.ComputedString("The text."),
	})
	r := New[noteModel]("note", s, noteDriver.importer, noteDriver.arguments)
	return modeltest.Read[noteModel](t, r, modeltest.With(attr.Arguments{"name": "a"}, arguments))
}

// clusterWith returns an engine for a cluster that has the note's ConfigMap with this text.
func clusterWith(t *testing.T, text string) *engine.Engine {
	server := typedtest.Server{Objects: []string{`{apiVersion: v1, kind: ConfigMap,
		metadata: {namespace: default, name: a, uid: a}, data: {text: ` + text + "}}"}}
	return server.Scope(t).Engine
}
