package object

import (
	"fmt"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

var quantityPath = regexp.MustCompile(`\.(limits|requests|hard|capacity)\.[^\[]+$|\.sizeLimit$`)

// InvalidQuantities returns the paths of invalid resource quantities, such as 512MB.
// The server rejects them without naming the field.
func InvalidQuantities(u *unstructured.Unstructured) (paths []string) {
	var visit func(path string, value any)
	visit = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, field := range value {
				visit(path+KeyPath(key), field)
			}
		case []any:
			for i, item := range value {
				visit(fmt.Sprintf("%s[%d]", path, i), item)
			}
		case string:
			_, err := resource.ParseQuantity(value)
			if err != nil && quantityPath.MatchString(path) {
				paths = append(paths, path)
			}
		}
	}
	visit("", u.Object)
	slices.Sort(paths)
	return paths
}
