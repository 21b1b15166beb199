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

// LostReplicas is an annotation that a test sets on a JivaVolume to simulate the loss of that many replicas.
const LostReplicas = "kubewright.test/lost-replicas"

// startDataPlane simulates the iSCSI targets, the CSI resizer and the nodes. The real operator calls a target at the
// address of its Service or its pod, so the targets are served as the operator's HTTP proxy.
func startDataPlane(t *testing.T, c *acctest.Cluster) []string {
	a := connect(t, c)
	a.repeat(t, func() {
		a.each(persistentVolumes, a.expand)
		a.each(volumes, a.stage)
	})
	targets := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		a.each(volumes, func(volume *live) {
			addresses := []string{object.String(volume.Object, "spec", "iscsiSpec", "targetIP")}
			for _, pod := range a.list(pods, volume.GetNamespace(), volumeLabel+"="+volume.GetName()) {
				addresses = append(addresses, object.String(pod.Object, "status", "podIP"))
			}
			if slices.Contains(addresses, r.URL.Hostname()) {
				_, _ = w.Write(encode(a.targetStats(volume)))
			}
		})
	}))
	t.Cleanup(targets.Close)
	return []string{"HTTP_PROXY=" + targets.URL}
}

// stats is the response of a target's /v1/stats endpoint.
type stats struct {
	Status   string
	Replicas []replica
}

type replica struct{ Address, Mode string }

func (s stats) inSync() int64 { return int64(len(s.Replicas)) }

func (a api) replicaStatefulSet(volume *live) *live {
	return a.get(statefulSets, volume.GetNamespace(), volume.GetName()+"-jiva-rep")
}

// targetStats counts a replica as soon as its pod exists. A target without a quorum is read-only.
func (a api) targetStats(volume *live) stats {
	s := stats{Status: "RO"}
	if set := a.replicaStatefulSet(volume); set != nil {
		lost, _ := strconv.ParseInt(volume.GetAnnotations()[LostReplicas], 10, 64)
		for i := range object.Int64(set.Object, "status", "replicas") - lost {
			s.Replicas = append(s.Replicas, replica{fmt.Sprintf("tcp://192.0.2.%d:9502", i+1), "RW"})
		}
	}
	if s.inSync() > factorOf(volume)/2 {
		s.Status = "RW"
	}
	return s
}

// expand grows a volume to its PVC's request. Like the driver, it finds the JivaVolume by its labels, and
// requires every replica to be in sync. The PVC keeps its old capacity, because only a node that mounts the volume
// finishes the expansion.
func (a api) expand(pv *live) {
	spec := object.Map(pv.Object, "spec")
	if object.String(spec, "csi", "driver") != "jiva.csi.openebs.io" {
		return
	}
	pvc := a.get(pvcs, object.String(spec, "claimRef", "namespace"), object.String(spec, "claimRef", "name"))
	if pvc == nil || object.String(pvc.Object, "status", "phase") != "Bound" {
		return
	}
	size := fields{"storage": object.String(pvc.Object, "spec", "resources", "requests", "storage")}
	if size["storage"] == object.String(spec, "capacity", "storage") {
		return
	}
	selector := "openebs.io/component=jiva-volume," + volumeLabel + "=" + object.String(spec, "csi", "volumeHandle")
	for _, volume := range a.list(volumes, "", selector) {
		if a.targetStats(volume).inSync() == factorOf(volume) {
			a.merge(volumes, volume, fields{"spec": fields{"capacity": size["storage"]}})
			pending := fields{"type": "FileSystemResizePending", "status": "True"}
			a.merge(pvcs, pvc, fields{"status": fields{"conditions": []fields{pending}}}, "status")
			a.merge(persistentVolumes, pv, fields{"spec": fields{"capacity": size}})
		}
	}
}
