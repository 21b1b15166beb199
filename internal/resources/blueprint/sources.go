package blueprint

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	fwattr "github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/kustomize"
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

// isWriteOnly checks wo_version, because state and plans lack the write-only arguments themselves.
func (m *sourceModel) isWriteOnly() bool { return !m.WOVersion.IsNull() }

// readsFiles reports whether the objects come from files, so that they can change while the arguments do not.
func (m *sourceModel) readsFiles() bool { return !m.Files.IsNull() || !m.Kustomize.IsNull() }

// sources returns the names of the source arguments that are set. It omits unknown arguments, which may become null.
func (m *sourceModel) sources() (set []string, anyUnknown bool) {
	for name, value := range map[string]fwattr.Value{
		"definition":    m.Definition,
		"yaml":          m.YAML,
		"files":         m.Files,
		"kustomize":     m.Kustomize,
		"definition_wo": m.DefinitionWO,
		"yaml_wo":       m.YAMLWO,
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
		return fmt.Errorf("%s are set, but a resource has exactly one source: keep only one of them",
			strings.Join(set, " and "))
	case len(set) == 0 && anyUnknown:
		return nil
	case len(set) == 0:
		return errors.New("the resource has no source: " +
			"set one of definition, yaml, files, kustomize, definition_wo and yaml_wo")
	case strings.HasSuffix(set[0], "_wo") && m.WOVersion.IsNull():
		return diagnostics.InArgument(set[0], errors.New("it needs wo_version, because a plan cannot detect "+
			"a change in a write-only value. Set wo_version, and change it whenever the value changes"))
	}
	return m.validateOptions(set[0])
}

// validateOptions rejects arguments that have no effect on the given source.
func (m *sourceModel) validateOptions(source string) error {
	for _, option := range []struct {
		name    string
		value   fwattr.Value
		sources []string
	}{
		{"wo_version", m.WOVersion, []string{"definition_wo", "yaml_wo"}},
		{"checksums", m.Checksums, []string{"files"}},
		{"template_variables", m.TemplateVariables, []string{"yaml", "yaml_wo", "files"}},
	} {
		isSet := !option.value.IsNull() && !option.value.IsUnknown()
		if isSet && !slices.Contains(option.sources, source) {
			return diagnostics.InArgument(option.name, fmt.Errorf("it goes with %s, not with %s: remove it",
				strings.Join(option.sources, " or "), source))
		}
	}
	return nil
}

func (m *sourceModel) documents(ctx context.Context) (documents []manifest.Document, err error) {
	if err := m.validate(); err != nil {
		return nil, err
	}
	set, _ := m.sources()
	source := set[0]
	variables := attr.StringMap(m.TemplateVariables)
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
		files := manifest.Files{
			Entries:   attr.Strings(m.Files),
			Checksums: attr.StringMap(m.Checksums),
			Variables: variables,
		}
		documents, err = files.Read(ctx)
	case "kustomize":
		documents, err = kustomize.Build(ctx, m.Kustomize.ValueString())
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
