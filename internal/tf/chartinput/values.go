package chartinput

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/chart"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
)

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

// values merges the arguments. A later one overrides the earlier ones.
func (a *Arguments) values(ctx context.Context) (chart.Values, error) {
	values := chart.Values{}
	for i, text := range attr.Strings(a.Values) {
		if err := values.AddYAML(fmt.Sprintf("values[%d]", i), text); err != nil {
			return nil, diagnostics.InArgument("values", err)
		}
	}
	return values, errors.Join(
		AddSettings(ctx, values, "set", a.Set),
		a.addLists(ctx, values),
		AddSettings(ctx, values, "set_sensitive", a.SetSensitive),
	)
}

// AddSettings sets the values of an argument whose schema is a SettingsAttribute.
func AddSettings(ctx context.Context, values chart.Values, argument string, list types.List) error {
	settings, err := settingsIn(ctx, list)
	for _, s := range settings {
		if err := values.Set(s.Name, s.Value.ValueString(), chart.Type(s.Type.ValueString())); err != nil {
			return diagnostics.InArgument(argument, err)
		}
	}
	return err
}

func (a *Arguments) addLists(ctx context.Context, values chart.Values) error {
	var lists []struct {
		Name  string    `tfsdk:"name"`
		Value []*string `tfsdk:"value"`
	}
	err := diagnostics.AsError(a.SetList.ElementsAs(ctx, &lists, false))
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

// Secrets returns the values of a SettingsAttribute, both as they were written and as they reach the templates.
func Secrets(ctx context.Context, list types.List) (secrets []any, _ error) {
	settings, err := settingsIn(ctx, list)
	for _, s := range settings {
		// AddSettings reports a value that cannot be parsed.
		parsed, _ := chart.ParseValue(s.Value.ValueString(), chart.Type(s.Type.ValueString()))
		secrets = append(secrets, s.Value.ValueString(), parsed)
	}
	return secrets, err
}

// Settings returns the names of a SettingsAttribute with their values as they reach the templates.
func Settings(ctx context.Context, list types.List) (parsed []chart.Setting) {
	settings, _ := settingsIn(ctx, list) // AddSettings reports the errors.
	for _, s := range settings {
		value, _ := chart.ParseValue(s.Value.ValueString(), chart.Type(s.Type.ValueString()))
		parsed = append(parsed, chart.Setting{Name: s.Name, Value: value})
	}
	return parsed
}
