package attr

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

// StringCheck is a validator that calls a function on each known string.
type StringCheck func(string) error

// Description implements validator.Describer.
func (StringCheck) Description(context.Context) string { return "must be well formed" }

// MarkdownDescription implements validator.Describer.
func (c StringCheck) MarkdownDescription(ctx context.Context) string { return c.Description(ctx) }

// ValidateString implements validator.String.
func (c StringCheck) ValidateString(_ context.Context, req validator.StringRequest, resp *validator.StringResponse) {
	if req.ConfigValue.IsNull() || req.ConfigValue.IsUnknown() {
		return
	}
	if err := c(req.ConfigValue.ValueString()); err != nil {
		resp.Diagnostics.AddAttributeError(req.Path, "Invalid "+req.Path.String(), err.Error())
	}
}

// Validators for Kubernetes names, paths and quantities, and for other common strings.
var (
	IsObjectID = StringCheck(func(text string) error {
		_, err := object.ParseID(text)
		return err
	})
	IsPath = StringCheck(func(text string) error {
		_, err := object.ParsePath(text)
		return err
	})
	IsEditablePath = StringCheck(func(text string) error {
		path, err := object.ParsePath(text)
		if err != nil {
			return err
		}
		return path.CheckEditable()
	})
	// IsPathOrURL rejects a file's content that is passed instead of a path. A later error would quote the content,
	// which may be secret.
	IsPathOrURL = StringCheck(func(text string) error {
		if text == "" || strings.ContainsAny(text, "\n\"") {
			return errors.New("this is not a path or URL. To pass the text of a manifest, use the yaml argument")
		}
		return nil
	})
	IsDuration = StringCheck(func(text string) error {
		duration, err := time.ParseDuration(text)
		if err != nil || duration <= 0 {
			return errors.New(`it must be a duration such as "90s", "5m" or "48h". There is no unit for days`)
		}
		return nil
	})
	IsQuantity = StringCheck(func(text string) error {
		quantity, err := resource.ParseQuantity(text)
		if err != nil || quantity.Sign() <= 0 {
			return errors.New(`it must be a quantity such as "500m" or "2"`)
		}
		return nil
	})
	IsSize = StringCheck(func(text string) error {
		quantity, err := resource.ParseQuantity(text)
		if err != nil || quantity.Value() < 1e6 {
			return errors.New(`it must be a size with its unit, such as "10Gi"`)
		}
		return nil
	})
	IsLabelSelector = StringCheck(func(text string) error {
		_, err := labels.Parse(text)
		return err
	})
	IsNamespacedName = StringCheck(func(text string) error {
		if _, _, err := SplitNamespacedName(text); err != nil {
			return errors.New("it must be a name, or namespace/name")
		}
		return nil
	})
	IsName       = kubernetesCheck("the name of an object", content.IsDNS1123Subdomain)
	IsDNSLabel   = kubernetesCheck("a name that fits a label", content.IsDNS1123Label)
	IsNamespace  = kubernetesCheck("the name of a namespace", content.IsDNS1123Label)
	IsLabelKey   = kubernetesCheck("the key of a label", content.IsLabelKey)
	isLabelValue = kubernetesCheck("the value of a label", content.IsLabelValue)
)

// kubernetesCheck wraps a validation function from apimachinery.
func kubernetesCheck(expected string, validate func(string) []string) StringCheck {
	return func(text string) error {
		problems := validate(text)
		if len(problems) > 0 {
			return errors.New("this is not " + expected + ": " + strings.Join(problems, "; "))
		}
		return nil
	}
}

// MatchesPattern returns a validator for a regular expression. Unlike stringvalidator.RegexMatches, it does not repeat
// the value in its error.
func MatchesPattern(pattern, requirement string) StringCheck {
	compiled := regexp.MustCompile(pattern)
	return func(text string) error {
		if !compiled.MatchString(text) {
			return errors.New("it " + requirement)
		}
		return nil
	}
}

// Quantity parses a value that IsQuantity or IsSize has validated. Null gives zero.
func Quantity(value types.String) resource.Quantity {
	quantity, _ := resource.ParseQuantity(value.ValueString())
	return quantity
}

// IsKubernetesVersion accepts a minor or a patch version.
var IsKubernetesVersion = MatchesPattern(`^1\.\d\d+(\.\d+)?$`,
	`must be a quoted version without a v, such as "1.34" or "1.34.3"`)
