package kubeadmnode

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/kubeadm/rollout"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/hostlifecycle"
)

var disruptedVMsAttribute = schema.ListAttribute{
	MarkdownDescription: "The KubeVirt VMs that the planned update's " +
		"[drains](../guides/upgrades.md#what-does-a-drain-do) shut off, or that block them, one per line. The apply " +
		"shuts off no other. The list stays until the next upgrade or change of settings.",
	Computed:    true,
	ElementType: types.StringType,
}

// outlook is empty if no refresh has recorded one.
func (m *model) outlook() rollout.Outlook {
	var outlook rollout.Outlook
	_ = json.Unmarshal(m.Observed, &outlook)
	return outlook
}

func (m *model) recordOutlook(outlook rollout.Outlook) {
	if len(outlook.VMs) > 0 {
		m.Observed, _ = json.Marshal(outlook) // It has only strings and booleans.
	}
}

// planDisruptedVMs names the VMs in a warning too, since the list is unknown while an argument is.
func (m *model) planDisruptedVMs(ctx context.Context, scope hostlifecycle.Scope, prior *model) error {
	m.DisruptedVMs = prior.DisruptedVMs
	outlook := prior.outlook()
	if len(outlook.VMs) == 0 && len(prior.DisruptedVMs.Elements()) == 0 {
		return nil
	}
	before, after, err := m.settingsSince(ctx, prior)
	if err != nil {
		return err
	}
	before = comparableTo(after, before)
	if prior.IsImported() {
		before = after
	}
	isKnown := attr.IsKnown(m.Version) && attr.IsKnown(m.Config) && attr.IsKnown(m.Init)
	outlook.OwesDrain = outlook.OwesDrain || !attr.IsKnown(m.Config) // An unknown config may need a drain.
	isUpgrade := !prior.isLost() && !m.Version.Equal(prior.Version)

	var lines []string
	for _, vm := range outlook.Disrupted(prior.NodeName.ValueString(), isUpgrade, before, after) {
		lines = append(lines, vm.String())
	}
	if len(lines) > 0 {
		scope.Diagnostics.AddWarning("The update of "+m.Host.ValueString()+" disrupts VMs", strings.Join(lines, "\n")+
			"\n\nA VM keeps running if it can migrate, and its eviction strategy is LiveMigrate.")
	}
	switch {
	case !isKnown:
		m.DisruptedVMs = types.ListUnknown(types.StringType)
	case len(lines) > 0, isUpgrade, rollout.HasChanges(before, after):
		m.DisruptedVMs = attr.FromStrings(lines...)
	}
	return nil
}
