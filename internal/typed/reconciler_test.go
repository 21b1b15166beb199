package typed_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/enginetest"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// recorder manages a ConfigMap that holds its facts, and records the steps that are called.
type recorder struct {
	typed.Meta
	failIn string
	steps  []string
}

func (r *recorder) step(name string) error {
	r.steps = append(r.steps, name)
	if name == r.failIn {
		return errors.New(name + " failed")
	}
	return nil
}

func (r *recorder) Main() object.ID { return r.ID(configMapKind.GroupKind(), r.Name) }

func (r *recorder) Validate(*typed.Scope) error { return r.step("Validate") }

func (r *recorder) Preflight(context.Context, *typed.Scope) (string, error) {
	return "facts", r.step("Preflight")
}

func (r *recorder) Build(facts string) (typed.Desired, error) {
	document, err := r.BuildMain(configMapKind, typed.Fields{"data": typed.Fields{"key": facts}})
	desired := typed.Desired{Main: r.Main(), Objects: engine.Objects(document)}
	desired.IgnoreFields(r.Main(), ".data.other")
	return desired, errors.Join(err, r.step("Build"))
}

func (r *recorder) PreApply(context.Context, *typed.Scope, string, engine.Snapshot) error {
	return r.step("PreApply")
}

func (r *recorder) PostApply(context.Context, *typed.Scope, string, engine.Snapshot) error {
	return r.step("PostApply")
}

func (r *recorder) Observe(
	_ context.Context, _ *typed.Scope, main *unstructured.Unstructured,
) (string, []drift.Finding, error) {
	return object.String(main.Object, "data", "key"), nil, r.step("Observe")
}

func (r *recorder) Destroy(ctx context.Context, scope *typed.Scope) error { return scope.Remove(ctx) }

func TestPlanNeedsNoCluster(t *testing.T) {
	meta := typed.Meta{Namespace: "ns", Name: "a"}
	plan, main, err := typed.Plan(&recorder{Meta: meta}, &typed.Scope{}, "")
	require.NoError(t, err)
	require.Equal(t, configMapID, main)
	require.Equal(t, []object.ID{configMapID}, plan.IDs())

	for _, step := range []string{"Validate", "Build"} {
		_, _, err = typed.Plan(&recorder{Meta: meta, failIn: step}, &typed.Scope{}, "")
		require.EqualError(t, err, step+" failed")
	}
}

func TestApplyRunsEachStepOnceAndStopsAtAFailure(t *testing.T) {
	steps := []string{"Preflight", "Validate", "Build", "PreApply", "PostApply", "Observe"}
	r := enginetest.Typed[string, string]{Resource: enginetest.New(t)}
	meta := typed.Meta{Namespace: r.Namespace, Name: "a"}
	for i, step := range steps {
		spec := &recorder{Meta: meta, failIn: step}
		r.TryApply(spec).FailedWith(step + " failed")
		require.Equal(t, steps[:i+1], spec.steps)
		require.Equal(t, i >= slices.Index(steps, "PostApply"), r.Get("ConfigMap/a") != nil, step)
	}
	spec := &recorder{Meta: meta}
	r.TryApply(spec).Succeeded()
	require.Equal(t, steps, spec.steps)
	require.Equal(t, "facts", r.Status)

	r.Destroy(spec)
	require.Nil(t, r.Get("ConfigMap/a"))
}
