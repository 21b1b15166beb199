package diagnostics

import (
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// WithoutPremature drops the diagnostics about attributes of a value that is not known yet. The framework reads those
// as null, so it would refuse `disks = [var.disk]` for lacking a name. Terraform validates the value again later.
func WithoutPremature(diags []*tfprotov6.Diagnostic, config tftypes.Value) []*tfprotov6.Diagnostic {
	return slices.DeleteFunc(diags, func(d *tfprotov6.Diagnostic) bool {
		reached, remaining, _ := tftypes.WalkAttributePath(config, d.Attribute)
		value, isValue := reached.(tftypes.Value)
		return isValue && !value.IsKnown() && len(remaining.Steps()) > 0
	})
}
