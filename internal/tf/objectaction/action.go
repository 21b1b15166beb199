// Package objectaction implements the schema and invocation of the actions that work on one named object.
package objectaction

import (
	"cmp"
	"context"
	"maps"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/action/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/config"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// Action works on the workload or VM that its arguments name.
type Action struct {
	config.Data
	// Name is the action's type name without the provider's prefix.
	Name        string
	Description string
	// Verb and Target are what descriptions and errors call the work and its object, such as "restart" and "VM".
	Verb, Target string
	// Attributes are added to the shared arguments, or replace them.
	Attributes map[string]schema.Attribute
	// Run gets the whole configuration, so that it can read Attributes.
	Run func(ctx context.Context, scope *typed.Scope, meta typed.Meta, arguments types.Object) error
}

var _ action.ActionWithConfigure = (*Action)(nil)

// Metadata implements action.Action.
func (a *Action) Metadata(_ context.Context, req action.MetadataRequest, resp *action.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_" + a.Name
}

// Configure implements action.ActionWithConfigure.
func (a *Action) Configure(_ context.Context, req action.ConfigureRequest, _ *action.ConfigureResponse) {
	a.Load(req.ProviderData)
}

// Schema implements action.Action.
func (a *Action) Schema(_ context.Context, _ action.SchemaRequest, resp *action.SchemaResponse) {
	attributes := map[string]schema.Attribute{
		"cluster": schema.StringAttribute{MarkdownDescription: attr.ClusterDescription, Optional: true},
		"namespace": schema.StringAttribute{
			MarkdownDescription: "The namespace of the " + a.Target + ". Defaults to `default`.",
			Optional:            true,
			Validators:          []validator.String{attr.IsNamespace},
		},
		"name": schema.StringAttribute{
			MarkdownDescription: "The name of the " + a.Target + " to " + a.Verb + ".",
			Required:            true,
			Validators:          []validator.String{attr.IsName},
		},
		"wait": schema.BoolAttribute{
			MarkdownDescription: "Whether to wait until the " + a.Target + " is ready again. Defaults to `true`.",
			Optional:            true,
		},
		"timeout": schema.StringAttribute{
			MarkdownDescription: attr.TimeoutDescription + " It includes the wait.",
			Optional:            true,
			Validators:          []validator.String{attr.IsDuration},
		},
	}
	maps.Copy(attributes, a.Attributes)
	resp.Schema = schema.Schema{MarkdownDescription: a.Description, Attributes: attributes}
}

// Invoke implements action.Action.
func (a *Action) Invoke(ctx context.Context, req action.InvokeRequest, resp *action.InvokeResponse) {
	var arguments types.Object
	resp.Diagnostics.Append(req.Config.Get(ctx, &arguments)...)
	if resp.Diagnostics.HasError() {
		return
	}
	cluster, err := a.Clusters.Engine(attr.StringField(arguments, "cluster"))
	scope := &typed.Scope{Engine: cluster}
	scope.OnProgress = func(message string) { resp.SendProgress(action.InvokeProgressEvent{Message: message}) }
	if err == nil {
		err = a.invoke(ctx, scope, arguments)
	}
	diagnostics.Warn(&resp.Diagnostics, scope.Warnings)
	diagnostics.Report(&resp.Diagnostics, "Cannot "+a.Verb, err)
}

func (a *Action) invoke(ctx context.Context, scope *typed.Scope, arguments types.Object) error {
	// The schema has validated the duration, so parsing fails only if it is not set.
	timeout, _ := time.ParseDuration(attr.StringField(arguments, "timeout").ValueString())
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(timeout, attr.DefaultTimeout))
	defer cancel()

	scope.Wait = !types.BoolValue(false).Equal(arguments.Attributes()["wait"])
	meta := typed.Meta{
		Namespace: attr.OrDefault(attr.StringField(arguments, "namespace"), attr.DefaultNamespace).ValueString(),
		Name:      attr.StringField(arguments, "name").ValueString(),
	}
	return a.Run(kube.WithRetryPolicy(ctx, kube.LongRetry), scope, meta, arguments)
}
