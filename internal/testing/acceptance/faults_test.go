package acceptance

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/standin"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
)

const (
	// seedsVariable sets how many seeds TestFaults runs. The default is one for each typed scenario.
	seedsVariable = "KUBEWRIGHT_TEST_SEEDS"
	// A seed spends most of its time waiting for retries, so many can run at once.
	concurrentSeeds = 12
	// Every eleventh seed restarts the API server, and so needs its own cluster.
	restartEvery = 11
	faultRate    = 0.12
)

// The test counts these events, as well as disruptions and faults.
const (
	finishedSeeds     = "seeds"
	recoveryImports   = "imports"
	secondStates      = "second states"
	changedAfterKill  = "changed after a kill"
	revertedAfterKill = "reverted after a kill"
	rejectedPrunes    = "rejected prunes"
	keptNamespaces    = "kept Namespaces"
	grownStatefulSets = "grown StatefulSets"
)

// TestFaults creates, updates and destroys resources while requests fail at random and each command is
// disrupted once. The provider must converge, leave no orphans, and delete no data.
func TestFaults(t *testing.T) {
	t.Parallel()
	standin.SkipWithRealOperators(t)
	seeds, err := strconv.Atoi(cmp.Or(os.Getenv(seedsVariable), strconv.Itoa(len(typedScenarios))))
	require.NoError(t, err)
	shared := clusterWithOperators(t)

	// With t.Parallel, these slow subtests would queue behind every other test and finish last.
	var events eventCounts
	var running errgroup.Group
	running.SetLimit(concurrentSeeds)
	for seed := range uint64(seeds) {
		running.Go(func() error {
			t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { runFaultSeed(t, seed, shared, &events) })
			return nil
		})
	}
	require.NoError(t, running.Wait())

	t.Log("injected:", events.counts)
	// A partial run may miss some kinds of event by chance.
	if events.counts[finishedSeeds] < max(seeds, len(typedScenarios)) {
		return
	}
	for _, event := range []string{
		string(ctrlC), string(killProvider), string(restartAPIServer),
		string(acctest.LostReply), string(acctest.ExpiredToken),
		secondStates, rejectedPrunes, keptNamespaces, grownStatefulSets,
	} {
		assert.Positive(t, events.counts[event], event)
	}
}

func runFaultSeed(t *testing.T, seed uint64, cluster *acctest.Cluster, events *eventCounts) {
	disruptions := []disruption{noDisruption, ctrlC, killProvider}
	if seed%restartEvery == 0 {
		cluster = clusterWithOperators(t)
		disruptions[0] = restartAPIServer
	}
	random := rand.New(rand.NewPCG(seed, 1))
	random.Shuffle(len(disruptions), reflect.Swapper(disruptions))
	r := &faultRun{
		Workspace: acctest.WorkspaceOn(cluster.For(t)),
		t:         t,
		random:    random,
		scenario:  newScenario(seed, random),
		events:    events,
		intact:    map[string]string{},
		monitor:   &requestMonitor{t: t, applied: map[string]bool{}},
	}
	r.link = r.ThroughFaultyLink(seed, r.monitor.intercept)
	createForeignObjects(r.Workspace)

	r.monitor.protectData(true)
	r.create(disruptions[0])
	pods := r.trackStatefulSets()
	if r.scenario.hasSecondState {
		r.requireSecondStateRejected()
	}
	if r.scenario.hasDependent {
		r.requirePruneRejected()
	}
	r.update(disruptions[1])

	for _, pod := range pods {
		delete(r.intact, pod)
	}
	if r.scenario.hasNamespaceAndCRD && r.scenario.hasTenants {
		r.addTenants()
	}
	r.monitor.protectData(false)
	r.destroy(disruptions[2])

	events.add(finishedSeeds, 1)
	for _, fault := range acctest.Faults {
		events.add(string(fault), r.link.Injected(fault))
	}
}

func clusterWithOperators(t *testing.T) *acctest.Cluster {
	cluster := acctest.OwnClusterWith(t, lab.Options{})
	for _, operator := range allOperators {
		operator.Run(t, cluster.For(t))
	}
	turnOnNodeConversion(cluster)
	return cluster
}

// eventCounts counts events across all seeds.
type eventCounts struct {
	mutex  sync.Mutex
	counts map[string]int
}

func (e *eventCounts) add(event string, count int) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.counts == nil {
		e.counts = map[string]int{}
	}
	e.counts[event] += count
}

// faultRun is one seed's create, update and destroy.
type faultRun struct {
	*acctest.Workspace
	t        *testing.T
	random   *rand.Rand
	scenario scenario
	link     *acctest.FaultyLink
	monitor  *requestMonitor
	events   *eventCounts
	// intact maps the name of each object that must not be deleted or recreated to its UID.
	intact map[string]string
}

