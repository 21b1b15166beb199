package attr

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-validators/mapvalidator"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/host"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
)

// Descriptions of a step's attributes. The data source and the resource have the same steps, but their schemas have
// different Go types.
const (
	StepNameDescription  = "What errors, logs and `drift` call it. Defaults to its place, such as `steps[0]`."
	StepCheckDescription = "A script for `sh -e` that succeeds if there is nothing to do. It must change nothing."
	StepRunDescription   = "A script for `sh -e`."
	StepSudoDescription  = "Run both as root. Defaults to `false`."
	StepEnvDescription   = "Variables for both. Their values need no quoting, and those of four characters or more are hidden wherever output is shown."
)

// StepEnvValidators validate the env attribute of a step.
var StepEnvValidators = []validator.Map{mapvalidator.NoNullValues(), mapvalidator.KeysAre(Matching(`^[A-Za-z_]\w*$`, "must be the name of a variable"))}

type stepModel struct {
	Name  types.String `tfsdk:"name"`
	Check types.String `tfsdk:"check"`
	Run   types.String `tfsdk:"run"`
	Sudo  types.Bool   `tfsdk:"sudo"`
	Env   types.Map    `tfsdk:"env"`
}

// ReadSteps converts a steps argument into host steps.
func ReadSteps(ctx context.Context, list types.List) (steps []host.Step, err error) {
	var models []stepModel
	err = diagnostics.AsError(list.ElementsAs(ctx, &models, false))
	for i, m := range models {
		env, exports := StringMap(m.Env), ""
		for _, name := range slices.Sorted(maps.Keys(env)) {
			exports += remote.Script("export %s; ", name+"="+env[name])
		}
		script := func(text types.String) string {
			if strings.TrimSpace(text.ValueString()) == "" {
				return ""
			}
			return exports + FileText(text)
		}
		steps = append(steps, host.Step{
			Name: cmp.Or(m.Name.ValueString(), fmt.Sprintf("steps[%d]", i)), Check: script(m.Check), Run: script(m.Run),
			Sudo: m.Sudo.ValueBool(), Key: m.Name.ValueString(), Secrets: slices.Collect(maps.Values(env)),
		})
	}
	return steps, err
}
