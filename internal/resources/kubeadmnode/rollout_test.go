package kubeadmnode

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/hosttest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/sshtest"
)

func TestPlanOfAVersion(t *testing.T) {
	c := start(t, map[string]remote.Settings{"h": serve(t, "")})
	prior := c.Value(onHost("h", computed, asWorker, `"version": "1.34", "certificates_expire": "then"`))
	for version, want := range map[string]string{"null": "1.34", `"1.34"`: "1.34", `"1.34.3"`: "1.34"} {
		plan := c.Plan(prior, onHost("h", asWorker, `"version": `+version))
		assert.True(t, plan.Value.Equal(prior), "%s: %s", version, plan.Errors)
		assert.Equal(t, want, plan.Get("version"))
	}
	for _, version := range []string{"1.34.4", "1.35"} {
		plan := c.Plan(prior, onHost("h", asWorker, `"version": "`+version+`"`))
		assert.Equal(t, version, plan.Get("version"), plan.Errors)
		assert.Equal(t, hosttest.Unknown, plan.Get("kubernetes_version"))
		assert.Equal(t, hosttest.Unknown, plan.Get("certificates_expire"))
	}
	for version, want := range map[string]string{"1.33": "cannot be downgraded", "1.36": `Apply "1.35" first`} {
		assert.Contains(t, c.Plan(prior, onHost("h", asWorker, `"version": "`+version+`"`)).Errors, want)
	}
}

func TestPlanRefusesAVersionThatTheHostCannotRun(t *testing.T) {
	hasCgroupV1 := sshtest.Serve(t,
		sshtest.Fake(func(string) sshtest.Reply { return sshtest.Reply{Output: "cgroup_v1=true"} }))
	c := start(t, map[string]remote.Settings{"h": hasCgroupV1})
	for _, prior := range []string{"null", onHost("h", computed, asWorker)} {
		require.Contains(t, c.Plan(c.Value(prior), onHost("h", asWorker, `"version": "1.35"`)).Errors, "uses cgroup v1")
	}
}

func TestOnlyANewNodeRenewsItsCertificatesByDefault(t *testing.T) {
	c := start(t, nil)
	renewal := func(prior string, arguments ...string) string {
		config := onHost("down", append(arguments, withInit, `"taints": []`)...)
		return c.Plan(c.Value(prior), config).Get("renew_certificates_before")
	}
	assert.Equal(t, "2160h", renewal("null"))
	assert.Equal(t, "null", renewal(onHost("down", computed, withInit)))
	assert.Equal(t, "1h", renewal(onHost("down", computed, withInit), `"renew_certificates_before": "1h"`))
	assert.Equal(t, "2160h", renewal(onHost("down", computed, withInit, `"renew_certificates_before": "1h"`)))
}
