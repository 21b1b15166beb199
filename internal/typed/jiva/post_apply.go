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

// PostApply implements typed.Reconciler. It does what no write of the objects can, and waits.
func (v *Volume) PostApply(ctx context.Context, scope *typed.Scope, facts Facts, _ engine.Snapshot) error {
	live, err := scope.Get(ctx, v.Main())
	if live == nil {
		return err
	}
	if !scope.Shares(live) {
		if err := v.complete(ctx, scope, facts, live); err != nil {
			return err
		}
	}
	if !scope.Wait {
		return nil
	}
	rule := isReplicated(v.Replicas)
	if _, known := scope.Prior.Records[v.Main()]; known && isBootstrapped(live) && factorOf(live) >= v.Replicas {
		rule = isMountable // A replica that was lost earlier must not hold up this apply.
	}
	if err := v.await(ctx, scope, rule); err != nil || v.Claim == nil {
		return err
	}
	if err := scope.AwaitOpenly(ctx, readiness.Of, v.Claim.ID()); err != nil {
		return err
	}
	return v.awaitExpanded(ctx, scope)
}

func (v *Volume) complete(ctx context.Context, scope *typed.Scope, facts Facts, live *unstructured.Unstructured) error {
	setVersion := func(live *unstructured.Unstructured) typed.Fields { return openGate(live, facts.operatorVersion) }
	if err := scope.Edit(ctx, v.Main(), setVersion); err != nil {
		return err
	}
	if err := v.addReplicas(ctx, scope, live); err != nil || v.Claim == nil {
		return err
	}
	return scope.Rebind(ctx, v.Name, v.Claim.ID())
}

func (v *Volume) awaitExpanded(ctx context.Context, scope *typed.Scope) error {
	return scope.AwaitOpenly(ctx, func(persistent *unstructured.Unstructured) readiness.Verdict {
		if has := capacityAt(persistent.Object, "spec", "capacity", "storage"); has < v.Capacity {
			return readiness.Waiting("it has %s. The driver expands it once every replica is in sync: see the events of %s", has, v.Claim.ID())
		}
		return readiness.Done
	}, v.persistentID())
}

// addReplicas asks for one more each time that all are in sync, which is all that the operator accepts.
func (v *Volume) addReplicas(ctx context.Context, scope *typed.Scope, live *unstructured.Unstructured) error {
	if !isBootstrapped(live) {
		return nil // It will take the count from the policy.
	}
	// The driver writes to the volume as it expands it. If that crosses the operator's own write, the
	// operator never counts the new replica, and accepts no further one.
	if v.Claim != nil && factorOf(live) < v.Replicas {
		if err := v.awaitExpanded(ctx, scope); err != nil {
			return err
		}
	}
	for factor := factorOf(live); factor < v.Replicas; factor++ {
		if err := v.await(ctx, scope, isReplicated(factor)); err != nil {
			return fmt.Errorf("adding replica %d: %w", factor+1, err)
		}
		err := scope.Edit(ctx, v.Main(), func(*unstructured.Unstructured) typed.Fields {
			return typed.Fields{"spec": typed.Fields{"desiredReplicationFactor": factor + 1}}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// await adds the troubles of the volume's pods, of which its own status says nothing.
func (v *Volume) await(ctx context.Context, scope *typed.Scope, rule readiness.Rule) error {
	err := scope.AwaitOpenly(ctx, rule, v.Main())
	if err == nil {
		return nil
	}
	err = fmt.Errorf("%w%s", err, scope.Explain(ctx, v.ID(object.Deployment, v.Name+"-jiva-ctrl"), v.ID(object.StatefulSet, v.Name+"-jiva-rep")))
	ctx, cancel := typed.Explaining(ctx)
	defer cancel()
	if class, readErr := scope.Get(ctx, classID(v.ReplicaClass)); class == nil && readErr == nil {
		return fmt.Errorf("%w\n\nThere is no StorageClass %s for the replicas", err, v.ReplicaClass)
	}
	return err
}
