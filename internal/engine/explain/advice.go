package explain

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/immutable"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ssa"
)

// adviceFor returns the paragraph that says what to do about a rejected write, or "".
func adviceFor(o Object, err error) string {
	if o.Declared == nil {
		return ""
	}
	return cmp.Or(namespaceAdvice(err), immutableAdvice(o, err), unknownFieldAdvice(o, err))
}

func namespaceAdvice(err error) string {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsNotFound(err) || status.ErrStatus.Details == nil ||
		status.ErrStatus.Details.Kind != "namespaces" {
		return ""
	}
	return "\n\nCheck the namespace's spelling. If another resource creates it, add depends_on. " +
		"Otherwise declare the Namespace, or set create_namespace on a Helm release."
}

// immutableAdvice names the fields, which the server does not always do. It is for an object that the engine may not
// recreate, such as one that it is adopting.
func immutableAdvice(o Object, err error) string {
	if o.Live == nil || len(immutable.Rejected(err)) == 0 {
		return ""
	}
	fields := immutable.Differing(o.Declared, o.Live)
	if len(fields) == 0 {
		return ""
	}
	return "\n\nThese immutable fields differ from the live object: " + strings.Join(fields, ", ") +
		". Declare their live values, list them in ignore_fields, or delete the object yourself."
}

// unknownFieldAdvice says how to drop unknown fields, because a user cannot edit a published chart or manifest. Only
// such objects have an origin.
func unknownFieldAdvice(o Object, err error) string {
	if o.Origin == "" {
		return ""
	}
	var operations []string
	for _, field := range ssa.UnknownFields(err, o.Declared.Object) {
		operation := fmt.Sprintf(`{ op = "remove", path = %s }`, quoteHCL(field.Pointer))
		if !slices.Contains(operations, operation) {
			operations = append(operations, operation)
		}
	}
	if len(operations) == 0 {
		return ""
	}
	if o.Shared {
		return "\n\nA release's patches do not apply to crds/. " +
			`Set crds = "skip", and declare the CRDs in a blueprint that has the patches.`
	}
	return fmt.Sprintf(`

Correct the field's name or indentation. If you cannot edit the source, drop the field with a patch:

  patches = [{
    target = { kind = %s, name = %s }
    patch  = yamlencode([%s])
  }]`, quoteHCL(o.ID.Kind), quoteHCL(o.ID.Name), strings.Join(operations, ", "))
}

var templateEscape = strings.NewReplacer("${", "$${", "%{", "%%{")

func quoteHCL(text string) string { return templateEscape.Replace(strconv.Quote(text)) }
