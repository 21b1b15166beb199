package acceptance

import (
	"testing"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

func TestAnOddFieldInAStatusHidesNoOther(t *testing.T) {
	apply := func(status, failure string) func(*testing.T, *acctest.Workspace) {
		return func(_ *testing.T, w *acctest.Workspace) {
			w.Create(acctest.WidgetCRD("Namespaced", acctest.FreeSchema))
			w.Blueprint("test", "", acctest.Widget("w", "{}, status: "+status))
			if failure == "" {
				w.Apply()
			} else {
				w.ApplyFails().Has("this will not heal", failure)
			}
		}
	}
	const stalled = `conditions: [{type: Stalled, status: "True", message: out of quota}]`
	runAll(t, map[string]func(*testing.T, *acctest.Workspace){
		"stalled":       apply(`{observedGeneration: "1", `+stalled+`}`, "out of quota"),
		"no convention": apply(`{observedGeneration: 7d9c6f, conditions: {pools: [a]}}`, ""),
	})
}
