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
	StepNameDescription = "The name of the step in errors, logs and `drift`. " +
		"Defaults to its position, such as `steps[0]`."
	StepCheckDescription = "A script that tests whether the step is already done. It runs with `sh -e`, and if it " +
		"succeeds, `run` is skipped. It must not change the host."
	StepRunDescription = "The script that does the step's work. It runs with `sh -e`, so it stops at the first " +
		"command that fails."
	StepSudoDescription = "Whether to run `check` and `run` as root, with sudo. Defaults to `false`."
	StepEnvDescription  = "Environment variables for `check` and `run`. The values need no shell quoting. " +
		"Values of four or more characters are hidden wherever the scripts' output is shown."
)

// StepEnvValidators validate the env attribute of a step.
var StepEnvValidators = []validator.Map{
	mapvalidator.NoNullValues(),
	mapvalidator.KeysAre(MatchesPattern(`^[A-Za-z_]\w*$`, "must be the name of a variable, such as HTTP_PROXY")),
}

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
		env := StringMap(m.Env)
		steps = append(steps, host.Step{
			Name:    cmp.Or(m.Name.ValueString(), fmt.Sprintf("steps[%d]", i)),
			Check:   scriptWithEnv(m.Check, env),
			Run:     scriptWithEnv(m.Run, env),
			Sudo:    m.Sudo.ValueBool(),
			Key:     m.Name.ValueString(),
			Secrets: slices.Collect(maps.Values(env)),
		})
	}
	return steps, err
}

// scriptWithEnv prefixes a script with commands that export the variables. It returns "" for a blank script.
func scriptWithEnv(script types.String, env map[string]string) string {
	if strings.TrimSpace(script.ValueString()) == "" {
		return ""
	}
	var exports strings.Builder
	for _, name := range slices.Sorted(maps.Keys(env)) {
		exports.WriteString(remote.Script("export %s; ", name+"="+env[name]))
	}
	return exports.String() + FileText(script)
}
