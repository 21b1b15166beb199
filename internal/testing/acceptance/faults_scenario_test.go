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

// scenario is a blueprint named "bundle", a Helm release and a typed resource, each in two versions.
type scenario struct {
	typed typedScenario

	// These change the objects that a failed create leaves behind.
	bundleHasPVC, releaseHasPVC                 bool
	bundleHasStatefulSet, releaseHasStatefulSet bool
	isAtomic                                    bool
	hasNamespaceAndCRD                          bool

	// startsWithExtras gives the disrupted create extra objects, which the next apply must prune.
	startsWithExtras bool
	// revertsUpdate does the same for the disrupted update, and then goes back to the first version.
	revertsUpdate bool

	// hasSecondState declares the same resources in another state.
	hasSecondState bool
	// hasDependent adds a foreign PVC that a prune would delete.
	hasDependent bool
	// hasTenants adds foreign objects to the blueprint's Namespace and CRD.
	hasTenants bool
}

type typedScenario struct {
	// resources lists the names of the resources that declare writes.
	resources []string
	declare   func(w *acctest.Workspace, version int)
	// object and path locate a field that contains the version number.
	object, path string
}

func newScenario(seed uint64, random *rand.Rand) scenario {
	oneIn := func(n int) bool { return random.IntN(n) == 0 }
	return scenario{
		typed: typedScenarios[seed%uint64(len(typedScenarios))],

		bundleHasPVC:          oneIn(2),
		releaseHasPVC:         oneIn(2),
		isAtomic:              oneIn(3),
		releaseHasStatefulSet: oneIn(3),
		startsWithExtras:      oneIn(2),
		revertsUpdate:         oneIn(2),

		// These are not random, so that the first few seeds cover them all.
		hasNamespaceAndCRD:   seed%3 == 0,
		hasTenants:           seed%2 == 1,
		bundleHasStatefulSet: seed%2 == 0,
		hasSecondState:       seed%3 == 1,
		hasDependent:         seed%4 == 2,
	}
}

func (s scenario) statefulSets() (names []string) {
	if s.bundleHasStatefulSet {
		names = append(names, "bundle-db")
	}
	if s.releaseHasStatefulSet {
		names = append(names, "release-db")
	}
	return names
}

func (s scenario) resources() []string {
	return append([]string{"bundle", "release"}, s.typed.resources...)
}

// declare writes version 1 or 2 of the configuration. Version 2 changes, adds, prunes and recreates objects.
func (s scenario) declare(w *acctest.Workspace, version int, withExtras bool) {
	s.declareObjects(w, version, withExtras)
	s.typed.declare(w, version)
}

// declareObjects writes only the blueprint and the Helm release.
func (s scenario) declareObjects(w *acctest.Workspace, version int, withExtras bool) {
	bundle := s.manifests("bundle", version, s.bundleHasPVC, withExtras)
	if s.hasNamespaceAndCRD {
		bundle = append(bundle,
			acctest.Namespace("$NS-own"),
			acctest.ConfigMap("c, namespace: $NS-own", "1"),
			acctest.WidgetCRD("Namespaced", acctest.FreeSchema),
			acctest.Widget("w", fmt.Sprintf("{version: %d}", version)),
		)
	}
	w.Blueprint("bundle", "", bundle...)

	const deletePolicy = "helm.sh/hook-delete-policy: 'before-hook-creation,hook-succeeded'"
	hook := acctest.Hook("pre-install,post-upgrade,pre-delete", deletePolicy, acctest.ConfigMap("hook", "1"))
	templates := append(s.manifests("release", version, s.releaseHasPVC, withExtras), hook)
	w.Chart(acctest.NewChart(fmt.Sprintf("%d.0.0", version), templates...))
	w.Release("release", fmt.Sprintf("%satomic = %t", localChart, s.isAtomic))
}

