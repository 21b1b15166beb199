package kubevirtvm

import (
	"context"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// copyProtections keeps each disk that the planned VM keeps.
func (m *model) CopyProtections(ctx context.Context, planned *model) (changed bool) {
	yes := types.BoolValue(true)
	kept := map[attr.Value]bool{}
	for _, disk := range planned.Disks.Elements() {
		fields := disk.(types.Object).Attributes()
		kept[fields["name"]] = yes.Equal(fields["keep"])
	}
	disks := m.Disks.Elements()
	for i, element := range disks {
		disk := element.(types.Object)
		if fields := maps.Clone(disk.Attributes()); kept[fields["name"]] && !yes.Equal(fields["keep"]) {
			fields["keep"] = yes
			disks[i], changed = types.ObjectValueMust(disk.AttributeTypes(ctx), fields), true
		}
	}
	if changed {
		m.Disks = types.ListValueMust(m.Disks.ElementType(ctx), disks)
	}
	return changed
}
