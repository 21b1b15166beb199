package acceptance

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/standin"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
)

const (
	// seedsVariable is how many seeds TestFaults runs. The default has one for each typed scenario.
	seedsVariable = "KUBEWRIGHT_TEST_SEEDS"
	faultRate     = 0.12
	// A restart hits the whole cluster, so such a seed has one of its own.
	restartEvery = 11
)

// blow is what strikes a command at a random request, on top of the link's faults.
type blow string

const (
	noBlow  blow = "no blow"
	ctrlC   blow = "Ctrl-C"
	kill    blow = "killed provider"
	restart blow = "restarted API server"
)

// What the tally counts, beside blows and faults.
const (
	secondStates      = "second states"
	changedAfterKill  = "changed after a kill"
	revertedAfterKill = "reverted after a kill"
	refusedPrunes     = "refused prunes"
	sparedContainers  = "spared Namespaces"
	grownSets         = "grown StatefulSets"
)

func TestFaults(t *testing.T) {
	t.Parallel()
	standin.SkipOriginals(t)
	seeds, err := strconv.ParseUint(cmp.Or(os.Getenv(seedsVariable), fmt.Sprint(len(typedScenarios))), 10, 64)
	require.NoError(t, err)
	shared := operatedCluster(t)
	var total tally
	t.Cleanup(func() {
		t.Log("injected:", total.counts)
		if total.counts["seeds"] == int(seeds) && int(seeds) >= len(typedScenarios) { // A few seeds may well escape a blow.
			for _, what := range []string{string(ctrlC), string(kill), string(restart), string(acctest.LostReply), string(acctest.ExpiredToken),
				secondStates, refusedPrunes, sparedContainers, grownSets} {
				assert.Positive(t, total.counts[what], what)
			}
		}
	})
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			cluster, blows := shared, []blow{noBlow, ctrlC, kill}
			if seed%restartEvery == 0 {
				cluster, blows[0] = operatedCluster(t), restart
			}
			random := rand.New(rand.NewPCG(seed, 1))
			random.Shuffle(len(blows), func(i, j int) { blows[i], blows[j] = blows[j], blows[i] })
			o := &ordeal{Workspace: acctest.WorkspaceOn(cluster.For(t)), t: t, random: random, scenario: newScenario(seed, random), total: &total}
			o.link = o.ThroughFaultyLink(seed, o.observe)
			o.run(blows)
		})
	}
}

func operatedCluster(t *testing.T) *acctest.Cluster {
	cluster := acctest.OwnClusterWith(t, lab.Options{})
	for _, operator := range []standin.Operator{standin.YurtManager, standin.Jiva, standin.Lightrun, standin.KubeVirt} {
		operator.Run(t, cluster.For(t))
	}
	return cluster
}

type tally struct {
	sync.Mutex
	counts map[string]int
}

func (t *tally) add(what string, count int) {
	t.Lock()
	defer t.Unlock()
	if t.counts == nil {
		t.counts = map[string]int{}
	}
	t.counts[what] += count
}

// ordeal is one seed's create, update and destroy.
type ordeal struct {
	*acctest.Workspace
	t        *testing.T
	random   *rand.Rand
	scenario scenario
	link     *acctest.FaultyLink
	total    *tally
	// lasting holds the UIDs of the objects that must stay as they are.
	lasting map[string]string

	mutex sync.Mutex
	// written holds the path of each object that the provider has applied.
	written map[string]bool
	// spared matches the paths that nothing may delete, as they hold data by now. It is nil for the destroy.
	spared *regexp.Regexp
	// fuse counts down the requests, from the first write, until the blow.
	fuse   int
	lit    bool
	struck chan chan struct{}
}

func (o *ordeal) run(blows []blow) {
	prepareStrangers(o.Workspace)
	o.written, o.lasting = map[string]bool{}, map[string]string{}
	s := o.scenario
	declaring := func(version int, isDraft bool) func() { return func() { s.declare(o.Workspace, version, isDraft) } }

	o.spare(data)
	declaring(1, s.startsAsDraft)()
	b := o.suffer(blows[0], "apply")
	if s.startsAsDraft && b == kill {
		o.total.add(changedAfterKill, 1)
	}
	o.finish(b, declaring(1, s.startsAsDraft), declaring(1, false))
	o.requireVersion(1)
	pods := o.watchOverSets()
	if s.hasSecondState {
		o.refuseSecondState(1)
	}
	if s.hasDependent {
		o.refusePrune()
	}

	declaring(2, s.isReverted)()
	if b := o.suffer(blows[1], "apply"); s.isReverted {
		s.declareObjects(o.Workspace, 1, false) // A typed resource's disks cannot shrink again.
		o.Apply()
		o.requireNoOrphans()
		require.Equal(o.t, "1", o.Field("ConfigMap/bundle-immutable", ".data.key"))
		if b == kill {
			o.total.add(revertedAfterKill, 1)
		}
	}
	declaring(2, false)()
	o.Apply()
	o.requireVersion(2)
	for _, set := range s.statefulSets() {
		require.Equal(o.t, "2Gi", o.Field("PersistentVolumeClaim/data-"+set+"-0", ".spec.resources.requests.storage"))
		o.total.add(grownSets, 1)
	}

	for _, pod := range pods {
		delete(o.lasting, pod)
	}
	if s.hasContainers && s.hasTenants {
		o.moveStrangersIn()
	}
	o.spare(nil)
	o.suffer(blows[2], "destroy")
	o.Destroy()
	requireAllIntact(o.t, o.Workspace, o.lasting)
	o.requireNoOrphans()
	require.Empty(o.t, o.List("Secret", "owner=helm"))
	require.NotContains(o.t, strings.Join(environment(o.Workspace, shop), " "), agentPath)
	for _, node := range []string{"$NS-1", "$NS-2"} {
		requireNothingStranded(o.t, o.Workspace, node)
		o.Delete("Node/" + node)
	}
	o.total.add("seeds", 1)
	for _, fault := range acctest.Faults {
		o.total.add(string(fault), o.link.Injected(fault))
	}
}

