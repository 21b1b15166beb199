package life

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/backup"
	"github.com/kubewright/terraform-provider-kubewright/internal/host"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab/programs"
)

const (
	// No resource manages the encryption keys, so only a backup can bring them back.
	encryptionKeysPath = "/srv/keys/encryption.yaml"
	encryptionKeys     = `apiVersion: apiserver.config.k8s.io/v1
kind: EncryptionConfiguration
resources:
- resources: [secrets]
  providers: [{secretbox: {keys: [{name: one, secret: MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY=}]}}]
`
	encryptingAPIServer = `kind: ClusterConfiguration
apiServer:
  extraArgs: [{name: encryption-provider-config, value: /etc/keys/encryption.yaml}]
  extraVolumes: [{name: keys, hostPath: /srv/keys, mountPath: /etc/keys}]
`
	restoredNodes = `
		variable "restore_from" { default = null }
		resource "kubewright_host_setup" "all" {
		  for_each   = toset(["cp", "worker"])
		  host       = each.key
		  kubernetes = %s
		}
		resource "kubewright_kubeadm_node" "cp" {
		  host      = kubewright_host_setup.all["cp"].host
		  node_name = "cp"
		  config    = %q
		  init = {
		    pod_cidr               = "10.244.0.0/16"
		    image_repository       = %q
		    control_plane_endpoint = local.endpoint
		    restore_from           = var.restore_from
		  }
		}
		resource "kubewright_kubeadm_node" "worker" {
		  host      = kubewright_host_setup.all["worker"].host
		  node_name = "worker"
		  join      = { control_plane_host = kubewright_kubeadm_node.cp.host }
		}
		resource "kubewright_blueprint_resource" "app" {
		  yaml       = "{apiVersion: v1, kind: ConfigMap, metadata: {name: managed}, data: {key: value}}"
		  depends_on = [kubewright_kubeadm_node.worker]
		}
		action "kubewright_backup_cluster" "now" {
		  config {
		    host = "cp"
		    path = "backups/cluster.tar.gz"
		  }
		}`
)

// restoredCluster is a control plane and a worker that lose their hosts.
type restoredCluster struct {
	t          *testing.T
	terraform  *acctest.Workspace
	cp, worker *acctest.Host
	// token belongs to a service account, and content is what a restore must bring back.
	token, content string
}

func TestRestore(t *testing.T) {
	if os.Getenv("KUBEWRIGHT_TEST_LIFE") == "" {
		t.Skip("takes minutes: run `make check-life`")
	}
	c := &restoredCluster{
		t:         t,
		terraform: acctest.WorkspaceWithoutCluster(t),
		cp:        acctest.NewHost(t, map[string]string{encryptionKeysPath: encryptionKeys}),
		worker:    acctest.NewHost(t, nil),
	}
	c.create()
	t.Log("restoring both hosts from the action's backup")
	c.restoreBoth(c.backUpWithAction())
	t.Log("restoring the control plane at another address from the resource's backup")
	c.restoreElsewhere(c.backUpWithTofu())
}

func (c *restoredCluster) declareHosts(w *acctest.Workspace) {
	w.Provider(fmt.Sprintf("kubernetes = { from_host = \"cp\" }\nhosts = { cp = %s, worker = %s }",
		c.cp.Settings(""), c.worker.Settings("")))
	w.Write("endpoint.tf", fmt.Sprintf("locals { endpoint = %q }", c.cp.Address))
}

func (c *restoredCluster) create() {
	w := c.terraform
	w.UseNewTerraform()
	c.declareHosts(w)
	config := strings.Replace(lab.KubeadmConfig, "kind: ClusterConfiguration\n", encryptingAPIServer, 1)
	w.Write("main.tf", fmt.Sprintf(restoredNodes, lab.KubernetesArgument, config, lab.ImageRegistry))
	w.Run(0, "apply", "-auto-approve")

	// With a pod network the Node is Ready, which keeps kubeadm from joining under its name.
	c.worker.Run(`mkdir -p /etc/cni/net.d
		echo '{"cniVersion": "0.4.0", "name": "test", "type": "loopback"}' >/etc/cni/net.d/test.conf`)
	c.cp.Run(`kubectl create configmap data --from-literal key=plain
		kubectl create secret generic data --from-literal key=hidden
		kubectl create serviceaccount robot
		kubectl label node worker example.com/rack=7
		kubectl wait node/worker --for condition=Ready --timeout 2m`)
	c.token = c.cp.Run("kubectl create token robot --duration 2h")
	c.content = c.readContent()
	require.Contains(c.t, c.content, "aGlkZGVu")
}

