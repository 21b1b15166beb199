package provider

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
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/summary"
	"github.com/kubewright/terraform-provider-kubewright/internal/tfvalue"
)

type sshHostDataSource struct{ configured }

var _ datasource.DataSourceWithConfigure = (*sshHostDataSource)(nil)

func newSSHHostDataSource() datasource.DataSource { return &sshHostDataSource{} }

func (*sshHostDataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_ssh_host"
}

func (d *sshHostDataSource) Configure(_ context.Context, req datasource.ConfigureRequest, _ *datasource.ConfigureResponse) {
	d.configure(req.ProviderData)
}

func (*sshHostDataSource) Schema(ctx context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	fact := func(description string) schema.Attribute {
		return schema.BoolAttribute{MarkdownDescription: description, Computed: true}
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: "The facts of a Linux host, read in one command. Without `steps`, it changes nothing and needs no sudo.",
		Attributes: map[string]schema.Attribute{
			"host": required(hostDescription),
			"require": schema.SingleNestedAttribute{
				MarkdownDescription: "What the host must have. The error lists every need that is not met, and no step is run.",
				Optional:            true,
				Validators:          []validator.Object{summary.WarnIfEmpty{}},
				Attributes: map[string]schema.Attribute{
					"virtualization": flag("The CPU flag `vmx` or `svm`. It is no proof of KVM, and Arm has neither."),
					"kvm":            flag("`/dev/kvm`, which KubeVirt needs."),
					"min_cpus":       amount("At least this many CPUs.", 0),
					"min_memory_mib": amount("At least this much memory. The kernel reports a little less than is installed.", 0),
					"swap_disabled":  flag("No swap in use."),
					"os_family":      optional("`debian` or `rhel`.", stringvalidator.OneOf(string(host.Debian), string(host.RHEL))),
					"architecture":   optional("As `uname -m` prints it."),
				},
			},
			"steps": schema.ListNestedAttribute{
				MarkdownDescription: "Scripts to run in order **each time that this is read**, which is usually during a plan.",
				Optional:            true,
				Validators:          []validator.List{listvalidator.NoNullValues()},
				NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
					"name": optional(stepNameDescription), "check": optional(stepCheckDescription), "run": required(stepRunDescription), "sudo": flag(stepSudoDescription),
					"env": schema.MapAttribute{MarkdownDescription: stepEnvDescription, Optional: true, Sensitive: true, ElementType: types.StringType, Validators: stepEnvValidators},
				}},
			},
			"timeouts": timeouts.AttributesWithOpts(ctx, timeouts.Opts{ReadDescription: timeoutDescription}),

			"os":             computed("The `ID` in os-release, such as `ubuntu`."),
			"os_version":     computed("Its `VERSION_ID`."),
			"os_family":      computed("`debian`, `rhel` or `other`."),
			"hostname":       computed("As `uname -n` prints it."),
			"kernel":         computed("As `uname -r` prints it."),
			"architecture":   computed("As `uname -m` prints it, such as `x86_64`."),
			"cpus":           count("The usable CPUs."),
			"memory_mib":     count("The memory that the kernel reports."),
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

type sshHostModel struct {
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

func (d *sshHostDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var model sshHostModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &model)...); resp.Diagnostics.HasError() {
		return
	}
	if !report(&resp.Diagnostics, "Cannot read the host", d.read(ctx, &model)) {
		resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
	}
}

func (d *sshHostDataSource) read(ctx context.Context, m *sshHostModel) error {
	h, err := d.hosts.find(m.Host.ValueString())
	if errors.Is(err, remote.ErrUnknown) {
		return fmt.Errorf("%w. Add depends_on for what they come from, so that this is read during the apply", err)
	}
	steps, stepsErr := stepsIn(ctx, m.Steps)
	timeout, diags := m.Timeouts.Read(ctx, defaultTimeout)
	if err := errors.Join(inArgument("host", err), stepsErr, asError(diags)); err != nil {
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
	m.StepOutputs = tfvalue.FromStrings(outputs...)
	return nil
}