func (r *faultRun) create(planned disruption) {
	r.scenario.declare(r.Workspace, 1, r.scenario.startsWithExtras)
	happened := r.runDisrupted(planned, "apply")
	if r.scenario.startsWithExtras && happened == killProvider {
		r.events.add(changedAfterKill, 1)
	}
	r.finishCreate(happened)
	r.requireVersion(1)
}

// finishCreate applies the first version, without extra objects, after a disrupted create. A killed
// provider may have lost the state of a resource that it had finished. Such a resource is imported
// with the configuration that created it.
func (r *faultRun) finishCreate(happened disruption) {
	r.scenario.declare(r.Workspace, 1, false)
	output, exitCode := r.Start("apply", "-auto-approve").Wait()
	output.Lacks("inconsistent result", "invalid result", "panic:")
	if exitCode == 0 {
		r.PlanIsEmpty()
		return
	}
	require.Equal(r.t, killProvider, happened, output.Text)
	output.Has(takenByOther, "use an import block")
	require.Empty(r.t, r.List("ConfigMap", "kubewright.io/unfinished"))

	r.scenario.declare(r.Workspace, 1, r.scenario.startsWithExtras)
	for _, match := range failedResource.FindAllStringSubmatch(output.Text, -1) {
		address, name := match[1], match[2]
		if r.State(name) == nil {
			r.Run(0, "import", address, r.Expand(importIDs[name]))
			r.events.add(recoveryImports, 1)
		}
	}
	r.Apply()
	r.scenario.declare(r.Workspace, 1, false)
	r.Apply()
}

var failedResource = regexp.MustCompile(`Error: Cannot apply the objects\s+with (kubewright_\w+\.(\w+)),`)

func (r *faultRun) update(planned disruption) {
	r.scenario.declare(r.Workspace, 2, r.scenario.revertsUpdate)
	happened := r.runDisrupted(planned, "apply")
	if r.scenario.revertsUpdate {
		// The typed resource is not reverted, because its disks cannot shrink.
		r.scenario.declareObjects(r.Workspace, 1, false)
		r.Apply()
		r.requireNoOrphans()
		require.Equal(r.t, "1", r.Field("ConfigMap/bundle-immutable", ".data.key"))
		if happened == killProvider {
			r.events.add(revertedAfterKill, 1)
		}
	}
	r.scenario.declare(r.Workspace, 2, false)
	r.Apply()
	r.requireVersion(2)
	for _, set := range r.scenario.statefulSets() {
		require.Equal(r.t, "2Gi", r.Field("PersistentVolumeClaim/data-"+set+"-0", ".spec.resources.requests.storage"))
		r.events.add(grownStatefulSets, 1)
	}
}

func (r *faultRun) destroy(planned disruption) {
	r.runDisrupted(planned, "destroy")
	r.Destroy()
	requireAllIntact(r.t, r.Workspace, r.intact)
	r.requireNoOrphans()
	require.Empty(r.t, r.List("Secret", "owner=helm"))
	require.NotContains(r.t, strings.Join(environment(r.Workspace, shop), " "), agentPath)
	for _, node := range []string{"$NS-1", "$NS-2"} {
		requireNoTraceOfAPool(r.t, r.Workspace, node)
		r.Delete("Node/" + node)
	}
}

func (r *faultRun) requireVersion(version int) {
	for _, prefix := range []string{"bundle", "release"} {
		require.Equal(r.t, strconv.Itoa(version), r.Field("Secret/"+prefix, ".data.key"))
		require.Equal(r.t, strconv.Itoa(version), r.Field("ConfigMap/"+prefix+"-immutable", ".data.key"))
	}
	require.Contains(r.t, r.Field(r.scenario.typed.object, r.scenario.typed.path), strconv.Itoa(version))
	r.Helm("status", "release").Has("STATUS: deployed")
	r.requireNoOrphans()
	requireAllIntact(r.t, r.Workspace, r.intact)
}

// requireNoOrphans checks that state tracks every object that the provider has applied and still owns.
func (r *faultRun) requireNoOrphans() {
	ownerByUID := map[string]string{}
	for _, name := range r.scenario.resources() {
		if state := r.State(name); state != nil {
			for object := range state.Attributes.Objects {
				ownerByUID[r.UID(object)] = state.Attributes.ID
			}
		}
	}
	// The destroy keeps and disowns these two if they have tenants.
	for _, name := range []string{ownNamespace, widgetCRD} {
		if uid := r.intact[name]; uid != "" {
			ownerByUID[uid] = "none"
		}
	}
	for _, path := range r.monitor.appliedPaths() {
		live := r.GetPath(path)
		if live == nil {
			continue
		}
		if owner := live.GetLabels()["kubewright.io/owner"]; owner != "" {
			require.Equal(r.t, owner, ownerByUID[string(live.GetUID())], "the owner of %s", path)
			require.NotContains(r.t, live.GetLabels(), "kubewright.io/unfinished", path)
		}
	}
}
