package acceptance

import (
	"regexp"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

// refuseSecondState has another state declare the same resources. It must be refused before any write.
func (o *ordeal) refuseSecondState(version int) {
	second := acctest.WorkspaceOn(o.Cluster)
	proxy := second.ThroughProxy()
	o.scenario.declare(second, version, false)
	second.ApplyFails().Has(takenByOther)
	require.Empty(o.t, proxy.Writes())
	for _, name := range o.scenario.resources() {
		require.Nil(o.t, second.State(name), name)
	}
	o.total.add(secondStates, 1)
}

// refusePrune makes a stranger's PVC depend on an object that the second version prunes.
func (o *ordeal) refusePrune() {
	o.Create(acctest.Claim(ownedBy(o.Workspace, "stranger-dependent", "ConfigMap/bundle2"), "none"))
	o.scenario.declare(o.Workspace, 2, false)
	o.link.SetRate(faultRate)
	o.ApplyFails("-target", "kubewright_blueprint_resource.bundle").Has("and with it PersistentVolumeClaim/$NS/stranger-dependent")
	o.link.SetRate(0)
	o.Edit("PersistentVolumeClaim/stranger-dependent", "{metadata: {ownerReferences: null}}")
	o.watchOver("PersistentVolumeClaim/stranger-dependent")
	o.total.add(refusedPrunes, 1)
}

// moveStrangersIn puts others' data into the bundle's Namespace and CRD, so that the destroy must leave those.
func (o *ordeal) moveStrangersIn() {
	o.Create(acctest.Claim(inOwn("stranger"), "none"))
	o.Create(acctest.Widget("stranger", "{}"))
	o.watchOver("PersistentVolumeClaim/$NS-own/stranger", "Widget.$NS.test/stranger", ownNamespace, widgetCRD)
	o.total.add(sparedContainers, 1)
}

// watchOver has the objects checked after each step from now on.
func (o *ordeal) watchOver(names ...string) {
	for _, name := range names {
		o.Await(name)
		o.lasting[name] = o.UID(name)
	}
}

// watchOverSets does so for each StatefulSet's pod and PVC, and returns the pods.
func (o *ordeal) watchOverSets() (pods []string) {
	for _, set := range o.scenario.statefulSets() {
		o.AwaitField("PersistentVolumeClaim/data-"+set+"-0", ".status.phase", "Bound")
		o.watchOver("PersistentVolumeClaim/data-"+set+"-0", "Pod/"+set+"-0")
		pods = append(pods, "Pod/"+set+"-0")
	}
	return pods
}

// finish completes an apply after a blow. A kill may have lost the state of a create that
// had finished: that is imported, with the configuration that made it.
func (o *ordeal) finish(b blow, redeclare, declare func()) {
	declare()
	output, exit := o.Start("apply", "-auto-approve").Wait()
	output.Lacks("inconsistent result", "invalid result", "panic:")
	if exit == 0 {
		o.PlanIsEmpty()
		return
	}
	require.Equal(o.t, kill, b, output.Text)
	output.Has(takenByOther, "use an import block")
	require.Empty(o.t, o.List("ConfigMap", "kubewright.io/unfinished"))
	redeclare()
	for _, lost := range failedResource.FindAllStringSubmatch(output.Text, -1) {
		if address, name := lost[1], lost[2]; o.State(name) == nil {
			o.Run(0, "import", address, o.Expand(importIDs[name]))
			o.total.add("imports", 1)
		}
	}
	o.Apply()
	declare()
	o.Apply()
}

var failedResource = regexp.MustCompile(`Error: Cannot apply the objects\s+with (kubewright_\w+\.(\w+)),`)
