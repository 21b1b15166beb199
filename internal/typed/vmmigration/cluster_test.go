package vmmigration_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/standin"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/enginetest"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/vmmigration"
)

const (
	theInstance   = "VirtualMachineInstance/vm"
	migrationKind = "VirtualMachineInstanceMigration"
)

// scene is a VM that runs on node1.
type scene struct {
	*enginetest.Resource
	progress []string
	// onProgress is called for each message, with a function that simulates Ctrl-C.
	onProgress func(message string, interrupt func())
}

func TestWithKubeVirt(t *testing.T) {
	t.Parallel()
	standin.SkipWithRealOperators(t)
	cluster := acctest.SharedCluster(t)
	standin.KubeVirt.Run(t, cluster)
	standin.SnapshotsAndMigrations.Run(t, cluster.For(t))
	for name, test := range map[string]func(*testing.T, *scene){
		"migrates":       testMigrates,
		"status lags":    testStatusLags,
		"to a node":      testToNode,
		"cannot migrate": testCannotMigrate,
		"fails":          testFails,
		"unschedulable":  testUnschedulable,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := &scene{Resource: enginetest.On(t, cluster.For(t))}
			s.Create(`{apiVersion: kubevirt.io/v1, kind: VirtualMachine, metadata: {name: vm},
				spec: {runStrategy: Always, template: {spec: {domain: {devices: {}}}}}}`)
			s.AwaitField(theInstance, ".status.phase", "Running")
			s.Edit(theInstance, "{status: {nodeName: node1}}")
			test(t, s)
		})
	}
}

func (s *scene) migrate(node string) enginetest.Report {
	ctx, cancel := context.WithTimeout(s.Context, s.Timeout)
	defer cancel()
	s.progress = nil
	scope := &typed.Scope{Engine: s.Engine(), Policy: s.Policy, OnProgress: func(message string) {
		s.progress = append(s.progress, message)
		if s.onProgress != nil {
			s.onProgress(message, cancel)
		}
	}}
	report := s.NewReport()
	report.Err = vmmigration.Migrate(ctx, scope, typed.Meta{Namespace: s.Namespace, Name: "vm"}, node)
	return report
}

func (s *scene) setFault(fault string) {
	s.Edit(theInstance, "{metadata: {annotations: {"+standin.MigrationFault+": "+fault+"}}}")
}

func testMigrates(t *testing.T, s *scene) {
	var replyWasLost atomic.Bool
	s.ThroughProxy().Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodPost && !replyWasLost.Swap(true) {
			next.ServeHTTP(httptest.NewRecorder(), r)
			acctest.WriteAPIError(w, http.StatusServiceUnavailable)
			return
		}
		next.ServeHTTP(w, r)
	})
	s.migrate("").Succeeded()
	require.Equal(t, "Migrating the VM away from node1", s.progress[0])
	require.Equal(t, "The VM runs on node2", s.progress[len(s.progress)-1])
	require.Len(t, s.List(migrationKind, ""), 1)
}

// KubeVirt calls a migration a success while the instance is not ready, and still has the old pod's address.
func testStatusLags(t *testing.T, s *scene) {
	const ready = "{status: {conditions: [{type: Ready, status: %q}]}}"
	s.Create(`{apiVersion: v1, kind: Pod, metadata: {name: target},
		spec: {schedulerName: none, containers: [{name: c, image: c}]}}`)
	s.EditStatus("Pod/target", "{podIP: 192.0.2.9, podIPs: [{ip: 192.0.2.9}]}")
	s.Edit(theInstance, `{status: {migrationState: {targetPod: target}},
		spec: {networks: [{name: default, pod: {}}],
		domain: {devices: {interfaces: [{name: default, masquerade: {}}]}}}}`)
	s.AwaitField(theInstance, `.status.interfaces[?(@.name=="default")].ipAddress`, "192.0.2.1")
	s.Edit(theInstance, fmt.Sprintf(ready, "False"))
	s.onProgress = func(message string, _ func()) {
		switch {
		case strings.Contains(message, "to be ready"):
			s.Edit(theInstance, fmt.Sprintf(ready, "True"))
		case strings.Contains(message, "new pod's address"):
			s.Edit(theInstance, "{metadata: {annotations: {"+standin.PodAddress+": 192.0.2.9}}}")
		}
	}
	s.migrate("").Succeeded()
	require.Equal(t, []string{
		"Migration: waiting for the VM to be ready on the other node",
		"Migration: waiting for the VM to have its new pod's address",
		"The VM runs on node2",
	}, s.progress[len(s.progress)-3:])
}

func testToNode(t *testing.T, s *scene) {
	s.migrate("absent").FailedWith("the cluster has no node absent")
	s.migrate("node1").Succeeded()
	require.Empty(t, s.List(migrationKind, ""))

	s.SkipWithoutNodes()
	node := s.Nodes()[len(s.Nodes())-1]
	s.Edit(theInstance, "{status: {nodeName: elsewhere}}")
	s.migrate(node).Succeeded()
	require.Equal(t, node, s.Field(theInstance, ".status.nodeName"))
}

func testCannotMigrate(t *testing.T, s *scene) {
	s.Edit(theInstance, "{spec: {nodeSelector: {kubernetes.io/hostname: node1}}}")
	s.migrate("").FailedWith("it is pinned to the node node1")

	s.Edit(theInstance, `{status: {conditions: [{type: LiveMigratable, status: "False",
		reason: DisksNotLiveMigratable, message: "cannot migrate VMI: PVC vm-root is not shared"}]}}`)
	s.migrate("").FailedWith("PVC vm-root is not shared", `access_modes = ["ReadWriteMany"]`)

	s.Edit("VirtualMachine/vm", "{spec: {runStrategy: Halted}}")
	s.AwaitGone(theInstance)
	s.migrate("").FailedWith("/vm is not running")
	require.Empty(t, s.List(migrationKind, ""))
}

func testFails(_ *testing.T, s *scene) {
	s.setFault("Live migration is not completed after 150 seconds")
	s.migrate("").FailedWith("the migration failed", "not completed after 150 seconds", "The VM runs on node1")
	s.setFault("null")
	s.migrate("").Succeeded()
}

func testUnschedulable(t *testing.T, s *scene) {
	s.SkipWithoutNodes()
	s.setFault("unschedulable")
	whenUnschedulable := func(react func(interrupt func())) {
		s.onProgress = func(message string, interrupt func()) {
			if strings.Contains(message, "nodes are available") {
				react(interrupt)
			}
		}
	}
	whenUnschedulable(func(interrupt func()) { interrupt() })
	s.migrate("").FailedWith("starting a pod on another node", "nodes are available", "The migration goes on")

	// KubeVirt gives up after five minutes, and deletes the pod.
	name := s.List(migrationKind, "")[0].GetName()
	whenUnschedulable(func(func()) {
		s.EditStatus(migrationKind+"/"+name, "{phase: Failed}")
		s.Delete("Pod/virt-launcher-" + name)
	})
	s.migrate("").FailedWith("the migration failed", "nodes are available", "The VM runs on node1")
	require.Equal(t, "The migration "+name+" is already under way", s.progress[0])
}
