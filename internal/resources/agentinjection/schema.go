package agentinjection

import (
	"maps"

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

const description = "Adds the Lightrun Java agent to a Deployment or a StatefulSet. The resource manages a " +
	"LightrunJavaAgent, and the Lightrun operator, which must be installed, patches the workload. Creating or " +
	"destroying the resource restarts the workload's pods, as do most changes."

func resourceSchema() schema.Schema {
	attributes := map[string]schema.Attribute{
		"namespace":  typedresource.NamespaceAttribute,
		"workload":   workloadAttribute(),
		"containers": containersAttribute(),
		"status": attr.ComputedString("The result of the operator's last reconcile: `Ready` or `ReconcileFailed`. " +
			"It is empty until the operator has seen the agent."),
	}
	maps.Copy(attributes, connectionAttributes())
	maps.Copy(attributes, agentAttributes())
	maps.Copy(attributes, initContainerAttributes())
	return typedresource.Schema(description, "LightrunJavaAgent", attr.IsName, attributes)
}

func workloadAttribute() schema.Attribute {
	return schema.SingleNestedAttribute{
		MarkdownDescription: "The workload that gets the agent. It must be in the agent's namespace, and can have " +
			"only one agent. Changing it removes the agent from the previous workload.",
		Required: true,
		Attributes: map[string]schema.Attribute{
			"kind": attr.OptionalString(
				"The workload's kind: `Deployment` (the default) or `StatefulSet`. "+
					"A StatefulSet needs version 0.3.9 or later of the operator.",
				stringvalidator.OneOf("Deployment", "StatefulSet")),
			"name": attr.RequiredString("The workload's name.", attr.IsName),
		},
	}
}

func containersAttribute() schema.Attribute {
	containers := attr.OptionalStringList("The names of the workload's containers that get the agent. " +
		"Removing a name recreates the LightrunJavaAgent, so that the operator restores that container.")
	containers.Optional = false
	containers.Required = true
	containers.Validators = append(containers.Validators, listvalidator.SizeAtLeast(1), listvalidator.UniqueValues())
	return containers
}

func connectionAttributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"server_hostname": attr.RequiredString(
			"The host name of the Lightrun server, such as `app.lightrun.com`. It may include a port.",
			attr.MatchesPattern(`^[\w.-]+(:\d+)?$`, "must be a host name, without https:// or a path")),
		"secret_name": attr.OptionalString(
			"The name of an existing Secret in the agent's namespace that has the keys `lightrun_key` and "+
				"`pinned_cert_hash`. Set exactly one of `secret_name` and `credentials_wo`.",
			attr.IsName, stringvalidator.ExactlyOneOf(path.MatchRoot("credentials_wo"))),
		"credentials_wo": schema.SingleNestedAttribute{
			MarkdownDescription: "The agent's credentials, as an alternative to `secret_name`. They are written to " +
				"a Secret named `<name>-lightrun`, and never to the state or a plan. They require `wo_version`.",
			Optional:   true,
			WriteOnly:  true,
			Validators: []validator.Object{objectvalidator.AlsoRequires(path.MatchRoot("wo_version"))},
			Attributes: map[string]schema.Attribute{
				"lightrun_key":     credentialAttribute("The agent's API key."),
				"pinned_cert_hash": credentialAttribute("The hash of the Lightrun server's certificate."),
			},
		},
		"wo_version": attr.OptionalString(
			"Any text that identifies the current `credentials_wo`. Terraform cannot detect a change to a "+
				"write-only value, so change this to write the credentials again and restart the pods.",
			stringvalidator.LengthAtLeast(1)),
		"restart_triggers": attr.OptionalStringMap(
			"Any values whose change must restart the workload's pods. Use it when you change the Secret in " +
				"`secret_name`, because the operator does not restart the pods for that."),
	}
}

func credentialAttribute(description string) schema.Attribute {
	return schema.StringAttribute{
		MarkdownDescription: description,
		Required:            true,
		WriteOnly:           true,
		Sensitive:           true,
		Validators:          []validator.String{stringvalidator.LengthAtLeast(1)},
	}
}

func agentAttributes() map[string]schema.Attribute {
	config := attr.OptionalStringMap("Settings for the agent's `agent.config` file. " +
		"A key cannot contain whitespace or `=`, and a value must be a single line.")
	// The operator writes each setting as one line, without escaping.
	config.Validators = append(config.Validators,
		mapvalidator.KeysAre(attr.MatchesPattern(`^[^\s=]+$`, "must not contain whitespace or =")),
		mapvalidator.ValueStringsAre(attr.MatchesPattern(`^[^\r\n]*$`, "must be one line")))

	return map[string]schema.Attribute{
		"agent_name": attr.OptionalString("The name with which the agent registers on the Lightrun server."),
		"tags":       attr.OptionalStringList("The tags with which the agent registers on the Lightrun server."),
		"config":     config,
		"cli_flags": attr.OptionalString("Command-line flags for the agent, such as " +
			"`--lightrun_extra_class_path=/app`. They need version 0.1.3 or later of the operator."),
		"variable_name": attr.OptionalString(
			"The environment variable to which the operator appends the JVM's `-agentpath` argument. The container "+
				"must not set it with `valueFrom`. Defaults to `"+defaultVariable+"`.",
			attr.MatchesPattern(`^[A-Za-z_][\w.-]*$`, "must be the name of an environment variable")),
	}
}

func initContainerAttributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"init_image": attr.OptionalString(
			"The image of the init container that installs the agent. Defaults to `"+defaultInitImage+"`.",
			stringvalidator.LengthAtLeast(1)),
		"init_image_pull_policy": attr.OptionalString(
			"The pull policy for `init_image`: `Always`, `IfNotPresent` or `Never`. "+
				"Setting it needs version 0.3.10 or later of the operator.",
			stringvalidator.OneOf("Always", "IfNotPresent", "Never")),
		"shared_volume_name": attr.OptionalString(
			"The name of the pod volume into which the init container copies the agent. "+
				"Defaults to `"+defaultVolumeName+"`.",
			attr.IsDNSLabel),
		"shared_volume_path": attr.OptionalString(
			"The path at which the containers mount the agent's volume. Defaults to `"+defaultVolumePath+"`.",
			attr.MatchesPattern(`^/\S*$`, "must be an absolute path without spaces")),
		"secrets_as_files": attr.OptionalBool(
			"Whether the init container gets the credentials as mounted files instead of environment variables. " +
				"Defaults to `true` if the operator supports it, which it does from version 0.3.13."),
	}
}
