package kubeadmnode

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"

	"github.com/kubewright/terraform-provider-kubewright/internal/host"
	"github.com/kubewright/terraform-provider-kubewright/internal/kubeadm"
	"github.com/kubewright/terraform-provider-kubewright/internal/kubeadm/rollout"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/config"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/hostlifecycle"
)

// This file has the attributes for changing a running node: its version, its limits and its certificates.

const (
	defaultRenewal      = "2160h"
	defaultDrainTimeout = "10m"
	hostCheckTimeout    = 15 * time.Second
)

type upgradeModel struct {
	MaxUnavailable types.Int64  `tfsdk:"max_unavailable"`
	DrainTimeout   types.String `tfsdk:"drain_timeout"`
}

// durationOf returns zero for an empty text. The schema has validated any other.
func durationOf(text string) time.Duration {
	duration, _ := time.ParseDuration(text)
	return duration
}

// planRenewal keeps the null in the state of a node that was set up before the argument existed, so that a new
// provider alone restarts nothing.
func (m *model) planRenewal(configured, prior *model) {
	switch {
	case !configured.RenewBefore.IsNull():
	case prior != nil && prior.RenewBefore.IsNull() && !prior.IsImported():
		m.RenewBefore = types.StringNull()
	default:
		m.RenewBefore = types.StringValue(defaultRenewal)
	}
}

func (m *model) mayGetNewCertificates(prior *model) bool {
	return prior.HasDrifted() || !m.Version.Equal(prior.Version) || !m.RenewBefore.Equal(prior.RenewBefore) ||
		!m.Init.Equal(prior.Init) || !m.Config.Equal(prior.Config)
}

func (m *model) planVersion(ctx context.Context, hosts config.Hosts, configured, prior *model) error {
	isRunning := prior != nil && !prior.isLost()
	wanted := configured.Version.ValueString()
	switch {
	case configured.Version.IsUnknown():
		return nil
	case configured.Version.IsNull() && !isRunning:
		m.Version = types.StringUnknown()
		return nil
	case !isRunning:
	case configured.Version.IsNull():
		m.Version = prior.Version
		return nil
	case host.MatchesVersion(wanted, prior.KubernetesVersion.ValueString()):
		if !prior.Version.IsNull() { // A refresh may have spelt the same version in another way.
			m.Version = prior.Version
		}
		return nil
	default:
		if err := host.CheckUpgrade(m.Host.ValueString(), prior.KubernetesVersion.ValueString(), wanted); err != nil {
			return diagnostics.InArgument("version", err)
		}
	}
	before := m.Config
	if isRunning && !prior.IsImported() {
		before = prior.Config
	}
	return diagnostics.InArgument("version", m.checkHostCanRun(ctx, hosts, before))
}

// checkHostCanRun ignores unknown values and unreachable hosts, because the apply repeats the check.
func (m *model) checkHostCanRun(ctx context.Context, hosts config.Hosts, priorConfig types.String) error {
	h, _ := hosts.Find(m.Host.ValueString())
	documents, err := kubeadm.ParseConfig(m.Config.ValueString())
	if h == nil || err != nil || m.Config.IsUnknown() || !rollout.MayRefuseHosts(m.Version.ValueString()) {
		return nil
	}
	ctx, cancel := context.WithTimeout(remote.WithShortConnectTimeout(ctx), hostCheckTimeout)
	defer cancel()
	status, _ := rollout.Inspect(ctx, h)
	before, _ := kubeadm.ParseConfig(priorConfig.ValueString()) // It was valid when it was applied.
	return status.CheckCanRun(m.Version.ValueString(), before, documents)
}

// change returns what the plan allows the apply to roll out.
func (m *model) change(ctx context.Context, scope hostlifecycle.Scope, node kubeadm.Node, prior *model) (
	rollout.Change, error,
) {
	var upgrade upgradeModel
	err := diagnostics.AsError(m.Upgrade.As(ctx, &upgrade, basetypes.ObjectAsOptions{UnhandledNullAsEmpty: true}))
	change := rollout.Change{
		Node:    node,
		Before:  node.Settings,
		Version: m.Version.ValueString(),
		Limits: rollout.Limits{
			MaxUnavailable: int(cmp.Or(upgrade.MaxUnavailable.ValueInt64(), 1)),
			DrainTimeout:   durationOf(cmp.Or(upgrade.DrainTimeout.ValueString(), defaultDrainTimeout)),
			Timeout:        scope.Timeout,
		},
	}
	if prior == nil || err != nil {
		return change, err
	}
	change.Identity = prior.identity()
	change.Outlook = prior.outlook()
	if m.CertificatesExpire.IsUnknown() {
		change.RenewBefore = durationOf(m.RenewBefore.ValueString())
	}
	if prior.IsImported() {
		return change, nil
	}
	before, err := prior.settings(ctx)
	change.Before = comparableTo(node.Settings, before)
	if prior.isLost() { // kubeadm sets the node up with its own new settings.
		change.Before.IP = node.IP
		change.Before.Config[node.NodeKind()] = node.Config[node.NodeKind()]
	}
	return change, err
}

// prepare checks a host that is about to become a node, and repairs one that cannot reach its cluster.
func (m *model) prepare(ctx context.Context, change rollout.Change, prior *model) error {
	isNew := prior == nil || prior.isLost()
	switch {
	case isNew && change.Version != "":
		status, err := rollout.Inspect(ctx, change.Host)
		if err != nil {
			return err
		}
		err = cmp.Or(status.CheckInstalled(change.Version), status.CheckCanRun(change.Version, change.Config))
		return diagnostics.InArgument("version", err)
	case !isNew && prior.HasDrifted():
		return rollout.Repair(ctx, change)
	default:
		return nil
	}
}

// setStatus sets the computed attributes that a rollout may have changed.
func (m *model) setStatus(scope hostlifecycle.Scope) error {
	ctx, cancel := context.WithTimeout(scope.Untimed, hostlifecycle.RefreshTimeout)
	defer cancel()
	status, err := rollout.Inspect(ctx, scope.Host)
	setIfUnknown(&m.KubernetesVersion, status.KubeletVersion)
	setIfUnknown(&m.Version, minorOf(status.KubeletVersion))
	if m.CertificatesExpire.IsUnknown() {
		m.CertificatesExpire = expiryOf(status)
	}
	return err
}

func minorOf(version string) string { return version[:max(0, strings.LastIndex(version, "."))] }

func expiryOf(status rollout.Status) types.String {
	if status.CertificatesExpire().IsZero() {
		return types.StringNull()
	}
	return types.StringValue(status.CertificatesExpire().UTC().Format(time.RFC3339))
}

// refreshStatus returns the drift that a rollout repairs.
func (m *model) refreshStatus(ctx context.Context, node kubeadm.Node, facts kubeadm.Facts) ([]string, error) {
	status, err := rollout.Inspect(ctx, node.Host)
	if err != nil {
		return nil, err
	}
	m.recordOutlook(status.Outlook(ctx, node, facts))
	m.CertificatesExpire = expiryOf(status)
	running := facts.KubeletVersion
	if hasPatch := strings.Count(m.Version.ValueString(), ".") == 2; !hasPatch {
		running = minorOf(running)
	}
	m.Version = types.StringPointerValue(attr.NullIfZero(running))
	window := durationOf(attr.OrDefault(m.RenewBefore, defaultRenewal).ValueString())
	renewBefore := durationOf(m.RenewBefore.ValueString())
	for _, warning := range status.Warnings(renewBefore, window) {
		node.Warn(warning)
	}
	return status.Drift(node.Settings, facts.NodeAnnotations, renewBefore), nil
}
