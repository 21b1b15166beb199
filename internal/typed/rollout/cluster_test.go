package rollout_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/enginetest"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/rollout"
)

func TestRolloutThatCannotFinish(t *testing.T) {
	const deployment, annotations = "Deployment/web", ".spec.template.metadata.annotations"
	r := enginetest.New(t)
	r.SkipWithoutNodes()
	r.Create(acctest.Deployment("web", 1, "image: '"+acctest.Image+"'"))
	r.Edit(deployment, "{spec: {template: {spec: {nodeSelector: {absent: label}}}}}")
	restart := func(wait bool, timeout time.Duration) enginetest.Report {
		ctx, cancel := context.WithTimeout(t.Context(), timeout)
		defer cancel()
		scope := &typed.Scope{Engine: r.Engine(), Policy: engine.Policy{Wait: wait}}
		report := r.NewReport()
		report.Err = rollout.Restart(ctx, scope, "Deployment", typed.Meta{Namespace: r.Namespace, Name: "web"})
		return report
	}

	restart(true, 5*time.Second).FailedWith("timed out", "Deployment.apps/$NS/web", "nodes are available")
	first := r.Field(deployment, annotations)
	restart(false, time.Minute).Succeeded()
	second := r.Field(deployment, annotations)
	require.NotEqual(t, first, second)

	r.Edit(deployment, "{spec: {paused: true}}")
	restart(false, time.Minute).FailedWith("is paused")
	require.Equal(t, second, r.Field(deployment, annotations))
}
