package attr

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/host"
)

func TestValidators(t *testing.T) {
	for name, test := range map[string]struct {
		check          StringCheck
		valid, invalid string
		want           string
	}{
		"location":         {IsPathOrURL, "a.yaml", "kind: Secret\n", "not a path or URL"},
		"duration":         {IsDuration, "90s", "0s", "must be a duration"},
		"quantity":         {IsQuantity, "500m", "-1", "must be a quantity"},
		"size":             {IsSize, "10Gi", "10", "must be a size with its unit"},
		"selector":         {IsLabelSelector, "a=b,c!=d", "a in b", "expected: '('"},
		"namespaced name":  {IsNamespacedName, "shop/web", "a/b/c", "must be a name, or namespace/name"},
		"name":             {IsName, "a.b", "A", "not the name of an object"},
		"short name":       {IsDNSLabel, "a", "a.b", "not a name that fits a label"},
		"namespace":        {IsNamespace, "shop", "a.b", "not the name of a namespace"},
		"label key":        {IsLabelKey, "a.test/b", "a b", "not the key of a label"},
		"absolute path":    {IsAbsolutePath, "/etc/a", "/etc/", "must be an absolute path"},
		"owner":            {IsOwner, "me:staff", "a:b:c", "must be user or user:group"},
		"mode":             {IsMode, "0644", "0648", "must be octal"},
		"image repository": {IsImageRepository, "a.test:5000/b", "https://a.test", "without a scheme"},
	} {
		t.Run(name, func(t *testing.T) {
			validate := func(value types.String) validator.StringResponse {
				var resp validator.StringResponse
				req := validator.StringRequest{Path: path.Root("a"), ConfigValue: value}
				test.check.ValidateString(t.Context(), req, &resp)
				return resp
			}
			require.Empty(t, validate(types.StringNull()).Diagnostics)
			require.Empty(t, validate(types.StringUnknown()).Diagnostics)
			require.Empty(t, validate(types.StringValue(test.valid)).Diagnostics)
			diags := validate(types.StringValue(test.invalid)).Diagnostics
			require.Len(t, diags, 1)
			require.Equal(t, "Invalid a", diags[0].Summary())
			require.Contains(t, diags[0].Detail(), test.want)
		})
	}
}

func listOf(t *testing.T, listType attr.Type, elements any) types.List {
	t.Helper()
	value, err := ConvertTo(t.Context(), listType, elements)
	require.NoError(t, err)
	return value.(types.List)
}

func TestReadSteps(t *testing.T) {
	listType := types.ListType{ElemType: types.ObjectType{AttrTypes: map[string]attr.Type{
		"name":  types.StringType,
		"check": types.StringType,
		"run":   types.StringType,
		"sudo":  types.BoolType,
		"env":   types.MapType{ElemType: types.StringType},
	}}}
	steps, err := ReadSteps(t.Context(), listOf(t, listType, []Arguments{
		{"name": "first", "run": "\ufeffa\r\nb", "sudo": true},
		{"run": "c", "check": " \n", "env": map[string]string{"B": "two words", "A": "1"}},
	}))
	require.NoError(t, err)
	require.Equal(t, host.Step{Name: "first", Key: "first", Run: "a\nb", Sudo: true}, steps[0])
	require.Equal(t, "steps[1]", steps[1].Name)
	require.Empty(t, steps[1].Key)
	require.Empty(t, steps[1].Check)
	require.Regexp(t, `^export '?A=1'?; export 'B=two words'; c$`, steps[1].Run)
	require.ElementsMatch(t, []string{"1", "two words"}, steps[1].Secrets)
}

func TestReadTaints(t *testing.T) {
	for name, test := range map[string]struct {
		arguments []Arguments
		want      []corev1.Taint
	}{
		"null":  {nil, nil},
		"empty": {[]Arguments{}, []corev1.Taint{}},
		"one":   {[]Arguments{{"key": "a", "effect": "NoSchedule"}}, []corev1.Taint{{Key: "a", Effect: "NoSchedule"}}},
	} {
		taints, err := ReadTaints(t.Context(), listOf(t, Taints("").GetType(), test.arguments))
		require.NoError(t, err, name)
		require.Equal(t, test.want, taints, name)
	}
}

func TestTolerationsSurviveAnImport(t *testing.T) {
	want := []corev1.Toleration{
		{Operator: "Exists"},
		{Key: "a", Value: "b", Effect: "NoExecute", TolerationSeconds: new(int64(0))},
	}
	var models []TolerationModel
	list := listOf(t, Tolerations("").GetType(), TolerationArguments(want))
	require.Empty(t, list.ElementsAs(t.Context(), &models, false))
	require.True(t, models[0].Key.IsNull())
	require.Equal(t, want, ReadTolerations(models))
}

func TestSameIgnoresTypes(t *testing.T) {
	tuple, err := ConvertTo(t.Context(), types.DynamicType, []string{"a"})
	require.NoError(t, err)
	require.True(t, SameContent(tuple, FromStrings("a")))
	require.False(t, SameContent(tuple, FromStrings("b")))
	require.True(t, SameContent(nil, types.StringNull()))
	require.False(t, SameContent(types.StringUnknown(), types.StringUnknown()))
}

func TestObserve(t *testing.T) {
	old := types.StringValue("old")
	live := types.StringValue("live")
	for _, test := range []struct {
		refresh      bool
		before, want types.String
	}{
		{true, old, live},
		{false, old, old},
		{false, types.StringUnknown(), live},
	} {
		Observe(Observer{Refresh: test.refresh}, &test.before, live)
		require.Equal(t, test.want, test.before)
	}
}

func TestStrings(t *testing.T) {
	require.Equal(t, []string{"a", "b"}, Strings(FromStrings("a", "b")))
	require.Equal(t, map[string]string{"a": "b"}, StringMap(FromStringMap(map[string]string{"a": "b"})))
	require.False(t, FromStringMap(nil).IsNull())
	require.Nil(t, StringMap(types.MapUnknown(types.StringType)))
	require.Equal(t, " secret ", Password(types.StringValue("\ufeff secret \r\n")))
}
