package kubevirt

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kubewright/terraform-provider-kubewright/internal/changeset"
	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// observation is what a plan must know about a live VM. Its JSON is stored in the VirtualMachine's record.
type observation struct {
	// Capacities is keyed by the name of a disk's DataVolume.
	Capacities map[string]resource.Quantity `json:"capacities,omitempty"`
	// LacksMAC is true if the guest has a MAC address that the VM does not hold yet.
	LacksMAC bool `json:"lacks_mac,omitempty"`
}

func (o observation) String() string {
	text, _ := json.Marshal(o) // A quantity always encodes.
	return string(text)
}

func (v *VM) lacksMAC(live liveVM) bool {
	known := live.macs()
	return slices.ContainsFunc(v.needingMACs(live.vm), func(name string) bool { return known[name] != "" })
}

// AmendChanges implements typed.Amender. It lists the writes that no manifest shows.
func (v *VM) AmendChanges(scope *typed.Scope, changes *changeset.Set) error {
	var seen observation
	_ = json.Unmarshal([]byte(scope.Prior.Records[v.Main()].Observation), &seen) // A new VM has none.
	if seen.LacksMAC {
		changes.Add(changeset.Update, v.Main()).
			AddPath(".spec.template.spec.domain.devices.interfaces[*].macAddress", "kept from the instance")
	}
	var errs []error
	for _, d := range v.dataVolumeDisks() {
		errs = append(errs, v.listNewImport(scope, changes, d))
		capacity, exists := seen.Capacities[v.dataVolumeName(d)]
		if exists && capacity.Cmp(d.Capacity) < 0 && !changes.Lists(changeset.Recreate, v.dataVolumeID(d)) {
			changes.Add(changeset.Update, v.pvcID(d)).
				AddPath(".spec.resources.requests.storage", "grows with the disk's capacity, and cannot shrink again")
		}
	}
	return errors.Join(errs...)
}

// listNewImport lists the recreation of a disk whose import must start again.
func (v *VM) listNewImport(scope *typed.Scope, changes *changeset.Set, d Disk) error {
	id := v.dataVolumeID(d)
	record := scope.Prior.Records[id]
	isAsStarted := strings.Contains(record.Observation, drift.Hash(scope.Prior.Owner, d.importSettings()))
	if record.Missing || record.Observation == "" || isAsStarted {
		return nil
	}
	if err := scope.ApproveRecreation(id, []string{".spec"}); err != nil {
		return err
	}
	entry := changes.Add(changeset.Recreate, id)
	entry.AddAll(changes.Entry(changeset.Update, id))
	entry.Note("it has no data yet, so its import starts again with its new settings")
	changes.Remove(changeset.Update, id)
	return nil
}
