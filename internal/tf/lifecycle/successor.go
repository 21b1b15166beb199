package lifecycle

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
)

// successor describes the planned replacement of a tainted resource.
//
// When Terraform replaces a tainted resource, Delete receives the private state of the planned create, not of the
// tainted resource. Delete can therefore read the successor. If a failed create caused the taint, Delete leaves the
// objects in place, and the new create finishes applying them.
type successor struct {
	// Location omits the arguments that are not known yet.
	Location map[string]string `json:"location"`
	// Objects is nil if the objects are not known yet.
	Objects []string `json:"objects"`
}

const successorKey = "successor"

// saveSuccessor describes a planned create in its private state.
func saveSuccessor(ctx context.Context, private privateState, planned Model) error {
	next := successor{Location: map[string]string{}}
	for name, value := range planned.Location() {
		if !value.IsUnknown() {
			next.Location[name] = value.ValueString()
		}
	}
	objects := planned.Shared().Objects
	if !objects.IsUnknown() {
		next.Objects = slices.AppendSeq([]string{}, maps.Keys(objects.Elements()))
		slices.Sort(next.Objects)
	}
	stored, err := json.Marshal(next)
	if err != nil {
		return err
	}
	return diagnostics.AsError(private.SetKey(ctx, successorKey, stored))
}

// loadSuccessor returns nil for a destroy and for -replace, which both receive the resource's own private state.
func loadSuccessor(ctx context.Context, private privateState) (next *successor) {
	own, _ := private.GetKey(ctx, inventoryKey)
	stored, _ := private.GetKey(ctx, successorKey)
	if own != nil || json.Unmarshal(stored, &next) != nil {
		return nil
	}
	return next
}

// WithResume is a model that decides whether the replacement of a failed create may reuse its objects.
// Other models always allow that.
type WithResume interface {
	CanResume() bool
}

// canResume reports whether there is a successor that will find the tainted resource's objects. The successor needs to
// declare only one of those objects, because the journal annotation on the cluster lists the other objects.
func (s *successor) canResume(tainted Model) bool {
	if s == nil {
		return false
	}
	if m, ok := tainted.(WithResume); ok && !m.CanResume() {
		return false
	}
	shared := tainted.Shared()
	if ownership.IfExists(shared.IfExists.ValueString()).Shares() {
		return false // The successor would treat the objects as someone else's.
	}
	for name, value := range tainted.Location() {
		next, known := s.Location[name]
		if known && next != value.ValueString() {
			return false
		}
	}
	existing := shared.Objects.Elements()
	return s.Objects == nil || slices.ContainsFunc(s.Objects, func(name string) bool { return existing[name] != nil })
}

func handOverWarning(inv inventory.Inventory) engine.Warning {
	return engine.Warning{
		Summary: "The objects of a failed create were left for its replacement",
		Detail: "The replacement resumes the create. Until it has done so, no state tracks these objects: " +
			object.JoinIDs(inv.IDs()),
	}
}
