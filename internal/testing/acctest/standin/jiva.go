package standin

import (
	"cmp"
	"fmt"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

const (
	jivaVersion = "3.6.0"
	volumeLabel = "openebs.io/persistent-volume"
)

var (
	volumes  = resource{Group: "openebs.io", Version: "v1", Resource: "jivavolumes"}
	policies = resource{Group: "openebs.io", Version: "v1", Resource: "jivavolumepolicies"}
)

// Jiva simulates version 3.6.0 of the operator, with a data plane that stores nothing.
var Jiva = Operator{
	Name: "jiva",
	definitions: []definition{
		{resource: volumes, kind: "JivaVolume", folder: "jiva", noStatusSubresource: true},
		{resource: policies, kind: "JivaVolumePolicy", folder: "jiva", noStatusSubresource: true},
	},
	start:        func(_ *acctest.Cluster, a api) func() { return func() { a.each(volumes, a.reconcileVolume) } },
	startSupport: startDataPlane,
}

func factorOf(volume *live) int64 {
	return object.Int64(volume.Object, "spec", "policy", "target", "replicationFactor")
}

// updateVolume merges fields into a JivaVolume and updates the whole object, as it has no status subresource.
func (a api) updateVolume(volume *live, change fields) {
	a.edit(volumes, volume, func() { object.Merge(volume.Object, change) })
}

func (a api) reconcileVolume(volume *live) {
	if object.String(volume.Object, "versionDetails", "desired") != jivaVersion {
		return
	}
	a.updateVolume(volume, fields{"versionDetails": fields{"status": fields{"current": jivaVersion}}})

	switch object.String(volume.Object, "status", "phase") {
	case "", "Pending", "Failed":
		phase := "Syncing"
		if a.try(func() { a.bootstrap(volume) }) != nil {
			phase = "Failed"
		}
		a.updateVolume(volume, fields{"status": fields{"phase": phase}})
	default:
		a.reconcileReplicas(volume)
	}
}

// reconcileReplicas adds one replica if that is requested, and otherwise copies the target's stats to the status.
func (a api) reconcileReplicas(volume *live) {
	stats := a.targetStats(volume)
	desired := object.Int64(volume.Object, "spec", "desiredReplicationFactor")
	isHealthy := object.String(volume.Object, "status", "phase") == "Ready" && stats.inSync() == factorOf(volume)
	if isHealthy && desired == factorOf(volume)+1 {
		a.merge(statefulSets, a.replicaStatefulSet(volume), fields{"spec": fields{"replicas": desired}})
		a.updateVolume(volume, fields{"spec": fields{"policy": fields{"target": fields{"replicationFactor": desired}}}})
		return // The phase stays Ready, with the old counts.
	}
	var replicas []fields
	for _, replica := range stats.Replicas {
		replicas = append(replicas, fields{"address": replica.Address, "mode": replica.Mode})
	}
	a.updateVolume(volume, fields{"status": fields{
		"phase":         map[string]string{"RW": "Ready", "RO": "Syncing"}[stats.Status],
		"status":        stats.Status,
		"replicaCount":  len(replicas),
		"replicaStatus": replicas,
	}})
}

// bootstrap copies the policy into the volume, and creates the volume's children.
func (a api) bootstrap(volume *live) {
	name := volume.GetName()
	policy := a.get(policies, volume.GetNamespace(), volume.GetAnnotations()["openebs.io/volume-policy"])
	if policy == nil {
		panic(failure{fmt.Errorf("%s has no policy", name)})
	}
	a.edit(volumes, volume, func() {
		spec := object.Map(volume.Object, "spec")
		spec["policy"] = policy.Object["spec"]
		spec["desiredReplicationFactor"] = factorOf(volume)
	})
	selector := object.Map(policy.Object, "spec", "replica", "nodeSelector")
	if selector != nil && len(selector) == 0 {
		panic(failure{fmt.Errorf("%s has an empty node selector", name)})
	}

	children := jivaChildren{volume: volume, policy: object.Map(policy.Object, "spec")}
	a.create(services, volume, children.service())
	a.create(deployments, volume, children.workload("Deployment", "-jiva-ctrl", "jiva-controller"))
	a.create(statefulSets, volume, children.replicas())
	a.create(budgets, volume, children.disruptionBudget())

	service := a.get(services, volume.GetNamespace(), name+"-jiva-ctrl-svc")
	a.updateVolume(volume, fields{"spec": fields{"iscsiSpec": fields{
		"targetIP":   object.String(service.Object, "spec", "clusterIP"),
		"targetPort": 3260,
		"iqn":        "iqn.2016-09.com.openebs.jiva:" + name,
	}}})
}

// jivaChildren builds the objects that the operator creates for a volume.
type jivaChildren struct {
	volume *live
	policy fields
}

func (c jivaChildren) labels(component string) fields {
	return fields{"openebs.io/cas-type": "jiva", volumeLabel: c.volume.GetName(), "openebs.io/component": component}
}

func (c jivaChildren) service() fields {
	return fields{
		"apiVersion": "v1",
		"kind":       "Service",
		"metadata": fields{
			"name":   c.volume.GetName() + "-jiva-ctrl-svc",
			"labels": c.labels("jiva-controller-service"),
		},
		"spec": fields{"ports": []fields{{"port": 3260}}},
	}
}

func (c jivaChildren) workload(kind, suffix, component string) fields {
	pod := fields{
		"serviceAccountName":            cmp.Or(object.String(c.policy, "serviceAccountName"), "jiva-operator"),
		"terminationGracePeriodSeconds": 0,
		"containers":                    []fields{{"name": component, "image": acctest.Image}},
	}
	return fields{
		"apiVersion": "apps/v1",
		"kind":       kind,
		"metadata":   fields{"name": c.volume.GetName() + suffix, "labels": c.labels(component)},
		"spec": fields{
			"selector": fields{"matchLabels": c.labels(component)},
			"template": fields{"metadata": fields{"labels": c.labels(component)}, "spec": pod},
		},
	}
}

func (c jivaChildren) replicas() fields {
	pvc := fields{
		"metadata": fields{"name": "openebs", "ownerReferences": ownedBy(c.volume)},
		"spec": fields{
			"accessModes":      []string{"ReadWriteOnce"},
			"storageClassName": object.String(c.policy, "replicaSC"),
			"resources": fields{
				"requests": fields{"storage": object.String(c.volume.Object, "spec", "capacity")},
			},
		},
	}
	set := c.workload("StatefulSet", "-jiva-rep", "jiva-replica")
	object.Merge(set, fields{"spec": fields{
		"replicas":             factorOf(c.volume),
		"podManagementPolicy":  "Parallel",
		"volumeClaimTemplates": []fields{pvc},
	}})
	return set
}

func (c jivaChildren) disruptionBudget() fields {
	return fields{
		"apiVersion": "policy/v1",
		"kind":       "PodDisruptionBudget",
		"metadata":   fields{"name": c.volume.GetName() + "-pdb"},
		"spec":       fields{"minAvailable": factorOf(c.volume)/2 + 1},
	}
}
