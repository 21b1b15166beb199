package containervm

import (
	"maps"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/machine"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/containervm"
)

// importArguments is the inverse of model.Reconciler.
func importArguments(v *containervm.VM) attr.Arguments {
	arguments := attr.Arguments{
		"image":               v.Image,
		"replicas":            v.Replicas,
		"requests":            resourceArguments(v.Resources.Requests),
		"limits":              resourceArguments(v.Resources.Limits),
		"dns_servers":         v.DNSServers,
		"user":                v.User,
		"ssh_authorized_keys": v.AuthorizedKeys,
		"sudo":                attr.NullIfDefault(true, v.Sudo),
		"wo_version":          attr.NullIfZero(v.WriteOnlyVersion),
	}
	maps.Copy(arguments, machine.PlacementArguments(v.Placement))
	if v.Home != nil {
		arguments["home"] = attr.Arguments{
			"claim_name":    attr.NullIfZero(v.Home.PVC),
			"capacity":      attr.NullIfZero(v.Home.Capacity),
			"storage_class": attr.NullIfZero(v.Home.StorageClass),
			"volume_name":   attr.NullIfZero(v.Home.VolumeName),
		}
	}
	for _, p := range v.Service.Ports { // There is one port, or none if the Service is missing.
		port := attr.Arguments{"port": p.Port, "node_port": attr.NullIfZero(p.NodePort)}
		arguments["service"] = machine.ServiceArguments(v.Service, port)
	}
	return arguments
}

func resourceArguments(resources corev1.ResourceList) attr.Arguments {
	arguments := attr.Arguments{}
	for argument, name := range resourceNames {
		if quantity, ok := resources[name]; ok {
			arguments[argument] = quantity.String()
		}
	}
	return attr.NullIfEmpty(arguments)
}
