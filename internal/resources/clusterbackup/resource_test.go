package clusterbackup

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/zclconf/go-cty/cty"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/tftest"
)

const hosts = `hosts = { cp1 = { gone = true }, cp2 = { gone = true } }`

func TestOnlyPathAndTriggersTakeANewBackup(t *testing.T) {
	const arguments = "host = \"cp1\"\npath = \"a\"\ntriggers = { day = 1 }"
	r := tftest.Resource(t, NewResource(), hosts)
	state := r.Plan(arguments).Succeeded().Value.AsValueMap()
	state["created"] = cty.StringVal("2030-01-02T03:04:05Z")
	state["kubernetes_version"] = cty.StringVal("1.34.3")
	r.State = cty.ObjectVal(state)
	r.PlanIsEmpty(arguments)

	for _, changed := range []string{
		"host = \"cp1\"\npath = \"b\"\ntriggers = { day = 1 }",
		"host = \"cp1\"\npath = \"a\"\ntriggers = { day = 2 }",
		"host = \"cp1\"\npath = \"a\"\ntriggers = { day = unknown }",
	} {
		require.True(t, r.Plan(changed).Succeeded().RequiresReplace, changed)
	}
	updated := r.Apply("host = \"cp2\"\npath = \"a\"\ntriggers = { day = 1 }\ntimeout = \"1h\"").Succeeded()
	require.Equal(t, state["created"], updated.Value.GetAttr("created"))
}

func TestInvalidArguments(t *testing.T) {
	r := tftest.Resource(t, NewResource(), hosts)
	require.Contains(t, r.Validate("host = \"cp1\"\npath = \"backups/\"").Errors, "must name a file")
	require.Contains(t, r.Plan("host = \"cp3\"\npath = \"a\"").Errors, `"cp3" is not a key of the provider's hosts`)
	require.Contains(t, r.Apply("host = \"cp1\"\npath = \"a\"").Errors, "cp1 is marked as gone")
	require.True(t, r.State.IsNull())
}
