package provider

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/labels"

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
	isDuration = checkedBy(func(text string) error {
		if duration, err := time.ParseDuration(text); err != nil || duration <= 0 {
			return errors.New(`it must be a duration such as "90s" or "5m"`)
		}
		return nil
	})
	isQuantity = checkedBy(func(text string) error {
		if quantity, err := resource.ParseQuantity(text); err != nil || quantity.Sign() <= 0 {
			return errors.New(`it must be a quantity such as "500m" or "2"`)
		}
		return nil
	})
	isSize = checkedBy(func(text string) error {
		if quantity, err := resource.ParseQuantity(text); err != nil || quantity.Value() < 1e6 {
			return errors.New(`it must be a size with its unit, such as "10Gi"`)
		}
		return nil
	})
	isLabelSelector = checkedBy(func(text string) error {
		_, err := labels.Parse(text)
		return err
	})
	isNamespacedName = checkedBy(func(text string) error {
		if _, _, err := splitNamespacedName(text); err != nil {
			return errors.New("it must be a name, or namespace/name")
		}
		return nil
	})
	isName       = meeting("the name of an object", content.IsDNS1123Subdomain)
	isShortName  = meeting("a name that fits a label", content.IsDNS1123Label)
	isNamespace  = meeting("the name of a namespace", content.IsDNS1123Label)
	isLabelKey   = meeting("the key of a label", content.IsLabelKey)
	isLabelValue = meeting("the value of a label", content.IsLabelValue)
)

// meeting makes a validator of one of Kubernetes' own checks.
func meeting(what string, check func(string) []string) checkedBy {
	return func(text string) error {
		if problems := check(text); len(problems) > 0 {
			return errors.New("this is not " + what + ": " + strings.Join(problems, "; "))
		}
		return nil
	}
}

// matching differs from the library's validator in that it does not repeat the value.
func matching(pattern, requirement string) checkedBy {
	compiled := regexp.MustCompile(pattern)
	return func(text string) error {
		if !compiled.MatchString(text) {
			return errors.New("it " + requirement)
		}
		return nil
	}
}

// quantityIn reads what isQuantity or isSize has checked. Null is zero.
func quantityIn(value types.String) resource.Quantity {
	quantity, _ := resource.ParseQuantity(value.ValueString())
	return quantity
}

// optionalID reads an `object` argument, which is nil if it is left out.
func optionalID(value types.String) (*object.ID, error) {
	if value.IsNull() {
		return nil, nil
	}
	id, err := object.ParseID(value.ValueString())
	return &id, err
}
