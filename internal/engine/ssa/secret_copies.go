package ssa

import (
	"encoding/base64"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// copyAnnotations are the annotations in which kubectl, kapp, Banzai's operators and Rancher copy the whole object.
var copyAnnotations = []string{
	object.LastAppliedAnnotation,
	"kapp.k14s.io/original",
	"kapp.k14s.io/original-diff",
	"kapp.k14s.io/original-diff-md5",
	"banzaicloud.com/last-applied",
	"objectset.rio.cattle.io/applied",
}

// minQuotedLength is the length below which a value would be found in an annotation by chance.
const minQuotedLength = 8

// ReplacedValues returns the values of the live Secret that an apply of the declared Secret would replace.
func ReplacedValues(live, declared *unstructured.Unstructured) (values []string) {
	next := object.SecretData(declared)
	for key, value := range object.SecretData(live) {
		if nextValue, isDeclared := next[key]; isDeclared && nextValue != value {
			values = append(values, value)
		}
	}
	return values
}

// SecretCopies returns the undeclared annotations that hold a copy of the live object, or quote one of
// the values. An apply leaves them in place, so a rotated password would live on in them.
func SecretCopies(live, declared *unstructured.Unstructured, values []string) (keys []string) {
	for key, text := range live.GetAnnotations() {
		isQuoted := func(value string) bool {
			encoded := base64.StdEncoding.EncodeToString([]byte(value))
			return len(value) >= minQuotedLength && (strings.Contains(text, value) || strings.Contains(text, encoded))
		}
		isCopy := slices.Contains(copyAnnotations, key) || slices.ContainsFunc(values, isQuoted)
		if isCopy && ownership.AnnotationOf(declared, key) == "" && !ownership.IsTrackingAnnotation(key) {
			keys = append(keys, key)
		}
	}
	return keys
}
