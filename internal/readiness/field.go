package readiness

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Field returns a rule that waits for a path to have the wanted value, or any non-empty value if want is nil.
// A status field counts only once the controller has observed the current generation.
func Field(path object.Path, want *string) Rule {
	return func(u *unstructured.Unstructured) Result {
		value, err := path.Read(u)
		switch {
		case err != nil:
			return Result{Failed, path.String() + ": " + err.Error()}
		case path.IsUnder("status") && isStale(u, object.Map(u.Object, "status")):
			return NotObserved(u)
		case (want == nil && value != "") || (want != nil && value == *want):
			return Done
		case value == "" && path.InOtherCase(u.Object) != "":
			return Waiting("it has no %s: did you mean %s?", path, path.InOtherCase(u.Object))
		case value == "":
			return Waiting("%s has no value yet", path)
		case path.IsUnder("status"):
			return Waiting("%s is %s, which is not the expected value", path, value)
		default: // A value outside the status may be a secret, so the reason omits it.
			return Waiting("%s does not have the expected value", path)
		}
	}
}
