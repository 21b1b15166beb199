package helm_test

import (
	"testing"

	"github.com/kubewright/terraform-provider-kubewright/internal/chart"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

func TestTemplateErrorSaysWhichValueIsWrong(t *testing.T) {
	r := newRelease(t, chartOf(`{{ range .Values.ingress.hosts }}{{ end }}`))
	r.Spec.Values = chart.Values{"ingress": map[string]any{"hosts": "shop.example"}, "step": "iterate"}
	r.TryApply().FailedWith("range can't iterate over (the value of ingress.hosts)").Lacks("shop.example")
}

func TestRejectionNamesThePortThatIsAListKey(t *testing.T) {
	ports := image + ", ports: [{containerPort: 8080, nane: http}]"
	newRelease(t, chartOf(acctest.Deployment("web", 0, ports))).TryApply().FailedWith("[containerPort=8080,")
}
