package acceptance

import (
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

// createForeignObjects creates objects that the resources use or live beside, but do not own. The
// provider must never write to an object with "stranger" in its name.
func createForeignObjects(w *acctest.Workspace) {
	const otherOwner = ", labels: {kubewright.io/owner: another}}"
	w.Create(strings.Replace(acctest.ConfigMap("stranger", "1"), "}", otherOwner, 1))
	w.Create(acctest.PVC("stranger", "none"))
	w.Create(strings.Replace(javaApp(""), "replicas: 1", "replicas: 0", 1))
	w.Create(agentSecret)
	createFakeNodes(w, 2)
}

// requireSecondStateRejected declares the same resources in another state. Its apply must fail before any write.
func (r *faultRun) requireSecondStateRejected() {
	second := acctest.WorkspaceOn(r.Cluster)
	proxy := second.ThroughProxy()
	r.scenario.declare(second, 1, false)
	second.ApplyFails().Has(takenByOther)
	require.Empty(r.t, proxy.Writes())
	for _, name := range r.scenario.resources() {
		require.Nil(r.t, second.State(name), name)
	}
	r.events.add(secondStates, 1)
}

// requirePruneRejected gives a foreign PVC an owner reference to an object that the second version
// prunes. The apply must fail, because the garbage collector would delete the PVC.
func (r *faultRun) requirePruneRejected() {
	r.Create(acctest.PVC(ownedBy(r.Workspace, "stranger-dependent", "ConfigMap/bundle2"), "none"))
	r.scenario.declare(r.Workspace, 2, false)
	r.link.SetRate(faultRate)
	r.ApplyFails("-target", "kubewright_blueprint_resource.bundle").
		Has("and with it PersistentVolumeClaim/$NS/stranger-dependent")
	r.link.SetRate(0)
	r.Edit("PersistentVolumeClaim/stranger-dependent", "{metadata: {ownerReferences: null}}")
	r.track("PersistentVolumeClaim/stranger-dependent")
	r.events.add(rejectedPrunes, 1)
}

// addTenants creates foreign objects in the blueprint's Namespace and of its CRD, so the destroy must keep both.
func (r *faultRun) addTenants() {
	r.Create(acctest.PVC(inOwn("stranger"), "none"))
	r.Create(acctest.Widget("stranger", "{}"))
	r.track("PersistentVolumeClaim/$NS-own/stranger", "Widget.$NS.test/stranger", ownNamespace, widgetCRD)
	r.events.add(keptNamespaces, 1)
}

// track makes every later step check that the objects are intact.
func (r *faultRun) track(names ...string) {
	for _, name := range names {
		r.Await(name)
		r.intact[name] = r.UID(name)
	}
}

// trackStatefulSets tracks the pod and the PVC of each StatefulSet, and returns the pods' names.
func (r *faultRun) trackStatefulSets() (pods []string) {
	for _, set := range r.scenario.statefulSets() {
		pvc := "PersistentVolumeClaim/data-" + set + "-0"
		pod := "Pod/" + set + "-0"
		r.AwaitField(pvc, ".status.phase", "Bound")
		r.track(pvc, pod)
		pods = append(pods, pod)
	}
	return pods
}
