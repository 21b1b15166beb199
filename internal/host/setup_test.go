package host

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/sshtest"
)

// localHost runs scripts on this machine, in a temporary home directory. Run-once steps must not use sudo, because
// their records would be outside that directory.
type localHost struct {
	*remote.Host
	t    *testing.T
	home string
}

func newLocalHost(t *testing.T) localHost {
	t.Parallel()
	home := t.TempDir()
	return localHost{Host: sshtest.NewHost(t, "h", sshtest.Shell(t, home)), t: t, home: home}
}

// run returns the words of a script's output, separated by single spaces.
func (h localHost) run(script string) string {
	h.t.Helper()
	output, err := h.Run(h.t.Context(), remote.Command{Script: script})
	require.NoError(h.t, err)
	return strings.Join(strings.Fields(output), " ")
}

func requireDrift(t *testing.T, h *remote.Host, setup Setup, want ...string) {
	t.Helper()
	drift, err := setup.Drift(t.Context(), h)
	require.NoError(t, err)
	require.ElementsMatch(t, want, drift)
}

// requireApplies applies a setup, and checks that no drift remains.
func requireApplies(t *testing.T, h *remote.Host, setup Setup) {
	t.Helper()
	require.NoError(t, setup.Apply(t.Context(), h, Owner{ID: "ours"}))
	requireDrift(t, h, setup)
}

func TestFailedApplyIsResumed(t *testing.T) {
	h := newLocalHost(t)
	setup := Setup{Steps: []Step{
		{Name: "first", Run: "echo first >>log"},
		{Name: "guarded", Check: "test -e done", Run: "echo trying; test -e allowed || exit 7; touch done"},
		{Name: "last", Run: "echo last >>log"},
	}}
	err := setup.Apply(t.Context(), h.Host, Owner{ID: "a", IsNew: true})
	require.ErrorContains(t, err, `step "guarded" on h failed with exit code 7`)
	require.ErrorContains(t, err, "trying")

	h.run("touch allowed")
	require.NoError(t, setup.Apply(t.Context(), h.Host, Owner{ID: "b", IsNew: true}))
	require.Equal(t, "first last", h.run("cat log"))
	require.Equal(t, "b b", h.run("cat .local/state/kubewright/steps/*"))

	h.run("rm done")
	requireDrift(t, h.Host, setup, "guarded: its check fails")
	require.NoFileExists(t, filepath.Join(h.home, "done"))
}

func TestStepRunsAgainWhenItIsChangedBack(t *testing.T) {
	h := newLocalHost(t)
	var previous Setup
	for _, word := range []string{"a", "b", "a"} {
		setup := Setup{Steps: []Step{{Run: "echo " + word + " >>log"}, {Run: "echo last >>log"}}}
		requireApplies(t, h.Host, setup)
		require.NoError(t, previous.RemoveRecords(t.Context(), h.Host, "ours", setup))
		previous = setup
	}
	require.Equal(t, "a last b a", h.run("cat log"))
}

func TestStepMustSatisfyItsCheck(t *testing.T) {
	h := newLocalHost(t)
	err := Converge(t.Context(), h.Host, Step{Name: "futile", Check: "false", Run: "true"})
	require.ErrorContains(t, err, `step "futile" on h ran, but its check still fails`)
}

func TestInterruptionNamesTheStep(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	h := sshtest.NewHost(t, "h", sshtest.Fake(func(string) sshtest.Reply {
		interrupt()
		<-t.Context().Done()
		return sshtest.Reply{}
	}))
	err := Converge(ctx, h, Step{Name: "slow", Run: "sleep 600"})
	require.EqualError(t, err, `step "slow" on h was interrupted, and may still be running there`)
}

func TestRecordsHaveOneOwner(t *testing.T) {
	h := newLocalHost(t)
	ctx := t.Context()
	setup := Setup{Steps: []Step{{Name: "once", Run: "echo ran >>log"}}}
	require.NoError(t, setup.Apply(ctx, h.Host, Owner{ID: "first", IsNew: true}))

	const rejection = `step "once" has been run on h for another resource`
	err := setup.Apply(ctx, h.Host, Owner{ID: "second", IsNew: true})
	require.ErrorContains(t, err, rejection)
	require.ErrorContains(t, err, "`import`")

	h.run("truncate --size 0 .local/state/kubewright/steps/*") // The provider's first version left records empty.
	require.ErrorContains(t, setup.Apply(ctx, h.Host, Owner{ID: "second", IsNew: true}), rejection)
	requireDrift(t, h.Host, setup)
	require.NoError(t, setup.Apply(ctx, h.Host, Owner{ID: "first"}))

	require.NoError(t, setup.Apply(ctx, h.Host, Owner{ID: "second", IsImported: true}))
	require.NoError(t, setup.RemoveRecords(ctx, h.Host, "first", Setup{}))
	requireDrift(t, h.Host, setup)
	require.Equal(t, "ran", h.run("cat log"))

	require.NoError(t, setup.RemoveRecords(ctx, h.Host, "second", Setup{}))
	require.NoError(t, setup.Apply(ctx, h.Host, Owner{ID: "third", IsNew: true}))
	require.Equal(t, "ran ran", h.run("cat log"))
}

func TestFileKeepsItsModeUnlessOneIsSet(t *testing.T) {
	h := newLocalHost(t)
	path := filepath.Join(h.home, "new dir", "file")
	for _, test := range []struct{ content, mode, want string }{
		{content: "new", want: "644"},
		{content: "new", mode: "0600", want: "600"},
		{content: "edited", want: "600"},
	} {
		setup := Setup{Files: []File{{Path: path, Content: test.content, Access: Access{Mode: test.mode}}}}
		requireDrift(t, h.Host, setup, "file "+path+": it is missing, or its content, owner or mode differs")
		requireApplies(t, h.Host, setup)
		require.Equal(t, test.want+" "+test.content, h.run("stat -c %a new*/*; cat new*/*"))
	}

	err := Setup{Files: []File{{Path: h.home}}}.Apply(t.Context(), h.Host, Owner{})
	require.ErrorContains(t, err, h.home+" is not a regular file")
}

func TestDirectoryModeIsExact(t *testing.T) {
	h := newLocalHost(t)
	h.run("mkdir -m 2775 data")
	path := filepath.Join(h.home, "data")
	require.NoError(t, Converge(t.Context(), h.Host, Directory(path, Access{Mode: "750"})))
	info, err := os.Stat(path)
	require.NoError(t, err)
	require.Equal(t, os.ModeDir|0o750, info.Mode())
}
