package attr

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

// Descriptions of the attributes of a wait_for entry.
const (
	ConditionDescription = "The type of a condition in the object's status, such as `Available`."
	PathDescription      = "A JSONPath without braces, such as `.status.phase`."
	ValueDescription     = "The value to wait for. Defaults to `True` for a condition, and to any value for a path."
)

// ConditionValidators validate the condition attribute of a wait_for entry.
var ConditionValidators = []validator.String{
	stringvalidator.LengthAtLeast(1), stringvalidator.ExactlyOneOf(path.MatchRelative().AtParent().AtName("path")),
}

// WaitModel is a wait_for entry without its object attribute.
type WaitModel struct {
	Condition types.String `tfsdk:"condition"`
	Path      types.String `tfsdk:"path"`
	Value     types.String `tfsdk:"value"`
}

// Rule returns the readiness rule that the entry describes.
func (m WaitModel) Rule() (readiness.Rule, error) {
	if !m.Condition.IsNull() {
		condition, status, _ := strings.Cut(m.Condition.ValueString(), "=") // as kubectl wait spells it
		return readiness.Condition(condition, cmp.Or(m.Value.ValueString(), status, "True")), nil
	}
	field, err := object.ParsePath(m.Path.ValueString())
	return readiness.Field(field, m.Value.ValueStringPointer()), err
}
