package attr

import (
	"context"
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// As gives a type to any value that encodes as JSON. Attributes that it lacks are null.
func As(ctx context.Context, kind attr.Type, value any) (attr.Value, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	if kind.Equal(types.DynamicType) {
		var plain any
		if err := kjson.Unmarshal(data, &plain); plain == nil {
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
