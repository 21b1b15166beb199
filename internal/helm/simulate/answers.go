package simulate

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chartutil"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/redact"
)

// Answers is what a chart can learn from a cluster. It is stored in state, so its JSON form may only gain fields.
type Answers struct {
	// Capabilities is nil if it is not known.
	Capabilities *Capabilities `json:"capabilities,omitempty"`
	Lookups      []Lookup      `json:"lookups,omitempty"`
}

// Capabilities is the cluster's version and its APIs.
type Capabilities struct {
	KubeVersion chartutil.KubeVersion `json:"kubeVersion"`
	APIVersions []string              `json:"apiVersions"`
}

const (
	// AssumedMinor is the Kubernetes minor version that a chart sees without a cluster.
	AssumedMinor = "34"
	// olderMinor shows which fields depend on the version.
	olderMinor = "33"
)

// Assumed returns the capabilities for a render without a cluster.
func Assumed(minor string) *Capabilities {
	return &Capabilities{
		KubeVersion: chartutil.KubeVersion{Version: "v1." + minor + ".0", Major: "1", Minor: minor},
		APIVersions: slices.Sorted(slices.Values(chartutil.DefaultCapabilities.APIVersions)),
	}
}

// Query holds the arguments of the lookup function. It asks for a list if it has no name.
type Query struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name,omitempty"`
}

func (q Query) kind() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(q.APIVersion, q.Kind)
}

func (q Query) String() string {
	return object.ID{Group: q.kind().Group, Kind: q.Kind, Namespace: q.Namespace, Name: cmp.Or(q.Name, "*")}.String()
}

// Compare orders queries, so that the same answers are always stored as the same bytes.
func (q Query) Compare(other Query) int {
	return cmp.Or(strings.Compare(q.String(), other.String()), strings.Compare(q.APIVersion, other.APIVersion))
}

// Lookup is the answer to a query.
type Lookup struct {
	Query
	Objects []map[string]any `json:"objects,omitempty"`
	// IsMasked is true for Secrets whose values have been replaced by their hashes.
	IsMasked bool `json:"masked,omitempty"`
}

// Fetch answers queries from the cluster. It leaves out those that fail. A kind that is not served has no objects.
func Fetch(ctx context.Context, client *kube.Client, queries []Query) (lookups []Lookup) {
	var targets []kube.Target
	var named []Query
	for _, query := range queries {
		resource, err := client.Resolve(ctx, query.kind())
		switch {
		case kube.IsNotServed(err):
			lookups = append(lookups, Lookup{Query: query})
		case err != nil:
		case query.Name != "":
			targets = append(targets, kube.Target{Ref: resource.At(query.Namespace, query.Name)})
			named = append(named, query)
		default:
			options := kube.ListOptions{Namespace: resource.At(query.Namespace, "").Namespace}
			if list, err := client.List(ctx, resource, options); err == nil {
				lookups = append(lookups, newLookup(query, list.Items...))
			}
		}
	}
	if found, err := client.GetMany(ctx, targets); err == nil {
		for i, query := range named {
			lookups = append(lookups, newLookup(query, found[targets[i].Ref]))
		}
	}
	slices.SortFunc(lookups, func(a, b Lookup) int { return a.Compare(b.Query) })
	return lookups
}

// newLookup drops the fields that change all the time, so that a refresh rarely has anything new to store.
func newLookup(query Query, objects ...*unstructured.Unstructured) Lookup {
	lookup := Lookup{Query: query}
	for _, live := range objects {
		if live == nil {
			continue
		}
		live = live.DeepCopy()
		live.SetResourceVersion("")
		live.SetManagedFields(nil)
		ownership.RemoveTracking(live)
		delete(object.Map(live.Object, "metadata", "annotations"), object.LastAppliedAnnotation)
		for _, condition := range object.Maps(live.Object, "status", "conditions") {
			delete(condition, "lastHeartbeatTime")
		}
		lookup.Objects = append(lookup.Objects, live.Object)
	}
	return lookup
}

// maxStoredBytes bounds the state. A plan treats a larger answer as unknown.
const maxStoredBytes = 256 << 10

// Storable returns the lookups as state may hold them, with a salted hash for each value of a Secret. A confidential
// object may have a secret value in any field, so such a Secret loses its labels and annotations, and any other is left
// out.
func Storable(salt string, lookups []Lookup, isConfidential func(*unstructured.Unstructured) bool) (stored []Lookup) {
	for _, lookup := range lookups {
		if lookup.kind().GroupKind() == object.Secret {
			lookup = masked(salt, lookup, isConfidential)
		} else if slices.ContainsFunc(lookup.Objects, func(content map[string]any) bool {
			return isConfidential(&unstructured.Unstructured{Object: content})
		}) {
			continue
		}
		if data, err := json.Marshal(lookup); err == nil && len(data) <= maxStoredBytes {
			stored = append(stored, lookup)
		}
	}
	return stored
}

func masked(salt string, lookup Lookup, isConfidential func(*unstructured.Unstructured) bool) Lookup {
	result := Lookup{Query: lookup.Query, IsMasked: true}
	for _, content := range lookup.Objects {
		secret := (&unstructured.Unstructured{Object: content}).DeepCopy()
		if isConfidential(secret) {
			secret.SetLabels(nil)
			secret.SetAnnotations(nil)
		}
		for _, field := range []string{"labels", "annotations"} {
			for _, key := range redact.SensitiveMetadataKeys(secret, field) {
				delete(object.Map(secret.Object, "metadata", field), key)
			}
		}
		data := object.Map(secret.Object, "data")
		for key := range data {
			data[key] = hashOfSecret(salt, object.String(data, key))
		}
		result.Objects = append(result.Objects, secret.Object)
	}
	return result
}

func hashOfSecret(salt, encoded string) string {
	if encoded == "" {
		return ""
	}
	return drift.Hash(salt, encoded)
}

// WithStandIns replaces the looked-up Secrets' values in a manifest by what a plan would get for them. It finds only
// exact copies, so it is for a revision whose chart is not at hand.
func WithStandIns(manifest, salt string, lookups []Lookup) string {
	var values []string
	for _, lookup := range lookups {
		if lookup.kind().GroupKind() != object.Secret {
			continue
		}
		for _, content := range lookup.Objects {
			values = append(values, redact.Strings(content["data"])...)
		}
	}
	values = slices.DeleteFunc(values, func(value string) bool { return value == "" })
	slices.SortFunc(values, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	var replacements []string
	for _, value := range values {
		replacements = append(replacements, value, secretStandIn(hashOfSecret(salt, value), First))
	}
	return strings.NewReplacer(replacements...).Replace(manifest)
}
