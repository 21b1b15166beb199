package standin

import (
	"cmp"
	"fmt"
	"strings"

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

// Jiva is the operator 3.6.0, with a data plane that holds no data.
var Jiva = Operator{
	Name: "jiva",
	definitions: []definition{
		{resource: volumes, kind: "JivaVolume", folder: "jiva", plainStatus: true},
		{resource: policies, kind: "JivaVolumePolicy", folder: "jiva", plainStatus: true},
	},
	start:    func(_ *acctest.Cluster, a api) func() { return func() { a.each(volumes, a.reconcileVolume) } },
	surround: startDataPlane,
}

func factorOf(volume *live) int64 {
	return object.Integer(volume.Object, "spec", "policy", "target", "replicationFactor")
}

// reconcileVolume writes the whole object back, as there is no status subresource.
func (a api) reconcileVolume(volume *live) {
	set := func(change fields) { a.edit(volumes, volume, func() { object.Merge(volume.Object, change) }) }
	if object.Text(volume.Object, "versionDetails", "desired") != jivaVersion {
		return
	}
	set(fields{"versionDetails": fields{"status": fields{"current": jivaVersion}}})

	switch phase := object.Text(volume.Object, "status", "phase"); phase {
	case "", "Pending", "Failed":
		next := "Syncing"
		if a.try(func() { a.bootstrap(volume) }) != nil {
			next = "Failed"
		}
		set(fields{"status": fields{"phase": next}})
	default:
		stats := a.targetStats(volume)
		if desired := object.Integer(volume.Object, "spec", "desiredReplicationFactor"); phase == "Ready" && desired == factorOf(volume)+1 && stats.inSync() == factorOf(volume) {
			a.merge(statefulSets, a.replicaSet(volume), fields{"spec": fields{"replicas": desired}})
			set(fields{"spec": fields{"policy": fields{"target": fields{"replicationFactor": desired}}}}) // Ready stays, with the old counts.
			return
		}
		var replicas []fields
		for _, replica := range stats.Replicas {
			replicas = append(replicas, fields{"address": replica.Address, "mode": replica.Mode})
		}
		phase = map[string]string{"RW": "Ready", "RO": "Syncing"}[stats.Status]
		set(fields{"status": fields{"phase": phase, "status": stats.Status, "replicaCount": len(replicas), "replicaStatus": replicas}})
	}
}

func (a api) bootstrap(volume *live) {
	name, namespace := volume.GetName(), volume.GetNamespace()
	policy := a.get(policies, namespace, volume.GetAnnotations()["openebs.io/volume-policy"])
	if policy == nil {
		panic(failure{fmt.Errorf("%s has no policy", name)})
	}
	spec := object.Map(volume.Object, "spec")
	a.edit(volumes, volume, func() {
		spec["policy"] = policy.Object["spec"]
		spec["desiredReplicationFactor"] = factorOf(volume)
	})
	if selector := object.Map(policy.Object, "spec", "replica", "nodeSelector"); selector != nil && len(selector) == 0 {
		panic(failure{fmt.Errorf("%s has an empty node selector", name)})
	}

	labels := func(component string) fields {
		return fields{"openebs.io/cas-type": "jiva", volumeLabel: name, "openebs.io/component": component}
	}
	child := func(kind, suffix, component string, spec fields) fields {
		version, kind, _ := strings.Cut(kind, " ")
		return fields{"apiVersion": version, "kind": kind, "metadata": fields{"name": name + suffix, "labels": labels(component)}, "spec": spec}
	}
	withPods := func(component string, spec fields) fields {
		object.Merge(spec, fields{"selector": fields{"matchLabels": labels(component)}, "template": fields{
			"metadata": fields{"labels": labels(component)},
			"spec": fields{
				"serviceAccountName": cmp.Or(object.Text(policy.Object, "spec", "serviceAccountName"), "jiva-operator"), "terminationGracePeriodSeconds": 0,
				"containers": []fields{{"name": component, "image": acctest.Image}},
			},
		}})
		return spec
	}
	a.create(services, volume, child("v1 Service", "-jiva-ctrl-svc", "jiva-controller-service", fields{"ports": []fields{{"port": 3260}}}))
	a.create(deployments, volume, child("apps/v1 Deployment", "-jiva-ctrl", "jiva-controller", withPods("jiva-controller", fields{})))
	a.create(statefulSets, volume, child("apps/v1 StatefulSet", "-jiva-rep", "jiva-replica", withPods("jiva-replica", fields{
		"replicas": factorOf(volume), "podManagementPolicy": "Parallel",
		"volumeClaimTemplates": []fields{{"metadata": fields{"name": "openebs", "ownerReferences": ownedBy(volume)}, "spec": fields{
			"accessModes": []string{"ReadWriteOnce"}, "storageClassName": object.Text(policy.Object, "spec", "replicaSC"),
			"resources": fields{"requests": fields{"storage": spec["capacity"]}},
		}}},
	})))
	a.create(budgets, volume, fields{"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": fields{"name": name + "-pdb"},
		"spec": fields{"minAvailable": factorOf(volume)/2 + 1}})
	address := object.Text(a.get(services, namespace, name+"-jiva-ctrl-svc").Object, "spec", "clusterIP")
	a.edit(volumes, volume, func() {
		object.Map(volume.Object, "spec")["iscsiSpec"] = fields{"targetIP": address, "targetPort": 3260, "iqn": "iqn.2016-09.com.openebs.jiva:" + name}
	})
}
