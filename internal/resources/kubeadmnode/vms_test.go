package kubeadmnode

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/sshtest"
)

func TestPlanNamesTheVMsThatItShutsOff(t *testing.T) {
	facts := inspection(t)
	h := sshtest.Serve(t, sshtest.Fake(func(script string) sshtest.Reply {
		switch {
		case strings.Contains(script, "/etc/machine-id"):
			return sshtest.Reply{Output: facts}
		case strings.Contains(script, "virtualmachineinstances"):
			return sshtest.Reply{Output: "vms/here,cp,then,Running,,False\nvms/there,other,then,Running,,False\n"}
		default:
			return sshtest.Reply{Output: "{}"}
		}
	}))
	c := start(t, map[string]remote.Settings{"h": h})
	prior := c.Import("h").Value

	require.NotContains(t, c.Plan(prior, onHost("h", withInit)).Warnings, "VMs")
	plan := c.Plan(prior, onHost("h", withInit, `"version": "1.35"`))
	const line = "vms/here (started then) is shut off by the drain of cp"
	require.JSONEq(t, `["`+line+`"]`, plan.Get("disrupted_vms"), plan.Errors)
	require.Contains(t, plan.Warnings, "The update of h disrupts VMs: "+line)
}
