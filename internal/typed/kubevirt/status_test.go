package kubevirt

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/kubetest"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/expose"
)

const (
	readyCondition   = "conditions: [{type: Ready, status: 'True'}]"
	restartCondition = "conditions: [{type: RestartRequired, status: 'True'}]"
)

// requireReasons checks a rule against objects in YAML. An empty reason means that the object is ready.
func requireReasons(t *testing.T, rule readiness.Rule, reasons map[string]string) {
	t.Helper()
	for text, reason := range reasons {
		want := readiness.Done
		if reason != "" {
			want = readiness.Waiting("%s", reason)
		}
		require.Equal(t, want, rule(kubetest.FromYAML(t, text)), text)
	}
}

func TestGenerationSeen(t *testing.T) {
	const vm = "metadata: {generation: 2}\nstatus: "
	requireReasons(t, generationSeen, map[string]string{
		vm + "{created: true, desiredGeneration: 1}": "its controller has not seen generation 2 yet",
		vm + "{created: true, desiredGeneration: 2}": "",
		vm + "{desiredGeneration: 1}":                "",
	})
}

func TestInstanceRunning(t *testing.T) {
	const onPodNetwork = "spec: {networks: [{name: a, pod: {}}]}\nstatus: {" + readyCondition
	requireReasons(t, instanceRunning("old"), map[string]string{
		"{metadata: {uid: old}, status: {" + readyCondition + "}}": "the previous instance is still shutting down",
		"status: {phase: Scheduling}":                              "its phase is Scheduling",
		"status: {" + readyCondition + "}":                         "",
		onPodNetwork + "}":                                         "it has no IP address yet",
		onPodNetwork + ", interfaces: [{name: a, ipAddress: b}]}":  "",
	})
}

func TestStatusCaughtUp(t *testing.T) {
	const needsRestart = "status: {ready: true, printableStatus: Running, " + restartCondition + "}"
	requireReasons(t, statusCaughtUp(true, false), map[string]string{
		"status: {printableStatus: Starting}": "its status is still Starting",
		needsRestart:                          "",
	})
	requireReasons(t, statusCaughtUp(true, true), map[string]string{needsRestart: "its status is still Running"})
	requireReasons(t, statusCaughtUp(false, false), map[string]string{
		"status: {printableStatus: Provisioning}": "its status is still Provisioning",
		"status: {printableStatus: Stopped}":      "",
		needsRestart:                              "its status is still Running",
	})
}

func TestDiskPopulated(t *testing.T) {
	disk := func(name, status string) string {
		const format = "{apiVersion: cdi.kubevirt.io/v1beta1, kind: DataVolume, metadata: {name: %s}, status: {%s}}"
		return fmt.Sprintf(format, name, status)
	}
	const importError = "conditions: [{type: Bound, status: 'False', message: old}, " +
		"{type: Running, status: 'False', message: reset}]"
	rule := diskPopulated(t.Context(), map[string]bool{"used": true})
	requireReasons(t, rule, map[string]string{
		disk("used", "phase: Succeeded"):                           "",
		disk("unused", "phase: WaitForFirstConsumer"):              "",
		disk("used", "phase: WaitForFirstConsumer, progress: N/A"): "its phase is WaitForFirstConsumer",
		disk("unused", "phase: ImportInProgress, progress: 42%, "+importError): "its phase is ImportInProgress, " +
			"at 42%; Running: reset",
		disk("unused", "phase: Pending, "+importError): "its phase is Pending; Bound: old; Running: reset",
	})
	require.Equal(t, readiness.Failed, rule(kubetest.FromYAML(t, disk("unused", "phase: Failed"))).State)
}

func TestPVCExpanded(t *testing.T) {
	const pvc = "spec: {resources: {requests: {storage: 2Gi}}}\nstatus: "
	requireReasons(t, pvcExpanded, map[string]string{
		pvc + "{capacity: {storage: 1Gi}}": "its volume still has 1Gi",
		pvc + "{capacity: {storage: 2Gi}}": "",
		pvc + "{capacity: {storage: 1Gi}, conditions: [{type: FileSystemResizePending, status: 'True'}]}": "",
	})
}

func TestWillAttach(t *testing.T) {
	instance := kubetest.FromYAML(t, "{metadata: {uid: current}, spec: {volumes: [{dataVolume: {name: root}}]}}")
	require.True(t, willAttach(instance, "", "root"))
	require.False(t, willAttach(instance, "", "added"))
	require.True(t, willAttach(instance, "current", "added"))
	require.True(t, willAttach(nil, "", "added"))
}

