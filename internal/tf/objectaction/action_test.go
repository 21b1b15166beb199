package objectaction

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/action/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

func TestArgumentsReachRun(t *testing.T) {
	for name, test := range map[string]struct {
		arguments       attr.Arguments
		namespace, kind string
		wait            bool
		timeout         time.Duration
	}{
		"defaults": {
			arguments: attr.Arguments{"name": "web"},
			namespace: "default",
			wait:      true,
			timeout:   attr.DefaultTimeout,
		},
		"all set": {
			arguments: attr.Arguments{"name": "web", "namespace": "shop", "wait": false, "timeout": "2h", "kind": "K"},
			namespace: "shop",
			kind:      "K",
			timeout:   2 * time.Hour,
		},
	} {
		t.Run(name, func(t *testing.T) {
			errRun := errors.New("the result of Run")
			a := &Action{Attributes: map[string]schema.Attribute{"kind": schema.StringAttribute{Optional: true}}}
			a.Run = func(ctx context.Context, scope *typed.Scope, meta typed.Meta, arguments types.Object) error {
				require.Equal(t, typed.Meta{Namespace: test.namespace, Name: "web"}, meta)
				require.Equal(t, test.wait, scope.Wait)
				require.Equal(t, test.kind, attr.StringField(arguments, "kind").ValueString())
				deadline, _ := ctx.Deadline()
				require.WithinDuration(t, time.Now().Add(test.timeout), deadline, time.Minute)
				return errRun
			}
			var resp action.SchemaResponse
			a.Schema(t.Context(), action.SchemaRequest{}, &resp)
			arguments, err := attr.ConvertTo(t.Context(), resp.Schema.Type(), test.arguments)
			require.NoError(t, err)
			require.ErrorIs(t, a.invoke(t.Context(), &typed.Scope{}, arguments.(types.Object)), errRun)
		})
	}
}

func TestTypeName(t *testing.T) {
	var resp action.MetadataResponse
	a := &Action{Name: "restart_vm"}
	a.Metadata(t.Context(), action.MetadataRequest{ProviderTypeName: "kubewright"}, &resp)
	require.Equal(t, "kubewright_restart_vm", resp.TypeName)
}
