package jiva

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// PostApply makes the changes that the operator accepts only as separate patches. It then waits until the
// volume is replicated, bound and expanded.
func (v *Volume) PostApply(ctx context.Context, scope *typed.Scope, facts Facts, _ engine.Snapshot) error {
	live, err := scope.Get(ctx, v.Main())
	if live == nil {
		return err
	}
	if !scope.IsBorrowed(live) {
		if err := v.patchLive(ctx, scope, facts, live); err != nil {
			return err
		}
	}
	if !scope.Wait {
		return nil
	}
	if err := v.awaitVolume(ctx, scope, v.readinessRule(scope.Prior, live)); err != nil {
		return err
	}
	if v.PVC == nil {
		return nil
	}
	if err := scope.AwaitUnredacted(ctx, readiness.Evaluate, v.PVC.ID()); err != nil {
		return err
	}
	return scope.AwaitUnredacted(ctx, v.expanded, v.pvID())
}

// patchLive sets the operator's version, adds replicas, and lets a recreated PVC bind again.
func (v *Volume) patchLive(
	ctx context.Context, scope *typed.Scope, facts Facts, live *unstructured.Unstructured,
) error {
	err := scope.Patch(ctx, v.Main(), func(current *unstructured.Unstructured) typed.Fields {
		return versionPatch(current, facts.operatorVersion)
	})
	if err != nil {
		return err
	}
	if err := v.scaleUp(ctx, scope, live); err != nil {
		return err
	}
	if v.PVC == nil {
		return nil
	}
	return scope.Rebind(ctx, v.Name, v.PVC.ID())
}

// scaleUp adds replicas one at a time. The operator accepts only a step of one, and only while all replicas
// are in sync.
func (v *Volume) scaleUp(ctx context.Context, scope *typed.Scope, live *unstructured.Unstructured) error {
	// Until the operator has created the volume's pods, it takes the number of replicas from the policy.
	if !isBootstrapped(live) || replicationFactor(live) >= v.Replicas {
		return nil
	}
	// The CSI driver updates the JivaVolume during an expansion. If that conflicts with the operator's own update,
	// the operator never counts the new replica, and accepts no further scale-up.
	if v.PVC != nil {
		if err := scope.AwaitUnredacted(ctx, v.expanded, v.pvID()); err != nil {
			return err
		}
	}
	for replicas := replicationFactor(live); replicas < v.Replicas; replicas++ {
		if err := v.awaitVolume(ctx, scope, replicated(replicas)); err != nil {
			return fmt.Errorf("adding replica %d: %w", replicas+1, err)
		}
		err := scope.Patch(ctx, v.Main(), func(*unstructured.Unstructured) typed.Fields {
			return typed.Fields{"spec": typed.Fields{"desiredReplicationFactor": replicas + 1}}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// awaitVolume waits for the JivaVolume. A JivaVolume's status never says why it is not ready, so the error adds the
// problems of the volume's pods.
func (v *Volume) awaitVolume(ctx context.Context, scope *typed.Scope, rule readiness.Rule) error {
	err := scope.AwaitUnredacted(ctx, rule, v.Main())
	if err == nil {
		return nil
	}
	target := v.ID(object.Deployment, v.Name+"-jiva-ctrl")
	replicas := v.ID(object.StatefulSet, v.Name+"-jiva-rep")
	err = fmt.Errorf("%w%s", err, scope.Explain(ctx, target, replicas))

	ctx, cancel := typed.ExplainContext(ctx)
	defer cancel()
	class, readErr := scope.Get(ctx, classID(v.ReplicaClass))
	if class == nil && readErr == nil {
		return fmt.Errorf("%w\n\nThere is no StorageClass %s for the replicas. Create it, or set replica_storage_class",
			err, v.ReplicaClass)
	}
	return err
}
