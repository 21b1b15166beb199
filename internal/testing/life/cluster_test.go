package life

import (
	"fmt"
	"net/http"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab/programs"
)

const (
	examples          = "../../../examples"
	controlPlaneCount = 3
	workerCount       = 1
	defaultMaxPods    = 110
	// keyMaterial matches a private key, also in base64.
	keyMaterial = `PRIVATE KEY|LS0tLS1CRUdJTi`
)

// cluster is examples/cluster on test hosts, with what must be true of it after each step.
type cluster struct {
	t         *testing.T
	terraform *acctest.Workspace
	// hosts has the control planes first.
	hosts         []*acctest.Host
	authorizedKey string
	// api calls the virtual IP with the credentials of the cluster's first day, so it fails if the CA ever changes.
	api corev1client.CoreV1Interface
	web *http.Client

	version string
	maxPods int64
	dataUID string
}

func newCluster(t *testing.T) *cluster {
	privateKey, authorizedKey := lab.NewSSHKey()
	c := &cluster{
		t:             t,
		terraform:     acctest.WorkspaceWithoutCluster(t),
		authorizedKey: authorizedKey,
		// kube-proxy chooses a pod for each connection, so each request makes a new one.
		web:     &http.Client{Timeout: requestTimeout, Transport: &http.Transport{DisableKeepAlives: true}},
		maxPods: defaultMaxPods,
	}
	for range controlPlaneCount + workerCount {
		c.hosts = append(c.hosts, c.startHost())
	}

	w := c.terraform
	w.UseNewTerraform()
	w.Remove("versions")
	require.NoError(t, os.CopyFS(w.Dir, os.DirFS(examples+"/cluster")))
	require.NoError(t, os.CopyFS(w.Path("../modules"), os.DirFS(examples+"/modules")))
	variables, err := lab.ExampleVariables(w.Dir, privateKey, c.hosts[0].Address)
	require.NoError(t, err)
	w.Write("terraform.tfvars", variables)
	c.set("inventory", fmt.Sprintf("{ control_plane = [%s], workers = [%s] }",
		quotedAddresses(c.controlPlanes()), quotedAddresses(c.hosts[controlPlaneCount:])))
	c.set("virtual_ip", fmt.Sprintf("%q", lab.VirtualIP))
	w.Run(0, "get")
	return c
}

func (c *cluster) startHost() *acctest.Host {
	return acctest.NewHost(c.t, map[string]string{"/etc/ssh/authorized_keys": c.authorizedKey})
}

// reinstallHosts replaces every host by a bare one that has only its name and address. Terraform's state remains.
func (c *cluster) reinstallHosts() {
	for _, h := range c.hosts {
		require.NoError(c.t, h.Stop())
	}
	for i, old := range c.hosts {
		c.hosts[i] = c.startHost()
		require.Equal(c.t, old.Address, c.hosts[i].Address)
	}
	require.NoError(c.t, os.Remove(c.terraform.Path("known_hosts")))
}

func (c *cluster) controlPlanes() []*acctest.Host { return c.hosts[:controlPlaneCount] }

func names(hosts []*acctest.Host) (list []string) {
	for _, h := range hosts {
		list = append(list, h.Name)
	}
	return list
}

func quotedAddresses(hosts []*acctest.Host) string {
	var quoted []string
	for _, h := range hosts {
		quoted = append(quoted, strconv.Quote(h.Address))
	}
	return strings.Join(quoted, ", ")
}

// set gives a variable of the example a value, which is written in HCL.
func (c *cluster) set(variable, value string) {
	c.terraform.Write(variable+".auto.tfvars", variable+" = "+value+"\n")
}

func (c *cluster) setVersion(version string) {
	c.version = version
	if version == programs.PreviousKubernetesVersion {
		c.set("kubernetes", lab.AtPreviousVersion(lab.KubernetesArgument))
	} else {
		c.set("kubernetes", lab.KubernetesArgument)
	}
}

func (c *cluster) apply(args ...string) {
	c.t.Helper()
	output := c.terraform.Run(0, append([]string{"apply", "-auto-approve"}, args...)...)
	require.NotRegexp(c.t, keyMaterial, output.Text)
	require.NotRegexp(c.t, keyMaterial, c.terraform.Read("terraform.tfstate"))
}

func (c *cluster) kubectl(arguments string) string {
	c.t.Helper()
	return c.hosts[0].Run("kubectl " + arguments)
}

func (c *cluster) connect() {
	config, err := clientcmd.BuildConfigFromFlags("", c.hosts[0].Path("/etc/kubernetes/admin.conf"))
	require.NoError(c.t, err)
	require.Equal(c.t, "https://"+lab.VirtualIP+":6443", config.Host)
	config.Timeout = requestTimeout
	config.QPS = -1
	c.api, err = corev1client.NewForConfig(config)
	require.NoError(c.t, err)
}

const keepMessage = `The test failed, and its hosts are still running.
Run Terraform:  cd %[1]s && TF_CLI_CONFIG_FILE=.terraformrc nsenter --target %[2]d --net %[3]s plan
Log in:         nsenter --target %[2]d --net ssh -i %[1]s/key -o UserKnownHostsFile=%[1]s/known_hosts root@%[4]s
Stop:           kill %[2]d`

// keepIfFailed delays the cleanup after a failure until the process is told to stop, if the user asked for that.
func (c *cluster) keepIfFailed() {
	if !c.t.Failed() || os.Getenv("KUBEWRIGHT_TEST_KEEP") == "" {
		return
	}
	stopped, release := signal.NotifyContext(c.t.Context(), os.Interrupt, syscall.SIGTERM)
	defer release()
	c.t.Logf(keepMessage, c.terraform.Dir, os.Getpid(), c.terraform.CLI, c.hosts[0].Address)
	<-stopped.Done()
}
