package life

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab/programs"
)

const backupPath = "backups/cluster.tar.gz"

func TestLife(t *testing.T) {
	if os.Getenv("KUBEWRIGHT_TEST_LIFE") == "" {
		t.Skip("takes many minutes: run `make check-life`")
	}
	c := newCluster(t)
	defer c.keepIfFailed()
	for _, step := range []struct {
		name string
		run  func()
	}{
		{"create", c.create},
		{"upgrade", c.upgrade},
		{"change maxPods", c.changeMaxPods},
		{"reset the first control plane", c.resetFirstControlPlane},
		{"back up", c.backUp},
		{"wipe all and restore", c.wipeAndRestore},
	} {
		t.Logf("%s: started", step.name)
		start := time.Now()
		step.run()
		c.requireIntact()
		c.terraform.PlanIsEmpty()
		t.Logf("%s: finished in %s", step.name, time.Since(start).Round(time.Second))
	}
}

func (c *cluster) create() {
	c.setVersion(programs.PreviousKubernetesVersion)
	c.apply()

	web, err := os.ReadFile("testdata/web.yaml")
	require.NoError(c.t, err)
	c.kubectl("apply --filename - <<'END'\n" + string(web) + "END")
	// Terraform does not know this object, so no apply can bring it back.
	c.dataUID = c.kubectl("create configmap data --from-literal written=first --output jsonpath={.metadata.uid}")
	c.connect()
}

func (c *cluster) upgrade() {
	webPods := strings.Fields(c.kubectl("get pods --selector app=web --output name"))
	c.setVersion(programs.KubernetesVersion)
	cordoned := c.applyWithoutOutage()

	if assert.ElementsMatch(c.t, names(c.hosts), cordoned, "the nodes that were cordoned") {
		assert.ElementsMatch(c.t, names(c.controlPlanes()), cordoned[:controlPlaneCount], "the first to be cordoned")
	}
	remaining := strings.Fields(c.kubectl("get pods --output name"))
	for _, pod := range webPods {
		assert.NotContains(c.t, remaining, pod, "a pod was not evicted")
	}
}

func (c *cluster) changeMaxPods() {
	c.maxPods = 50
	config := fmt.Sprintf("%s---\nkind: KubeletConfiguration\nmaxPods: %d\n", lab.KubeadmConfig, c.maxPods)
	c.set("kubeadm_config", fmt.Sprintf("%q", config))
	c.applyWithoutOutage()
}

func (c *cluster) resetFirstControlPlane() {
	c.hosts[0].Run("kubeadm reset --force")
	c.apply()
}

func (c *cluster) backUp() {
	c.terraform.Write("backup.tf", fmt.Sprintf(`
		action "kubewright_backup_cluster" "now" {
		  config {
		    host = %q
		    path = %q
		  }
		}`, c.hosts[0].Address, backupPath))
	c.apply("-invoke", "action.kubewright_backup_cluster.now")

	backup, err := os.Stat(c.terraform.Path(backupPath))
	require.NoError(c.t, err)
	require.Equal(c.t, os.FileMode(0o600), backup.Mode())
}

func (c *cluster) wipeAndRestore() {
	c.kubectl("create configmap after-the-backup")
	c.reinstallHosts()
	c.set("restore_from", fmt.Sprintf("%q", backupPath))
	c.apply()
	require.Empty(c.t, c.kubectl("get configmap after-the-backup --ignore-not-found"))
}
