package engine

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

// Injector knows an operator that adds to the values of fields that others declare. What it adds
// is no drift, and no apply takes it away.
type Injector interface {
	// Without returns a live object less the additions. It leaves its argument as it is.
	Without(live *unstructured.Unstructured) *unstructured.Unstructured
	// Carry adds a live object's additions to what a field manager is about to apply to it.
	Carry(live, content *unstructured.Unstructured, manager string)
}

func (e *Engine) withoutInjected(live *unstructured.Unstructured) *unstructured.Unstructured {
	for _, injector := range e.injectors {
		live = injector.Without(live)
	}
	return live
}

func (r *run) carryInjected(t *task, content *unstructured.Unstructured) {
	for _, injector := range r.injectors {
		if t.live != nil {
			injector.Carry(t.live, content, r.writeOptions(t).Manager)
		}
	}
}
