package provider

import (
	"context"
	"errors"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// checkedBy validates a known string with a function.
type checkedBy func(string) error

func (checkedBy) Description(context.Context) string { return "must be well formed" }

func (c checkedBy) MarkdownDescription(ctx context.Context) string { return c.Description(ctx) }

func (c checkedBy) ValidateString(_ context.Context, req validator.StringRequest, resp *validator.StringResponse) {
	if req.ConfigValue.IsNull() || req.ConfigValue.IsUnknown() {
		return
	}
	if err := c(req.ConfigValue.ValueString()); err != nil {
		resp.Diagnostics.AddAttributeError(req.Path, "Invalid "+req.Path.String(), err.Error())
	}
}

var (
	isObjectName = checkedBy(func(text string) error {
		_, err := object.ParseID(text)
		return err
	})
	isPath = checkedBy(func(text string) error {
		_, err := object.ParsePath(text)
		return err
	})
	isEditablePath = checkedBy(func(text string) error {
		path, err := object.ParsePath(text)
		if err != nil {
			return err
		}
		return path.CheckEditable()
	})
	// isLocation stops a file's content, which may be secret, from being quoted as its name.
	isLocation = checkedBy(func(text string) error {
		if text == "" || strings.ContainsAny(text, "\n\"") {
			return errors.New("this is not a path or URL. For the text of a manifest, use yaml")
		}
		return nil
	})
	isName = checkedBy(func(text string) error {
		if problems := content.IsDNS1123Subdomain(text); len(problems) > 0 {
			return errors.New("this is not the name of an object: " + strings.Join(problems, "; "))
		}
		return nil
	})
	isNamespace = checkedBy(func(text string) error {
		if problems := content.IsDNS1123Label(text); len(problems) > 0 {
			return errors.New("this is not the name of a namespace: " + strings.Join(problems, "; "))
		}
		return nil
	})
)

// optionalID reads an `object` argument, which is nil if it is left out.
func optionalID(value types.String) (*object.ID, error) {
	if value.IsNull() {
		return nil, nil
	}
	id, err := object.ParseID(value.ValueString())
	return &id, err
}
