package containervm

import (
	"maps"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/machine"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/containervm"
)

func importArguments(m *containervm.Machine) attr.Arguments {
	amounts := func(list corev1.ResourceList) attr.Arguments {
		found := attr.Arguments{}
		for argument, name := range amountNames {
			if amount, set := list[name]; set {
				found[argument] = amount.String()
			}
		}
		return attr.NullIfEmpty(found)
	}
	found := machine.PlacementArguments(m.Placement)
	maps.Copy(found, attr.Arguments{
		"image": m.Image, "replicas": m.Replicas, "requests": amounts(m.Resources.Requests), "limits": amounts(m.Resources.Limits), "dns_servers": m.DNSServers,
		"user": m.User, "ssh_authorized_keys": m.Keys, "sudo": attr.NullIfDefault(true, m.Sudo), "wo_version": attr.NullIfZero(m.Version),
	})
	if h := m.Home; h != nil {
		found["home"] = attr.Arguments{"claim_name": attr.NullIfZero(h.Claim), "capacity": attr.NullIfZero(h.Capacity), "storage_class": attr.NullIfZero(h.Class), "volume_name": attr.NullIfZero(h.Volume)}
	}
	for _, p := range m.Service.Ports {
		found["service"] = machine.ServiceArguments(m.Service, attr.Arguments{"port": p.Port, "node_port": attr.NullIfZero(p.NodePort)})
	}
	return found
}
