// Package objectdata implements the kubewright_object and kubewright_objects data sources.
package objectdata

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	fwattr "github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	k8sschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/redact"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/config"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
)

// liveReader is embedded in both data sources. It resolves their cluster and kind.
type liveReader struct{ config.Data }

func (r *liveReader) Configure(_ context.Context, req datasource.ConfigureRequest, _ *datasource.ConfigureResponse) {
	r.Load(req.ProviderData)
}

func withKindAttributes(attributes map[string]schema.Attribute) map[string]schema.Attribute {
	attributes["cluster"] = schema.StringAttribute{MarkdownDescription: attr.ClusterDescription, Optional: true}
	attributes["kind"] = schema.StringAttribute{
		MarkdownDescription: attr.KindDescription,
		Required:            true,
		Validators:          []validator.String{stringvalidator.LengthAtLeast(1)},
	}
	attributes["api_version"] = optionalString("The API version in which to read the kind, such as `apps/v1`. " +
		"Defaults to the version that the API server prefers.")
	return attributes
}

func optionalString(description string, validators ...validator.String) schema.Attribute {
	return schema.StringAttribute{MarkdownDescription: description, Optional: true, Validators: validators}
}

func sensitiveMap(element fwattr.Type, description string) schema.Attribute {
	return schema.MapAttribute{MarkdownDescription: description, Computed: true, Sensitive: true, ElementType: element}
}

type kindModel struct {
	Cluster    types.String `tfsdk:"cluster"`
	Kind       types.String `tfsdk:"kind"`
	APIVersion types.String `tfsdk:"api_version"`
}

func (r *liveReader) resolve(ctx context.Context, m kindModel) (*engine.Engine, kube.Resource, error) {
	cluster, err := r.Clusters.Engine(m.Cluster)
	if errors.Is(err, config.ErrClusterUnknown) {
		err = fmt.Errorf("%w: add depends_on, so that this is read during apply", err)
	}
	if err != nil {
		return nil, kube.Resource{}, err
	}
	kind := k8sschema.ParseGroupKind(m.Kind.ValueString())
	if m.APIVersion.IsNull() {
		resource, err := cluster.Client().FindKind(ctx, kind)
		return cluster, resource, err
	}
	versionedKind, err := withAPIVersion(kind, m.APIVersion.ValueString())
	if err != nil {
		return nil, kube.Resource{}, diagnostics.InArgument("api_version", err)
	}
	resource, err := cluster.Client().Resolve(ctx, versionedKind)
	return cluster, resource, err
}

func withAPIVersion(kind k8sschema.GroupKind, apiVersion string) (k8sschema.GroupVersionKind, error) {
	parsed, err := k8sschema.ParseGroupVersion(apiVersion)
	// A group without a version, such as "batch.example.com", is parsed as a version.
	hasVersion := parsed.Version != "" && !strings.Contains(parsed.Version, ".")
	isOtherGroup := kind.Group != "" && kind.Group != parsed.Group
	if err != nil || !hasVersion || isOtherGroup {
		return k8sschema.GroupVersionKind{}, fmt.Errorf("%q is not an API version of %s: "+
			`use the kind's group and a version, such as "apps/v1", or omit api_version`, apiVersion, kind)
	}
	return parsed.WithKind(kind.Kind), nil
}

// sensitiveFields holds the parts of a Secret that go into sensitive attributes.
type sensitiveFields struct {
	// data omits binary values, because Terraform strings must be UTF-8.
	data        map[string]string
	dataBase64  map[string]string
	labels      map[string]string
	annotations map[string]string
}

// extractSensitive modifies a live object so that it is safe to print. It removes the managed fields, and a Secret's
// data and any copies of it. The returned maps are never nil, and are empty unless the object is a Secret.
func extractSensitive(live *unstructured.Unstructured) sensitiveFields {
	fields := sensitiveFields{
		data:        map[string]string{},
		dataBase64:  map[string]string{},
		labels:      map[string]string{},
		annotations: map[string]string{},
	}
	live.SetManagedFields(nil)
	if object.IDOf(live).GroupKind() != object.Secret {
		return fields
	}
	for key, value := range object.SecretData(live) {
		fields.dataBase64[key] = object.String(live.Object, "data", key)
		if utf8.ValidString(value) {
			fields.data[key] = value
		}
	}
	delete(object.Map(live.Object, "metadata", "annotations"), object.LastAppliedAnnotation)
	maps.Copy(fields.labels, live.GetLabels())
	maps.Copy(fields.annotations, live.GetAnnotations())
	for _, field := range []string{"labels", "annotations"} {
		for _, key := range redact.SensitiveMetadataKeys(live, field) {
			delete(object.Map(live.Object, "metadata", field), key)
		}
	}
	delete(live.Object, "data")
	return fields
}
