package benchmark_test

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

func TestMain(m *testing.M) { acctest.Main(m) }

// course is one size of work under one condition, and the tools that run it.
type course struct {
	name, title string
	objects     int
	latency     time.Duration
	crds        int
	tools       []tool
}

const (
	remote = 30 * time.Millisecond
	// A slow tool gets fewer rounds.
	mostRounds, lastStart = 3, 70 * time.Second
)

// The CRDs stay, so their course is the last.
var courses = []course{
	{"1000", "1,000 objects in one resource", 1000, 0, 0, []tool{blueprint, release, kubectl, helmRelease, oneTerraformData}},
	{"1000-remote", "1,000 objects, 30 ms away", 1000, remote, 0, []tool{blueprint, release, kubectl, helmRelease}},
	{"100", "100 resources of one object each", 100, 0, 0, []tool{blueprints, kubernetesManifests, kubernetesTyped, manyTerraformData}},
	{"100-remote", "100 resources, 30 ms away", 100, remote, 0, []tool{blueprints, kubernetesManifests, kubernetesTyped}},
	{"10000", "10,000 objects in one resource", 10000, 0, 0, []tool{blueprint, oneTerraformData}},
	{"1000-crds", "1,000 objects in one resource, beside 300 CRDs", 1000, 0, 300, []tool{blueprint}},
}

// result is one tool's on one course.
type result struct {
	rounds     [stepCount][]cost
	stateBytes int
}

// median goes by the time. Of two it is the faster.
func (r *result) median(s step) cost {
	sorted := slices.SortedFunc(slices.Values(r.rounds[s]), func(a, b cost) int { return cmp.Compare(a.time, b.time) })
	return sorted[(len(sorted)-1)/2]
}

type entry struct{ course, tool string }

func BenchmarkPeers(b *testing.B) {
	acctest.WorkspaceOn(acctest.SharedCluster(b)).Run(0, "version") // builds the provider
	results := map[entry]*result{}
	for _, c := range courses {
		b.Run(c.name, func(b *testing.B) {
			addCRDs(acctest.SharedCluster(b), c.crds)
			for _, t := range c.tools {
				b.Run(t.name, func(b *testing.B) {
					r := &result{}
					for start := time.Now(); len(r.rounds[apply]) < mostRounds && time.Since(start) < lastStart; {
						c.round(b, t, r)
					}
					results[entry{c.name, t.name}] = r
					b.ReportMetric(0, "ns/op")
					for s, name := range [stepCount]string{"apply", "plan", "change", "destroy"} {
						b.ReportMetric(r.median(step(s)).time.Seconds(), name+"-s")
					}
				})
			}
		})
	}
	fmt.Print(report(results))
}

func addCRDs(c *acctest.Cluster, count int) {
	for i := range count {
		c.Create(strings.ReplaceAll(acctest.WidgetCRD("Namespaced", acctest.FreeSchema), "$NS.test", fmt.Sprintf("group%d.test", i)))
	}
	if count > 0 { // The garbage collector starts to watch new kinds within half a minute.
		time.Sleep(45 * time.Second)
	}
}

// round takes a tool through all the steps, in a new namespace.
func (c course) round(b *testing.B, t tool, r *result) {
	w := acctest.WorkspaceOn(acctest.SharedCluster(b))
	writeKubeconfig(b, w, c.latency)
	for s, first := range [stepCount]string{apply: "before", plan: "before", change: "after", destroy: "after"} {
		t.declare(w, work{c.objects, first})
		awaitQuiet(b, w.Cluster)
		before := requestsSoFar(b, w.Cluster)
		took := t.run(b, w, step(s))
		took.requests = requestsSoFar(b, w.Cluster) - before
		r.rounds[s] = append(r.rounds[s], took)

		if state, err := os.Stat(w.Path("terraform.tfstate")); err == nil && step(s) == apply {
			r.stateBytes = int(state.Size())
		}
		switch {
		case t.name == oneTerraformData.name:
		case step(s) == destroy:
			require.Nil(b, w.Get("Deployment/d0"))
		default:
			require.Equal(b, first, w.Field("ConfigMap/c0", ".data.key"))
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
	cmd := exec.CommandContext(b.Context(), t.name, append(t.commands[s], "--kubeconfig", "kubeconfig", "--cache-dir", "cache", "--filename", "objects.yaml")...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = w.Dir, &output, &output
	require.NoError(b, cmd.Start())
	peak := watchMemory("Pid", cmd.Process.Pid)
	require.NoError(b, cmd.Wait(), output.String())
	return cost{time: time.Since(start), peakKiB: peak()}
}

// writeKubeconfig logs the workspace in as a ServiceAccount that may do anything.
func writeKubeconfig(b *testing.B, w *acctest.Workspace, latency time.Duration) {
	w.Create("{apiVersion: v1, kind: ServiceAccount, metadata: {name: bench}}")
	w.Create(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: $NS},
	  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}, subjects: [{kind: ServiceAccount, name: bench, namespace: $NS}]}`)
	token, _, err := w.Client.RequestToken(b.Context(), kube.TokenRequest{Namespace: w.Namespace, Name: "bench"})
	require.NoError(b, err)
	config, err := clientcmd.LoadFromFile(w.Kubeconfig)
	require.NoError(b, err)
	current := config.Contexts[config.CurrentContext]
	config.AuthInfos[current.AuthInfo].Token = token
	if latency > 0 {
		server, err := url.Parse(w.Config.Host)
		require.NoError(b, err)
		config.Clusters[current.Cluster].Server = "https://" + distantLink(b, server.Host, latency)
	}
	require.NoError(b, clientcmd.WriteToFile(*config, w.Path("kubeconfig")))
}
