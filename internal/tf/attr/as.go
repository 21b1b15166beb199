package attr

import (
	"context"
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// ConvertTo converts any value that encodes as JSON to a Terraform value of the given type. Missing attributes
// become null.
func ConvertTo(ctx context.Context, kind attr.Type, value any) (attr.Value, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	if kind.Equal(types.DynamicType) {
		var plain any
		err := kjson.Unmarshal(data, &plain)
		if plain == nil {
			return types.DynamicNull(), err
		}
		return types.DynamicValue(FromGo(ctx, plain)), nil
	}
	raw, err := tftypes.ValueFromJSONWithOpts(data, kind.TerraformType(ctx), tftypes.ValueFromJSONOpts{})
	if err != nil {
		return nil, err
	}
	return kind.ValueFromTerraform(ctx, raw)
}
