package kubeadm

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// orDefault returns kubeadm's taints for nil.
func (s Settings) orDefault(taints []corev1.Taint) []corev1.Taint {
	if taints == nil && s.IsControlPlane {
		return []corev1.Taint{{Key: "node-role.kubernetes.io/control-plane", Effect: corev1.TaintEffectNoSchedule}}
	}
	return taints
}

// taintChanges leaves others' taints alone, and all of them if none were ever asked for.
func (s Settings) taintChanges(live *corev1.Node, earlier []corev1.Taint) (missing, surplus []corev1.Taint) {
	if s.Taints == nil && earlier == nil {
		return nil, nil
	}
	wanted := s.orDefault(s.Taints)
	for _, taint := range wanted {
		if !slices.ContainsFunc(live.Spec.Taints, func(has corev1.Taint) bool { return has.MatchTaint(&taint) && has.Value == taint.Value }) {
			missing = append(missing, taint)
		}
	}
	for _, taint := range live.Spec.Taints {
		matches := func(other corev1.Taint) bool { return other.MatchTaint(&taint) }
		if slices.ContainsFunc(slices.Concat(earlier, s.orDefault(nil)), matches) && !slices.ContainsFunc(wanted, matches) {
			surplus = append(surplus, taint)
		}
	}
	return missing, surplus
}

func (s Settings) taintDrift(live *corev1.Node) (lines []string) {
	missing, surplus := s.taintChanges(live, s.Taints)
	for _, taint := range missing {
		lines = append(lines, "Node/"+live.Name+": lost the taint "+taint.Key)
	}
	for _, taint := range surplus {
		lines = append(lines, "Node/"+live.Name+": has the taint "+taint.Key)
	}
	return lines
}

func (n Node) retaint(ctx context.Context, live *corev1.Node, earlier []corev1.Taint) error {
	var changes []string
	missing, surplus := n.taintChanges(live, earlier)
	for _, taint := range missing {
		changes = append(changes, taint.ToString())
	}
	for _, taint := range surplus {
		changes = append(changes, taint.Key+":"+string(taint.Effect)+"-")
	}
	if len(changes) == 0 {
		return nil
	} else if n.ControlPlane == nil {
		return errors.New("control_plane_host is marked as gone, so the taints cannot be changed: name another control plane")
	}
	_, err := administer(ctx, n.ControlPlane, "tainting "+live.Name,
		kubectl+"taint --overwrite node "+remote.Quote(append([]string{live.Name}, changes...)...))
	return err
}
