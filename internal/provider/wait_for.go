package provider

import (
	"cmp"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
)

const (
	conditionDescription = "The type of a condition in the object's status, such as `Available`."
	pathDescription      = "A JSONPath without braces, such as `.status.phase`."
	valueDescription     = "The value to wait for. Defaults to `True` for a condition, and to any value for a path."
)

var conditionValidators = []validator.String{
	stringvalidator.LengthAtLeast(1), stringvalidator.ExactlyOneOf(path.MatchRelative().AtParent().AtName("path")),
}

// waitModel is an entry of wait_for, but for the object that it is about.
type waitModel struct {
	Condition types.String `tfsdk:"condition"`
	Path      types.String `tfsdk:"path"`
	Value     types.String `tfsdk:"value"`
}

func (m waitModel) rule() (readiness.Rule, error) {
	if !m.Condition.IsNull() {
		condition, status, _ := strings.Cut(m.Condition.ValueString(), "=") // as kubectl wait spells it
		return readiness.Condition(condition, cmp.Or(m.Value.ValueString(), status, "True")), nil
	}
	field, err := object.ParsePath(m.Path.ValueString())
	return readiness.Field(field, m.Value.ValueStringPointer()), err
}