func (s scenario) manifests(prefix string, version int, withPVC, withExtras bool) []string {
	const (
		service   = "{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {ports: [{port: %d}]}}"
		immutable = "{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, immutable: true, data: {key: '%d'}}"
	)
	documents := []string{
		acctest.ConfigMap(prefix+"-constant", "1"),
		acctest.Secret(prefix, fmt.Sprint(version)),
		acctest.Deployment(prefix, 0, fmt.Sprintf("image: app:%d", version)),
		fmt.Sprintf(service, prefix, version),
		fmt.Sprintf(immutable, prefix+"-immutable", version),
	}
	for i := range 3 {
		documents = append(documents, acctest.ConfigMap(fmt.Sprint(prefix, i+2*version), fmt.Sprint(version)))
	}
	if withPVC {
		documents = append(documents, acctest.PVC(prefix, standin.DiskClass))
	}
	if slices.Contains(s.statefulSets(), prefix+"-db") {
		// With OnDelete, the StatefulSet counts as ready although no node runs its pod.
		template := acctest.VolumeClaimTemplate("data", standin.DiskClass, fmt.Sprint(version, "Gi"))
		set := acctest.StatefulSet(prefix+"-db", 1, template) + "\n  updateStrategy: {type: OnDelete}"
		documents = append(documents, set)
	}
	if withExtras {
		documents = append(documents,
			strings.Replace(roleBinding, "added", prefix, 1),
			acctest.ConfigMap(prefix+"-extra", "1"),
		)
	}
	return documents
}

// importIDs maps the name of each resource to its import ID.
var importIDs = map[string]string{
	"bundle":  "ConfigMap/$NS/bundle-constant",
	"release": "$NS/release",
	"pool":    "$NS-pool",
	"web":     "$NS/web",
	"db":      "$NS/$NS",
	"agent":   "$NS/agent",
	"vm":      "$NS/vm",
	"dev":     "$NS/dev",
	"before":  "$NS/before",
}

var _, scenarioKey = lab.NewSSHKey()

var typedScenarios = []typedScenario{
	{
		resources: []string{"pool", "web"},
		declare: func(w *acctest.Workspace, version int) {
			const pools = `pools = { (kubewright_node_pool.pool.name) = { replicas = 0, images = { app = "app:%d" } } }`
			writeNodePool(w, "pool", fmt.Sprintf(`nodes = ["$NS-%d"]`, version)+nodeAttributes+
				fmt.Sprintf(`autonomy = "%dh"`, version))
			w.WriteResource("united_deployment", "web", webWithoutPools+fmt.Sprintf(pools, version))
		},
		object: "YurtAppSet/web",
		path:   ".spec.workload.workloadTweaks[0].tweaks.containerImages[0].targetImage",
	},
	{
		resources: []string{"db"},
		declare: func(w *acctest.Workspace, version int) {
			volume(w, fmt.Sprint(version, "Gi"), version, claimed+`operator_version = "3.6.0"`)
		},
		object: jivaVolume,
		path:   ".spec.capacity",
	},
	{
		resources: []string{"agent"},
		declare: func(w *acctest.Workspace, version int) {
			agent(w, "agent", inShop+fmt.Sprintf(`tags = ["v%d"]`, version))
		},
		object: "LightrunJavaAgent/agent",
		path:   ".spec.agentTags[0]",
	},
	{
		resources: []string{"vm"},
		declare: func(w *acctest.Workspace, version int) {
			root := rootFrom("private") + `, secret_name = "login", boot_order = 1` +
				fmt.Sprintf(`, capacity = "%dGi", checksum = %q`, version, standin.ImageChecksum)
			agent := `name = "tools", type = "cdrom", container_disk = "agent", capacity = null, storage_class = null`
			virtualMachine(w, disks(root, agent)+fmt.Sprintf(`
				memory            = "%dGi"
				firmware          = "efi"
				persistent_efi    = true
				tpm               = true
				wait_for_guest    = true
				eviction_strategy = "None"
				restart_on_change = true
				cloud_init        = { user = "someone", ssh_authorized_keys = [%q] }
				service           = { ports = [{ port = 22 }] }`, version, scenarioKey))
		},
		object: theInstance,
		path:   ".spec.domain.resources.requests.memory",
	},
	{
		resources: []string{"dev"},
		declare: func(w *acctest.Workspace, version int) {
			w.WriteResource("container_vm", "dev", fmt.Sprintf(`
				name                = "dev"
				namespace           = "$NS"
				image               = "sshd:%d"
				ssh_authorized_keys = [%q]
				home                = { capacity = "1Gi", storage_class = %q }
				wait                = false`, version, scenarioKey, standin.DiskClass))
		},
		object: "Deployment/dev",
		path:   ".spec.template.spec.containers[0].image",
	},
	snapshotScenario,
}
