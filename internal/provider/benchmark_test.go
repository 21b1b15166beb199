package provider_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/acctest"
)

// thousandObjects are half ConfigMaps, a quarter Services and a quarter Deployments without pods.
func thousandObjects() []string {
	documents := configMaps(500, "1")
	for i := range 250 {
		documents = append(documents, acctest.Deployment(fmt.Sprint("d", i), 0, image),
			fmt.Sprintf("{apiVersion: v1, kind: Service, metadata: {name: s%d}, spec: {ports: [{port: 80}]}}", i))
	}
	// kubectl takes a file that starts with a brace for JSON.
	documents[0] = "# objects\n" + documents[0]
	return documents
}

// BenchmarkFiftyHosts reads the facts of fifty entries, which are one test host under as many names.
func BenchmarkFiftyHosts(b *testing.B) {
	w, h := acctest.WorkspaceOn(acctest.SharedCluster(b)), acctest.NewHost(b, map[string]string{"/etc/ssh/sshd_config.d/test.conf": "MaxStartups 100\n"})
	w.ProviderWith("hosts = { for i in range(50) : i => " + h.Settings("") + " }")
	w.Write("main.tf", "data \"kubewright_ssh_host\" \"all\" {\ncount = 50\nhost = count.index\n}")
	w.Run(0, "validate") // builds the provider
	for b.Loop() {
		w.PlanIsEmpty()
	}
	b.ReportMetric(float64(h.Logins())/float64(b.N), "connections")
}

// BenchmarkThousandObjects times whole commands, each round in new namespaces of one cluster.
func BenchmarkThousandObjects(b *testing.B) {
	totals := map[string]time.Duration{}
	timed := func(name string, command func()) {
		time.Sleep(5 * time.Second) // The controllers finish with the last command's objects.
		start := time.Now()
		command()
		totals[name] += time.Since(start)
	}
	for b.Loop() {
		ours, theirs := acctest.WorkspaceOn(acctest.SharedCluster(b)), acctest.WorkspaceOn(acctest.SharedCluster(b))
		ours.Blueprint("test", "", thousandObjects()...)
		ours.Run(0, "validate") // builds the provider
		theirs.Write("test.yaml", strings.Join(thousandObjects(), "\n---\n"))

		timed("kubectl-apply-s", func() {
			output, err := exec.Command("kubectl", "--kubeconfig", theirs.Kubeconfig, "--cache-dir", theirs.Dir, "--namespace", theirs.Namespace,
				"apply", "--server-side", "--filename", theirs.Path("test.yaml")).CombinedOutput()
			require.NoError(b, err, string(output))
		})
		timed("apply-s", func() { ours.Run(0, "apply", "-auto-approve") })
		timed("plan-s", ours.PlanIsEmpty)
		timed("destroy-s", func() { ours.Destroy() })

		charted := acctest.WorkspaceOn(acctest.SharedCluster(b))
		charted.Chart(acctest.NewChart("1.0.0", strings.Join(thousandObjects(), "\n---\n")))
		charted.Release("test", localChart)
		timed("release-apply-s", func() { charted.Run(0, "apply", "-auto-approve") })
		timed("release-plan-s", charted.PlanIsEmpty)
		timed("release-destroy-s", func() { charted.Destroy() })
	}
	b.ReportMetric(0, "ns/op")
	for name, total := range totals {
		b.ReportMetric(total.Seconds()/float64(b.N), name)
	}
}
