package immutable

import (
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/diff"
	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// This file predicts a recreation from a planned change, without asking the server.

// These match the parts of a Pod's spec that an update may change.
var (
	podImage     = regexp.MustCompile(`^\.spec\.(initC|c)ontainers\[[^]]*\]\.image$`)
	mutableInPod = regexp.MustCompile(
		`^\.spec\.(activeDeadlineSeconds|terminationGracePeriodSeconds|tolerations|schedulingGates)`)
)

// alwaysPresent matches the maps that the server stores even if they are not declared.
var alwaysPresent = regexp.MustCompile(`\.(metadata|resources|spec\.securityContext)$`)

// dataFields are maps with the user's own keys, which have no defaults.
var dataFields = diff.NewPath("data", "binaryData", "parameters")

// assignedFields are the immutable fields of a spec that the cluster fills in, and that stay if a manifest drops them.
var assignedFields = map[schema.GroupKind][]string{
	object.Service: {"clusterIP", "clusterIPs", "healthCheckNodePort"},
	object.PVC:     {"storageClassName", "volumeName"},
}

// Assigned returns the part of a live object that has its assigned fields, or nil. The object may be nil.
func Assigned(live *unstructured.Unstructured) map[string]any {
	if live == nil {
		return nil
	}
	spec := map[string]any{}
	for _, name := range assignedFields[live.GroupVersionKind().GroupKind()] {
		if value := object.Field(live.Object, "spec", name); value != nil {
			spec[name] = value
		}
	}
	if len(spec) == 0 {
		return nil
	}
	return map[string]any{"spec": spec}
}

// Forces returns a test of whether one of an object's changes needs a new object. The salt is that of their hashes.
func Forces(kind schema.GroupKind, isSealed bool, salt string, changes []diff.Change) func(diff.Change) bool {
	isNewType := kind == object.Service &&
		slices.ContainsFunc(changes, func(change diff.Change) bool { return change.Path.HasPrefix("spec", "type") })
	return func(change diff.Change) bool {
		// The fields of a load balancer come and go with that type.
		followsType := isNewType && (change.Added || change.Removed) &&
			slices.Contains([]string{"loadBalancerClass", "healthCheckNodePort"}, change.Path.LastField())
		return !followsType && forces(kind, isSealed, salt, change)
	}
}

func forces(kind schema.GroupKind, isSealed bool, salt string, change diff.Change) bool {
	path := change.Path.String()
	isWithin := func(immutable object.Path) bool { return object.IsWithin(path, immutable.String()) }
	// An image comes or goes only with its container.
	isNewImage := podImage.MatchString(path) && !change.Added && !change.Removed
	isMutable := kind == object.Pod && (isNewImage || mutableInPod.MatchString(path))
	if isMutable || !slices.ContainsFunc(pathsOfKind(kind, isSealed), isWithin) {
		return false
	}
	isData := len(change.Path) > 1 && slices.Contains(dataFields, change.Path[0])
	if isData || change.Reordered {
		return true
	}
	is := func(value diff.Value, other any) bool { return value.Hash == drift.Hash(salt, other) }
	isAssigned := func(name string) bool { return change.Path.HasPrefix("spec", name) }
	if change.Added && kind == object.PVC && slices.ContainsFunc(assignedFields[kind], isAssigned) {
		return false // Each may be set once.
	}
	if (change.Removed || is(change.After, nil)) && slices.ContainsFunc(assignedFields[kind], isAssigned) {
		return is(change.Before, corev1.ClusterIPNone)
	}
	isDefault := func(value diff.Value) bool {
		isEmpty := value.State == diff.Shown && object.IsEmpty(value.JSON)
		return value.State == diff.Absent || is(value, nil) || (isEmpty && alwaysPresent.MatchString(path)) ||
			is(value, object.ServerDefault(change.Path.LastField()))
	}
	return (!change.Added && !isDefault(change.Before)) || !isDefault(change.After)
}

// FieldOf returns the immutable field that holds a path, or else the path itself.
func FieldOf(kind schema.GroupKind, path diff.Path) string {
	for _, immutable := range pathsOfKind(kind, true) {
		if object.IsWithin(path.String(), immutable.String()) {
			return immutable.String()
		}
	}
	return path.String()
}

// MayHoldSecrets reports whether an immutable field is one that people put passwords in.
func MayHoldSecrets(field string) bool {
	return slices.Contains([]string{".data", ".binaryData", ".spec", ".spec.template", ".parameters"}, field)
}
