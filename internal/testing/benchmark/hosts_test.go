package benchmark_test

import (
	"testing"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

// BenchmarkFiftyHosts reads the facts of fifty hosts, which are all the same test host.
func BenchmarkFiftyHosts(b *testing.B) {
	w := acctest.WorkspaceOn(acctest.SharedCluster(b))
	h := acctest.NewHost(b, map[string]string{"/etc/ssh/sshd_config.d/test.conf": "MaxStartups 100\n"})
	w.ProviderWith("hosts = { for i in range(50) : i => " + h.Settings("") + " }")
	w.Write("main.tf", "data \"kubewright_ssh_host\" \"all\" {\ncount = 50\nhost = count.index\n}")
	w.Run(0, "validate") // Build the provider before the timer starts.
	for b.Loop() {
		w.PlanIsEmpty()
	}
	b.ReportMetric(float64(h.Logins())/float64(b.N), "connections")
}
