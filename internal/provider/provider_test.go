package provider

import (
	"bytes"
	"log/slog"
	"maps"
	"slices"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-log/tflogtest"
	"github.com/stretchr/testify/require"
)

func TestEveryKubernetesResourceCanBeListed(t *testing.T) {
	server := providerserver.NewProtocol6(New("test")())()
	schemas, err := server.GetProviderSchema(t.Context(), &tfprotov6.GetProviderSchemaRequest{})
	require.NoError(t, err)
	require.Empty(t, schemas.Diagnostics)
	hostResources := []string{"kubewright_host_setup", "kubewright_kubeadm_node", "kubewright_cluster_backup"}
	require.ElementsMatch(t,
		slices.AppendSeq(hostResources, maps.Keys(schemas.ListResourceSchemas)),
		slices.Collect(maps.Keys(schemas.ResourceSchemas)))
}

func TestMisspeltKeyFailsValidationAndConfiguration(t *testing.T) {
	const want = `kubernetes has no setting "hots". Did you mean "host"?`
	block := &tfprotov6.DynamicValue{
		JSON: []byte(`{"kubernetes": {"type": ["map", "string"], "value": {"hots": "a.test"}}}`),
	}
	server := providerserver.NewProtocol6(New("test")())()
	validated, err := server.ValidateProviderConfig(t.Context(), &tfprotov6.ValidateProviderConfigRequest{
		Config: block,
	})
	require.NoError(t, err)
	configured, err := server.ConfigureProvider(t.Context(), &tfprotov6.ConfigureProviderRequest{Config: block})
	require.NoError(t, err)
	for _, diags := range [][]*tfprotov6.Diagnostic{validated.Diagnostics, configured.Diagnostics} {
		require.Len(t, diags, 1)
		require.Equal(t, want, diags[0].Detail)
		require.Nil(t, diags[0].Attribute)
	}
}

func TestLogHandlerForwardsInfoAndAbove(t *testing.T) {
	var output bytes.Buffer
	ctx := tflogtest.RootLogger(t.Context(), &output)
	logger := slog.New(logHandler{})
	logger.DebugContext(ctx, "dropped")
	logger.InfoContext(ctx, "applied", "object", "ConfigMap/a")
	entries, err := tflogtest.MultilineJSONDecode(&output)
	require.NoError(t, err)
	require.Len(t, entries, 1)
	require.Subset(t, entries[0], map[string]any{"@message": "applied", "object": "ConfigMap/a"})
}
