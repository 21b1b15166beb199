package acceptance

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	framework "github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/provider"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/config"
)

// storedMarker is for the sensitive arguments, which Terraform itself keeps in state and plans.
// Write-only arguments and the provider's credentials get marker.
const storedMarker = "STORED-5b1e8d"

// secretScene checks that secret inputs never leak. Its configuration sets them to var.stored, var.unstored or
// local.credential, which all contain a marker. local.credential is exactly marker in rounds 1 and 2.
type secretScene struct {
	// inputs are the paths of the sensitive and write-only attributes that the scene sets.
	inputs []string
	// setUp writes a configuration that applies in round 1. Round 2 has other values, which the server rejects,
	// quoting them if it can. In round 3 the provider's credentials are wrong, and in round 4 they are malformed.
	setUp func(*testing.T, *acctest.Workspace)
	// failures has the phrases that the errors of each round must contain, starting with round 2.
	failures [][]string
}

// typedProvider shows the keys of the provider block, which the dynamic attributes hide.
type typedProvider struct {
	framework.ProviderWithEphemeralResources
}

func (typedProvider) Schema(_ context.Context, _ framework.SchemaRequest, resp *framework.SchemaResponse) {
	resp.Schema = config.Schema()
}

func TestEverySecretInputHasAScene(t *testing.T) {
	typed := typedProvider{provider.New("test")().(framework.ProviderWithEphemeralResources)}
	server := providerserver.NewProtocol6(typed)()
	schemas, err := server.GetProviderSchema(t.Context(), &tfprotov6.GetProviderSchemaRequest{})
	require.NoError(t, err)
	inputs := secretInputs("provider", schemas.Provider.Block.Attributes)
	for prefix, types := range map[string]map[string]*tfprotov6.Schema{
		"": schemas.ResourceSchemas, "data.": schemas.DataSourceSchemas, "ephemeral.": schemas.EphemeralResourceSchemas,
	} {
		for name, schema := range types {
			require.Empty(t, schema.Block.BlockTypes, "blocks are not searched")
			shortName := prefix + strings.TrimPrefix(name, "kubewright_")
			inputs = append(inputs, secretInputs(shortName, schema.Block.Attributes)...)
		}
	}
	for i, input := range inputs { // The default cluster is read like any other.
		inputs[i] = strings.Replace(input, "provider.kubernetes.", "provider.clusters.", 1)
	}
	notSecret := []string{"kubeadm_node.control_planes_wo"} // It is write-only so that a change plans no update.
	covered := slices.Concat(clusterScene.inputs, hostScene.inputs, notSecret)
	require.ElementsMatch(t, slices.Compact(slices.Sorted(slices.Values(inputs))), covered)
}

func secretInputs(parent string, attributes []*tfprotov6.SchemaAttribute) (paths []string) {
	for _, attribute := range attributes {
		path := parent + "." + attribute.Name
		switch {
		case !attribute.Optional && !attribute.Required:
		case attribute.Sensitive || attribute.WriteOnly:
			paths = append(paths, path)
		case attribute.NestedType != nil:
			paths = append(paths, secretInputs(path, attribute.NestedType.Attributes)...)
		}
	}
	return paths
}

// TestWithOperatorCRDs plays clusterScene.
func TestNoSecretHostInputLeaks(t *testing.T) { hostScene.play(t, acctest.NewWorkspace(t)) }

func (s secretScene) play(t *testing.T, w *acctest.Workspace) {
	s.setUp(t, w)
	configuration := w.Read("provider.tf") + w.Read("main.tf")
	for _, input := range s.inputs {
		name := input[strings.LastIndex(input, ".")+1:]
		require.Regexp(t, `\b`+name+` += .*(var\.(un)?stored|local\.credential)`, configuration)
	}
	w.Write("variables.tf", fmt.Sprintf(`
		variable "unstored" { ephemeral = true }
		variable "stored" { sensitive = true }
		variable "round" { type = number }
		locals { credential = var.round < 3 ? substr(var.unstored, 0, %d) : var.unstored }`, len(marker)))
	inRound := func(round int) {
		w.Env = []string{
			fmt.Sprint("TF_VAR_round=", round),
			fmt.Sprint("TF_VAR_unstored=", marker, "-", round),
			fmt.Sprint("TF_VAR_stored=", storedMarker, "-", round),
			"TF_LOG=DEBUG",
			"TF_LOG_PATH=" + w.Path("debug.log"),
		}
	}
	both := slices.Concat(markerForms, formsOf(storedMarker))

	inRound(1)
	w.Plan("-out", "plan").Lacks(both...)
	requireNoMarker(t, "the saved plan", unzip(t, w.Path("plan")))
	w.Run(0, "apply", "plan").Lacks(both...)
	requireCleanState(t, w)
	for i, phrases := range s.failures {
		inRound(2 + i)
		w.ApplyFails().Lacks(both...).Has(phrases...)
		requireCleanState(t, w)
	}
	inRound(1)
	w.Destroy().Lacks(both...)

	require.Contains(t, w.Read("debug.log"), "provider.terraform-provider-kubewright")
	for line := range strings.Lines(w.Read("debug.log")) {
		for _, form := range both {
			require.NotContains(t, line, form, "the debug log")
		}
	}
}

// requireCleanState fails if state has marker, or if private state, which only the provider writes, has either marker.
func requireCleanState(t *testing.T, w *acctest.Workspace) {
	t.Helper()
	requireNoMarker(t, "state", w.Read("terraform.tfstate"))
	var state struct {
		Resources []struct{ Instances []struct{ Private []byte } }
	}
	require.NoError(t, json.Unmarshal([]byte(w.Read("terraform.tfstate")), &state))
	for _, resource := range state.Resources {
		for _, instance := range resource.Instances {
			private := string(instance.Private)
			if strings.Contains(private, `"inventory"`) {
				private += inventoryText(t, instance.Private)
			}
			for _, form := range slices.Concat(markerForms, formsOf(storedMarker)) {
				require.NotContains(t, private, form, "private state")
			}
		}
	}
}