func (c *restoredCluster) readContent() string {
	return c.cp.Run(`kubectl get configmap/managed configmap/data secret/data node/cp node/worker --output \
		'jsonpath={range .items[*]}{.metadata.uid} {.data} {.spec.podCIDR} {..labels.example\.com/rack};{end}'`)
}

func (c *restoredCluster) requireRestored() {
	require.Equal(c.t, c.content, c.readContent())
	whoami := fmt.Sprintf("kubectl --kubeconfig /dev/null --certificate-authority /etc/kubernetes/pki/ca.crt "+
		"--server https://%s:6443 --token %s auth whoami", c.cp.Address, c.token)
	require.Contains(c.t, c.cp.Run(whoami), "system:serviceaccount:default:robot")
	require.Equal(c.t, "member", c.cp.Run("ls /var/lib/etcd"))
	require.NoFileExists(c.t, c.cp.Path(host.NodeMarkerPath+"-restore"))
	require.NotRegexp(c.t, keyMaterial, c.terraform.Read("terraform.tfstate"))
	c.cp.Run("kubectl wait node/worker --for condition=Ready --timeout 2m")
	c.terraform.PlanIsEmpty()
}

func (c *restoredCluster) backUpWithAction() string {
	w := c.terraform
	w.Env = []string{"TF_LOG_PROVIDER=TRACE"}
	output := w.Run(0, "apply", "-auto-approve", "-invoke", "action.kubewright_backup_cluster.now")
	w.Env = nil
	output.Has("Saved and verified backups/cluster.tar.gz (Kubernetes " + programs.KubernetesVersion)
	require.NotRegexp(c.t, keyMaterial, output.Text)

	path := w.Path("backups/cluster.tar.gz")
	saved, err := backup.Open(path)
	require.NoError(c.t, err)
	require.Contains(c.t, string(saved.Files[backup.ClusterConfig]), "podSubnet: 10.244.0.0/16")
	return path
}

func (c *restoredCluster) restoreBoth(path string) {
	w := c.terraform
	c.cp.Run("kubectl create configmap too-late; kubeadm reset --force; rm " + encryptionKeysPath)
	c.worker.Run("kubeadm reset --force")
	w.Run(1, "plan", "-var", "restore_from=missing.tar.gz").Has("the backup cannot be read")
	w.Run(0, "apply", "-auto-approve", "-var", "restore_from="+path).Has("so the apply RESTORES the cluster")
	require.Empty(c.t, c.cp.Run("kubectl get configmap too-late --ignore-not-found"))
	w.Run(0, "plan", "-detailed-exitcode", "-var", "restore_from="+path)

	// A running cluster needs no backup.
	w.Run(0, "apply", "-auto-approve", "-var", "restore_from=missing.tar.gz")
	w.Run(0, "apply", "-auto-approve")
	c.requireRestored()
}

// backUpWithTofu takes a backup while the API server is down.
func (c *restoredCluster) backUpWithTofu() string {
	paths, err := programs.Find(c.t.Context(), "tofu")
	require.NoError(c.t, err)
	w := acctest.WorkspaceWithoutCluster(c.t)
	w.CLI = paths["tofu"]
	c.declareHosts(w)
	c.cp.Run(`rm /etc/kubernetes/pki/apiserver.key
		for id in $(ctr -n k8s.io containers list -q 'labels."io.kubernetes.container.name"==kube-apiserver'); do
			ctr -n k8s.io tasks kill --signal KILL "$id" || true
		done
		while kubectl get --raw /livez; do sleep 1; done`)

	w.WriteResource("cluster_backup", "now", "host = \"cp\"\npath = \"cluster.tar.gz\"")
	w.Apply().Lacks("may be out of date")
	w.Destroy()
	return w.Path("cluster.tar.gz")
}

// restoreElsewhere kills the restore once the backup is on the host, and resumes it without restore_from.
func (c *restoredCluster) restoreElsewhere(path string) {
	w := c.terraform
	lost := c.cp
	c.cp = acctest.NewHost(c.t, nil)
	require.NoError(c.t, lost.Stop())
	c.declareHosts(w)

	apply := w.Start("apply", "-auto-approve", "-var", "restore_from="+path)
	assert.Eventually(c.t, func() bool {
		_, err := os.Stat(c.cp.Path("/etc/kubernetes/manifests/etcd.yaml"))
		return err == nil
	}, 4*time.Minute, 100*time.Millisecond)
	if !c.t.Failed() {
		apply.KillProviders()
	}
	output, _ := apply.Wait()
	output.Has("Plugin did not respond")

	w.Run(0, "apply", "-auto-approve").Has("resumes the restore")
	c.requireRestored()
	require.Contains(c.t, c.worker.Run("cat /etc/kubernetes/kubelet.conf"), c.cp.Address)
}