func (o *ordeal) requireVersion(version int) {
	for _, name := range []string{"Secret/bundle", "Secret/release", "ConfigMap/bundle-immutable", "ConfigMap/release-immutable"} {
		require.Equal(o.t, fmt.Sprint(version), o.Field(name, ".data.key"))
	}
	require.Contains(o.t, o.Field(o.scenario.typed.object, o.scenario.typed.path), fmt.Sprint(version))
	o.Helm("status", "release").Has("STATUS: deployed")
	o.requireNoOrphans()
	requireAllIntact(o.t, o.Workspace, o.lasting)
}

// suffer runs a command on the faulty link, and returns the blow that struck it, if any. Only a blow
// to the processes is a reason for it to fail.
func (o *ordeal) suffer(b blow, command string) blow {
	requests := 100 // about as many as follow the first write
	if b == restart {
		requests = 15 // There are few of these, so none must miss.
	}
	struck := make(chan chan struct{}, 1)
	o.mutex.Lock()
	o.fuse, o.lit, o.struck = 1+o.random.IntN(requests), false, struck
	o.mutex.Unlock()
	o.link.SetRate(faultRate)
	defer o.link.SetRate(0)

	process := o.Start(command, "-auto-approve")
	var output acctest.Output
	var exit int
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		output, exit = process.Wait()
	}()
	select {
	case resume := <-struck:
		o.total.add(string(b), 1)
		func() {
			defer close(resume)
			switch b {
			case ctrlC:
				process.Signal(syscall.SIGINT)
			case kill:
				process.KillProviders()
			case restart:
				o.RestartAPIServer()
			}
		}()
		<-ended
	case <-ended:
		b = noBlow
	}
	o.mutex.Lock()
	o.fuse = 0
	o.mutex.Unlock()
	o.t.Logf("%s with %s: exit code %d", command, b, exit)
	output.Lacks("inconsistent result", "invalid result", "panic:")
	require.True(o.t, exit == 0 || b == ctrlC || b == kill, output.Text)
	return b
}

// data matches what nothing but the destroy may delete.
var data = regexp.MustCompile(`/(persistentvolumeclaims|persistentvolumes|jivavolumes|virtualmachines|datavolumes|pods)/` +
	`|/(namespaces|customresourcedefinitions)/[^/]+$`)

func (o *ordeal) spare(paths *regexp.Regexp) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.spared = paths
}

// observe sees each request that reaches the API server.
func (o *ordeal) observe(w http.ResponseWriter, r *http.Request, next http.Handler) {
	o.mutex.Lock()
	if acctest.IsWrite(r) {
		o.lit = true
		assert.NotContains(o.t, r.URL.Path, "stranger", "%s touches what is not ours", r.Method)
		assert.False(o.t, r.Method == http.MethodDelete && o.spared != nil && o.spared.MatchString(r.URL.Path), "%s was deleted", r.URL.Path)
		if r.URL.Query().Has("force") {
			o.written[r.URL.Path] = true
		}
	}
	if o.lit {
		o.fuse--
	}
	isHit, struck := o.lit && o.fuse == 0, o.struck
	o.mutex.Unlock()

	next.ServeHTTP(&heldReply{ResponseWriter: w, hold: func() {
		if isHit { // The server has done its part, and the provider is yet to hear of it.
			resume := make(chan struct{})
			struck <- resume
			select {
			case <-resume:
			case <-r.Context().Done():
			}
		}
	}}, r)
}

// heldReply calls hold before any of a reply is sent.
type heldReply struct {
	http.ResponseWriter
	hold func()
}

func (h *heldReply) WriteHeader(code int) {
	h.hold()
	h.ResponseWriter.WriteHeader(code)
}

func (h *heldReply) Unwrap() http.ResponseWriter { return h.ResponseWriter }

// requireNoOrphans compares the objects in state with those that exist of all that were ever applied.
func (o *ordeal) requireNoOrphans() {
	tracked := map[string]string{}
	for _, name := range o.scenario.resources() {
		if state := o.State(name); state != nil {
			for object := range state.Attributes.Objects {
				tracked[o.UID(object)] = state.Attributes.ID
			}
		}
	}
	o.mutex.Lock()
	paths := slices.Sorted(maps.Keys(o.written))
	o.mutex.Unlock()
	for _, name := range []string{ownNamespace, widgetCRD} {
		if uid := o.lasting[name]; uid != "" { // The destroy has spared it for a stranger.
			tracked[uid] = "none"
		}
	}
	for _, path := range paths {
		if live := o.GetPath(path); live != nil && live.GetLabels()["kubewright.io/owner"] != "" {
			require.Equal(o.t, live.GetLabels()["kubewright.io/owner"], tracked[string(live.GetUID())], "the owner of %s", path)
			require.NotContains(o.t, live.GetLabels(), "kubewright.io/unfinished", path)
		}
	}
}
