package blueprint

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/fieldtree"
	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/patch"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/lifecycle"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/outputs"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/patches"
)

type model struct {
	lifecycle.SharedModel
	sourceModel
	outputs.Model
	Namespace         types.String `tfsdk:"namespace"`
	Patches           types.List   `tfsdk:"patches"`
	OwnImportedFields types.Bool   `tfsdk:"own_imported_fields"`

	SourceDigest types.String `tfsdk:"source_digest"`
}

// Identity names the blueprint's first object in alphabetical order. An import by identity reads only that object.
func (m *model) Identity() map[string]types.String {
	names := append(slices.Sorted(maps.Keys(m.Objects.Elements())), "")
	return map[string]types.String{"cluster": m.Cluster, "object": types.StringValue(names[0])}
}

// declare adds the objects and the expectations to a declaration. The configuration must have no unknown values.
func (m *model) declare(ctx context.Context, declaration *engine.Declaration) (err error) {
	declaration.Namespace = cmp.Or(m.Namespace.ValueString(), attr.DefaultNamespace)
	declaration.OwnImported = m.OwnImportedFields.ValueBool()
	declaration.Expectations, err = m.Expectations(ctx)
	if err != nil {
		return err
	}
	patchList, err := patches.Read(ctx, m.Patches)
	if err != nil {
		return err
	}
	documents, err := m.documents(ctx)
	if err != nil {
		return err
	}
	var visibilityOf func(manifest.Document) *fieldtree.Visibility
	if m.readsFiles() && !declaration.ShowValues {
		visibilityOf = fileVisibility(documents, len(patchList) > 0)
	}
	if documents, err = patch.Documents(ctx, patchList, declaration.Namespace, documents); err != nil {
		return diagnostics.InArgument("patches", err)
	}
	declaration.Objects = engine.Objects(documents...)
	for i, document := range documents {
		if visibilityOf != nil {
			declaration.Objects[i].Visibility = visibilityOf(document)
		}
	}
	if m.isWriteOnly() {
		version := m.writeOnlyVersion(patchList)
		for i := range declaration.Objects {
			declaration.Objects[i].WriteOnlyVersion = &version
		}
	}
	return nil
}

// isAllFromDisk reports whether no Terraform expression has a part in the objects.
func (m *model) isAllFromDisk() bool {
	return m.readsFiles() && m.TemplateVariables.IsNull() && len(m.Patches.Elements()) == 0
}

// writeOnlyVersion stands for the content of write-only objects, so it covers every stored argument that changes them.
func (m *model) writeOnlyVersion(patchList []patch.Patch) string {
	version := fmt.Appendf(nil, "%q %q", m.WOVersion.ValueString(), attr.StringMap(m.TemplateVariables))
	for _, p := range patchList {
		version = fmt.Appendf(version, " %q %q", p.Target, p.Text)
	}
	return string(version)
}

// planWithoutObjects plans the computed attributes while the objects are unknown.
func (m *model) planWithoutObjects() {
	m.PlanUnknown()
	m.SourceDigest = types.StringNull()
	if m.readsFiles() {
		m.SourceDigest = types.StringUnknown()
	}
}

// digestOf returns the value of source_digest for a plan.
func (m *model) digestOf(plan *engine.Plan) types.String {
	if !m.readsFiles() {
		return types.StringNull()
	}
	return types.StringValue(plan.Digest())
}

// matchesSources reports whether the files declare the same objects as when this model was planned.
func (m *model) matchesSources(plan *engine.Plan) bool {
	return m.SourceDigest.Equal(m.digestOf(plan))
}
