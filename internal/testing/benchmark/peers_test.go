package benchmark_test

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

// scenario is a workload's size, the conditions under which it runs, and the tools that run it.
type scenario struct {
	name, title string
	objects     int
	latency     time.Duration
	crds        int
	// newTerraform selects Terraform 1.15.
	newTerraform bool
	tools        []tool
}

const (
	remoteLatency = 30 * time.Millisecond
	// No round starts after this time, so a slow tool gets fewer rounds.
	roundsBudget = 70 * time.Second
)

var scenarios = []scenario{
	{
		name:    "1000",
		title:   "1,000 objects in one resource",
		objects: 1000,
		tools:   []tool{blueprint, release, kubectl, helmRelease, oneTerraformData},
	},
	{
		name:    "1000-remote",
		title:   "1,000 objects, 30 ms away",
		objects: 1000,
		latency: remoteLatency,
		tools:   []tool{blueprint, release, kubectl, helmRelease},
	},
	{
		name:         "100",
		title:        "100 resources of one object each",
		objects:      100,
		newTerraform: true,
		tools:        []tool{blueprints, kubernetesManifests, kubernetesTyped, manyTerraformData},
	},
	{
		name:         "100-remote",
		title:        "100 resources, 30 ms away",
		objects:      100,
		newTerraform: true,
		latency:      remoteLatency,
		tools:        []tool{blueprints, kubernetesManifests, kubernetesTyped},
	},
	{
		name:    "10000",
		title:   "10,000 objects in one resource",
		objects: 10000,
		tools:   []tool{blueprint, oneTerraformData},
	},
	// This scenario comes last, so that its CRDs cannot slow down another.
	{
		name:    "1000-crds",
		title:   "1,000 objects in one resource, beside 300 CRDs",
		objects: 1000,
		crds:    300,
		tools:   []tool{blueprint},
	},
}

// result holds one tool's measurements in one scenario.
type result struct {
	rounds     [stepCount][]cost
	stateBytes int
}

func (r *result) median(s step) cost { return median(r.rounds[s]) }

// median returns the round with the median time. Of two rounds, it returns the faster.
func median(rounds []cost) cost {
	sorted := slices.SortedFunc(slices.Values(rounds), func(a, b cost) int { return cmp.Compare(a.time, b.time) })
	return sorted[(len(sorted)-1)/2]
}

// rounds returns how often to repeat a measurement.
func rounds(b *testing.B) int {
	count, err := strconv.Atoi(cmp.Or(os.Getenv("KUBEWRIGHT_TEST_ROUNDS"), "3"))
	require.NoError(b, err)
	return count
}

type resultKey struct{ scenario, tool string }

func BenchmarkPeers(b *testing.B) {
	acctest.WorkspaceOn(acctest.SharedCluster(b)).Run(0, "version") // Build the provider before anything is timed.
	results := map[resultKey]*result{}
	for _, sc := range scenarios {
		b.Run(sc.name, func(b *testing.B) {
			addCRDs(acctest.SharedCluster(b), sc.crds)
			for _, t := range sc.tools {
				b.Run(t.name, func(b *testing.B) { results[resultKey{sc.name, t.name}] = sc.measure(b, t) })
			}
		})
	}
	fmt.Print(report(results))
}

func addCRDs(c *acctest.Cluster, count int) {
	crd := acctest.WidgetCRD("Namespaced", acctest.FreeSchema)
	for i := range count {
		c.Create(strings.ReplaceAll(crd, "$NS.test", fmt.Sprintf("group%d.test", i)))
	}
	if count > 0 { // The garbage collector starts to watch new kinds within half a minute.
		time.Sleep(45 * time.Second)
	}
}

func (sc scenario) measure(b *testing.B, t tool) *result {
	r := &result{}
	start := time.Now()
	for len(r.rounds[apply]) < rounds(b) && time.Since(start) < roundsBudget {
		sc.round(b, t, r)
	}
	b.ReportMetric(0, "ns/op")
	for s, name := range [stepCount]string{"apply", "plan", "change", "destroy"} {
		b.ReportMetric(r.median(step(s)).time.Seconds(), name+"-s")
	}
	return r
}

// round takes a tool through all the steps, in a new namespace.
func (sc scenario) round(b *testing.B, t tool, r *result) {
	w := acctest.WorkspaceOn(acctest.SharedCluster(b))
	if sc.newTerraform {
		w.UseNewTerraform()
	}
	writeKubeconfig(b, w, sc.latency)
	values := [stepCount]string{apply: "before", plan: "before", change: "after", destroy: "after"}
	for s := range stepCount {
		t.declare(w, workload{objects: sc.objects, firstValue: values[s]})
		awaitQuiet(b, w.Cluster)
		before := requestsSoFar(b, w.Cluster)
		measured := t.run(b, w, s)
		measured.requests = requestsSoFar(b, w.Cluster) - before
		r.rounds[s] = append(r.rounds[s], measured)

		state, err := os.Stat(w.Path("terraform.tfstate"))
		if err == nil && s == apply {
			r.stateBytes = int(state.Size())
		}
		switch {
		case t.name == oneTerraformData.name: // It creates no objects.
		case s == destroy:
			require.Nil(b, w.Get("Deployment/d0"))
		default:
			require.Equal(b, values[s], w.Field("ConfigMap/c0", ".data.key"))
		}
	}
}

func (t tool) run(b *testing.B, w *acctest.Workspace, s step) cost {
	start := time.Now()
	if t.commands == nil {
		terraform := w.Start(terraformCommands[s]...)
		peak := watchMemory("PPid", terraform.PID())
		output, exit := terraform.Wait()
		require.Zero(b, exit, output.Text)
		return cost{time: time.Since(start), peakKiB: peak()}
	}
	var output strings.Builder
	flags := []string{"--kubeconfig", "kubeconfig", "--cache-dir", "cache", "--filename", "objects.yaml"}
	cmd := exec.CommandContext(b.Context(), t.name, slices.Concat(t.commands[s], flags)...)
	cmd.Dir = w.Dir
	cmd.Stdout = &output
	cmd.Stderr = &output
	require.NoError(b, cmd.Start())
	peak := watchMemory("Pid", cmd.Process.Pid)
	require.NoError(b, cmd.Wait(), output.String())
	return cost{time: time.Since(start), peakKiB: peak()}
}

// writeKubeconfig writes a kubeconfig for a new ServiceAccount with the cluster-admin role.
func writeKubeconfig(b *testing.B, w *acctest.Workspace, latency time.Duration) {
	w.Create("{apiVersion: v1, kind: ServiceAccount, metadata: {name: bench}}")
	w.Create(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: $NS},
	  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin},
	  subjects: [{kind: ServiceAccount, name: bench, namespace: $NS}]}`)
	token, _, err := w.Client.RequestToken(b.Context(), kube.TokenRequest{Namespace: w.Namespace, Name: "bench"})
	require.NoError(b, err)
	config, err := clientcmd.LoadFromFile(w.Kubeconfig)
	require.NoError(b, err)
	current := config.Contexts[config.CurrentContext]
	config.AuthInfos[current.AuthInfo].Token = token
	if latency > 0 {
		server, err := url.Parse(w.Config.Host)
		require.NoError(b, err)
		config.Clusters[current.Cluster].Server = "https://" + latencyProxy(b, server.Host, latency)
	}
	require.NoError(b, clientcmd.WriteToFile(*config, w.Path("kubeconfig")))
}
