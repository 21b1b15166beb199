package summary

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/stretchr/testify/require"
)

type keys = map[string]attr.Value

var (
	text    = types.StringValue
	unknown = types.StringUnknown()
	yes     = types.BoolValue(true)
)

func object(t *testing.T, attributes keys) types.Object {
	attributeTypes := map[string]attr.Type{}
	for name, value := range attributes {
		attributeTypes[name] = value.Type(t.Context())
	}
	return types.ObjectValueMust(attributeTypes, attributes)
}

func listOf(t *testing.T, attributes keys) types.List {
	element := object(t, attributes)
	return types.ListValueMust(element.Type(t.Context()), []attr.Value{element})
}

func TestDisks(t *testing.T) {
	deleted := text("deleted with the VM")
	orphan := object(t, keys{"propagation_policy": text("Orphan")})
	for name, test := range map[string]struct {
		disk, arguments keys
		source, fate    types.String
	}{
		"nothing set":    {keys{}, keys{}, text("blank"), deleted},
		"not kept":       {keys{"keep": types.BoolValue(false)}, keys{}, text("blank"), deleted},
		"kept":           {keys{"keep": yes}, keys{}, text("blank"), text("kept")},
		"image":          {keys{"image_url": text("a")}, keys{}, text("imported from a URL"), deleted},
		"registry":       {keys{"registry_image": text("a")}, keys{}, text("imported from a registry"), deleted},
		"clone":          {keys{"clone": text("a")}, keys{}, text("clone of a claim"), deleted},
		"claim":          {keys{"claim_name": text("a")}, keys{}, text("existing claim"), text("never deleted")},
		"on_destroy":     {keys{}, keys{"on_destroy": text("keep")}, text("blank"), text("kept")},
		"orphaned":       {keys{}, keys{"delete_options": orphan}, text("blank"), text("its claim is kept")},
		"unknown source": {keys{"image_url": unknown}, keys{}, unknown, deleted},
		"unknown keep":   {keys{"keep": types.BoolUnknown()}, keys{}, text("blank"), unknown},
		"kept anyway":    {keys{"keep": yes}, keys{"on_destroy": unknown}, text("blank"), text("kept")},
		"empty drive":    {keys{"type": text("cdrom")}, keys{}, text("empty drive"), deleted},
		"checksum": {
			keys{"image_url": text("a"), "checksum": text("b")}, keys{},
			text("imported from a URL, with a checksum"), deleted,
		},
		"container": {
			keys{"container_disk": text("a"), "keep": yes}, keys{},
			text("container image"), text("lost when the VM stops"),
		},
		"used": {
			keys{}, keys{"if_exists": text("use")},
			text("blank"), text("deleted with the VM, unless it existed before"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			test.disk["name"] = text("root")
			test.arguments["disks"] = listOf(t, test.disk)
			want := keys{"root": object(t, keys{"source": test.source, "fate": test.fate})}
			require.Equal(t, want, disks(object(t, test.arguments)).Elements())
		})
	}
}

func TestSummariesOfUnknownAndMissingArguments(t *testing.T) {
	require.True(t, disks(object(t, keys{"disks": unknown})).IsUnknown())
	require.True(t, disks(object(t, keys{"disks": listOf(t, keys{"name": unknown})})).IsUnknown())
	require.True(t, home(object(t, keys{"home": unknown})).IsUnknown())
	require.True(t, guards(object(t, keys{"steps": unknown})).IsUnknown())

	require.Empty(t, disks(object(t, keys{})).Elements())
	require.True(t, home(object(t, keys{})).IsNull())
	require.Empty(t, guards(object(t, keys{})).Elements())
}

// Orphaning keeps the PVC of a DataVolume. A home's PVC is deleted directly, so orphaning does not keep it.
func TestOrphaningDoesNotKeepAHome(t *testing.T) {
	summary := home(object(t, keys{
		"home":           object(t, keys{"capacity": text("1Gi")}),
		"delete_options": object(t, keys{"propagation_policy": text("Orphan")}),
	}))
	require.Equal(t, keys{"source": text("blank"), "fate": text("deleted with the VM")}, summary.Attributes())
}

func TestGuards(t *testing.T) {
	noMode := text("no mode: if new, every user can read it")
	noCheck := text("no check: runs once, whatever is on the host")
	for name, test := range map[string]struct{ mode, check, file, step types.String }{
		"set":     {text("0600"), text("true"), text("has a mode"), text("runs if its check fails")},
		"null":    {types.StringNull(), types.StringNull(), noMode, noCheck},
		"blank":   {types.StringNull(), text(" \n"), noMode, noCheck},
		"unknown": {unknown, unknown, unknown, unknown},
	} {
		t.Run(name, func(t *testing.T) {
			summary := guards(object(t, keys{
				"files": listOf(t, keys{"mode": test.mode}),
				"steps": listOf(t, keys{"check": test.check}),
			}))
			require.Equal(t, keys{"files[0]": test.file, "steps[0]": test.step}, summary.Elements())
		})
	}
}
