package engine

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/changeset"
	"github.com/kubewright/terraform-provider-kubewright/internal/diff"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/fieldtree"
	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
)

// Declaration is what a resource wants on the cluster.
type Declaration struct {
	Policy
	Objects []Object
	// Namespace is the default for objects that name none. If it is empty, a custom object without a
	// namespace is taken to be cluster-scoped.
	Namespace    string
	Ignore       []Ignore
	Expectations []Expectation
}

// Object is one declared object.
type Object struct {
	manifest.Document
	Role Role
	// Wave orders the writes: a lower wave is applied first. Within a wave, the kind's stage decides.
	Wave int
	// Sensitive treats the object like a Secret.
	Sensitive bool
	// WriteOnlyVersion is set if the content may differ on every run and must leave no trace in state.
	// The object then counts as changed only when this version changes. It implies Sensitive.
	WriteOnlyVersion *string
	// HoldsData protects the object as a volume is protected, whatever its kind.
	HoldsData bool
	// SkipTaint is true if deleting the object is disruptive. A failed create then saves no state, so
	// that the next apply resumes it. Objects that hold data need not set it.
	SkipTaint bool
	// Visibility says which values plans, state and errors may show. If it is nil, Policy.ShowValues and Sensitive
	// decide. A Secret's values are never shown.
	Visibility *fieldtree.Visibility
	// Alternative is set in a plan that cannot know the whole manifest. It is another manifest that the apply might
	// write, and the fields in which the two differ are known only after apply.
	Alternative *unstructured.Unstructured
	// MayBeAbsent is set in such a plan if the apply may not declare the object at all, or not under this name.
	MayBeAbsent bool
	// ForcesRecreation is for a custom kind that its caller recreates. It reports whether a change needs that.
	ForcesRecreation func(diff.Change) bool

	// recorded stands for the manifest of an object that comes from Repairs.
	recorded *fieldtree.Node
}

// Objects returns the documents as ordinary objects that the resource owns.
func Objects(documents ...manifest.Document) []Object {
	objects := make([]Object, len(documents))
	for i, document := range documents {
		objects[i].Document = document
	}
	return objects
}

// Role is what a resource does with a declared object.
type Role int

// The values of Role.
const (
	// Own creates, updates and deletes the object. Policy.IfExists applies if it exists already.
	Own Role = iota
	// Patch sets the declared fields in an object that must exist, and that stays someone else's.
	Patch
	// Share creates and updates an object that several resources may declare, such as a chart's CRD.
	// The object gets no owner label, and is never deleted.
	Share
	// Ensure is like Share, but leaves an existing object as it is.
	Ensure
)

// Policy is how a resource treats all of its objects.
type Policy struct {
	// CoManager is nil unless another tool works on the same objects.
	CoManager CoManager
	IfExists  ownership.IfExists
	// Keep disowns objects instead of deleting them.
	Keep          bool
	AllowDataLoss bool
	// SpareData leaves objects that hold data on the cluster, instead of failing or deleting them.
	// It is for deletions that the user did not ask for, such as those of hooks and rollbacks.
	SpareData     bool
	DeleteOptions deletion.Options
	// ShowValues is true if only Secrets and sensitive objects hold sensitive values.
	ShowValues bool
	// Wait waits until the objects are ready.
	Wait bool
	// OwnImported takes ownership of the fields that an import matched to the manifest, so that an apply removes any of
	// those fields that the manifest no longer declares.
	OwnImported bool
	// FailOnImmutable refuses to recreate an object whose immutable fields change.
	FailOnImmutable bool
	// RemoveUndeclared makes the fields that people have added by hand drift.
	RemoveUndeclared bool
	// Approved is what the plan showed. An apply deletes and recreates nothing else. It is nil if the plan could not
	// tell.
	Approved *changeset.Set
}

// CoManager is another tool that works on a resource's objects, as the helm CLI does on a release's.
type CoManager interface {
	// Assigns reports whether the tool's own labels or annotations give the object to this resource.
	Assigns(live *unstructured.Unstructured) bool
	// Keeps reports whether the tool never deletes the object.
	Keeps(u *unstructured.Unstructured) bool
	// IsFieldManager reports whether a field manager is the tool. An apply takes over that manager's fields.
	IsFieldManager(manager string) bool
	// HelmRelease returns the objects' release as namespace/name, or "" if the tool is not Helm.
	HelmRelease() string
}

// keepLabel stands in for a resource's CoManager during a plan. It reads ownership.KeepLabel, which the last apply put
// on every object that the real CoManager keeps.
type keepLabel struct{ helmRelease string }

func (keepLabel) Assigns(*unstructured.Unstructured) bool { return false }
func (keepLabel) Keeps(u *unstructured.Unstructured) bool { return ownership.IsKept(u) }
func (keepLabel) IsFieldManager(string) bool              { return false }
func (k keepLabel) HelmRelease() string                   { return k.helmRelease }

func (p Policy) isAssigned(live *unstructured.Unstructured) bool {
	return p.CoManager != nil && p.CoManager.Assigns(live)
}

func (p Policy) isKeptByCoManager(u *unstructured.Unstructured) bool {
	return u != nil && p.CoManager != nil && p.CoManager.Keeps(u)
}

// keeps reports whether the object is disowned instead of deleted.
func (p Policy) keeps(u *unstructured.Unstructured) bool { return p.Keep || p.isKeptByCoManager(u) }

// visibility returns which of a declared object's values may be shown.
func (p Policy) visibility(o Object, isSensitive bool) (v fieldtree.Visibility) {
	switch {
	case o.Visibility != nil:
		v = *o.Visibility
	case isSensitive:
		v.HideItemNames = true
	case p.ShowValues:
		v = fieldtree.ShowAll
	}
	if o.Object.GroupVersionKind().GroupKind() == object.Secret {
		v.Value = nil
	}
	return v
}

func (p Policy) helmRelease() string {
	if p.CoManager == nil {
		return ""
	}
	return p.CoManager.HelmRelease()
}

func (p Policy) deletionIntent(usual deletion.Intent) deletion.Intent {
	if p.SpareData {
		return deletion.CleanUp
	}
	return usual
}

// Ignore leaves a field to other managers once its object exists.
type Ignore struct {
	// Object is nil for all objects.
	Object *object.ID
	Path   object.Path

	// optional skips the entry if its object is not declared. Otherwise that is an error.
	optional bool
}

// Optional returns a copy of the ignores that skips objects that are not declared.
func Optional(ignores []Ignore) []Ignore {
	ignores = slices.Clone(ignores)
	for i := range ignores {
		ignores[i].optional = true
	}
	return ignores
}

// Expectation is something to wait for in addition to readiness, even if Policy.Wait is false.
type Expectation struct {
	// Argument is the name of the Terraform argument that declared the expectation.
	Argument string
	// Object may be nil if the declaration has only one object.
	Object *object.ID
	Rule   readiness.Rule
}

// ArgumentError is an error that the user can fix by changing one argument.
type ArgumentError struct {
	Argument string
	Err      error
	// LosesData is true if allow_data_loss would permit the change.
	LosesData bool
}

func (e *ArgumentError) Error() string { return e.Argument + ": " + e.Err.Error() }

func (e *ArgumentError) Unwrap() error { return e.Err }
