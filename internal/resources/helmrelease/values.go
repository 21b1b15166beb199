package helmrelease

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/chart"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
)

// valuesModel holds the arguments that give a chart its values. A later field overrides the earlier fields.
type valuesModel struct {
	Values        types.List  `tfsdk:"values"`
	Set           types.List  `tfsdk:"set"`
	SetList       types.List  `tfsdk:"set_list"`
	SetSensitive  types.List  `tfsdk:"set_sensitive"`
	SetWO         types.List  `tfsdk:"set_wo"`
	SetWORevision types.Int64 `tfsdk:"set_wo_revision"`
}

// setting is an element of set, set_sensitive or set_wo.
type setting struct {
	Name  string       `tfsdk:"name"`
	Value types.String `tfsdk:"value"`
	Type  types.String `tfsdk:"type"`
}

func settingsIn(ctx context.Context, list types.List) (settings []setting, err error) {
	err = diagnostics.AsError(list.ElementsAs(ctx, &settings, false))
	return settings, err
}

// values merges all of the arguments except set_wo.
func (m *valuesModel) values(ctx context.Context) (chart.Values, error) {
	values := chart.Values{}
	for i, text := range attr.Strings(m.Values) {
		if err := values.AddYAML(fmt.Sprintf("values[%d]", i), text); err != nil {
			return nil, diagnostics.InArgument("values", err)
		}
	}
	return values, errors.Join(
		addSettings(ctx, values, "set", m.Set),
		m.addLists(ctx, values),
		addSettings(ctx, values, "set_sensitive", m.SetSensitive),
	)
}

func addSettings(ctx context.Context, values chart.Values, argument string, list types.List) error {
	settings, err := settingsIn(ctx, list)
	for _, s := range settings {
		if err := values.Set(s.Name, s.Value.ValueString(), chart.Type(s.Type.ValueString())); err != nil {
			return diagnostics.InArgument(argument, err)
		}
	}
	return err
}

func (m *valuesModel) addLists(ctx context.Context, values chart.Values) error {
	var lists []struct {
		Name  string    `tfsdk:"name"`
		Value []*string `tfsdk:"value"`
	}
	err := diagnostics.AsError(m.SetList.ElementsAs(ctx, &lists, false))
	for _, list := range lists {
		var texts []string
		for _, text := range list.Value {
			if text != nil {
				texts = append(texts, *text)
			}
		}
		if err := values.SetList(list.Name, texts); err != nil {
			return diagnostics.InArgument("set_list", err)
		}
	}
	return err
}

// writeOnlyNames returns the names in set_wo, in quotes. Removing the quotes would change the source_digest of existing
// releases.
func (m *valuesModel) writeOnlyNames() (names []string) {
	for _, entry := range m.SetWO.Elements() {
		names = append(names, entry.(types.Object).Attributes()["name"].String())
	}
	return names
}

// secrets returns the sensitive values, both as they were written and as they reach the templates.
func (m *valuesModel) secrets(ctx context.Context) (secrets []any, err error) {
	sensitive, sensitiveErr := settingsIn(ctx, m.SetSensitive)
	writeOnly, writeOnlyErr := settingsIn(ctx, m.SetWO)
	for _, s := range append(sensitive, writeOnly...) {
		// addSettings reports a value that cannot be parsed.
		parsed, _ := chart.ParseValue(s.Value.ValueString(), chart.Type(s.Type.ValueString()))
		secrets = append(secrets, s.Value.ValueString(), parsed)
	}
	return secrets, errors.Join(sensitiveErr, writeOnlyErr)
}
