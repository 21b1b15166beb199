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
	ConditionDescription = "The type of the status condition to wait for, such as `Available`."
	PathDescription      = "The path of a field in the object, as a JSONPath without braces, such as `.status.phase`."
	ValueDescription     = "The value to wait for. With `condition` it defaults to `True`. " +
		"With `path`, any value is accepted by default."
)

// ConditionValidators validate the condition attribute of a wait_for entry.
var ConditionValidators = []validator.String{
	stringvalidator.LengthAtLeast(1),
	stringvalidator.ExactlyOneOf(path.MatchRelative().AtParent().AtName("path")),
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
		condition, status, _ := strings.Cut(m.Condition.ValueString(), "=") // The syntax of `kubectl wait`.
		return readiness.Condition(condition, cmp.Or(m.Value.ValueString(), status, "True")), nil
	}
	field, err := object.ParsePath(m.Path.ValueString())
	return readiness.Field(field, m.Value.ValueStringPointer()), err
}
