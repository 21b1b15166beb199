// Package manifestdecode implements the manifest_decode function.
package manifestdecode

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
)

type manifestDecode struct{}

// New returns the function.
func New() function.Function { return manifestDecode{} }

func (manifestDecode) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = "manifest_decode"
}

func (manifestDecode) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	resp.Definition = function.Definition{
		Summary: "Parses YAML text into a list of Kubernetes objects",
		MarkdownDescription: "Parses any number of YAML documents, and returns a list of the Kubernetes objects in " +
			"them. The text is checked as strictly as the `yaml` argument of `kubewright_blueprint_resource`. " +
			"Empty documents are skipped, and an object of kind `List` is replaced by its items.",
		Parameters: []function.Parameter{function.StringParameter{
			Name:                "yaml",
			MarkdownDescription: "The YAML text. Separate documents with `---`.",
		}},
		Return: function.DynamicReturn{},
	}
}

func (manifestDecode) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	var text string
	resp.Error = req.Arguments.Get(ctx, &text)
	if resp.Error != nil {
		return
	}
	documents, err := manifest.Decode("yaml", text)
	if err != nil {
		resp.Error = function.NewArgumentFuncError(0, err.Error())
		return
	}
	objects := make([]any, len(documents))
	for i, document := range documents {
		objects[i] = document.Object.Object
	}
	resp.Error = resp.Result.Set(ctx, types.DynamicValue(attr.FromGo(ctx, objects)))
}
