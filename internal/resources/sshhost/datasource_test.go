package sshhost

import (
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/hosttest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/sshtest"
)

func start(t *testing.T, handler sshtest.Handler) *hosttest.Client {
	hosts := map[string]remote.Settings{"h": sshtest.Serve(t, handler)}
	return hosttest.Provider{DataSource: New, Hosts: hosts}.Start(t)
}

func TestFacts(t *testing.T) {
	c := start(t, sshtest.Fake(func(string) sshtest.Reply {
		return sshtest.Reply{Output: "os=ubuntu\nversion=24.04\nhostname=n\nkernel=6.8\narchitecture=aarch64\n" +
			"cpus=4\nmemory=2097152\nkvm=true\n"}
	}))
	result := c.Read(`{"host": "h", "require": {"kvm": true, "min_cpus": 4, "os_family": "debian"}}`)
	require.Empty(t, result.Errors)
	for name, want := range map[string]string{
		"os":             "ubuntu",
		"os_version":     "24.04",
		"os_family":      "debian",
		"hostname":       "n",
		"kernel":         "6.8",
		"architecture":   "aarch64",
		"cpus":           "4",
		"memory_mib":     "2048",
		"swap_enabled":   "false",
		"virtualization": "false",
		"kvm":            "true",
		"step_outputs":   "[]",
	} {
		require.Equal(t, want, result.Get(name), name)
	}
}

func TestNoStepRunsIfARequirementIsNotMet(t *testing.T) {
	c := start(t, sshtest.Fake(func(script string) sshtest.Reply {
		if script == "the step" {
			t.Error("the step ran")
		}
		return sshtest.Reply{Output: "cpus=1\nmemory=1024\n"}
	}))
	errs := c.Read(`{
		"host": "h", "require": {"kvm": true, "min_cpus": 2, "min_memory_mib": 2}, "steps": [{"run": "the step"}]
	}`).Errors
	for _, phrase := range []string{"kvm: there is no /dev/kvm", "min_cpus: it has 1", "min_memory_mib: it has 1"} {
		require.Contains(t, errs, phrase)
	}
}

func TestStepsRunOnEveryRead(t *testing.T) {
	home := t.TempDir()
	c := start(t, sshtest.Shell(t, home))
	const config = `{"host": "h", "steps": [
		{"check": "test -d vms", "run": "mkdir vms\r\necho created\r\n"},
		{"run": "printf '%s|' \"$A\" >a; echo $B; echo end", "env": {"A": "it's $HOME", "B": "hunter2"}}
	]}`
	require.Equal(t, `["created","(hidden)\nend"]`, c.Read(config).Get("step_outputs"))
	written, err := os.ReadFile(filepath.Join(home, "a"))
	require.NoError(t, err)
	require.Equal(t, "it's $HOME|", string(written))
	require.Equal(t, `["","(hidden)\nend"]`, c.Read(config).Get("step_outputs"))

	require.Contains(t, c.Read(`{"host": "h", "steps": [{"run": "exit 3"}]}`).Errors, "exit code 3")
}

func TestKubernetesVersion(t *testing.T) {
	for name, test := range map[string]struct {
		// replies are the answers to the user, and then to root.
		replies       []sshtest.Reply
		want, warning string
	}{
		"no node": {replies: []sshtest.Reply{{}}, want: "null"},
		"node":    {replies: []sshtest.Reply{{Output: "kubelet=Kubernetes v1.34.3-rc.1\n"}}, want: "1.34"},
		"hardened node": {
			replies: []sshtest.Reply{{Output: "hidden=true\n"}, {Output: "kubelet=Kubernetes v1.9.0\n"}},
			want:    "1.9",
		},
		"hardened host without sudo": {
			replies: []sshtest.Reply{{Output: "hidden=true\n"}, {Code: 1}},
			want:    "null",
			warning: "only root can read /etc/kubernetes on h",
		},
		"broken kubelet": {replies: []sshtest.Reply{{Output: "kubelet=\n"}}, want: "null", warning: "h is a node"},
	} {
		t.Run(name, func(t *testing.T) {
			var calls atomic.Int32
			result := start(t, sshtest.Fake(func(script string) sshtest.Reply {
				if strings.Contains(script, "kubelet --version") {
					return test.replies[calls.Add(1)-1]
				}
				return sshtest.Reply{Output: "cpus=1\nmemory=1024\n"}
			})).Read(`{"host": "h"}`)
			require.Empty(t, result.Errors)
			require.Equal(t, test.want, result.Get("kubernetes_version"))
			require.Equal(t, test.warning == "", len(result.Warnings) == 0)
			require.Contains(t, result.Warnings, test.warning)
		})
	}
}
