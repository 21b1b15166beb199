package sshhost

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/datasource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/host"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/summary"
)

func (*dataSource) Schema(ctx context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	computedBool := func(description string) schema.Attribute {
		return schema.BoolAttribute{MarkdownDescription: description, Computed: true}
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: "Reads facts about a Linux host over SSH, and can check that the host meets your " +
			"requirements. Without `steps`, it changes nothing and needs no sudo.",
		Attributes: map[string]schema.Attribute{
			"host":     attr.RequiredString(attr.HostDescription),
			"require":  requireAttribute(),
			"steps":    stepsAttribute(),
			"timeouts": timeouts.AttributesWithOpts(ctx, timeouts.Opts{ReadDescription: attr.TimeoutDescription}),

			"os":             attr.ComputedString("The distribution's `ID` in `/etc/os-release`, such as `ubuntu`."),
			"os_version":     attr.ComputedString("The distribution's `VERSION_ID`, such as `24.04`."),
			"os_family":      attr.ComputedString("The distribution's family: `debian`, `rhel` or `other`."),
			"hostname":       attr.ComputedString("The hostname, as `uname -n` prints it."),
			"kernel":         attr.ComputedString("The kernel's version, as `uname -r` prints it."),
			"architecture":   attr.ComputedString("The CPU architecture as `uname -m` prints it, such as `x86_64`."),
			"cpus":           attr.ComputedInt("The number of usable CPUs."),
			"memory_mib":     attr.ComputedInt("The total memory that the kernel reports, in MiB."),
			"swap_enabled":   computedBool("Whether any swap is enabled."),
			"virtualization": computedBool("Whether the CPU has the `vmx` or `svm` flag."),
			"kvm":            computedBool("Whether `/dev/kvm` exists."),
			"kubernetes_version": attr.ComputedString("The minor version of Kubernetes that the host runs as a " +
				"kubeadm node, such as `1.34`. It is the kubelet's version, and null if the host is not a node."),
			"step_outputs": schema.ListAttribute{
				MarkdownDescription: "The standard output of each step, without trailing newlines and limited to its " +
					"last MiB. The entry is empty if the step did not run because its `check` succeeded.",
				Computed:    true,
				ElementType: types.StringType,
			},
		},
	}
}

func requireAttribute() schema.Attribute {
	return schema.SingleNestedAttribute{
		MarkdownDescription: "Requirements for the host. If any are not met, the read fails with a list of them, " +
			"and no step runs.",
		Optional:   true,
		Validators: []validator.Object{summary.WarnIfEmpty{}},
		Attributes: map[string]schema.Attribute{
			"virtualization": attr.OptionalBool("Whether the CPU must have the `vmx` or `svm` flag. The flag does " +
				"not prove that KVM works, and Arm CPUs never have it, so prefer `kvm`."),
			"kvm":      attr.OptionalBool("Whether `/dev/kvm` must exist. KubeVirt needs it."),
			"min_cpus": attr.OptionalInt("The minimum number of CPUs.", 0),
			"min_memory_mib": attr.OptionalInt("The minimum memory, in MiB. The kernel reports slightly less "+
				"memory than is installed.", 0),
			"swap_disabled": attr.OptionalBool("Whether swap must be off."),
			"os_family": attr.OptionalString("The required family of distributions: `debian` or `rhel`.",
				stringvalidator.OneOf(string(host.Debian), string(host.RHEL))),
			"architecture": attr.OptionalString("The required CPU architecture, as `uname -m` prints it."),
		},
	}
}

func stepsAttribute() schema.Attribute {
	return schema.ListNestedAttribute{
		MarkdownDescription: "Shell scripts to run in order **every time this data source is read**, which usually " +
			"happens during a plan. To change a host only during an apply, use `kubewright_host_setup`.",
		Optional:   true,
		Validators: []validator.List{listvalidator.NoNullValues()},
		NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
			"name":  attr.OptionalString(attr.StepNameDescription),
			"check": attr.OptionalString(attr.StepCheckDescription),
			"run":   attr.RequiredString(attr.StepRunDescription),
			"sudo":  attr.OptionalBool(attr.StepSudoDescription),
			"env": schema.MapAttribute{
				MarkdownDescription: attr.StepEnvDescription,
				Optional:            true,
				Sensitive:           true,
				ElementType:         types.StringType,
				Validators:          attr.StepEnvValidators,
			},
		}},
	}
}
