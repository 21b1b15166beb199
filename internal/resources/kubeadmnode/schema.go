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

func resourceSchema() schema.Schema {
	isRanges := attr.StringCheck(func(text string) error {
		for part := range strings.SplitSeq(text, ",") {
			if _, err := netip.ParsePrefix(part); err != nil {
				return errors.New("it must be a range such as 10.244.0.0/16, or two with a comma between them")
			}
		}
		return nil
	})
	isIP := attr.StringCheck(func(text string) error {
		_, err := netip.ParseAddr(text)
		return err
	})
	isConfig := attr.StringCheck(func(text string) error {
		_, err := kubeadm.ParseConfig(text)
		return err
	})
	return schema.Schema{
		MarkdownDescription: "A node of a kubeadm cluster: its first control plane, a further one, or a worker.",
		Attributes: map[string]schema.Attribute{
			"init": schema.SingleNestedAttribute{
				MarkdownDescription: "Make a new cluster, with this host as its first control plane.",
				Optional:            true,
				Validators:          []validator.Object{objectvalidator.ExactlyOneOf(path.MatchRoot("join"))},
				Attributes: map[string]schema.Attribute{
					"pod_cidr":     attr.OptionalString("The range for pods, which the pod network must be given too.", isRanges),
					"service_cidr": attr.OptionalString("The range for Services. Defaults to `10.96.0.0/12`.", isRanges),
					"control_plane_endpoint": attr.OptionalString("The address, with any port, by which all reach the API. A cluster without it can have no further control plane.",
						attr.Matching(`^[\w.:\[\]-]+$`, "must be a name or IP address with an optional port, and without a scheme")),
					"cert_sans":        attr.OptionalStringList("Further names and addresses for the API server's certificate."),
					"image_repository": attr.OptionalString("Where the control plane's images are. Defaults to Kubernetes' own registry.", attr.IsImageRepository),
				},
			},
			"join": schema.SingleNestedAttribute{
				MarkdownDescription: "Instead of `init`: join a cluster.",
				Optional:            true,
				Attributes: map[string]schema.Attribute{
					"control_plane_host": attr.RequiredString(attr.HostDescription + " Any control plane of the cluster will do, and it may change."),
					"control_plane":      attr.OptionalBool("Join as a further control plane. Defaults to `false`, for a worker."),
				},
			},
			"node_name": schema.StringAttribute{
				MarkdownDescription: "The Node's name. Defaults to the host's own name.", Optional: true, Computed: true, Validators: []validator.String{attr.IsName},
			},
			"node_ip": attr.OptionalString("The address that the kubelet and any API server advertise. Defaults to that of the default route's interface.", isIP),
			"taints": attr.Taints("The node's taints, beside those that others add. `[]` lets pods run on a control plane. " +
				"Defaults to kubeadm's: none on a worker, `node-role.kubernetes.io/control-plane` on a control plane."),
			"config": attr.OptionalString("kubeadm's own YAML documents, merged over ours by `kind`. Maps are merged and lists are replaced.", isConfig),
			"on_destroy": attr.OptionalString("`keep` (the default) leaves the node running. `reset` drains it, runs `kubeadm reset` and deletes its Node.",
				stringvalidator.OneOf("keep", "reset")),

			"id":                 attr.ComputedString("A random id. A host that this resource set up has it in `/etc/kubernetes/pki/kubewright`."),
			"kubernetes_version": attr.ComputedString("The kubelet's version."),
			"machine_id":         attr.ComputedString("The host's `/etc/machine-id`."),
			"ca_cert_hash":       attr.ComputedString("The hash of the cluster's authority, as `kubeadm join` takes it."),
		},
	}
}
