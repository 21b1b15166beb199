package object

import (
	"encoding/base64"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// LastAppliedAnnotation is the annotation in which client-side `kubectl apply` stores a copy of the whole object.
const LastAppliedAnnotation = "kubectl.kubernetes.io/last-applied-configuration"

// RestartedAtAnnotation is the pod template annotation that `kubectl rollout restart` sets.
const RestartedAtAnnotation = "kubectl.kubernetes.io/restartedAt"

var serverMetadata = []string{
	"creationTimestamp", "deletionGracePeriodSeconds", "deletionTimestamp", "generation", "managedFields",
	"resourceVersion", "selfLink", "uid",
}

// Normalize removes the fields that the server or a controller sets, and rewrites equivalent forms to a single form. An
// exported or published manifest can then be applied unedited, and equal objects get equal digests.
func Normalize(u *unstructured.Unstructured) {
	kind := u.GroupVersionKind().GroupKind()

	// A custom resource without the status subresource stores its status like any other field.
	status := Map(u.Object, "status")
	if IsBuiltInGroup(kind.Group) || (status != nil && len(status) == 0) {
		delete(u.Object, "status")
	}
	normalizeMetadata(Map(u.Object, "metadata"))
	normalizeForKind(kind, u.Object)
}

func normalizeMetadata(metadata map[string]any) {
	for _, field := range serverMetadata {
		delete(metadata, field)
	}
	delete(Map(metadata, "annotations"), LastAppliedAnnotation)
	delete(Map(metadata, "annotations"), "deployment.kubernetes.io/revision")
	for _, field := range []string{"labels", "annotations"} {
		if len(Map(metadata, field)) == 0 {
			delete(metadata, field)
		}
	}
}

func normalizeForKind(kind schema.GroupKind, content map[string]any) {
	switch kind.String() {
	case "Secret":
		moveStringDataToData(content)
	case "Service":
		if Field(content, "spec", "clusterIP") == "" { // The server replaces "" with an allocated address.
			delete(Map(content, "spec"), "clusterIP")
		}
	case "ClusterRole.rbac.authorization.k8s.io":
		if content["aggregationRule"] != nil { // The aggregation controller writes the rules.
			delete(content, "rules")
		}
	case "CustomResourceDefinition.apiextensions.k8s.io":
		dropPlaceholderCA(Map(content, "spec", "conversion", "webhook", "clientConfig"))
	case "APIService.apiregistration.k8s.io":
		dropPlaceholderCA(Map(content, "spec"))
	case "MutatingWebhookConfiguration.admissionregistration.k8s.io",
		"ValidatingWebhookConfiguration.admissionregistration.k8s.io":
		for _, webhook := range Maps(content, "webhooks") {
			dropPlaceholderCA(Map(webhook, "clientConfig"))
		}
	}
}

// moveStringDataToData encodes stringData into data, as the server would. Our field manager then owns
// the keys of data, so a later apply can remove them.
func moveStringDataToData(secret map[string]any) {
	stringData := Map(secret, "stringData")
	for key, value := range stringData {
		text, ok := value.(string)
		if !ok {
			continue // The server reports the invalid value.
		}
		encoded := base64.StdEncoding.EncodeToString([]byte(text))
		if err := unstructured.SetNestedField(secret, encoded, "data", key); err == nil {
			delete(stringData, key)
		}
	}
	if stringData != nil && len(stringData) == 0 {
		delete(secret, "stringData")
	}
}

// dropPlaceholderCA removes a caBundle that is empty or a single newline, so that a CA injector can own it.
func dropPlaceholderCA(config map[string]any) {
	bundle := config["caBundle"]
	if bundle == "" || bundle == "Cg==" {
		delete(config, "caBundle")
	}
}

// SecretData returns a Secret's decoded data. It skips values that are not valid base64.
func SecretData(secret *unstructured.Unstructured) map[string]string {
	decoded := map[string]string{}
	for key := range Map(secret.Object, "data") {
		value, err := base64.StdEncoding.DecodeString(String(secret.Object, "data", key))
		if err == nil {
			decoded[key] = string(value)
		}
	}
	return decoded
}
