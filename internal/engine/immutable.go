package engine

import (
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// immutablePaths lists the fields of built-in kinds that change only by recreating the object.
// Nothing else is ever recreated: any other rejection may be a typo.
var immutablePaths = map[string][]object.Path{
	"CSIDriver.storage.k8s.io":                     paths(".spec.attachRequired", ".spec.volumeLifecycleModes"),
	"ClusterRoleBinding.rbac.authorization.k8s.io": paths(".roleRef"),
	"DaemonSet.apps":                               paths(".spec.selector"),
	"Deployment.apps":                              paths(".spec.selector"),
	"EndpointSlice.discovery.k8s.io":               paths(".addressType"),
	"IngressClass.networking.k8s.io":               paths(".spec.controller"),
	"Job.batch": paths(".spec.template", ".spec.selector", ".spec.completions", ".spec.completionMode",
		".spec.podFailurePolicy", ".spec.backoffLimitPerIndex", ".spec.managedBy", ".spec.successPolicy"),
	"PersistentVolume": paths(".spec.volumeMode", ".spec.nodeAffinity",
		".spec.csi", ".spec.fc", ".spec.hostPath", ".spec.iscsi", ".spec.local", ".spec.nfs"),
	"PersistentVolumeClaim": paths(".spec.accessModes", ".spec.storageClassName", ".spec.volumeMode", ".spec.volumeName",
		".spec.selector", ".spec.dataSource", ".spec.dataSourceRef"),
	"Pod":                                   paths(".spec"),
	"PriorityClass.scheduling.k8s.io":       paths(".value", ".preemptionPolicy"),
	"ReplicaSet.apps":                       paths(".spec.selector"),
	"ResourceQuota":                         paths(".spec.scopes"),
	"RoleBinding.rbac.authorization.k8s.io": paths(".roleRef"),
	"RuntimeClass.node.k8s.io":              paths(".handler"),
	"Secret":                                paths(".type"),
	"Service":                               paths(".spec.clusterIP", ".spec.clusterIPs", ".spec.loadBalancerClass", ".spec.healthCheckNodePort"),
	"StatefulSet.apps":                      paths(".spec.selector", ".spec.serviceName", ".spec.podManagementPolicy", ".spec.volumeClaimTemplates"),
	"StorageClass.storage.k8s.io":           paths(".provisioner", ".parameters", ".reclaimPolicy", ".volumeBindingMode"),
	"VolumeAttributesClass.storage.k8s.io":  paths(".driverName", ".parameters"),
}

// sealedPaths are immutable too in a ConfigMap or Secret that says `immutable: true`.
var sealedPaths = paths(".immutable", ".data", ".binaryData")

func paths(texts ...string) []object.Path {
	parsed := make([]object.Path, len(texts))
	for i, text := range texts {
		parsed[i] = object.MustParsePath(text)
	}
	return parsed
}

func immutablePathsOf(u *unstructured.Unstructured, sealed bool) []object.Path {
	kind := u.GroupVersionKind().GroupKind()
	if sealed && kind.Group == "" {
		return slices.Concat(immutablePaths[kind.String()], sealedPaths)
	}
	return immutablePaths[kind.String()]
}

func isSealed(u *unstructured.Unstructured) bool { return u.Object["immutable"] == true }

func immutableHashes(salt string, u *unstructured.Unstructured) map[string]string {
	hashes := map[string]string{}
	for _, path := range immutablePathsOf(u, isSealed(u)) {
		if hash := hashAt(salt, u, path); hash != "" {
			hashes[path.String()] = hash
		}
	}
	return hashes
}

func hashAt(salt string, u *unstructured.Unstructured, path object.Path) string {
	if values := path.Values(u.Object); len(values) > 0 {
		return drift.Hash(salt, values[0])
	}
	return ""
}

// editedImmutables returns the immutable fields that are declared differently than last time.
// It needs no cluster, but takes a new spelling of the same value for a change.
func (it *item) editedImmutables(salt string) (fields []string) {
	if !it.changed || it.previous == nil || it.previous.Digest == "" || it.previous.Mode != Owned {
		return nil
	}
	for _, path := range immutablePathsOf(it.tracked, it.previous.Immutable[".immutable"] != "") {
		if hashAt(salt, it.tracked, path) != it.previous.Immutable[path.String()] {
			fields = append(fields, path.String())
		}
	}
	return fields
}

// differingImmutables returns the declared immutable fields that the live object does not have.
func (t *task) differingImmutables() (fields []string) {
	for _, path := range immutablePathsOf(t.tracked, isSealed(t.live)) {
		if declared := path.Values(t.tracked.Object); len(declared) > 0 && !includes(path.Values(t.live.Object), declared) {
			fields = append(fields, path.String())
		}
	}
	return fields
}

// blamedImmutables goes by the server alone. That is for an object that a killed apply wrote, which
// may have more than is declared now: no record says what.
func (t *task) blamedImmutables(blamed []string) (fields []string) {
	isUnrecorded := t.previous == nil || (t.previous.Digest == "" && !t.previous.Imported)
	if !isUnrecorded || !IsOurWork(t.live) {
		return nil
	}
	if t.id.GroupKind() == object.StatefulSet && len(deletion.TemplateNames(t.live)) > 0 { // The server blames the whole spec.
		return []string{claimTemplatesPath}
	}
	for _, path := range immutablePathsOf(t.tracked, isSealed(t.live)) {
		if slices.Contains(blamed, path.String()) {
			fields = append(fields, path.String())
		}
	}
	return fields
}

// includes reports whether live has all that is declared, with any defaults added.
func includes(live, declared any) bool {
	switch declared := declared.(type) {
	case map[string]any:
		content, _ := live.(map[string]any)
		for key, value := range declared {
			if !includes(content[key], value) {
				return false
			}
		}
		return true
	case []any:
		list, _ := live.([]any)
		return slices.EqualFunc(list, declared, includes)
	default:
		return reflect.DeepEqual(live, declared)
	}
}
