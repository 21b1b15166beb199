package rollout

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

func TestCheckRestartable(t *testing.T) {
	check := func(spec typed.Fields) error {
		return checkRestartable(&unstructured.Unstructured{Object: typed.Fields{"spec": spec}})
	}
	require.NoError(t, check(typed.Fields{"paused": false, "updateStrategy": typed.Fields{"type": "RollingUpdate"}}))
	require.ErrorContains(t, check(typed.Fields{"paused": true}), "is paused")
	require.ErrorContains(t, check(typed.Fields{"updateStrategy": typed.Fields{"type": "OnDelete"}}), "OnDelete")
}

func TestRestartsWithinOneSecondDiffer(t *testing.T) {
	now := time.Date(2026, 1, 2, 4, 0, 0, 5e6, time.FixedZone("CET", 3600))
	got := object.Field(restartPatch(now), "spec", "template", "metadata", "annotations", object.RestartedAtAnnotation)
	require.Equal(t, "2026-01-02T03:00:00.005Z", got)
}
