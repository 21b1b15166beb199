// Package immutable knows which fields of the built-in kinds can change only by recreating the object.
// The engine recreates an object only if this package and the API server agree, because any other
// rejection may be a typo.
package immutable

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ssa"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
)

// PVCTemplatesPath is the path of a StatefulSet's volumeClaimTemplates.
const PVCTemplatesPath = ".spec.volumeClaimTemplates"

var pathsByKind = map[string][]object.Path{
	"CSIDriver.storage.k8s.io":                     paths(".spec.attachRequired", ".spec.volumeLifecycleModes"),
	"ClusterRoleBinding.rbac.authorization.k8s.io": paths(".roleRef"),
	"DaemonSet.apps":                               paths(".spec.selector"),
	"Deployment.apps":                              paths(".spec.selector"),
	"EndpointSlice.discovery.k8s.io":               paths(".addressType"),
	"IngressClass.networking.k8s.io":               paths(".spec.controller"),
	"Pod":                                          paths(".spec"),
	"PriorityClass.scheduling.k8s.io":              paths(".value", ".preemptionPolicy"),
	"ReplicaSet.apps":                              paths(".spec.selector"),
	"ResourceQuota":                                paths(".spec.scopes"),
	"RoleBinding.rbac.authorization.k8s.io":        paths(".roleRef"),
	"RuntimeClass.node.k8s.io":                     paths(".handler"),
	"Secret":                                       paths(".type"),
	"VolumeAttributesClass.storage.k8s.io":         paths(".driverName", ".parameters"),

	"Job.batch": paths(".spec.template", ".spec.selector", ".spec.completions", ".spec.completionMode",
		".spec.podFailurePolicy", ".spec.backoffLimitPerIndex", ".spec.managedBy", ".spec.successPolicy"),
	"PersistentVolume": paths(".spec.volumeMode", ".spec.nodeAffinity",
		".spec.csi", ".spec.fc", ".spec.hostPath", ".spec.iscsi", ".spec.local", ".spec.nfs"),
	"PersistentVolumeClaim": paths(".spec.accessModes", ".spec.storageClassName", ".spec.volumeMode",
		".spec.volumeName", ".spec.selector", ".spec.dataSource", ".spec.dataSourceRef"),
	"Service": paths(".spec.clusterIP", ".spec.clusterIPs",
		".spec.loadBalancerClass", ".spec.healthCheckNodePort"),
	"StatefulSet.apps": paths(".spec.selector", ".spec.serviceName",
		".spec.podManagementPolicy", PVCTemplatesPath),
	"StorageClass.storage.k8s.io": paths(".provisioner", ".parameters",
		".reclaimPolicy", ".volumeBindingMode"),
}

// sealedPaths are immutable too in a ConfigMap or Secret that is sealed with `immutable: true`.
var sealedPaths = paths(".immutable", ".data", ".binaryData")

func paths(texts ...string) []object.Path {
	parsed := make([]object.Path, len(texts))
	for i, text := range texts {
		parsed[i] = object.MustParsePath(text)
	}
	return parsed
}

func pathsOf(u *unstructured.Unstructured, sealed bool) []object.Path {
	return pathsOfKind(u.GroupVersionKind().GroupKind(), sealed)
}

func pathsOfKind(kind schema.GroupKind, sealed bool) []object.Path {
	if sealed && kind.Group == "" {
		return slices.Concat(pathsByKind[kind.String()], sealedPaths)
	}
	return pathsByKind[kind.String()]
}

func isSealed(u *unstructured.Unstructured) bool { return u.Object["immutable"] == true }

// Remove deletes the fields that are immutable in every object of the kind.
func Remove(u *unstructured.Unstructured) {
	for _, path := range pathsOf(u, false) {
		path.Remove(u.Object)
	}
}

// Paths returns the fields that are immutable in the live object.
func Paths(live *unstructured.Unstructured) []object.Path { return pathsOf(live, isSealed(live)) }

// KeepFilled copies into the content the live values of the immutable fields that it leaves empty, such as the node
// of a Pod. An update cannot empty them again.
func KeepFilled(live, content *unstructured.Unstructured) {
	for _, path := range Paths(live) {
		names := strings.Split(path.String(), ".")[1:]
		if declared := object.Field(content.Object, names...); declared != nil {
			parent := object.Map(content.Object, names[:len(names)-1]...)
			parent[names[len(names)-1]] = keepFilled(object.Field(live.Object, names...), declared)
		}
	}
}

