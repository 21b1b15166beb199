package agentinjection

import (
	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/mapvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/objectvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/typedresource"
)

const defaultInitImage = "lightruncom/k8s-operator-init-java-agent-linux:latest"

func resourceSchema() schema.Schema {
	containers := attr.OptionalStringList("The containers that get the agent.")
	containers.Optional, containers.Required = false, true
	containers.Validators = append(containers.Validators, listvalidator.SizeAtLeast(1), listvalidator.UniqueValues())

	config := attr.OptionalStringMap("Settings for the agent's `agent.config`.") // The operator writes each as a line, unescaped.
	config.Validators = append(config.Validators,
		mapvalidator.KeysAre(attr.Matching(`^[^\s=]+$`, "must have no space or =")),
		mapvalidator.ValueStringsAre(attr.Matching(`^[^\r\n]*$`, "must be one line")))

	credential := func(description string) schema.Attribute {
		return schema.StringAttribute{
			MarkdownDescription: description, Required: true, WriteOnly: true, Sensitive: true, Validators: []validator.String{stringvalidator.LengthAtLeast(1)},
		}
	}
	return typedresource.Schema("The Lightrun Java agent in a Deployment or StatefulSet.", "LightrunJavaAgent", attr.IsName, map[string]schema.Attribute{
		"namespace": typedresource.NamespaceAttribute,
		"workload": schema.SingleNestedAttribute{
			MarkdownDescription: "The workload, in the same namespace.",
			Required:            true,
			Attributes: map[string]schema.Attribute{
				"kind": attr.OptionalString("`Deployment` (the default) or `StatefulSet`.", stringvalidator.OneOf("Deployment", "StatefulSet")),
				"name": attr.RequiredString("Its name.", attr.IsName),
			},
		},
		"containers":      containers,
		"server_hostname": attr.RequiredString("The Lightrun server, such as `app.lightrun.com`.", attr.Matching(`^[\w.-]+(:\d+)?$`, "must be a host name, without https:// or a path")),
		"secret_name": attr.OptionalString("An existing Secret with the keys `lightrun_key` and `pinned_cert_hash`.",
			attr.IsName, stringvalidator.ExactlyOneOf(path.MatchRoot("credentials_wo"))),
		"credentials_wo": schema.SingleNestedAttribute{
			MarkdownDescription: "Instead of `secret_name`: the values for a Secret named `<name>-lightrun`, kept out of state and plans. Needs `wo_version`.",
			Optional:            true, WriteOnly: true,
			Validators: []validator.Object{objectvalidator.AlsoRequires(path.MatchRoot("wo_version"))},
			Attributes: map[string]schema.Attribute{
				"lightrun_key":     credential("The agent's API key."),
				"pinned_cert_hash": credential("The hash of the server's certificate."),
			},
		},
		"wo_version":       attr.OptionalString("Change this to have `credentials_wo` written again, and the pods restarted.", stringvalidator.LengthAtLeast(1)),
		"restart_triggers": attr.OptionalStringMap("The pods are restarted when this changes. The operator restarts none for a changed Secret."),

		"agent_name":    attr.OptionalString("The name that the agent registers with."),
		"tags":          attr.OptionalStringList("The agent's tags."),
		"config":        config,
		"cli_flags":     attr.OptionalString("Flags for the agent, such as `--lightrun_extra_class_path=/app`."),
		"variable_name": attr.OptionalString("The variable that gets `-agentpath`. Defaults to `JAVA_TOOL_OPTIONS`.", attr.Matching(`^[A-Za-z_][\w.-]*$`, "must be the name of a variable")),

		"init_image":             attr.OptionalString("The image that holds the agent. Defaults to `"+defaultInitImage+"`.", stringvalidator.LengthAtLeast(1)),
		"init_image_pull_policy": attr.OptionalString("`Always`, `IfNotPresent` or `Never`.", stringvalidator.OneOf("Always", "IfNotPresent", "Never")),
		"shared_volume_name":     attr.OptionalString("The volume that the agent is copied to. Defaults to `lightrun-agent-init`.", attr.IsShortName),
		"shared_volume_path":     attr.OptionalString("Where the containers mount it. Defaults to `/lightrun`.", attr.Matching(`^/\S*$`, "must be an absolute path without spaces")),
		"secrets_as_files":       attr.OptionalBool("Give the init container the credentials as files rather than variables. Defaults to `true` where the operator can."),

		"status": attr.ComputedString("The operator's summary: `Ready` or `ReconcileFailed`; empty until it has seen the agent."),
	})
}
