package standin

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"testing"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

// LostReplicas is an annotation by which a test says how many of a JivaVolume's replicas are lost.
const LostReplicas = "kubewright.test/lost-replicas"

// startDataPlane stands in for the targets and the CSI resizer. The original operator reaches the
// targets through its HTTP proxy, by the address of their Service or their pod.
func startDataPlane(t *testing.T, c *acctest.Cluster) []string {
	a := connect(t, c)
	repeat(t, func() { a.each(persistentVolumes, a.expand) })
	targets := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		a.each(volumes, func(volume *live) {
			addresses := []string{object.Text(volume.Object, "spec", "iscsiSpec", "targetIP")}
			for _, pod := range a.list(pods, volume.GetNamespace(), volumeLabel+"="+volume.GetName()) {
				addresses = append(addresses, object.Text(pod.Object, "status", "podIP"))
			}
			if slices.Contains(addresses, r.URL.Hostname()) {
				_, _ = w.Write(encode(a.targetStats(volume)))
			}
		})
	}))
	t.Cleanup(targets.Close)
	return []string{"HTTP_PROXY=" + targets.URL}
}

// stats are what a target says of itself.
type stats struct {
	Status   string
	Replicas []replica
}

type replica struct{ Address, Mode string }

func (s stats) inSync() int64 { return int64(len(s.Replicas)) }

func (a api) replicaSet(volume *live) *live {
	return a.get(statefulSets, volume.GetNamespace(), volume.GetName()+"-jiva-rep")
}

// targetStats counts a replica once its pod exists, and is read-only without a quorum.
func (a api) targetStats(volume *live) stats {
	s := stats{Status: "RO"}
	if set := a.replicaSet(volume); set != nil {
		lost, _ := strconv.ParseInt(volume.GetAnnotations()[LostReplicas], 10, 64)
		for i := range object.Integer(set.Object, "status", "replicas") - lost {
			s.Replicas = append(s.Replicas, replica{fmt.Sprintf("tcp://192.0.2.%d:9502", i+1), "RW"})
		}
	}
	if s.inSync() > factorOf(volume)/2 {
		s.Status = "RW"
	}
	return s
}

// expand starts from the claim, finds the volume by its labels, and needs every replica.
func (a api) expand(persistent *live) {
	spec := object.Map(persistent.Object, "spec")
	if object.Text(spec, "csi", "driver") != "jiva.csi.openebs.io" {
		return
	}
	claim := a.get(claims, object.Text(spec, "claimRef", "namespace"), object.Text(spec, "claimRef", "name"))
	if claim == nil || object.Text(claim.Object, "status", "phase") != "Bound" {
		return
	}
	size := fields{"storage": object.Text(claim.Object, "spec", "resources", "requests", "storage")}
	if size["storage"] == object.Text(spec, "capacity", "storage") {
		return
	}
	for _, volume := range a.list(volumes, "", "openebs.io/component=jiva-volume,"+volumeLabel+"="+object.Text(spec, "csi", "volumeHandle")) {
		if a.targetStats(volume).inSync() == factorOf(volume) {
			a.merge(volumes, volume, fields{"spec": fields{"capacity": size["storage"]}})
			a.merge(claims, claim, fields{"status": fields{"capacity": size}}, "status")
			a.merge(persistentVolumes, persistent, fields{"spec": fields{"capacity": size}})
		}
	}
}
