package helm

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/release"
	helmtime "helm.sh/helm/v3/pkg/time"

	"github.com/kubewright/terraform-provider-kubewright/internal/chart"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

func TestPlannedRevisionIsKeptOrTheApplyFails(t *testing.T) {
	o := newOperation(nil, Spec{Digest: "digest"}, inventory.Inventory{Owner: "us"})
	o.store = &store{history: history{{number: 3, status: "deployed", source: o.revisionLabels(3)[sourceLabel]}}}
	needed, err := o.needsRevision(t.Context(), 3)
	require.NoError(t, err)
	require.False(t, needed)

	o.Digest = "other"
	_, err = o.needsRevision(t.Context(), 3)
	require.ErrorContains(t, err, "has changed since the plan was created, so nothing was written")
	needed, err = o.needsRevision(t.Context(), 0)
	require.NoError(t, err)
	require.True(t, needed)
}

func TestInstallOrUpgrade(t *testing.T) {
	for text, want := range map[string]releaseAction{
		"":                        actionInstall,
		"superseded uninstalled":  actionInstall,
		"uninstalling":            actionInstall,
		"deployed":                actionUpgrade,
		"deployed failed":         actionUpgrade,
		"superseded uninstalling": actionUpgrade,
	} {
		o := &operation{store: &store{history: historyFrom(text)}}
		got, err := o.installOrUpgrade(t.Context())
		require.NoError(t, err, text)
		require.Equal(t, want, got, text)
	}
}

func TestFailedInPreInstallHook(t *testing.T) {
	first := helmtime.Unix(1, 0)
	for name, test := range map[string]struct {
		event        release.HookEvent
		phase        release.HookPhase
		lastDeployed helmtime.Time
		want         bool
	}{
		"it failed":     {release.HookPreInstall, release.HookPhaseFailed, first, true},
		"it succeeded":  {release.HookPreInstall, release.HookPhaseSucceeded, first, false},
		"a later hook":  {release.HookPostInstall, release.HookPhaseFailed, first, false},
		"in an upgrade": {release.HookPreInstall, release.HookPhaseFailed, first.Add(time.Hour), false},
	} {
		hook := &release.Hook{Events: []release.HookEvent{test.event}}
		hook.LastRun.Phase = test.phase
		revision := &release.Release{
			Info:  &release.Info{FirstDeployed: first, LastDeployed: test.lastDeployed},
			Hooks: []*release.Hook{hook},
		}
		require.Equal(t, test.want, failedInPreInstallHook(revision), name)
	}
}

func installedRevision() *release.Release {
	return &release.Release{
		Info:   &release.Info{},
		Chart:  &helmchart.Chart{Metadata: &helmchart.Metadata{Name: "app", Version: "1.0.0"}},
		Config: map[string]any{"replicas": 1.0},
	}
}

func TestHasInputsOf(t *testing.T) {
	spec := specOf(t, acctest.NewChart("1.0.0"))
	spec.Values = chart.Values{"replicas": int64(1)}
	require.True(t, spec.hasInputsOf(installedRevision()))

	otherVersion := installedRevision()
	otherVersion.Chart.Metadata.Version = "2.0.0"
	require.False(t, spec.hasInputsOf(otherVersion))

	otherValues := installedRevision()
	otherValues.Config = nil
	require.False(t, spec.hasInputsOf(otherValues))
}

func TestCouldRenderComparesObjects(t *testing.T) {
	const manifest = "kind: A\nsize: '%v'\n"
	spec := Spec{Values: chart.Values{"size": int64(86400000)}}
	render := func(s Spec) (*release.Release, error) {
		return &release.Release{Manifest: fmt.Sprintf(manifest, s.Values["size"])}, nil
	}
	rendered, _ := render(spec)
	for name, test := range map[string]struct {
		installed release.Release
		want      bool
	}{
		"identical":    {release.Release{Manifest: rendered.Manifest}, true},
		"blank lines":  {release.Release{Manifest: "\n" + rendered.Manifest + "\n\n"}, true},
		"Helm's float": {release.Release{Manifest: fmt.Sprintf(manifest, "8.64e+07")}, true},
		"other output": {release.Release{Manifest: rendered.Manifest + "more: 1"}, false},
		"other hooks": {
			release.Release{Manifest: rendered.Manifest, Hooks: []*release.Hook{{Manifest: "a: b"}}}, false,
		},
	} {
		test.installed.Config = map[string]any{"size": 86400000.0}
		could, err := spec.couldRender(&test.installed, Prior{PostRendered: true}, render)
		require.NoError(t, err, name)
		require.Equal(t, test.want, could, name)
	}
}

// Taking it for a difference would run the hooks of an upgrade that the plan did not show.
func TestFailedRenderIsNoDifference(t *testing.T) {
	outage := errors.New("the lookup timed out")
	for failing := range 3 {
		calls := 0
		render := func(Spec) (*release.Release, error) {
			if calls++; calls > failing {
				return nil, outage
			}
			return &release.Release{Manifest: "a: b"}, nil
		}
		_, err := Spec{}.couldRender(&release.Release{Manifest: "a: c"}, Prior{PostRendered: true}, render)
		require.ErrorIs(t, err, outage)
	}
}

func TestIsSameChartWithRandomOutput(t *testing.T) {
	for name, test := range map[string]struct{ random, published, moved, edited, postRendered, want bool }{
		"a chart that is not random": {published: true},
		"a published chart":          {random: true, published: true, want: true},
		"a post-rendered revision":   {random: true, published: true, postRendered: true},
		"a folder":                   {random: true},
		"a moved folder":             {random: true, moved: true, want: true},
		"a moved and edited folder":  {random: true, moved: true, edited: true},
	} {
		source := acctest.NewChart("1.0.0")
		if test.random {
			source = source.With("templates/a.yaml", "{{ now }}")
		}
		spec := specOf(t, source)
		spec.Chart.Published = test.published
		prior := Prior{PostRendered: test.postRendered}
		if test.moved {
			prior.Inventory = MovedInventory(true)
		}
		installed := installedRevision()
		if test.edited {
			installed.Chart.Templates = []*helmchart.File{{}}
		}
		require.Equal(t, test.want, spec.isSameChartWithRandomOutput(installed, installedRevision(), prior), name)
	}
}
