package standin

import (
	"crypto/rand"
	"net/http"

	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

var (
	vms         = resource{Group: "kubevirt.io", Version: "v1", Resource: "virtualmachines"}
	instances   = resource{Group: "kubevirt.io", Version: "v1", Resource: "virtualmachineinstances"}
	revisions   = resource{Group: "apps", Version: "v1", Resource: "controllerrevisions"}
	dataVolumes = resource{Group: "cdi.kubevirt.io", Version: "v1beta1", Resource: "datavolumes"}
)

// KubeVirt simulates KubeVirt 1.9 and CDI 1.66. No guest runs: an instance only reports a status.
var KubeVirt = Operator{
	Name: "kubevirt",
	definitions: []definition{
		{resource: vms, kind: "VirtualMachine", folder: "kubevirt"},
		{resource: instances, kind: "VirtualMachineInstance", folder: "kubevirt", noStatusSubresource: true},
		{resource: dataVolumes, kind: "DataVolume", folder: "cdi"},
	},
	start: func(c *acctest.Cluster, a api) func() {
		c.ClusterWebhook("virtualmachines, datavolumes", admitVMOrDataVolume)
		const restartRoute = "PUT /namespaces/{namespace}/virtualmachines/{name}/restart"
		c.Aggregate("subresources.kubevirt.io", restartRoute, a.serveRestart)
		return func() {
			a.each(vms, a.reconcileVM)
			a.each(instances, a.reconcileInstance)
			a.each(dataVolumes, a.reconcileDataVolume)
		}
	},
	startSupport: startProvisioner,
}

// TemplatedVM is a VM as other tools write it: it has spec.running, and owns the DataVolume "primary".
const TemplatedVM = `
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata: {name: vm}
spec:
  running: true
  dataVolumeTemplates:
  - metadata: {name: primary}
    spec:
      source: {http: {url: "http://images.test/a"}}
      pvc: {storageClassName: ` + DiskClass + `, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  template:
    spec:
      volumes: [{name: root, dataVolume: {name: primary}}]
      domain: {resources: {requests: {memory: 1Gi}}, devices: {disks: [{name: root}]}}`

func admitVMOrDataVolume(review acctest.Review) acctest.Admission {
	switch {
	case review.New == nil:
		return acctest.Admission{}
	case review.New.GetKind() == "DataVolume":
		return admitDataVolume(review)
	default:
		return admitVM(review)
	}
}

// admitVM sets KubeVirt's defaults. The firmware's UUID and serial number are set only on create.
func admitVM(review acctest.Review) acctest.Admission {
	spec := object.Map(review.New.Object, "spec")
	if (spec["running"] == nil) == (spec["runStrategy"] == nil) {
		return acctest.Admission{Denial: "Running and RunStrategy are mutually exclusive, and one must be specified"}
	}
	template := fields{"spec": fields{"architecture": "amd64", "domain": fields{"machine": fields{"type": "q35"}}}}
	if review.Old == nil {
		object.Merge(template, fields{
			"metadata": fields{"annotations": fields{"kubevirt.io/pci-topology-version": "v3"}},
			"spec":     fields{"domain": fields{"firmware": fields{"uuid": uuid.NewUUID(), "serial": rand.Text()}}},
		})
	}
	object.Merge(template, object.Map(spec, "template"))
	patch := []fields{{"op": "add", "path": "/spec/template", "value": template}}
	return acctest.Admission{Patch: string(encode(patch))}
}

// serveRestart deletes the instance, so that reconcileVM creates a new instance.
func (a api) serveRestart(w http.ResponseWriter, r *http.Request) {
	status := http.StatusConflict
	_ = a.try(func() {
		namespace := r.PathValue("namespace")
		name := r.PathValue("name")
		instance := a.get(instances, namespace, name)
		if instance != nil && wantsToRun(a.get(vms, namespace, name)) {
			a.remove(instances, instance)
			status = http.StatusAccepted
		}
	})
	w.WriteHeader(status)
}
