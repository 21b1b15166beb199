package provider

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
	"github.com/kubewright/terraform-provider-kubewright/internal/tfvalue"
)

// The steps of the data source and of the resource are the same, but their schemas' types are not.
const (
	stepNameDescription  = "What errors, logs and `drift` call it. Defaults to its place, such as `steps[0]`."
	stepCheckDescription = "A script for `sh -e` that succeeds if there is nothing to do. It must change nothing."
	stepRunDescription   = "A script for `sh -e`."
	stepSudoDescription  = "Run both as root. Defaults to `false`."
	stepEnvDescription   = "Variables for both. Their values need no quoting, and those of four characters or more are hidden wherever output is shown."
)

var stepEnvValidators = []validator.Map{mapvalidator.NoNullValues(), mapvalidator.KeysAre(matching(`^[A-Za-z_]\w*$`, "must be the name of a variable"))}

type stepModel struct {
	Name  types.String `tfsdk:"name"`
	Check types.String `tfsdk:"check"`
	Run   types.String `tfsdk:"run"`
	Sudo  types.Bool   `tfsdk:"sudo"`
	Env   types.Map    `tfsdk:"env"`
}

func stepsIn(ctx context.Context, list types.List) (steps []host.Step, err error) {
	var models []stepModel
	err = asError(list.ElementsAs(ctx, &models, false))
	for i, m := range models {
		env, exports := tfvalue.StringMap(m.Env), ""
		for _, name := range slices.Sorted(maps.Keys(env)) {
			exports += remote.Script("export %s; ", name+"="+env[name])
		}
		script := func(text types.String) string {
			if strings.TrimSpace(text.ValueString()) == "" {
				return ""
			}
			return exports + fileText(text)
		}
		steps = append(steps, host.Step{
			Name: cmp.Or(m.Name.ValueString(), fmt.Sprintf("steps[%d]", i)), Check: script(m.Check), Run: script(m.Run),
			Sudo: m.Sudo.ValueBool(), Key: m.Name.ValueString(), Secrets: slices.Collect(maps.Values(env)),
		})
	}
	return steps, err
}
