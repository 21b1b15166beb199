package planned

import (
	"maps"
	"slices"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/changeset"
	"github.com/kubewright/terraform-provider-kubewright/internal/diff"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/immutable"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/fieldtree"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

func (p *Planner) update(o Object) error {
	before := o.Record.LastSeen().Without(o.Ignored)
	if before == nil || (o.WriteOnly && o.Changed) {
		return p.updateWithoutValues(o, before)
	}
	changes := p.compare(o, before)
	isSealed := p.salt().Has(before, "immutable", true)
	forces := o.ForcesRecreation
	if forces == nil {
		forces = immutable.Forces(o.ID.GroupKind(), isSealed, p.Prior.Owner, changes)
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
	if len(changes)+len(o.NoLongerIgnored)+len(p.hiddenImmutables(o)) == 0 && !p.hasDrifted(o.ID) {
		return nil
	}
	entry, isRecreated, err := p.addWrite(o, changes, certain, possible)
	for _, path := range o.NoLongerIgnored {
		entry.AddPath(path.String(), "no longer ignored")
	}
	for _, change := range changes {
		switch {
		case mayBeDefault(o, change):
			entry.Add(change, "unless it is a default")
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

// describePods says what becomes of the pods of a StatefulSet that is recreated without them.
func describePods(changes []diff.Change) string {
	changesPods := func(change diff.Change) bool {
		isNewVolume := change.Added && change.Path.HasPrefix("spec", "volumeClaimTemplates") &&
			strings.HasSuffix(change.Path.String(), ".metadata.name")
		return isNewVolume || change.Path.HasPrefix("spec", "template")
	}
	if slices.ContainsFunc(changes, changesPods) {
		return "its PVCs stay, and its pods are replaced one at a time"
	}
	return "its pods and PVCs stay"
}

// mayBeDefault reports whether a removed field may come back. A CRD's defaults in an atomic list look like declared
// values, if the live object is all that is known.
func mayBeDefault(o Object, change diff.Change) bool {
	isFromLive := o.Record.Imported || o.Record.Digest == ""
	isInList := strings.Contains(change.Path.String(), "].")
	return change.Removed && isFromLive && isInList && !object.IsBuiltInGroup(o.ID.Group)
}

func (p *Planner) compare(o Object, before *fieldtree.Node) []diff.Change {
	var after *fieldtree.Node
	if o.WriteOnly {
		after = fieldtree.Decode(o.Record.Manifest).Without(o.Ignored)
	}
	if after == nil {
		after = o.Manifest()
	}
	options := p.Options
	options.RemoveByHand = options.RemoveByHand && o.Record.Mode == inventory.Owned
	options.OthersOwnFields = o.Record.HasOthersFields && !p.OwnImported && !options.RemoveByHand
	changes := p.salt().Compare(before, after, options)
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
	entry, isRecreated, err := p.addWrite(o, nil, certain, possible)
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
func (p *Planner) addWrite(o Object, changes []diff.Change, certain, possible []string) (
	_ changeset.Entry, isRecreated bool, _ error,
) {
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
		entry.Note(describePods(changes))
	}
	return entry, true, nil
}
