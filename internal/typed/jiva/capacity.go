package jiva

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

const gibibyte = 1 << 30

// Gibibytes is a volume's size. The operator parses a size in two different ways, which agree only for Gi.
type Gibibytes int64

func (g Gibibytes) String() string { return fmt.Sprintf("%dGi", g) }

// ParseCapacity parses a Kubernetes quantity, which must be a whole number of gibibytes.
func ParseCapacity(text string) (Gibibytes, error) {
	quantity, err := resource.ParseQuantity(text)
	if err != nil || quantity.Value() <= 0 || quantity.Value()%gibibyte != 0 {
		return 0, errors.New(`a Jiva volume's capacity must be a whole number of gibibytes, such as "4Gi"`)
	}
	return Gibibytes(quantity.Value() / gibibyte), nil
}

// capacityAt reads a quantity from a live object, and rounds it up as the CSI driver does. It returns 0 if the
// field is absent.
func capacityAt(live *unstructured.Unstructured, path ...string) Gibibytes {
	quantity, _ := resource.ParseQuantity(object.String(live.Object, path...))
	return Gibibytes((quantity.Value() + gibibyte - 1) / gibibyte)
}

func volumeCapacity(volume *unstructured.Unstructured) Gibibytes {
	return capacityAt(volume, "spec", "capacity")
}

func pvCapacity(pv *unstructured.Unstructured) Gibibytes {
	return capacityAt(pv, "spec", "capacity", "storage")
}
