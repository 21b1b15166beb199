package attr

import (
	"errors"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// SplitNamespacedName parses [namespace/]name. The namespace defaults to DefaultNamespace.
func SplitNamespacedName(text string) (namespace, name string, err error) {
	namespace, name, found := strings.Cut(text, "/")
	if !found {
		namespace = DefaultNamespace
		name = text
	}
	if IsNamespace(namespace) != nil || IsName(name) != nil {
		return "", "", errors.New("the ID is not of the form [cluster:][namespace/]name")
	}
	return namespace, name, nil
}

// OptionalID parses an `object` argument. It returns nil if the argument is null.
func OptionalID(value types.String) (*object.ID, error) {
	if value.IsNull() {
		return nil, nil
	}
	id, err := object.ParseID(value.ValueString())
	return &id, err
}