func keepFilled(live, declared any) any {
	if text, isText := live.(string); isText && declared == "" {
		return text
	}
	liveFields, _ := live.(map[string]any)
	fields, _ := declared.(map[string]any)
	for name, field := range fields {
		fields[name] = keepFilled(liveFields[name], field)
	}
	liveItems, _ := live.([]any)
	if items, _ := declared.([]any); len(items) == len(liveItems) {
		for i, item := range items {
			items[i] = keepFilled(liveItems[i], item)
		}
	}
	return declared
}

// Hashes returns a salted hash of each immutable field that the manifest sets, by path.
func Hashes(salt string, declared *unstructured.Unstructured) map[string]string {
	hashes := map[string]string{}
	for _, path := range pathsOf(declared, isSealed(declared)) {
		if hash := hashAt(salt, declared, path); hash != "" {
			hashes[path.String()] = hash
		}
	}
	return hashes
}

func hashAt(salt string, u *unstructured.Unstructured, path object.Path) string {
	values := path.Values(u.Object)
	if len(values) == 0 {
		return ""
	}
	return drift.Hash(salt, values[0])
}

// ChangedSince returns the immutable fields that differ from an earlier result of Hashes. It needs no
// cluster, but reports a new spelling of the same value, such as 1024Mi for 1Gi, as a change.
func ChangedSince(hashes map[string]string, salt string, declared *unstructured.Unstructured) (fields []string) {
	wasSealed := hashes[".immutable"] != ""
	for _, path := range pathsOf(declared, wasSealed) {
		if hashAt(salt, declared, path) != hashes[path.String()] {
			fields = append(fields, path.String())
		}
	}
	return fields
}

// Differing returns the declared immutable fields that have other values in the live object.
func Differing(declared, live *unstructured.Unstructured) (fields []string) {
	for _, path := range pathsOf(declared, isSealed(live)) {
		values := path.Values(declared.Object)
		liveValues := path.Values(live.Object)
		if len(values) == 0 || (len(liveValues) == 0 && object.IsEmpty(values[0])) { // The server omits empty values.
			continue
		}
		if !includes(liveValues, values) {
			fields = append(fields, path.String())
		}
	}
	return fields
}

// includes reports whether the live value has everything that is declared. It may also have defaults.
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

var immutableMessage = regexp.MustCompile(`immutable|(may not|cannot) (be )?change|updates to .* forbidden`)

// Rejected returns the fields that an error from the API server calls immutable.
func Rejected(err error) (fields []string) {
	for _, cause := range ssa.InvalidFields(err) {
		if immutableMessage.MatchString(cause.Message) {
			fields = append(fields, "."+cause.Field)
		}
	}
	return fields
}

// Known filters the result of Rejected. It keeps the fields that this package lists as immutable for the live object.
func Known(rejected []string, live *unstructured.Unstructured) (fields []string) {
	isStatefulSet := live.GroupVersionKind().GroupKind() == object.StatefulSet
	if isStatefulSet && len(deletion.PVCTemplateNames(live)) > 0 { // The server names only the whole spec.
		return []string{PVCTemplatesPath}
	}
	for _, path := range pathsOf(live, isSealed(live)) {
		if slices.Contains(rejected, path.String()) {
			fields = append(fields, path.String())
		}
	}
	return fields
}

// KeepsPods reports whether an object's pods can keep running while it is recreated to change these fields.
// That is true of a StatefulSet if no field affects its existing pods: the new StatefulSet adopts them.
func KeepsPods(kind schema.GroupKind, fields []string) bool {
	affectsPods := func(field string) bool {
		return field != PVCTemplatesPath && field != ".spec.podManagementPolicy"
	}
	return kind == object.StatefulSet && len(fields) > 0 && !slices.ContainsFunc(fields, affectsPods)
}

// NeedsRestart reports whether an object is serving nothing and can succeed only if it is recreated.
// A failed Job does not run again, and a StatefulSet never replaces a pod that has not become ready.
func NeedsRestart(live *unstructured.Unstructured) bool {
	if object.Int64(live.Object, "status", "readyReplicas") > 0 {
		return false
	}
	switch live.GroupVersionKind().GroupKind() {
	case object.Job, object.Pod, object.Deployment:
		return readiness.Evaluate(live).State == readiness.Failed
	case object.StatefulSet:
		return readiness.Evaluate(live).State != readiness.Ready
	default:
		return false
	}
}
