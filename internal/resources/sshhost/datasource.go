// Package sshhost implements the kubewright_ssh_host data source.
package sshhost

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/datasource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/host"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/config"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/summary"
)

type dataSource struct{ config.Data }

var _ datasource.DataSourceWithConfigure = (*dataSource)(nil)

// New returns the data source.
func New() datasource.DataSource { return &dataSource{} }

func (*dataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_ssh_host"
}

func (d *dataSource) Configure(_ context.Context, req datasource.ConfigureRequest, _ *datasource.ConfigureResponse) {
	d.Load(req.ProviderData)
}

func (*dataSource) Schema(ctx context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	fact := func(description string) schema.Attribute {
		return schema.BoolAttribute{MarkdownDescription: description, Computed: true}
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: "The facts of a Linux host, read in one command. Without `steps`, it changes nothing and needs no sudo.",
		Attributes: map[string]schema.Attribute{
			"host": attr.RequiredString(attr.HostDescription),
			"require": schema.SingleNestedAttribute{
				MarkdownDescription: "What the host must have. The error lists every need that is not met, and no step is run.",
				Optional:            true,
				Validators:          []validator.Object{summary.WarnIfEmpty{}},
				Attributes: map[string]schema.Attribute{
					"virtualization": attr.OptionalBool("The CPU flag `vmx` or `svm`. It is no proof of KVM, and Arm has neither."),
					"kvm":            attr.OptionalBool("`/dev/kvm`, which KubeVirt needs."),
					"min_cpus":       attr.OptionalInt("At least this many CPUs.", 0),
					"min_memory_mib": attr.OptionalInt("At least this much memory. The kernel reports a little less than is installed.", 0),
					"swap_disabled":  attr.OptionalBool("No swap in use."),
					"os_family":      attr.OptionalString("`debian` or `rhel`.", stringvalidator.OneOf(string(host.Debian), string(host.RHEL))),
					"architecture":   attr.OptionalString("As `uname -m` prints it."),
				},
			},
			"steps": schema.ListNestedAttribute{
				MarkdownDescription: "Scripts to run in order **each time that this is read**, which is usually during a plan.",
				Optional:            true,
				Validators:          []validator.List{listvalidator.NoNullValues()},
				NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
					"name": attr.OptionalString(attr.StepNameDescription), "check": attr.OptionalString(attr.StepCheckDescription), "run": attr.RequiredString(attr.StepRunDescription), "sudo": attr.OptionalBool(attr.StepSudoDescription),
					"env": schema.MapAttribute{MarkdownDescription: attr.StepEnvDescription, Optional: true, Sensitive: true, ElementType: types.StringType, Validators: attr.StepEnvValidators},
				}},
			},
			"timeouts": timeouts.AttributesWithOpts(ctx, timeouts.Opts{ReadDescription: attr.TimeoutDescription}),

			"os":             attr.ComputedString("The `ID` in os-release, such as `ubuntu`."),
			"os_version":     attr.ComputedString("Its `VERSION_ID`."),
			"os_family":      attr.ComputedString("`debian`, `rhel` or `other`."),
			"hostname":       attr.ComputedString("As `uname -n` prints it."),
			"kernel":         attr.ComputedString("As `uname -r` prints it."),
			"architecture":   attr.ComputedString("As `uname -m` prints it, such as `x86_64`."),
			"cpus":           attr.ComputedInt("The usable CPUs."),
			"memory_mib":     attr.ComputedInt("The memory that the kernel reports."),
			"swap_enabled":   fact("Whether any swap is in use."),
			"virtualization": fact("Whether the CPU has the flag `vmx` or `svm`."),
			"kvm":            fact("Whether `/dev/kvm` exists."),
			"step_outputs": schema.ListAttribute{
				MarkdownDescription: "The last MiB of each step's standard output, less its final line ends. It is empty for one whose check succeeded.",
				Computed:            true, ElementType: types.StringType,
			},
		},
	}
}

