// Package vmmigration moves a running KubeVirt VM to another node.
package vmmigration

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilrand "k8s.io/apimachinery/pkg/util/rand"
	virtv1 "kubevirt.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/kubevirt"
)

var (
	vmKind        = virtv1.VirtualMachineGroupVersionKind.GroupKind()
	instanceKind  = virtv1.VirtualMachineInstanceGroupVersionKind.GroupKind()
	migrationKind = virtv1.VirtualMachineInstanceMigrationGroupVersionKind
)

// mover is one run of Migrate. Its Meta names the VM.
type mover struct {
	typed.Meta
	scope *typed.Scope
}

// Migrate live-migrates a VM to the named node, or to any other node if the name is empty. KubeVirt allows one
// migration at a time, so Migrate follows one that is under way, as after a killed run.
func Migrate(ctx context.Context, scope *typed.Scope, meta typed.Meta, node string) error {
	m := mover{Meta: meta, scope: scope}
	if _, err := scope.GetExisting(ctx, m.vmID()); err != nil {
		return err
	}
	migration, err := m.findActive(ctx)
	if err != nil {
		return err
	}
	if migration != nil {
		scope.Progressf("The migration %s is already under way", migration.GetName())
		if node == "" {
			return m.conclude(ctx, migration)
		}
		if err := m.follow(ctx, migration); err != nil { // It may be going to another node.
			return err
		}
	}
	migration, err = m.start(ctx, node)
	if migration == nil {
		return err
	}
	return m.conclude(ctx, migration)
}

func (m mover) vmID() object.ID { return m.ID(vmKind, m.Name) }

func (m mover) instanceID() object.ID { return m.ID(instanceKind, m.Name) }

// readInstance returns nil if the VM has no instance.
func (m mover) readInstance(ctx context.Context) (*virtv1.VirtualMachineInstance, error) {
	live, err := m.scope.Get(ctx, m.instanceID())
	return decodeInstance(live), err
}

func decodeInstance(live *unstructured.Unstructured) *virtv1.VirtualMachineInstance {
	if live == nil {
		return nil
	}
	return new(typed.FromFields[virtv1.VirtualMachineInstance](live.Object))
}

func (m mover) findActive(ctx context.Context) (*unstructured.Unstructured, error) {
	migrations, err := m.scope.List(ctx, migrationKind.GroupKind(), kube.ListOptions{Namespace: m.Namespace})
	for _, live := range migrations {
		if migration := decode(live); migration.Spec.VMIName == m.Name && !migration.IsFinal() {
			return live, nil
		}
	}
	return nil, err
}

// start returns the new migration, or nil if the VM is on the node already.
func (m mover) start(ctx context.Context, node string) (*unstructured.Unstructured, error) {
	live, err := m.scope.Get(ctx, m.instanceID())
	if err != nil {
		return nil, err
	}
	instance := decodeInstance(live)
	if instance == nil || !instance.IsRunning() || instance.DeletionTimestamp != nil {
		return nil, fmt.Errorf("%s is not running, so it cannot migrate. "+
			"A stopped VM is given a node when it next starts", m.vmID())
	}
	if node != "" && node == instance.Status.NodeName {
		m.scope.Progressf("The VM already runs on %s", node)
		return nil, nil
	}
	if obstacle := obstacleTo(live); obstacle != "" {
		return nil, fmt.Errorf("%s cannot migrate: %s", m.vmID(), obstacle)
	}
	if err := kubevirt.CheckStateMayMigrate(ctx, m.scope, live); err != nil {
		return nil, err
	}
	spec := virtv1.VirtualMachineInstanceMigrationSpec{VMIName: m.Name}
	if node != "" {
		if spec.AddedNodeSelector, err = m.selectorFor(ctx, node); err != nil {
			return nil, err
		}
	}
	// With generateName, a retry after a lost response could not find the migration that it has created.
	name := "kubewright-" + utilrand.String(10)
	document, err := typed.BuildObject(migrationKind, m.Namespace, name, typed.Fields{"spec": spec})
	if err != nil {
		return nil, err
	}
	m.scope.Progressf("Migrating the VM away from %s", instance.Status.NodeName)
	return m.scope.Ensure(ctx, document.Object.Object)
}

func (m mover) selectorFor(ctx context.Context, name string) (map[string]string, error) {
	node, err := m.scope.Get(ctx, object.ID{Kind: object.Node.Kind, Name: name})
	if node == nil && err == nil {
		return nil, typed.InvalidArgument("node", "the cluster has no node %s. Check its name", name)
	}
	var hostname string
	if node != nil {
		hostname = node.GetLabels()[corev1.LabelHostname]
	}
	return typed.IgnoreForbidden(map[string]string{corev1.LabelHostname: cmp.Or(hostname, name)}, err)
}

// obstacleTo says why an instance cannot migrate and what to do about it, or returns "".
func obstacleTo(instance *unstructured.Unstructured) string {
	if reason, message := kubevirt.MigrationRefusal(instance); message != "" {
		return strings.TrimPrefix(message, "cannot migrate VMI: ") + ". " +
			cmp.Or(adviceByReason[reason], "Remove that from the VM and restart it, or move it by a restart")
	}
	// KubeVirt would accept the migration, and wait five minutes for a pod that no other node can run.
	if node := object.String(instance.Object, "spec", "nodeSelector", corev1.LabelHostname); node != "" {
		return "it is pinned to the node " + node + ". Remove the VM's argument node, and restart it"
	}
	return ""
}

var adviceByReason = map[string]string{
	virtv1.VirtualMachineInstanceReasonDisksNotMigratable: `Every disk needs access_modes = ["ReadWriteMany"], ` +
		"on storage that supports it",
	virtv1.VirtualMachineInstanceReasonInterfaceNotMigratable: "Give its pod network the binding masquerade, " +
		"and restart it",
}

func decode(migration *unstructured.Unstructured) *virtv1.VirtualMachineInstanceMigration {
	return new(typed.FromFields[virtv1.VirtualMachineInstanceMigration](migration.Object))
}
