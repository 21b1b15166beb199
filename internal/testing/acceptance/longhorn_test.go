package acceptance

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

const (
	uninstallJob = "Job/longhorn-system/longhorn-uninstall"
	confirmation = "Setting.longhorn.io/longhorn-system/deleting-confirmation-flag"
)

// longhornChart has the parts of Longhorn's chart that the module's uninstall relies on.
func longhornChart() acctest.Chart {
	const hook = `{apiVersion: batch/v1, kind: Job, metadata: {name: longhorn-uninstall}, spec: {template: {spec: {
  restartPolicy: Never,
  containers: [{name: longhorn-uninstall, image: manager, command: [longhorn-manager, uninstall, --force]}]}}}}`
	return standInChart("longhorn", "1.12.1",
		freeCRD("longhorn.io", "v1beta2", "Volume", "Namespaced"),
		freeCRD("longhorn.io", "v1beta2", "Setting", "Namespaced"),
		acctest.Deployment("longhorn-driver-deployer", 0, "image: manager"),
		acctest.Hook("pre-delete", "helm.sh/hook-delete-policy: before-hook-creation", hook))
}

func snapshotCRD(kind, scope string) string {
	return strings.NewReplacer(
		"classs", "classes",
		"metadata: {", "metadata: {annotations: {api-approved.kubernetes.io: unapproved}, ",
	).Replace(freeCRD("snapshot.storage.k8s.io", "v1", kind, scope))
}

// writeSnapshotter writes a stand-in for the repository of the CSI snapshot controller, and returns its directory.
func writeSnapshotter(w *acctest.Workspace) string {
	const crds = "snapshotter/client/config/crd/snapshot.storage.k8s.io_"
	w.Write(crds+"volumesnapshotclasses.yaml", snapshotCRD("VolumeSnapshotClass", "Cluster"))
	w.Write(crds+"volumesnapshotcontents.yaml", snapshotCRD("VolumeSnapshotContent", "Cluster"))
	w.Write(crds+"volumesnapshots.yaml", snapshotCRD("VolumeSnapshot", "Namespaced"))
	for _, name := range []string{"rbac", "setup"} {
		w.Write("snapshotter/deploy/kubernetes/snapshot-controller/"+name+"-snapshot-controller.yaml",
			"{apiVersion: v1, kind: ConfigMap, metadata: {namespace: kube-system, name: snapshot-"+name+"}}")
	}
	return w.Path("snapshotter")
}

// writeServiceAccount writes the files that runInPod gives to a script.
func writeServiceAccount(w *acctest.Workspace) {
	w.Write("account/ca.crt", string(w.Config.CAData))
	const rule = "{apiGroups: [longhorn.io, apps], resources: ['*'], verbs: ['*']}"
	w.Write("account/token", w.TokenWithRules("ClusterRole", rule))
}

// runInPod runs a container's script as a local process, against the real API server. It returns the output and the
// exit code.
func runInPod(t *testing.T, w *acctest.Workspace, script string) (string, int) {
	server, err := url.Parse(w.Config.Host)
	require.NoError(t, err)
	script = strings.Replace(script, "/var/run/secrets/kubernetes.io/serviceaccount", w.Path("account"), 1)
	cmd := exec.CommandContext(t.Context(), "sh", "-c", script)
	cmd.Env = append(os.Environ(), "LONGHORN_NAMESPACE=longhorn-system", "POD_NAMESPACE=longhorn-system",
		"KUBERNETES_SERVICE_HOST="+server.Hostname(), "KUBERNETES_SERVICE_PORT="+server.Port())
	output, _ := cmd.CombinedOutput()
	return string(output), cmd.ProcessState.ExitCode()
}

// requireProbeFollowsDriver checks that the driver's deployer is ready only once a pod of the driver is.
func requireProbeFollowsDriver(t *testing.T, w *acctest.Workspace) {
	probe := w.Field("Deployment/longhorn-system/longhorn-driver-deployer",
		".spec.template.spec.containers[0].readinessProbe.exec.command[2]")
	log, code := runInPod(t, w, probe)
	require.Equal(t, 22, code, "the DaemonSet does not exist yet: "+log)

	w.Create(`{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: longhorn-csi-plugin, namespace: longhorn-system},
		spec: {selector: {matchLabels: {app: csi}}, template: {metadata: {labels: {app: csi}},
			spec: {containers: [{name: plugin, image: manager}]}}}}`)
	log, code = runInPod(t, w, probe)
	require.Equal(t, 1, code, log)
	require.Contains(t, log, "No pod of the DaemonSet longhorn-csi-plugin is ready")

	w.EditStatus("DaemonSet/longhorn-system/longhorn-csi-plugin", "{desiredNumberScheduled: 3, numberReady: 2}")
	log, code = runInPod(t, w, probe)
	require.Zero(t, code, log)
}

// uninstaller plays the pod of Longhorn's uninstall Job, and the Job controller.
type uninstaller struct {
	t *testing.T
	w *acctest.Workspace
}

// run returns the init container's output and exit code. A shell function takes the place of its sleep.
func (u uninstaller) run(sleep string) (string, int) {
	u.w.Await(uninstallJob)
	var job batchv1.Job
	require.NoError(u.t, json.Unmarshal([]byte(u.w.Field(uninstallJob, ".spec")), &job.Spec))
	pod := job.Spec.Template.Spec
	require.Equal(u.t, []string{"longhorn-manager", "uninstall", "--force"}, pod.Containers[0].Args)
	require.Equal(u.t, "manager", pod.InitContainers[0].Image)
	return runInPod(u.t, u.w, "sleep() { "+sleep+"; }\n"+pod.InitContainers[0].Command[2])
}