type model struct {
	Host     types.String   `tfsdk:"host"`
	Require  *needsModel    `tfsdk:"require"`
	Steps    types.List     `tfsdk:"steps"`
	Timeouts timeouts.Value `tfsdk:"timeouts"`

	OS             *string    `tfsdk:"os"`
	OSVersion      *string    `tfsdk:"os_version"`
	OSFamily       *string    `tfsdk:"os_family"`
	Hostname       *string    `tfsdk:"hostname"`
	Kernel         *string    `tfsdk:"kernel"`
	Architecture   *string    `tfsdk:"architecture"`
	CPUs           *int64     `tfsdk:"cpus"`
	MemoryMiB      *int64     `tfsdk:"memory_mib"`
	SwapEnabled    *bool      `tfsdk:"swap_enabled"`
	Virtualization *bool      `tfsdk:"virtualization"`
	KVM            *bool      `tfsdk:"kvm"`
	StepOutputs    types.List `tfsdk:"step_outputs"`
}

type needsModel struct {
	Virtualization types.Bool   `tfsdk:"virtualization"`
	KVM            types.Bool   `tfsdk:"kvm"`
	MinCPUs        types.Int64  `tfsdk:"min_cpus"`
	MinMemoryMiB   types.Int64  `tfsdk:"min_memory_mib"`
	SwapDisabled   types.Bool   `tfsdk:"swap_disabled"`
	OSFamily       types.String `tfsdk:"os_family"`
	Architecture   types.String `tfsdk:"architecture"`
}

func (m *needsModel) needs() host.Needs {
	if m == nil {
		return host.Needs{}
	}
	return host.Needs{
		Virtualization: m.Virtualization.ValueBool(), KVM: m.KVM.ValueBool(), NoSwap: m.SwapDisabled.ValueBool(), MinCPUs: m.MinCPUs.ValueInt64(),
		MinMemoryMiB: m.MinMemoryMiB.ValueInt64(), Family: host.Family(m.OSFamily.ValueString()), Architecture: m.Architecture.ValueString(),
	}
}

func (d *dataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var m model
	if resp.Diagnostics.Append(req.Config.Get(ctx, &m)...); resp.Diagnostics.HasError() {
		return
	}
	if !diagnostics.Report(&resp.Diagnostics, "Cannot read the host", d.read(ctx, &m)) {
		resp.Diagnostics.Append(resp.State.Set(ctx, m)...)
	}
}

func (d *dataSource) read(ctx context.Context, m *model) error {
	h, err := d.Hosts.Find(m.Host.ValueString())
	if errors.Is(err, remote.ErrUnknown) {
		return fmt.Errorf("%w. Add depends_on for what they come from, so that this is read during the apply", err)
	}
	steps, stepsErr := attr.ReadSteps(ctx, m.Steps)
	timeout, diags := m.Timeouts.Read(ctx, attr.DefaultTimeout)
	if err := errors.Join(diagnostics.InArgument("host", err), stepsErr, diagnostics.AsError(diags)); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	f, err := host.Inspect(ctx, h)
	if err != nil {
		return err
	}
	if unmet := m.Require.needs().Unmet(f); len(unmet) > 0 {
		return fmt.Errorf("%s does not have what is required:\n\n  %s", h.Name, strings.Join(unmet, "\n  "))
	}
	m.OS, m.OSVersion, m.OSFamily, m.Hostname, m.Kernel, m.Architecture = &f.OS, &f.OSVersion, new(string(f.Family)), &f.Hostname, &f.Kernel, &f.Architecture
	m.CPUs, m.MemoryMiB, m.SwapEnabled, m.Virtualization, m.KVM = &f.CPUs, &f.MemoryMiB, &f.Swap, &f.Virtualization, &f.KVM

	outputs := make([]string, len(steps))
	for i, step := range steps {
		output, _, err := step.Perform(ctx, h)
		if err != nil {
			return err
		}
		outputs[i] = strings.TrimRight(output, "\r\n")
	}
	m.StepOutputs = attr.FromStrings(outputs...)
	return nil
}
