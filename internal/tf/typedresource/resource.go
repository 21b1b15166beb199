// Package typedresource connects a typed resource's Terraform model to its package under internal/typed.
package typedresource

import (
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/lifecycle"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// New returns a typed resource whose model is a T. For an import, the importer reads a reconciler from the
// cluster, and arguments converts it back to Terraform arguments.
func New[T any, M interface {
	*T
	ResourceModel[M, R, S]
}, R typed.Reconciler[F, S], F, S any](
	name string, s schema.Schema, importer typed.Importer[R], arguments func(R) attr.Arguments,
) lifecycle.ListableResource {
	return lifecycle.New[T, M](name, s, driver[M, R, F, S]{importer: importer, arguments: arguments})
}
