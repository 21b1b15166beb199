package kubeadmnode

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/kubeadm"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/config"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/hostlifecycle"
)

var _ hostlifecycle.WithSuccession[*model] = (*model)(nil)

var controlPlanesAttribute = schema.ListAttribute{
	MarkdownDescription: "The keys, in the provider's `hosts`, of all control planes that the configuration " +
		"declares for this cluster. If `host` changes and the former host is listed, that host is neither drained " +
		"nor reset, and is left for the resource that now declares it. A node with `init` also creates no cluster " +
		"while a listed host has one. Changing the list plans nothing.",
	Optional:    true,
	WriteOnly:   true,
	ElementType: types.StringType,
}

// fate is what a plan does to a control plane's host.
type fate int

const (
	isClaimed fate = iota
	isReset
)

// fates maps a *remote.Host to the fate that was planned first. Terraform tells a provider about one resource at a
// time, but the same process serves all of them, and each plan configures its hosts anew.
var fates sync.Map

func (m *model) isControlPlane(ctx context.Context) bool {
	return m.Join.IsNull() || m.join(ctx).ControlPlane.ValueBool()
}

// declaredControlPlanes returns nil if the argument is not set, or not known.
func (m *model) declaredControlPlanes() []string {
	if m.ControlPlanesWO.IsNull() || !attr.IsKnown(m.ControlPlanesWO) {
		return nil
	}
	return attr.Strings(m.ControlPlanesWO)
}

// leadsCluster reports whether the node is the one on which the others depend, so that it is planned before them.
func (m *model) leadsCluster() bool { return !m.Init.IsNull() || !m.ControlPlanesWO.IsNull() }

func withPlanTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(remote.WithShortConnectTimeout(ctx), hostlifecycle.RefreshTimeout)
}

// PlanArrival implements hostlifecycle.WithSuccession. It claims the host, so that a resource which gives the host up
// in the same plan does not reset it.
func (m *model) PlanArrival(ctx context.Context, hosts config.Hosts) error {
	h, _ := hosts.Find(m.Host.ValueString()) // Plan reports a missing host.
	if h == nil || !m.leadsCluster() {
		return nil
	}
	if planned, _ := fates.LoadOrStore(h, isClaimed); planned == isReset {
		return fmt.Errorf("this plan also resets %s, as the control plane of another resource. To keep that node, "+
			`add a moved block, or first apply on_destroy = "keep" to that resource. To rebuild it, destroy that `+
			"resource in an apply of its own", h.Name)
	}
	settings, err := m.settings(ctx)
	if err != nil || settings.Init == nil || !attr.IsKnown(m.Init) || m.Config.IsUnknown() {
		return nil // Terraform plans again once the values are known.
	}
	isUndeclared := func(other *remote.Host) bool { return !slices.Contains(m.declaredControlPlanes(), other.Name) }
	fellows := slices.DeleteFunc(usableHostsExcept(hosts, h.Name), isUndeclared)
	ctx, cancel := withPlanTimeout(ctx)
	defer cancel()
	return kubeadm.Node{Host: h, Others: fellows, Settings: settings}.CheckCreate(ctx)
}

// PlanDeparture implements hostlifecycle.WithSuccession.
func (m *model) PlanDeparture(ctx context.Context, hosts config.Hosts, next *model) (handsOver bool, err error) {
	from, findErr := hosts.Find(m.Host.ValueString())
	if !m.isControlPlane(ctx) || (from == nil && !errors.Is(findErr, remote.ErrGone)) {
		return false, nil
	}
	if next != nil {
		handsOver, err = m.planMove(ctx, hosts, from, next)
	}
	if from == nil || handsOver || err != nil {
		return handsOver && from != nil, err
	}
	planned, isPlanned := fates.Load(from)
	if !isPlanned && m.resetsOnDestroy() {
		planned, _ = fates.LoadOrStore(from, isReset)
	}
	return planned == isClaimed, nil
}

// planMove checks a change of the host, and reports whether the former host stays a control plane. The check cannot
// wait for the apply, because the create on the new host does not know the cluster.
func (m *model) planMove(ctx context.Context, hosts config.Hosts, from *remote.Host, next *model) (bool, error) {
	stays := slices.Contains(next.declaredControlPlanes(), m.Host.ValueString())
	to, _ := hosts.Find(next.Host.ValueString()) // The plan of the create reports a missing host.
	if to == nil || next.Init.IsNull() {
		return stays, nil
	}
	before, beforeErr := m.settings(ctx)
	known := model{Init: attr.KnownOr(next.Init, m.Init), Config: attr.KnownOr(next.Config, m.Config), Taints: m.Taints}
	settings, err := known.settings(ctx)
	if err := errors.Join(beforeErr, err); err != nil {
		return false, err
	}
	// An unknown init counts as having no endpoint, so CheckMove refuses a host that would have to join.
	if settings.Init == nil {
		settings.Init = &kubeadm.Init{}
	}
	ctx, cancel := withPlanTimeout(ctx)
	defer cancel()
	node := kubeadm.Node{Host: to, Others: usableHostsExcept(hosts, to.Name), Settings: settings}
	isSameNode, err := node.CheckMove(ctx, kubeadm.Move{
		Prior:   m.identity(),
		From:    from,
		Before:  before,
		Resets:  m.resetsOnDestroy() && !stays,
		Staying: next.declaredControlPlanes(),
	})
	return stays || isSameNode, err
}

// HandOver implements hostlifecycle.WithSuccession.
func (m *model) HandOver(ctx context.Context, scope hostlifecycle.Scope) error {
	newNode(scope, kubeadm.Settings{}).HandOver(ctx, m.identity())
	return nil
}

// Forget implements hostlifecycle.WithSuccession. A lost node is removed from its cluster whatever on_destroy says,
// because there is nothing left to keep.
func (m *model) Forget(ctx context.Context, scope hostlifecycle.Scope) error {
	node := kubeadm.Node{
		Others:   usableHostsExcept(scope.Hosts),
		Warn:     warnAbout(scope, m.Host.ValueString()),
		Settings: kubeadm.Settings{IsControlPlane: m.isControlPlane(ctx)},
	}
	return node.Forget(ctx, m.identity())
}
