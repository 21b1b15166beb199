package blueprint

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	fwattr "github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
)

// sourceModel is the part of a blueprint that says where its objects are.
type sourceModel struct {
	Definition        types.Dynamic `tfsdk:"definition"`
	YAML              types.String  `tfsdk:"yaml"`
	Files             types.List    `tfsdk:"files"`
	Kustomize         types.String  `tfsdk:"kustomize"`
	DefinitionWO      types.Dynamic `tfsdk:"definition_wo"`
	YAMLWO            types.String  `tfsdk:"yaml_wo"`
	WOVersion         types.String  `tfsdk:"wo_version"`
	Checksums         types.Map     `tfsdk:"checksums"`
	TemplateVariables types.Map     `tfsdk:"template_variables"`
}

// isWriteOnly goes by the version, as state and plans lack the write-only arguments themselves.
func (m *sourceModel) isWriteOnly() bool { return !m.WOVersion.IsNull() }

// hasOutsideSources reports whether the objects come from files, which the arguments do not show.
func (m *sourceModel) hasOutsideSources() bool { return !m.Files.IsNull() || !m.Kustomize.IsNull() }

// sources names the sources that are set. An unknown one may yet turn out null.
func (m *sourceModel) sources() (set []string, anyUnknown bool) {
	for name, value := range map[string]fwattr.Value{
		"definition": m.Definition, "yaml": m.YAML, "files": m.Files, "kustomize": m.Kustomize,
		"definition_wo": m.DefinitionWO, "yaml_wo": m.YAMLWO,
	} {
		if dynamic, ok := value.(types.Dynamic); ok && dynamic.UnderlyingValue() != nil {
			value = dynamic.UnderlyingValue()
		}
		if value.IsUnknown() {
			anyUnknown = true
		} else if !value.IsNull() {
			set = append(set, name)
		}
	}
	slices.Sort(set)
	return set, anyUnknown
}

func (m *sourceModel) validate() error {
	set, anyUnknown := m.sources()
	switch {
	case len(set) > 1:
		return fmt.Errorf("%s are set, but a resource has exactly one source", strings.Join(set, " and "))
	case len(set) == 0 && anyUnknown:
		return nil
	case len(set) == 0:
		return errors.New("set one of definition, yaml, files, kustomize, definition_wo and yaml_wo")
	case strings.HasSuffix(set[0], "_wo") && m.WOVersion.IsNull():
		return diagnostics.InArgument(set[0], errors.New("it needs wo_version, as no plan can see a write-only value change"))
	}
	for _, companion := range []struct {
		name    string
		value   fwattr.Value
		sources []string
	}{
		{"wo_version", m.WOVersion, []string{"definition_wo", "yaml_wo"}},
		{"checksums", m.Checksums, []string{"files"}},
		{"template_variables", m.TemplateVariables, []string{"yaml", "yaml_wo", "files"}},
	} {
		if !companion.value.IsNull() && !companion.value.IsUnknown() && !slices.Contains(companion.sources, set[0]) {
			return diagnostics.InArgument(companion.name, fmt.Errorf("it goes with %s, not with %s", strings.Join(companion.sources, " or "), set[0]))
		}
	}
	return nil
}

func (m *sourceModel) documents(ctx context.Context) (documents []manifest.Document, err error) {
	if err := m.validate(); err != nil {
		return nil, err
	}
	set, _ := m.sources()
	source, variables := set[0], attr.StringMap(m.TemplateVariables)
	switch source {
	case "definition":
		documents, err = fromDefinition(source, m.Definition)
	case "definition_wo":
		documents, err = fromDefinition(source, m.DefinitionWO)
	case "yaml":
		documents, err = manifest.FromYAML(source, m.YAML.ValueString(), variables)
	case "yaml_wo":
		documents, err = manifest.FromYAML(source, m.YAMLWO.ValueString(), variables)
	case "files":
		documents, err = manifest.Files{Entries: attr.Strings(m.Files), Checksums: attr.StringMap(m.Checksums), Variables: variables}.Read(ctx)
	case "kustomize":
		documents, err = manifest.FromKustomization(ctx, m.Kustomize.ValueString())
	}
	return documents, diagnostics.InArgument(source, err)
}

func fromDefinition(name string, definition types.Dynamic) ([]manifest.Document, error) {
	value, err := attr.ToGo(definition)
	if err != nil {
		return nil, err
	}
	return manifest.FromValue(name, value)
}
