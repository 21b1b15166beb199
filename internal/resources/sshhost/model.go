package sshhost

import (
	"github.com/hashicorp/terraform-plugin-framework-timeouts/datasource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/host"
)

type model struct {
	Host     types.String   `tfsdk:"host"`
	Require  *requireModel  `tfsdk:"require"`
	Steps    types.List     `tfsdk:"steps"`
	Timeouts timeouts.Value `tfsdk:"timeouts"`

	OS                *string    `tfsdk:"os"`
	OSVersion         *string    `tfsdk:"os_version"`
	OSFamily          *string    `tfsdk:"os_family"`
	Hostname          *string    `tfsdk:"hostname"`
	Kernel            *string    `tfsdk:"kernel"`
	Architecture      *string    `tfsdk:"architecture"`
	CPUs              *int64     `tfsdk:"cpus"`
	MemoryMiB         *int64     `tfsdk:"memory_mib"`
	SwapEnabled       *bool      `tfsdk:"swap_enabled"`
	Virtualization    *bool      `tfsdk:"virtualization"`
	KVM               *bool      `tfsdk:"kvm"`
	KubernetesVersion *string    `tfsdk:"kubernetes_version"`
	StepOutputs       types.List `tfsdk:"step_outputs"`
}

type requireModel struct {
	Virtualization types.Bool   `tfsdk:"virtualization"`
	KVM            types.Bool   `tfsdk:"kvm"`
	MinCPUs        types.Int64  `tfsdk:"min_cpus"`
	MinMemoryMiB   types.Int64  `tfsdk:"min_memory_mib"`
	SwapDisabled   types.Bool   `tfsdk:"swap_disabled"`
	OSFamily       types.String `tfsdk:"os_family"`
	Architecture   types.String `tfsdk:"architecture"`
}

func (m *requireModel) requirements() host.Requirements {
	if m == nil {
		return host.Requirements{}
	}
	return host.Requirements{
		Virtualization: m.Virtualization.ValueBool(),
		KVM:            m.KVM.ValueBool(),
		NoSwap:         m.SwapDisabled.ValueBool(),
		MinCPUs:        m.MinCPUs.ValueInt64(),
		MinMemoryMiB:   m.MinMemoryMiB.ValueInt64(),
		Family:         host.Family(m.OSFamily.ValueString()),
		Architecture:   m.Architecture.ValueString(),
	}
}

func (m *model) setFacts(facts host.Facts) {
	m.OS = &facts.OS
	m.OSVersion = &facts.OSVersion
	m.OSFamily = new(string(facts.Family))
	m.Hostname = &facts.Hostname
	m.Kernel = &facts.Kernel
	m.Architecture = &facts.Architecture
	m.CPUs = &facts.CPUs
	m.MemoryMiB = &facts.MemoryMiB
	m.SwapEnabled = &facts.Swap
	m.Virtualization = &facts.Virtualization
	m.KVM = &facts.KVM
}
