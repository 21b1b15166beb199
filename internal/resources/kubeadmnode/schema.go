package kubeadmnode

import (
	"errors"
	"net/netip"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-validators/objectvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"

	"github.com/kubewright/terraform-provider-kubewright/internal/kubeadm"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
)

const immutable = " It cannot be changed once the node is set up."

func resourceSchema() schema.Schema {
	return schema.Schema{
		MarkdownDescription: "Runs `kubeadm init` or `kubeadm join` on a host over SSH, to make it the first control " +
			"plane of a new cluster, an additional control plane, or a worker. A host that is already a matching " +
			"node is adopted, and an interrupted run is resumed by the next apply.",
		Attributes: map[string]schema.Attribute{
			"init": initAttribute(),
			"join": joinAttribute(),
			"version": schema.StringAttribute{
				MarkdownDescription: "The node's Kubernetes version, such as `\"1.34\"` or `\"1.34.3\"`. Take it " +
					"from the host's `kubewright_host_setup`. A change [upgrades](../guides/upgrades.md) the node. " +
					"Defaults to the version that the node runs.",
				Optional:   true,
				Computed:   true,
				Validators: []validator.String{attr.IsKubernetesVersion},
			},
			"upgrade":           upgradeAttribute(),
			"control_planes_wo": controlPlanesAttribute,
			"renew_certificates_before": schema.StringAttribute{
				MarkdownDescription: "How long before a control plane's certificates expire a plan shows their " +
					"renewal. Defaults to `\"" + defaultRenewal + "\"`, which is 90 days. A node that was set up by " +
					"a version of the provider without this argument only gets a warning, until you set it or the " +
					"certificates have expired.",
				Optional:   true,
				Computed:   true,
				Validators: []validator.String{attr.IsDuration},
			},
			"node_name": schema.StringAttribute{
				MarkdownDescription: "The name of the Node object. Defaults to the machine's hostname." + immutable,
				Optional:            true,
				Computed:            true,
				Validators:          []validator.String{attr.IsName},
			},
			"node_ip": attr.OptionalString("The IP address that the kubelet, and on a control plane the API server, "+
				"advertises. Defaults to the address of the interface with the default route."+immutable,
				attr.StringCheck(checkIP)),
			"taints": attr.Taints("The node's taints. Taints that other tools add are left alone. By default, a " +
				"worker has no taints and a control plane has `node-role.kubernetes.io/control-plane`. " +
				"Set `[]` to let ordinary pods run on a control plane."),
			"config": attr.OptionalString("A kubeadm configuration file, for settings that have no argument here. "+
				"Each YAML document is merged over the generated document of the same `kind`: maps are merged, and "+
				"lists are replaced. `apiVersion` may be omitted. Most changes are "+
				"[rolled out](../guides/upgrades.md#change-a-setting) to the running cluster.",
				attr.StringCheck(checkConfig)),
			"on_destroy": attr.OptionalString("What a destroy does. `keep`, the default, leaves the node running. "+
				"`reset` drains the node, removes its etcd member, runs `kubeadm reset` and deletes the Node object. "+
				"Resetting the last control plane deletes the cluster. Apply a change to this argument before you "+
				"destroy.", stringvalidator.OneOf("keep", "reset")),

			"id": attr.ComputedString("A random ID. If this resource set the node up, the ID is recorded on the " +
				"host in `/etc/kubernetes/pki/kubewright`."),
			"kubernetes_version": attr.ComputedString("The version of the node's kubelet, such as `1.34.3`."),
			"certificates_expire": attr.ComputedString("When the first of the node's certificates expires, in RFC " +
				"3339 format. The kubelet renews its own by itself, so that one counts only on a worker."),
			"disrupted_vms": disruptedVMsAttribute,
			"machine_id":    attr.ComputedString("The content of the host's `/etc/machine-id`."),
			"ca_cert_hash": attr.ComputedString("The hash of the public key of the cluster's CA, in the format of " +
				"`kubeadm join --discovery-token-ca-cert-hash`."),
		},
	}
}

