package engine

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
)

// Declaration is what a resource wants on the cluster.
type Declaration struct {
	Policy
	Documents []manifest.Document
	// Common are objects that several resources may declare, such as a chart's CRDs. They are
	// never marked and never deleted.
	Common []manifest.Document
	// CommonOnce leaves those of them alone that exist.
	CommonOnce bool
	// Patches are fields for objects that must exist and that stay others', whatever IfExists says.
	Patches []manifest.Document
	// InOrder writes the documents one after the other, instead of in stages.
	InOrder bool
	// Partial says that the resource has further objects, so that nothing is pruned.
	Partial bool
	// Namespace is for namespaced objects that name none.
	Namespace string
	// ClusterWide are custom kinds that are known to have no namespaces.
	ClusterWide []schema.GroupKind
	// WriteOnly says that the documents may differ on every run and must leave no trace in state.
	// They count as changed only when Version does.
	WriteOnly bool
	// WriteOnlySecrets says the same of the Secrets alone.
	WriteOnlySecrets bool
	Version          string
	// Confidential treats every object like a Secret.
	Confidential bool
	// Precious has a failed create resumed instead of tainted, as one that made a volume is.
	Precious bool
	// HoldsData guards the objects as volumes are guarded, whatever their kinds.
	HoldsData bool

	Ignore       []Ignore
	Expectations []Expectation

	// Before and Then, unless nil, are steps of the apply, and fail it like any other. Before runs
	// once every object is known to be ours to write, and Then comes last.
	Before, Then func(context.Context, Result) error
}

func (d Declaration) all() []manifest.Document {
	return slices.Concat(d.Common, d.Documents, d.Patches)
}

// Policy is how a resource treats its objects.
type Policy struct {
	// Partner is nil unless another tool works on the same objects.
	Partner  Partner
	IfExists ownership.IfExists
	// Release is the Helm release that the objects belong to, as namespace/name, if any.
	Release string
	// Resuming says that the objects are left from an install that failed, so that those that have failed are made anew.
	Resuming bool
	// Keep releases objects instead of deleting them.
	Keep          bool
	AllowDataLoss bool
	// SpareData leaves what holds data instead of refusing or deleting it, for a hook or after a failure.
	SpareData bool
	// ShowValues says that only Secrets and write-only objects hold sensitive values.
	ShowValues bool
	Wait       bool
	// OwnImported makes ours the fields that an import found, so that those no longer declared are removed.
	OwnImported bool

	GracePeriodSeconds *int64
	// Propagation is Background if empty: the server's default would orphan a Job's pods.
	Propagation metav1.DeletionPropagation
}

// Ignore leaves a field to others once its object exists.
type Ignore struct {
	// Object is nil for all objects.
	Object *object.ID
	Path   object.Path
	// optional makes it no error if the object is not declared.
	optional bool
}

// Optional returns the ignores in a form that passes over objects that are not declared.
func Optional(ignores []Ignore) (optional []Ignore) {
	for _, ignore := range ignores {
		ignore.optional = true
		optional = append(optional, ignore)
	}
	return optional
}

// Expectation is something to wait for beyond readiness, even if Wait is off.
type Expectation struct {
	// Argument is where the user wrote it.
	Argument string
	// Object may be nil if there is only one.
	Object *object.ID
	Rule   readiness.Rule
}

// ArgumentError is a fault that the user can mend in one argument.
type ArgumentError struct {
	Argument string
	Err      error
	// LosesData says that allow_data_loss would let it through.
	LosesData bool
}

func (e *ArgumentError) Error() string { return e.Argument + ": " + e.Err.Error() }
func (e *ArgumentError) Unwrap() error { return e.Err }
