package object

import (
	"encoding/base64"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// LastApplied is the annotation in which kubectl keeps a copy of the whole object.
const LastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// RestartedAt is the annotation of a pod template by which kubectl restarts a workload.
const RestartedAt = "kubectl.kubernetes.io/restartedAt"

var serverMetadata = []string{
	"creationTimestamp", "deletionGracePeriodSeconds", "deletionTimestamp", "generation", "managedFields",
	"resourceVersion", "selfLink", "uid",
}

// Normalize leaves only what a client can declare, in one spelling, so that an exported or
// published object applies as it is and equal objects get equal digests.
func Normalize(u *unstructured.Unstructured) {
	kind := u.GroupVersionKind().GroupKind()
	if kind.Group == "apps.openyurt.io" { // In a pool's patch, null removes a field.
		dropNulls(u.Object, "patch")
	} else {
		dropNulls(u.Object)
	}

	// A custom kind without the status subresource stores its status like any other field.
	if status := Map(u.Object, "status"); IsBuiltInGroup(kind.Group) || (status != nil && len(status) == 0) {
		delete(u.Object, "status")
	}
	metadata := Map(u.Object, "metadata")
	for _, field := range serverMetadata {
		delete(metadata, field)
	}
	delete(Map(metadata, "annotations"), LastApplied)
	delete(Map(metadata, "annotations"), "deployment.kubernetes.io/revision")
	for _, field := range []string{"labels", "annotations"} {
		if len(Map(metadata, field)) == 0 {
			delete(metadata, field)
		}
	}

	switch kind.String() {
	case "Secret":
		foldStringData(u.Object)
	case "Service":
		if Field(u.Object, "spec", "clusterIP") == "" { // Asks for an address, which the server then writes here.
			delete(Map(u.Object, "spec"), "clusterIP")
		}
	case "ClusterRole.rbac.authorization.k8s.io":
		if u.Object["aggregationRule"] != nil { // A controller writes the rules.
			delete(u.Object, "rules")
		}
	case "CustomResourceDefinition.apiextensions.k8s.io":
		dropPlaceholderCA(Map(u.Object, "spec", "conversion", "webhook", "clientConfig"))
	case "APIService.apiregistration.k8s.io":
		dropPlaceholderCA(Map(u.Object, "spec"))
	case "MutatingWebhookConfiguration.admissionregistration.k8s.io", "ValidatingWebhookConfiguration.admissionregistration.k8s.io":
		for _, webhook := range Maps(u.Object, "webhooks") {
			dropPlaceholderCA(Map(webhook, "clientConfig"))
		}
	}
}

// dropNulls reads null as "not set", which is what Terraform's optional attributes mean by it.
func dropNulls(value any, exceptBelow ...string) {
	switch value := value.(type) {
	case map[string]any:
		maps.DeleteFunc(value, func(_ string, field any) bool { return field == nil })
		for key, field := range value {
			if !slices.Contains(exceptBelow, key) {
				dropNulls(field, exceptBelow...)
			}
		}
	case []any:
		for _, item := range value {
			dropNulls(item, exceptBelow...)
		}
	}
}

// foldStringData does what the server would, so that we own, and can later remove, each key.
func foldStringData(secret map[string]any) {
	stringData := Map(secret, "stringData")
	for key, value := range stringData {
		text, ok := value.(string)
		if ok && unstructured.SetNestedField(secret, base64.StdEncoding.EncodeToString([]byte(text)), "data", key) == nil {
			delete(stringData, key)
		}
	}
	if stringData != nil && len(stringData) == 0 {
		delete(secret, "stringData")
	}
}

// dropPlaceholderCA leaves an empty or one-newline bundle to the injector that it stands in for.
func dropPlaceholderCA(config map[string]any) {
	if bundle := config["caBundle"]; bundle == "" || bundle == "Cg==" {
		delete(config, "caBundle")
	}
}

// SecretData returns a Secret's data, decoded.
func SecretData(secret *unstructured.Unstructured) map[string]string {
	decoded := map[string]string{}
	for key := range Map(secret.Object, "data") {
		if value, err := base64.StdEncoding.DecodeString(Text(secret.Object, "data", key)); err == nil {
			decoded[key] = string(value)
		}
	}
	return decoded
}
