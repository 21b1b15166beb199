package kubeadmnode

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/hosttest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/sshtest"
)

// ownedControlPlane is the host "cp", which a resource with on_destroy = "reset" has set up.
type ownedControlPlane struct {
	*hosttest.Client
	state                   tftypes.Value
	wasReset, wasHandedOver atomic.Bool
}

func startOwnedControlPlane(t *testing.T) *ownedControlPlane {
	c := &ownedControlPlane{}
	facts := inspection(t) + "owner=a\nstate=done\n"
	cp := sshtest.Serve(t, sshtest.Fake(func(script string) sshtest.Reply {
		switch {
		case strings.Contains(script, "/etc/machine-id"):
			return sshtest.Reply{Output: facts}
		case strings.Contains(script, "kubeadm reset"):
			c.wasReset.Store(true)
		case strings.Contains(script, "state=handed-over"):
			c.wasHandedOver.Store(true)
		}
		return sshtest.Reply{Output: "{}"}
	}))
	c.Client = start(t, map[string]remote.Settings{"cp": cp, "bare": serve(t, "machine=x\n")})
	c.state = c.Value(onHost("cp", computed, asControlPlane, `"on_destroy": "reset"`))
	return c
}

func TestControlPlaneThatGetsInitIsNotReset(t *testing.T) {
	c := startOwnedControlPlane(t)
	require.Empty(t, c.Plan(c.Value("null"), onHost("cp", withInit)).Errors)
	plan, destroy := c.PlanDeparture(c.state, "null")
	require.Contains(t, plan.Warnings, "cp moves to another resource")
	require.Empty(t, destroy().Errors)
	require.True(t, c.wasHandedOver.Load())
	require.False(t, c.wasReset.Load())
}

func TestHostThatIsAlreadyPlannedForAResetCannotGetInit(t *testing.T) {
	c := startOwnedControlPlane(t)
	plan, _ := c.PlanDeparture(c.state, "null")
	require.Empty(t, plan.Warnings)
	require.Contains(t, c.Plan(c.Value("null"), onHost("cp", withInit)).Errors, "this plan also resets cp")
}

func TestFormerHostIsKeptOnlyIfItIsStillDeclared(t *testing.T) {
	for declared, stays := range map[string]bool{`"bare", "cp"`: true, `"bare"`: false} {
		c := startOwnedControlPlane(t)
		config := onHost("bare", asControlPlane, fmt.Sprintf(`"control_planes_wo": [%s]`, declared))
		plan, destroy := c.PlanDeparture(c.state, config)
		require.True(t, plan.Errors == "" && (plan.Warnings != "") == stays, plan)
		destroyed := destroy()
		require.Equal(t, stays, c.wasHandedOver.Load())
		// The reset stops at the host "down", which may be the cluster's other control plane.
		require.Equal(t, !stays, strings.Contains(destroyed.Errors, "cp was not reset"), destroyed.Errors)
	}
}