func upgradeAttribute() schema.Attribute {
	return schema.SingleNestedAttribute{
		MarkdownDescription: "Limits for rolling out an upgrade, a change of settings or new certificates.",
		Optional:            true,
		Attributes: map[string]schema.Attribute{
			"max_unavailable": attr.OptionalInt("How many of the cluster's nodes may be down at once, counting those "+
				"that are not Ready. Control planes always go one at a time. Defaults to `1`.", 1),
			"drain_timeout": attr.OptionalString("How long the drain of a node may take in an upgrade or a change of "+
				"settings. Defaults to `\"10m\"`.", attr.IsDuration),
		},
	}
}

func initAttribute() schema.Attribute {
	isEndpoint := attr.MatchesPattern(`^[\w.:\[\]-]+$`,
		"must be a name or IP address with an optional port, and without a scheme")
	return schema.SingleNestedAttribute{
		MarkdownDescription: "Creates a new cluster with this host as its first control plane. Set exactly one of " +
			"`init` and `join`. Once the cluster exists, its address ranges and image repository cannot " +
			"be changed, and its endpoint only to the virtual IP.",
		Optional:   true,
		Validators: []validator.Object{objectvalidator.ExactlyOneOf(path.MatchRoot("join"))},
		Attributes: map[string]schema.Attribute{
			"pod_cidr": attr.OptionalString("The CIDR for pod addresses, or two separated by a comma for dual stack. "+
				"Configure the CNI plugin with the same value.", attr.StringCheck(checkCIDRs)),
			"service_cidr": attr.OptionalString("The CIDR for Service addresses, or two separated by a comma for "+
				"dual stack. Defaults to `10.96.0.0/12`.", attr.StringCheck(checkCIDRs)),
			"control_plane_endpoint": attr.OptionalString("The name or IP address, with an optional port, at which "+
				"all nodes reach the API server. Without it or `virtual_ip`, the cluster can have only one control "+
				"plane.", isEndpoint),
			"virtual_ip": attr.OptionalString("A free address in the control planes' subnet, which keepalived "+
				"keeps on a control plane whose API server is healthy. It is the default of "+
				"`control_plane_endpoint`. It can be added to a running cluster, but not changed or removed.",
				attr.StringCheck(checkVirtualIP)),
			"restore_from": attr.OptionalString("The path of a backup from which to rebuild the cluster, if none of "+
				"its control planes is left. It has no effect while the cluster is running.",
				stringvalidator.LengthAtLeast(1)),
			"cert_sans": attr.OptionalStringList("Extra names and IP addresses for the API server's certificate."),
			"image_repository": attr.OptionalString("The registry and path from which to pull the control plane's "+
				"images. Defaults to the Kubernetes project's registry.", attr.IsImageRepository),
		},
	}
}

func joinAttribute() schema.Attribute {
	return schema.SingleNestedAttribute{
		MarkdownDescription: "Joins the host to an existing cluster. Set exactly one of `init` and `join`.",
		Optional:            true,
		Attributes: map[string]schema.Attribute{
			"control_plane_host": attr.RequiredString("The key, in the provider's `hosts`, of any control plane of " +
				"the cluster. The provider creates the join token there, and uses it to taint and drain this node. " +
				"You can change it later."),
			"control_plane": attr.OptionalBool("Whether to join as an additional control plane instead of as a " +
				"worker. Defaults to `false`." + immutable),
		},
	}
}

func checkCIDRs(text string) error {
	for cidr := range strings.SplitSeq(text, ",") {
		if _, err := netip.ParsePrefix(cidr); err != nil {
			return errors.New("it must be a CIDR such as 10.244.0.0/16, or two CIDRs separated by a comma")
		}
	}
	return nil
}

func checkIP(text string) error {
	if _, err := netip.ParseAddr(text); err != nil {
		return errors.New("it must be an IP address such as 192.0.2.10, without a prefix length or a port")
	}
	return nil
}

func checkVirtualIP(text string) error {
	if address, err := netip.ParseAddr(text); err == nil && !address.IsGlobalUnicast() {
		return errors.New("it must be an address that other hosts can reach")
	}
	return checkIP(text)
}

func checkConfig(text string) error {
	_, err := kubeadm.ParseConfig(text)
	return err
}
