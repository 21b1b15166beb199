package acceptance

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/standin"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
)

// scenario is a bundle, a release and a typed resource, each in two versions.
type scenario struct {
	typed typedScenario
	// Each of these changes what a failed create leaves behind.
	bundleHasClaim, releaseHasClaim, isAtomic bool
	hasContainers                             bool
	bundleHasSet, releaseHasSet               bool
	// A draft has further objects, which are taken out again after the blow.
	startsAsDraft, isReverted bool
	// These bring in others: a state with the same resources, a PVC that a prune would take, and objects in our Namespace.
	hasSecondState, hasDependent, hasTenants bool
}

type typedScenario struct {
	// resources are the names that declare gives them.
	resources []string
	declare   func(w *acctest.Workspace, version int)
	// object and path lead to a field that has the version in it.
	object, path string
}

func newScenario(seed uint64, random *rand.Rand) scenario {
	chance := func(oneIn int) bool { return random.IntN(oneIn) == 0 }
	return scenario{
		typed:          typedScenarios[seed%uint64(len(typedScenarios))],
		bundleHasClaim: chance(2), releaseHasClaim: chance(2), isAtomic: chance(3),
		hasContainers: seed%3 == 0, hasTenants: seed%2 == 1,
		bundleHasSet: seed%2 == 0, releaseHasSet: chance(3),
		startsAsDraft: chance(2), isReverted: chance(2),
		hasSecondState: seed%3 == 1, hasDependent: seed%4 == 2,
	}
}

func (s scenario) statefulSets() (names []string) {
	if s.bundleHasSet {
		names = append(names, "bundle-db")
	}
	if s.releaseHasSet {
		names = append(names, "release-db")
	}
	return names
}

// declare writes a version. The second changes, adds, prunes and recreates objects.
func (s scenario) declare(w *acctest.Workspace, version int, isDraft bool) {
	s.declareObjects(w, version, isDraft)
	s.typed.declare(w, version)
}

func (s scenario) declareObjects(w *acctest.Workspace, version int, isDraft bool) {
	objects := func(prefix string, withClaim bool) []string {
		documents := []string{
			acctest.ConfigMap(prefix+"-constant", "1"),
			acctest.Secret(prefix, fmt.Sprint(version)),
			acctest.Deployment(prefix, 0, fmt.Sprintf("image: app:%d", version)),
			fmt.Sprintf("{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {ports: [{port: %d}]}}", prefix, version),
			fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s-immutable}, immutable: true, data: {key: '%d'}}", prefix, version),
		}
		for i := range 3 {
			documents = append(documents, acctest.ConfigMap(fmt.Sprint(prefix, i+2*version), fmt.Sprint(version)))
		}
		if withClaim {
			documents = append(documents, acctest.Claim(prefix, standin.DiskClass))
		}
		if slices.Contains(s.statefulSets(), prefix+"-db") { // With OnDelete, it is ready although no node runs its pod.
			template := acctest.ClaimTemplate("data", standin.DiskClass, fmt.Sprint(version, "Gi"))
			documents = append(documents, acctest.StatefulSet(prefix+"-db", 1, template)+"\n  updateStrategy: {type: OnDelete}")
		}
		if isDraft {
			documents = append(documents, strings.Replace(roleBinding, "added", prefix, 1), acctest.ConfigMap(prefix+"-draft", "1"))
		}
		return documents
	}
	bundle := objects("bundle", s.bundleHasClaim)
	if s.hasContainers {
		bundle = append(bundle, acctest.Namespace("$NS-own"), acctest.ConfigMap("c, namespace: $NS-own", "1"),
			acctest.WidgetCRD("Namespaced", acctest.FreeSchema), acctest.Widget("w", fmt.Sprintf("{version: %d}", version)))
	}
	w.Blueprint("bundle", "", bundle...)

	hook := acctest.Hook("pre-install,post-upgrade,pre-delete", "helm.sh/hook-delete-policy: 'before-hook-creation,hook-succeeded'", acctest.ConfigMap("hook", "1"))
	w.Chart(acctest.NewChart(fmt.Sprintf("%d.0.0", version), append(objects("release", s.releaseHasClaim), hook)...))
	w.Release("release", fmt.Sprintf("%satomic = %t", localChart, s.isAtomic))
}

func (s scenario) resources() []string {
	return append([]string{"bundle", "release"}, s.typed.resources...)
}

// prepareStrangers makes what the resources work beside, or on, and do not own.
func prepareStrangers(w *acctest.Workspace) {
	w.Create(strings.Replace(acctest.ConfigMap("stranger", "1"), "}", ", labels: {kubewright.io/owner: another}}", 1))
	w.Create(acctest.Claim("stranger", "none"))
	w.Create(strings.Replace(javaApp(""), "replicas: 1", "replicas: 0", 1))
	w.Create(agentSecret)
	idleNodes(w, 2)
}

// importIDs are by the names of the resources.
var importIDs = map[string]string{
	"bundle": "ConfigMap/$NS/bundle-constant", "release": "$NS/release",
	"pool": "$NS-pool", "web": "$NS/web", "db": "$NS/$NS", "agent": "$NS/agent", "vm": "$NS/vm", "dev": "$NS/dev",
}

var _, scenarioKey = lab.NewKey()

var typedScenarios = []typedScenario{
	{[]string{"pool", "web"}, func(w *acctest.Workspace, version int) {
		pool(w, "pool", fmt.Sprintf(`nodes = ["$NS-%d"]`, version)+heritage)
		w.Typed("united_deployment", "web", spreadWeb+
			fmt.Sprintf(`pools = { (kubewright_node_pool.pool.name) = { replicas = 0, images = { app = "app:%d" } } }`, version))
	}, "YurtAppSet/web", ".spec.workload.workloadTweaks[0].tweaks.containerImages[0].targetImage"},
	{[]string{"db"}, func(w *acctest.Workspace, version int) {
		volume(w, fmt.Sprint(version, "Gi"), version, claimed+`operator_version = "3.6.0"`)
	}, jivaVolume, ".spec.capacity"},
	{[]string{"agent"}, func(w *acctest.Workspace, version int) {
		agent(w, "agent", inShop+fmt.Sprintf(`tags = ["v%d"]`, version))
	}, "LightrunJavaAgent/agent", ".spec.agentTags[0]"},
	{[]string{"vm"}, func(w *acctest.Workspace, version int) {
		virtualMachine(w, disks(rootFrom("a")+fmt.Sprintf(`, capacity = "%dGi"`, version))+fmt.Sprintf(`
			memory            = "%dGi"
			restart_on_change = true
			cloud_init        = { user = "someone", ssh_authorized_keys = [%q] }
			service           = { ports = [{ port = 22 }] }`, version, scenarioKey))
	}, theInstance, ".spec.domain.resources.requests.memory"},
	{[]string{"dev"}, func(w *acctest.Workspace, version int) {
		w.Typed("container_vm", "dev", fmt.Sprintf(`
			name                = "dev"
			namespace           = "$NS"
			image               = "sshd:%d"
			ssh_authorized_keys = [%q]
			home                = { capacity = "1Gi", storage_class = %q }
			wait                = false`, version, scenarioKey, standin.DiskClass))
	}, "Deployment/dev", ".spec.template.spec.containers[0].image"},
}
