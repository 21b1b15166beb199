package kubeadm

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// defaultTaints returns the taints that kubeadm gives the node if none are configured.
func (s Settings) defaultTaints() []corev1.Taint {
	if !s.IsControlPlane {
		return nil
	}
	return []corev1.Taint{{Key: "node-role.kubernetes.io/control-plane", Effect: corev1.TaintEffectNoSchedule}}
}

// findTaint returns the taint with the same key and effect, or nil.
func findTaint(taints []corev1.Taint, wanted corev1.Taint) *corev1.Taint {
	for _, taint := range taints {
		if taint.MatchTaint(&wanted) {
			return &taint
		}
	}
	return nil
}

// diffTaints returns the taints to add and to remove. It removes only kubeadm's default and the prior taints, never
// taints that were added by others. If taints were never configured, it changes nothing.
func (s Settings) diffTaints(live *corev1.Node, prior []corev1.Taint) (add, remove []corev1.Taint) {
	if s.Taints == nil && prior == nil {
		return nil, nil
	}
	desired := s.Taints
	if desired == nil {
		desired = s.defaultTaints()
	}
	for _, taint := range desired {
		existing := findTaint(live.Spec.Taints, taint)
		if existing == nil || existing.Value != taint.Value {
			add = append(add, taint)
		}
	}
	managed := slices.Concat(prior, s.defaultTaints())
	for _, taint := range live.Spec.Taints {
		if findTaint(managed, taint) != nil && findTaint(desired, taint) == nil {
			remove = append(remove, taint)
		}
	}
	return add, remove
}

func (s Settings) taintDrift(live *corev1.Node) []string {
	var lines []string
	add, remove := s.diffTaints(live, s.Taints)
	for _, taint := range add {
		lines = append(lines, "Node/"+live.Name+": lost the taint "+taint.Key)
	}
	for _, taint := range remove {
		lines = append(lines, "Node/"+live.Name+": has the taint "+taint.Key)
	}
	return lines
}

func (n Node) updateTaints(ctx context.Context, live *corev1.Node, prior []corev1.Taint) error {
	add, remove := n.diffTaints(live, prior)
	if len(add) == 0 && len(remove) == 0 {
		return nil
	}
	if n.ControlPlane == nil {
		return errors.New("control_plane_host is marked as gone, so the taints cannot be changed. " +
			"Set it to another control plane")
	}
	arguments := []string{live.Name}
	for _, taint := range add {
		arguments = append(arguments, taint.ToString())
	}
	for _, taint := range remove {
		arguments = append(arguments, taint.Key+":"+string(taint.Effect)+"-")
	}
	_, err := runAsAdmin(ctx, n.ControlPlane, "updating the taints of "+live.Name,
		kubectl+"taint --overwrite node "+remote.Quote(arguments...))
	return err
}
