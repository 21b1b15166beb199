package openyurt

import (
	"errors"
	"regexp"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	strictjson "sigs.k8s.io/json"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Template is the spec that the child in every pool starts from.
type Template struct {
	// Kind is object.Deployment or object.StatefulSet.
	Kind schema.GroupKind
	Spec typed.Fields
}

// templateOf returns the template in a parent of any kind and version.
func templateOf(parent *unstructured.Unstructured) Template {
	workloadTemplate := object.Map(parent.Object, "spec", "workloadTemplate")
	if workloadTemplate == nil {
		workloadTemplate = object.Map(parent.Object, "spec", "workload", "workloadTemplate")
	}
	template := Template{Kind: object.StatefulSet}
	if workloadTemplate[template.fieldName()] == nil {
		template.Kind = object.Deployment
	}
	template.Spec = object.Map(workloadTemplate, template.fieldName(), "spec")
	return template
}

func (t Template) isStatefulSet() bool { return t.Kind == object.StatefulSet }

// Argument returns the name of the Terraform argument that holds the template.
func (t Template) Argument() string {
	if t.isStatefulSet() {
		return "statefulset_spec"
	}
	return "deployment_spec"
}

// fieldName returns the template's key in a parent's workloadTemplate.
func (t Template) fieldName() string {
	if t.isStatefulSet() {
		return "statefulSetTemplate"
	}
	return "deploymentTemplate"
}

// newWorkload returns a pointer to an empty Deployment or StatefulSet.
func (t Template) newWorkload() any {
	if t.isStatefulSet() {
		return &appsv1.StatefulSet{}
	}
	return &appsv1.Deployment{}
}

// ImmutableFields names the fields of the template's spec that cannot change in a parent of the given kind.
func (t Template) ImmutableFields(parentKind string) []string {
	var fields []string
	if t.isStatefulSet() {
		fields = []string{"serviceName", "podManagementPolicy", "volumeClaimTemplates"}
	}
	switch { // The webhooks of UnitedDeployment and YurtAppDaemon forbid more changes than Kubernetes does.
	case parentKind == YurtAppSet:
		return fields
	case t.isStatefulSet():
		return append(fields, "minReadySeconds", "revisionHistoryLimit")
	default:
		return []string{"minReadySeconds", "paused", "progressDeadlineSeconds", "revisionHistoryLimit"}
	}
}

// createsPVCs reports whether the children hold data. A recreated child gets another name, and so other PVCs.
func (t Template) createsPVCs() bool { return len(object.Maps(t.Spec, "volumeClaimTemplates")) > 0 }

func (t Template) replicas() int64 {
	if count, ok := t.Spec["replicas"].(int64); ok {
		return count
	}
	return 1
}

// workloadTemplate returns the value of a parent's workloadTemplate field.
func (t Template) workloadTemplate(selector map[string]string) typed.Fields {
	return typed.Fields{t.fieldName(): typed.Fields{"metadata": typed.Fields{"labels": selector}, "spec": t.Spec}}
}

// withSelector returns a deep copy that has the selector, and the selector's labels on its pods.
// It also validates the spec, because the CRDs have no schema for it.
func (t Template) withSelector(selector map[string]string) (Template, error) {
	t.Spec = typed.ToFields(t.Spec)
	workload := typed.Fields{"spec": t.Spec}
	if _, err := t.decode(workload); err != nil {
		return t, typed.InvalidArgument(t.Argument(), "%w", err)
	}
	if len(containersOf(workload)) == 0 {
		return t, errors.New("the workload has no containers. " +
			"Set template.spec.containers in deployment_spec or statefulset_spec")
	}
	for key, value := range selector {
		label := object.Field(t.Spec, "template", "metadata", "labels", key)
		if label != nil && label != value {
			return t, typed.InvalidArgument(t.Argument(), "the pod label %s has another value in selector. "+
				"Remove it from the template, because the labels in selector are added for you", key)
		}
	}
	t.Spec["selector"] = typed.ToFields(typed.Fields{"matchLabels": selector})
	podLabels := typed.Fields{"template": typed.Fields{"metadata": typed.Fields{"labels": selector}}}
	object.Merge(t.Spec, typed.ToFields(podLabels))
	return t, nil
}

// decode converts a workload to its Go type. It fails on unknown fields and on values of the wrong type.
func (t Template) decode(fields typed.Fields) (any, error) {
	workload := t.newWorkload()
	unknownFields, err := strictjson.UnmarshalStrict(encode(fields), workload)
	if err != nil {
		return workload, errors.New(typeMismatch.ReplaceAllString(err.Error(), "$2 must be of the type $3, not $1"))
	}
	return workload, errors.Join(unknownFields...)
}

// typeMismatch captures the actual type, the field and the expected type in an error of the JSON decoder.
var typeMismatch = regexp.MustCompile(`^json: cannot unmarshal (\w+).* field \w*\.(\S+) of type (\S+)`)

// containersOf returns the containers of a Deployment or StatefulSet.
func containersOf(workload typed.Fields) []typed.Fields {
	return object.Maps(workload, "spec", "template", "spec", "containers")
}
