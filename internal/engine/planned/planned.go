// Package planned decides what a plan says about each object. It works from the manifest and the object's record alone,
// so Terraform's two plans for one change agree.
package planned

import (
	"fmt"
	"maps"
	"slices"

	"github.com/kubewright/terraform-provider-kubewright/internal/changeset"
	"github.com/kubewright/terraform-provider-kubewright/internal/diff"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/immutable"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/fieldtree"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Planner collects the changes of one resource.
type Planner struct {
	changeset.Set
	Prior    inventory.Inventory
	Options  fieldtree.Options
	IfExists ownership.IfExists
	// Keep, OwnImported and FailOnImmutable are as in the engine's policy.
	Keep, OwnImported, FailOnImmutable bool
}

// Object is a declared object.
type Object struct {
	ID object.ID
	// Mode is how the resource treats the object if if_exists has no effect on it.
	Mode inventory.Mode
	// Record is nil if the object is new to the resource.
	Record *inventory.Record
	// Manifest builds the manifest's tree, without its ignored fields.
	Manifest func() *fieldtree.Node
	Ignored  []object.Path
	// Changed is true if the manifest may differ from the last applied one.
	Changed bool
	// WriteOnly is true if the manifest may differ between two plans, so that they must not depend on its values.
	WriteOnly bool
	// ChangedImmutables are the immutable fields that differ from the record's hashes.
	ChangedImmutables []string
	// ForcesRecreation is the rule for a custom kind. It may be nil.
	ForcesRecreation func(diff.Change) bool
	// MayRecreate reports whether the engine would agree to recreate the object for these fields.
	MayRecreate func(fields []string) bool
}

func (p *Planner) salt() fieldtree.Salt { return fieldtree.Salt(p.Prior.Owner) }

// Write lists what an apply does with a declared object. It fails if on_immutable forbids that.
func (p *Planner) Write(o Object) error {
	switch {
	case o.Mode == inventory.Patched && (o.Record == nil || o.Record.Missing):
		p.addFields(p.Add(changeset.Update, o.ID), p.salt().Compare(nil, patchOf(o.Manifest()), p.Options))
	case o.Record == nil || o.Record.Missing:
		p.create(o)
	case o.Mode == inventory.Used:
	case p.IfExists == ownership.IfExistsUse && (o.Record.Mode == inventory.Used || o.Record.Imported):
	case o.Mode == inventory.Owned && o.Record.Mode == inventory.Used:
		p.Add(changeset.Update, o.ID).Note("until now it was only read, so its fields are not known")
	case o.Changed || o.Record.Found != nil || p.hasDrifted(o.ID):
		return p.update(o)
	}
	return nil
}

func (p *Planner) hasDrifted(id object.ID) bool { return slices.Contains(p.Prior.Drifted, id) }

func (p *Planner) create(o Object) {
	entry := p.Add(changeset.Create, o.ID)
	if !o.WriteOnly && o.ID.GroupKind() != object.CRD {
		p.addFields(entry, Images(p.salt(), o.Manifest()))
	}
	switch {
	case o.Record != nil:
	case o.Mode != inventory.Owned:
		entry.Note("unless it exists")
	case p.IfExists != ownership.IfExistsFail && p.IfExists != "":
		entry.Note(fmt.Sprintf("or %s it, if it exists", p.IfExists))
	}
}

// Images returns the images of a new object, as far as they may be shown. Its other fields would drown the plan.
func Images(salt fieldtree.Salt, manifest *fieldtree.Node) []diff.Change {
	return slices.DeleteFunc(salt.Compare(nil, manifest.Only("spec"), fieldtree.Options{}), func(c diff.Change) bool {
		return c.Path.LastField() != "image" || c.After.State != diff.Shown
	})
}

func (p *Planner) addFields(entry changeset.Entry, changes []diff.Change) {
	for _, change := range changes {
		entry.Add(change, "")
	}
}

func (p *Planner) update(o Object) error {
	before := o.Record.LastSeen().Without(o.Ignored)
	if before == nil || (o.WriteOnly && o.Changed) {
		return p.updateWithoutValues(o, before)
	}
	changes := p.compare(o, before)
	isSealed := p.salt().Has(before, "immutable", true)
	forces := func(change diff.Change) bool {
		if o.ForcesRecreation != nil {
			return o.ForcesRecreation(change)
		}
		return immutable.Forces(o.ID.GroupKind(), isSealed, p.Prior.Owner, change)
	}
	var certain, possible []string
	for _, change := range changes {
		switch {
		case !forces(change):
		case change.After.State == diff.Unknown:
			possible = append(possible, immutable.FieldOf(o.ID.GroupKind(), change.Path))
		default:
			certain = append(certain, immutable.FieldOf(o.ID.GroupKind(), change.Path))
		}
	}
	if len(changes) == 0 && !p.hasDrifted(o.ID) && len(p.hiddenImmutables(o)) == 0 {
		return nil
	}
	entry, isRecreated, err := p.addWrite(o, certain, possible)
	for _, change := range changes {
		switch {
		case !isRecreated || !forces(change):
			entry.Add(change, "")
		case change.After.State == diff.Unknown:
			entry.Add(change, mayForceRecreation)
		default:
			entry.Add(change, forcesRecreation)
		}
	}
	return err
}

const (
	forcesRecreation   = "forces recreation"
	mayForceRecreation = "forces recreation if it changes"
)

func (p *Planner) compare(o Object, before *fieldtree.Node) []diff.Change {
	after := fieldtree.Decode(o.Record.Manifest).Without(o.Ignored)
	if !o.WriteOnly || after == nil {
		after = o.Manifest()
	}
	options := p.Options
	options.RemoveByHand = options.RemoveByHand && o.Record.Mode == inventory.Owned
	changes := p.salt().Compare(before, after, options)
	if o.Record.HasOthersFields && !p.OwnImported && !options.RemoveByHand {
		changes = slices.DeleteFunc(changes, func(change diff.Change) bool { return change.Removed })
	}
	// A field that was ignored until now has some value, which is not recorded.
	if len(o.Record.Ignored) > 0 && !o.Record.Imported {
		wasIgnored := map[string]bool{}
		for _, change := range p.salt().Compare(after.Without(o.Record.Ignored), after, options) {
			wasIgnored[change.Path.String()] = true
		}
		for i, change := range changes {
			if change.Added && wasIgnored[change.Path.String()] {
				changes[i].Before.State = diff.Hidden
			}
		}
	}
	return changes
}

// updateWithoutValues is for a write-only manifest, and for an object that no refresh has read since it was applied by
// a version that recorded no fields.
func (p *Planner) updateWithoutValues(o Object, before *fieldtree.Node) error {
	certain := o.ChangedImmutables
	var possible []string
	if o.WriteOnly {
		certain = slices.DeleteFunc(slices.Clone(certain), immutable.MayHoldSecrets)
		possible = slices.DeleteFunc(slices.Sorted(maps.Keys(o.Record.Immutable)), func(field string) bool {
			return !immutable.MayHoldSecrets(field)
		})
	}
	entry, isRecreated, err := p.addWrite(o, certain, possible)
	if isRecreated {
		addPaths(entry, certain, forcesRecreation)
		addPaths(entry, possible, mayForceRecreation)
	}
	if !o.WriteOnly {
		entry.Note("its earlier fields are not recorded")
		return err
	}
	entry.Note("its manifest is write-only, so any field may change")
	for _, change := range p.salt().Compare(before.Only("data"), nil, p.Options) {
		entry.Add(diff.Change{Path: change.Path, Before: change.Before, After: diff.Value{State: diff.Unknown}}, "")
	}
	return err
}

func addPaths(entry changeset.Entry, paths []string, remark string) {
	for _, path := range paths {
		entry.AddPath(path, remark)
	}
}

// hiddenImmutables returns the fields that force a recreation although the manifests do not show it.
func (p *Planner) hiddenImmutables(o Object) []string {
	fields := slices.Clone(p.Prior.Unplanned.Recreated[o.ID])
	if o.Changed && slices.Contains(o.Record.UndoneRemovals, ".spec.clusterIP") {
		fields = append(fields, ".spec.clusterIP")
	}
	return fields
}

// addWrite lists an update or a recreation, given the immutable fields that will change, and those that may.
func (p *Planner) addWrite(o Object, certain, possible []string) (_ changeset.Entry, isRecreated bool, _ error) {
	hidden := p.hiddenImmutables(o)
	fields := slices.Compact(slices.Sorted(slices.Values(slices.Concat(certain, possible, hidden))))
	// If the engine would refuse, either the server accepts an update after all, or a dry run fails the plan.
	isRefused := len(p.Prior.Unplanned.Recreated[o.ID]) == 0 && len(fields) > 0 && !o.MayRecreate(fields)
	if len(fields) == 0 || o.Record.Mode != inventory.Owned || isRefused {
		return p.Add(changeset.Update, o.ID), false, nil
	}
	if p.FailOnImmutable {
		var err error
		if len(certain) > 0 {
			err = ImmutableError(o.ID, slices.Compact(slices.Sorted(slices.Values(certain))))
		}
		return p.Add(changeset.Update, o.ID), false, err
	}
	entry := p.Add(changeset.Recreate, o.ID)
	if len(certain)+len(possible) == 0 {
		addPaths(entry, hidden, forcesRecreation)
	}
	if immutable.KeepsPods(o.ID.GroupKind(), fields) {
		entry.Note("its pods and PVCs stay")
	}
	return entry, true, nil
}

// Prune lists what an apply does with an object that is no longer declared.
func (p *Planner) Prune(id object.ID) {
	record := p.Prior.Records[id]
	switch {
	case slices.Contains(p.Prior.Unplanned.Deleted, id) && !p.Keep:
		p.Add(changeset.Delete, id)
	case record.Missing || record.Foreign || record.Mode == inventory.Shared || record.Mode == inventory.Used:
	case p.Keep || record.Kept:
		p.Add(changeset.Keep, id).Note("it is no longer declared, and stays on the cluster")
	case record.Mode == inventory.Patched:
		entry := p.Add(changeset.Update, id)
		entry.Note("it is no longer patched")
		patch := patchOf(fieldtree.Decode(record.Manifest))
		p.addFields(entry, p.salt().Compare(patch, nil, fieldtree.Options{}))
	default:
		p.Add(changeset.Delete, id)
	}
}

// Doubt follows Write for an object that the apply may not declare after all.
func (p *Planner) Doubt(id object.ID, isRecorded bool) {
	if isRecorded {
		p.Prune(id)
	}
	for _, action := range []changeset.Action{changeset.Create, changeset.Delete, changeset.Keep} {
		if p.Lists(action, id) {
			p.Entry(action, id).Doubt()
		}
	}
}

// patchOf returns a manifest without the fields that only name its object.
func patchOf(manifest *fieldtree.Node) *fieldtree.Node {
	patch := manifest.Without(identityPaths)
	if metadata := patch.Only("metadata"); metadata != nil && len(metadata.Fields["metadata"].Fields) == 0 {
		return patch.Without([]object.Path{object.MustParsePath(".metadata")})
	}
	return patch
}

var identityPaths = []object.Path{
	object.MustParsePath(".apiVersion"),
	object.MustParsePath(".kind"),
	object.MustParsePath(".metadata.name"),
}