func TestNeedsRestart(t *testing.T) {
	const (
		labelled = "metadata: {labels: {kubewright.io/vm: vm}}"
		revised  = "spec: {template: {metadata: {annotations: {kubewright.io/cloud-init: a}}}}"
		inZone   = "spec: {template: {spec: {nodeSelector: {zone: %s}}}}"
	)
	node := kubetest.FromYAML(t, "metadata: {labels: {zone: a}}")
	for name, test := range map[string]struct {
		vm, instance string
		want         bool
	}{
		"up to date":           {fmt.Sprintf(inZone, "a"), labelled, false},
		"KubeVirt's condition": {"status: {" + restartCondition + "}", labelled, true},
		"new cloud-init":       {revised, labelled, true},
		"no Service label":     {"{}", "{}", true},
		"wrong node":           {fmt.Sprintf(inZone, "b"), labelled, true},
	} {
		v := &VM{Service: &expose.Service{}}
		start := instanceStart{node: node}
		got := v.needsRestart(kubetest.FromYAML(t, test.vm), kubetest.FromYAML(t, test.instance), start)
		require.Equal(t, test.want, got, name)
	}
}

func TestDecideRestart(t *testing.T) {
	const (
		current  = "{metadata: {generation: 2}, status: {observedGeneration: 2}}"
		edited   = "{metadata: {generation: 2}, status: {observedGeneration: 1}}"
		outdated = "{metadata: {generation: 2}, status: {observedGeneration: 1, " + restartCondition + "}}"
	)
	for name, test := range map[string]struct {
		vm, phase       string
		restartOnChange bool
		want            restartDecision
	}{
		"running, edit applied live": {edited, "Running", true, noRestart},
		"running, outdated":          {outdated, "Running", false, restartLater},
		"running, restart_on_change": {outdated, "Running", true, restartNow},
		"not started, current":       {current, "Scheduling", true, noRestart},
		"not started, edited":        {edited, "Pending", false, restartNow},
		"not started, outdated":      {outdated, "Scheduling", false, restartNow},
	} {
		v := &VM{RestartOnChange: test.restartOnChange}
		instance := kubetest.FromYAML(t, "status: {phase: "+test.phase+"}")
		require.Equal(t, test.want, v.decideRestart(kubetest.FromYAML(t, test.vm), instance, instanceStart{}), name)
	}
}

func TestIPAddressOf(t *testing.T) {
	const status = `status:
  interfaces: [{ipAddress: docker}, {name: b, ipAddress: second}, {name: a, ipAddress: first}]`
	for networks, want := range map[string]string{
		"[{name: a}, {name: b, pod: {}}]": "second",
		"[{name: a}, {name: b}]":          "first",
		"[{name: c}]":                     "",
		"[]":                              "",
	} {
		require.Equal(t, want, ipAddressOf(kubetest.FromYAML(t, "spec: {networks: "+networks+"}\n"+status)), networks)
	}
}

func TestConditionProblems(t *testing.T) {
	vm := kubetest.FromYAML(t, `
status:
  conditions:
  - {type: Failure, status: 'True', message: over quota}
  - {type: Failure, status: 'False', message: fine}
  - {type: PodScheduled, status: 'False', reason: Unschedulable}
  - {type: Synchronized, status: 'True', message: fine}
  - {type: Ready, status: 'False', message: not asked for}`)
	require.Equal(t, "; Failure: over quota; PodScheduled: Unschedulable",
		conditionProblems(vm, "Failure", "PodScheduled", "Synchronized"))
}

func TestKVMDetection(t *testing.T) {
	withKVM := kubetest.FromYAML(t, "spec: {containers: [{resources: {limits: {"+kvmDevice+": '1'}}}]}")
	require.True(t, requestsKVM(withKVM))
	require.False(t, requestsKVM(kubetest.FromYAML(t, "spec: {containers: [{}]}")))
	require.True(t, offersKVM(kubetest.FromYAML(t, "status: {allocatable: {"+kvmDevice+": 1k}}")))
	require.False(t, offersKVM(kubetest.FromYAML(t, "status: {allocatable: {"+kvmDevice+": '0'}}")))
	require.False(t, offersKVM(kubetest.FromYAML(t, "{}")))
}
