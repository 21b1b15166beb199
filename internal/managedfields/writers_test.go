package managedfields

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhoWroteAnEntry(t *testing.T) {
	for _, test := range []struct {
		manager, operation, subresource string
		tool, controller, manual        bool
	}{
		{manager: "kubectl-edit", operation: "Update", tool: true, manual: true},
		{manager: "kubectl", operation: "Apply", tool: true, manual: true},
		{manager: "kubectl", operation: "Update", subresource: "scale", tool: true, manual: true},
		{manager: "kubectl-patch", operation: "Update", subresource: "status", tool: true},
		{manager: "helm-controller", operation: "Apply", tool: true},
		{manager: "kube-controller-manager", operation: "Update", controller: true},
		{manager: "cainjector", operation: "Update", controller: true},
		{manager: "keda", operation: "Update", subresource: "scale", controller: true},
		{manager: "unknown", operation: "Update", manual: true},
		{manager: "unknown", operation: "Apply"},
	} {
		e := Entry{"manager": test.manager, "operation": test.operation, "subresource": test.subresource}
		assert.Equal(t, test.tool, IsTool(test.manager), e)
		assert.Equal(t, test.controller, e.IsController(), e)
		assert.Equal(t, test.manual, e.IsManualEdit(), e)
	}
}
