package readiness

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Field is the rule that a path has the wanted value or, if want is nil, any that is not empty.
// A field of the status counts only once it speaks of the current generation.
func Field(path object.Path, want *string) Rule {
	return func(u *unstructured.Unstructured) Verdict {
		value, err := path.Read(u)
		switch {
		case err != nil:
			return Verdict{Failed, path.String() + ": " + err.Error()}
		case path.Under("status") && isStale(u, object.Map(u.Object, "status")):
			return NotObserved(u)
		case (want == nil && value != "") || (want != nil && value == *want):
			return Done
		case value == "":
			return Waiting("%s has no value yet", path)
		case path.Under("status"):
			return Waiting("%s is %s, not the value waited for", path, value)
		default:
			return Waiting("%s does not have the value waited for", path)
		}
	}
}