// requireRetries checks that the main container repeats a command that fails, but not forever.
func (u uninstaller) requireRetries() {
	script := "sleep() { :; }\n" + u.w.Field(uninstallJob, ".spec.template.spec.containers[0].command[2]")
	log, code := runInPod(u.t, u.w, `n=0; flaky() { n=$((n + 1)); echo $n; [ $n = 3 ]; }; set -- flaky; `+script)
	require.Zero(u.t, code, log)
	require.Equal(u.t, "1\n2\n3\n", log)
	_, code = runInPod(u.t, u.w, "set -- false; "+script)
	require.Equal(u.t, 1, code)
}

// finish ends the Job as the Job controller would.
func (u uninstaller) finish(succeeded bool) {
	const now = "2026-01-01T00:00:00Z"
	status := "{startTime: '%[1]s', failed: 1, conditions: [{type: FailureTarget, status: 'True'}, " +
		"{type: Failed, status: 'True'}]}"
	if succeeded {
		status = "{startTime: '%[1]s', completionTime: '%[1]s', succeeded: 1, conditions: [" +
			"{type: SuccessCriteriaMet, status: 'True'}, {type: Complete, status: 'True'}]}"
	}
	u.w.EditStatus(uninstallJob, fmt.Sprintf(status, now))
}

func longhornModule(t *testing.T, w *acctest.Workspace) {
	charts := acctest.NewChartServer(t, false)
	charts.Publish(longhornChart())
	withModules(t, w, fmt.Sprintf(`module "longhorn" {
		  source                     = "./modules/longhorn"
		  hosts                      = []
		  replicas                   = 2
		  wait                       = false
		  repository                 = %q
		  snapshot_controller_source = %q
		}`, charts.URL, writeSnapshotter(w)))
	w.Apply()
	require.JSONEq(t, `{"migratable": "true", "numberOfReplicas": "2"}`,
		w.Field("StorageClass/longhorn-migratable", ".parameters"))
	require.Equal(t, "snap", w.Field("VolumeSnapshotClass/longhorn", ".parameters.type"))
	require.Contains(t, w.Field("ConfigMap/longhorn-system/longhorn-values", ".data.values"),
		`"persistence":{"defaultClass":false,"defaultClassReplicaCount":2}`)
	writeServiceAccount(w)
	requireProbeFollowsDriver(t, w)

	// A stopped VM's disk is detached, and Longhorn's own check would let it go.
	const volume = "Volume.longhorn.io/longhorn-system/disk"
	w.Create(`{apiVersion: longhorn.io/v1beta2, kind: Volume, metadata: {name: disk, namespace: longhorn-system},
		status: {state: detached}}`)
	w.Create(`{apiVersion: longhorn.io/v1beta2, kind: Setting, value: "false",
		metadata: {name: deleting-confirmation-flag, namespace: longhorn-system}}`)
	job := uninstaller{t, w}
	destroy := w.Start("destroy", "-auto-approve")
	log, code := job.run(":")
	require.Equal(t, 3, code, log)
	require.Contains(t, log, "that would delete its volumes")
	job.finish(false)
	output, exit := destroy.Wait()
	require.NotZero(t, exit)
	output.Has("longhorn-uninstall", "nothing was deleted").Lacks("Destruction complete")
	require.Equal(t, "false", w.Field(confirmation, ".value"))

	token := w.Read("account/token")
	w.Write("account/token", "expired")
	log, code = job.run(":")
	require.Equal(t, 22, code, "a list that fails must not count as an empty list: "+log)
	w.Write("account/token", token)

	// The volume goes while the init container waits, as one does whose PVC the same destroy has deleted.
	w.Delete(uninstallJob)
	destroy = w.Start("destroy", "-auto-approve")
	log, code = job.run("request $longhorn/volumes/disk --request DELETE")
	require.Zero(t, code, log)
	require.Nil(t, w.Get(volume))
	require.Equal(t, "true", w.Field(confirmation, ".value"))
	job.requireRetries()
	job.finish(true)
	output, exit = destroy.Wait()
	require.Zero(t, exit, output.Text)
	require.Nil(t, w.Get("ConfigMap/longhorn-system/longhorn-values"))
	require.Nil(t, w.Get("StorageClass/longhorn-migratable"))
}

// The test hosts share the machine's kernel, so they cannot load modules or run iscsid, and this only plans.
func TestLonghornModuleChoosesPackages(t *testing.T) {
	w := acctest.NewWorkspace(t)
	debian := acctest.NewHost(t, nil)
	rocky := acctest.NewHost(t, map[string]string{"/etc/os-release": "ID=rocky\nID_LIKE=rhel\nVERSION_ID=9\n"})
	w.ProviderWith(fmt.Sprintf("hosts = { debian = %s, rocky = %s }", debian.Settings(""), rocky.Settings("")))
	w.Chart(longhornChart())
	withModules(t, w, `module "longhorn" {
		  source                      = "./modules/longhorn"
		  hosts                       = ["debian", "rocky"]
		  chart                       = "./longhorn"
		  install_snapshot_controller = false
		}`)
	require.Regexp(t, `(?s)all\["debian"\] will be created.*"open-iscsi".*all\["rocky"\] will be created.*"nfs-utils"`,
		w.Plan().Text)
}
