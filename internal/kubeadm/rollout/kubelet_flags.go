package rollout

import (
	"slices"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// withFlagChanges returns kubeadm-flags.env with the differences between two values of kubeletExtraArgs.
func withFlagChanges(file string, before, after []map[string]any) string {
	flags := slices.DeleteFunc(parseKubeletFlags(file), func(flag string) bool {
		name, _, _ := strings.Cut(strings.TrimPrefix(flag, "--"), "=")
		return object.FindByName(slices.Concat(before, after), name) != nil
	})
	for _, argument := range after {
		flags = append(flags, "--"+object.String(argument, "name")+"="+object.String(argument, "value"))
	}
	return formatKubeletFlags(flags)
}

const kubeletFlagsPrefix = `KUBELET_KUBEADM_ARGS="`

func parseKubeletFlags(file string) []string {
	return strings.Fields(strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(file), kubeletFlagsPrefix), `"`))
}

func formatKubeletFlags(flags []string) string {
	return kubeletFlagsPrefix + strings.Join(flags, " ") + "\"\n"
}
