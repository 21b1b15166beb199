// Package typedresource connects a typed resource's Terraform model to its package under internal/typed.
package typedresource

import (
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/lifecycle"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// New returns a typed resource whose model is a T. The describe function is the inverse of the model's Design
// method, and is used for imports.
func New[T any, M interface {
	*T
	ResourceModel[M, D]
}, D typed.Design](name string, s schema.Schema, catalog typed.Catalog[D], describe func(D) attr.Arguments) lifecycle.ListableResource {
	return lifecycle.New[T, M](name, s, driver[M, D]{catalog: catalog, describe: describe})
}
