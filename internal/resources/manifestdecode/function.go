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
		Summary: "Reads the Kubernetes objects in a YAML text",
		MarkdownDescription: "Returns a list of the objects in any number of YAML documents, read as strictly as a blueprint's `yaml`. " +
			"Empty documents are skipped, and a `List` gives its items.",
		Parameters: []function.Parameter{function.StringParameter{Name: "yaml", MarkdownDescription: "The documents."}},
		Return:     function.DynamicReturn{},
	}
}

func (manifestDecode) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	var text string
	if resp.Error = req.Arguments.Get(ctx, &text); resp.Error != nil {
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
