// Package planned decides what a plan says about each object. It works from the manifest and the object's record alone,
// so Terraform's two plans for one change agree.
package planned

import (
	"fmt"
	"slices"

	"github.com/kubewright/terraform-provider-kubewright/internal/changeset"
	"github.com/kubewright/terraform-provider-kubewright/internal/diff"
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
	// NoLongerIgnored are declared fields that Manifest lacks, because they were ignored when it was recorded.
	NoLongerIgnored []object.Path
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
	case o.Changed || len(o.NoLongerIgnored) > 0 || o.Record.Found != nil || p.hasDrifted(o.ID):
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
		_, isShownText := c.After.JSON.(string)
		return c.Path.LastField() != "image" || !isShownText
	})
}

func (p *Planner) addFields(entry changeset.Entry, changes []diff.Change) {
	for _, change := range changes {
		entry.Add(change, "")
	}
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

// AddStopped lists what the last apply had to do but was not allowed to, if nothing else has listed it. It may depend
// on a value that a plan cannot know.
func (p *Planner) AddStopped() {
	isOpen := func(id object.ID) bool {
		_, isRecorded := p.Prior.Records[id]
		return isRecorded && !p.Lists(changeset.Delete, id) && !p.Lists(changeset.Create, id)
	}
	for _, id := range p.Prior.Unplanned.Deleted {
		if isOpen(id) && !p.Keep {
			p.Add(changeset.Delete, id).Doubt()
		}
	}
	for id, fields := range p.Prior.Unplanned.Recreated {
		if isOpen(id) && !p.FailOnImmutable && !p.Lists(changeset.Recreate, id) {
			addPaths(p.Add(changeset.Recreate, id), fields, mayForceRecreation)
		}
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
