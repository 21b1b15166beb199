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

// liveReader is what the data sources of live objects share.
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
	attributes["api_version"] = schema.StringAttribute{
		MarkdownDescription: "Such as `apps/v1`. Defaults to the version that the server prefers.",
		Optional:            true,
	}
	return attributes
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
		resource, err := cluster.Client().Find(ctx, kind)
		return cluster, resource, err
	}
	version, err := k8sschema.ParseGroupVersion(m.APIVersion.ValueString())
	if err != nil || version.Version == "" || strings.Contains(version.Version, ".") || (kind.Group != "" && kind.Group != version.Group) {
		return nil, kube.Resource{}, diagnostics.InArgument("api_version", fmt.Errorf("%s is not an API version of %s", m.APIVersion, kind))
	}
	resource, err := cluster.Client().Resolve(ctx, version.WithKind(kind.Kind))
	return cluster, resource, err
}

// exposed is a live object, split into what may be printed and what is sensitive in a Secret.
type exposed struct {
	content             map[string]any
	text, encoded       map[string]string
	labels, annotations map[string]string
}

func exposedOf(live *unstructured.Unstructured) exposed {
	e := exposed{
		content: live.Object,
		text:    map[string]string{}, encoded: map[string]string{},
		labels: map[string]string{}, annotations: map[string]string{},
	}
	live.SetManagedFields(nil)
	if object.IDOf(live).GroupKind() != object.Secret {
		return e
	}
	e.text = object.SecretData(live)
	for key := range e.text {
		e.encoded[key] = object.Text(live.Object, "data", key)
	}
	maps.DeleteFunc(e.text, func(_, value string) bool { return !utf8.ValidString(value) })
	delete(object.Map(live.Object, "metadata", "annotations"), object.LastApplied)
	maps.Copy(e.labels, live.GetLabels())
	maps.Copy(e.annotations, live.GetAnnotations())
	for _, field := range []string{"labels", "annotations"} {
		for _, key := range redact.Copies(live, field) {
			delete(object.Map(live.Object, "metadata", field), key)
		}
	}
	delete(live.Object, "data")
	return e
}
