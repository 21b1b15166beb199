package helm

import (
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

func TestIsEquivalent(t *testing.T) {
	revision := func() *release.Release {
		return &release.Release{
			Info:     &release.Info{},
			Chart:    &helmchart.Chart{Metadata: &helmchart.Metadata{Name: "app", Version: "1.0.0"}},
			Config:   map[string]any{"replicas": 1.0},
			Manifest: "manifest",
		}
	}
	otherVersion := func(r *release.Release) { r.Chart.Metadata.Version = "2.0.0" }
	otherValues := func(r *release.Release) { r.Config = nil }
	otherHooks := func(r *release.Release) { r.Hooks = []*release.Hook{{}} }
	otherOutput := func(r *release.Release) { r.Manifest = "other" }
	otherTemplates := func(r *release.Release) {
		r.Manifest = "other"
		r.Chart.Templates = []*helmchart.File{{}}
	}
	for name, test := range map[string]struct {
		change                   func(installed *release.Release)
		random, published, moved bool
		want                     bool
	}{
		"identical":                          {change: func(*release.Release) {}, want: true},
		"another version":                    {change: otherVersion},
		"other values":                       {change: otherValues},
		"other hooks":                        {change: otherHooks},
		"other output":                       {change: otherOutput, published: true},
		"random output of a published chart": {change: otherOutput, random: true, published: true, want: true},
		"random output of a folder":          {change: otherOutput, random: true},
		"random output of a moved folder":    {change: otherOutput, random: true, moved: true, want: true},
		"a moved folder that was edited":     {change: otherTemplates, random: true, moved: true},
	} {
		source := acctest.NewChart("1.0.0")
		if test.random {
			source = source.With("templates/a.yaml", "{{ uuidv4 }}")
		}
		spec := specOf(t, source)
		spec.Chart.Published = test.published
		spec.Values = chart.Values{"replicas": int64(1)}
		installed := revision()
		test.change(installed)
		got, err := spec.isEquivalent(installed, revision(), test.moved)
		require.NoError(t, err, name)
		require.Equal(t, test.want, got, name)
	}
}
