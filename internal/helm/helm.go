// Package helm installs, upgrades and uninstalls Helm releases.
//
// The Helm SDK renders the chart in a child process. It also orders the hooks and writes the history, so the helm CLI
// can work on the same release. The SDK hands every other write and delete to the engine, which also does the waiting.
//
// Plan works out the changes from state alone, and checks them against the cluster. Apply reads the release's history,
// decides whether to repair, take over, install or upgrade the release, and then does it. Refresh and Uninstall need no
// chart.
package helm

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"helm.sh/helm/v3/pkg/release"

	"github.com/kubewright/terraform-provider-kubewright/internal/chart"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/fieldtree"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm/postrender"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Release identifies a release on a cluster.
type Release struct{ Namespace, Name string }

func (r Release) String() string { return r.Namespace + "/" + r.Name }

// Spec is the desired state of a release.
type Spec struct {
	Release
	Chart  *chart.Chart
	Values chart.Values
	// Digest is the result of DigestOf. A change in it needs a new revision.
	Digest string
	// Secrets are the values that are known to be sensitive.
	Secrets []any
	// SensitiveValues and WriteOnlyValues say where in Values they are.
	SensitiveValues, WriteOnlyValues []chart.Setting
	// ShowValues is true if no other value is sensitive. Policy.ShowValues is true only if none is.
	ShowValues bool
	// WriteOnly is true if state does not hold all of the values, so that they may differ between the plan and the
	// apply.
	WriteOnly bool
	// ReuseValues merges Values over those of the installed revision, like `helm upgrade --reuse-values`.
	ReuseValues   bool
	PostRender    postrender.Steps
	SubchartNotes bool
	Description   string

	CRDs            CRDPolicy
	CreateNamespace bool
	// Atomic rolls back a failed upgrade, and uninstalls a failed install.
	Atomic       bool
	DisableHooks bool
	// MaxHistory is the number of revisions to keep, or zero to keep all of them.
	MaxHistory int

	Policy engine.Policy
	Ignore []engine.Ignore
	// Expectations are awaited together with readiness, before the post-install or post-upgrade hooks.
	Expectations []engine.Expectation
	// CheckPlan may refuse the objects before anything is written. It may be nil.
	CheckPlan func(*engine.Plan) error

	// reusedDefaults replace the chart's values.yaml, unless they are nil.
	reusedDefaults map[string]any
	// visibilityOf says which values may be shown in objects of a kind. If it is nil, the policy decides.
	visibilityOf func(kind string) *fieldtree.Visibility
	caches
}

func (s Spec) checkPlan(plan *engine.Plan) error {
	if s.CheckPlan == nil {
		return nil
	}
	return s.CheckPlan(plan)
}

// CRDPolicy is what an apply does with the files in a chart's crds/ folder.
type CRDPolicy string

// The values of CRDPolicy.
const (
	// UpgradeCRDs creates missing CRDs and updates existing ones.
	UpgradeCRDs CRDPolicy = "upgrade"
	// CreateCRDs only creates missing CRDs.
	CreateCRDs CRDPolicy = "create"
	// SkipCRDs ignores the folder.
	SkipCRDs CRDPolicy = "skip"
)

// DigestOf hashes the inputs of a revision. It does not hash the rendered manifest, which may be random.
// Call it before adding write-only values to the spec: only their names and writeOnlyRevision are hashed.
func DigestOf(spec Spec, writeOnlyRevision int64, writeOnlyNames ...string) (string, error) {
	inputs := []any{spec.Chart.Digest(), spec.Values, spec.Description, writeOnlyRevision}
	for _, name := range writeOnlyNames {
		inputs = append(inputs, name)
	}
	// An option counts only if it is set, so that a new option does not upgrade every release.
	options := struct {
		postrender.Steps
		ReuseValues   bool `json:"reuse_values,omitempty"`
		SubchartNotes bool `json:"render_subchart_notes,omitempty"`
	}{spec.PostRender, spec.ReuseValues, spec.SubchartNotes}
	if !options.IsEmpty() || options.ReuseValues || options.SubchartNotes {
		inputs = append(inputs, options)
	}
	encoded, err := json.Marshal(inputs)
	return fmt.Sprintf("%x", sha256.Sum256(encoded)), err
}

// Revision describes one entry in a release's history.
type Revision struct {
	Number                     int
	Status                     string
	Chart, Version, AppVersion string
	// Notes may hold any of the revision's values.
	Notes string
}

// IsInstalled reports whether the release exists, given its latest revision.
func (r Revision) IsInstalled() bool { return r.Status != release.StatusUninstalled.String() }

// noRevision describes a release that has no history.
var noRevision = Revision{Status: release.StatusUninstalled.String()}

// PlannedRevision describes the revision that a successful apply would leave. Its Number and Notes are not set.
func (s Spec) PlannedRevision() Revision {
	return Revision{
		Status:     release.StatusDeployed.String(),
		Chart:      s.Chart.Name,
		Version:    s.Chart.Version,
		AppVersion: s.Chart.AppVersion,
	}
}

func revisionOf(r *release.Release) Revision {
	revision := Revision{Number: r.Version, Status: r.Info.Status.String(), Notes: r.Info.Notes}
	if r.Chart != nil && r.Chart.Metadata != nil {
		revision.Chart = r.Chart.Name()
		revision.Version = r.Chart.Metadata.Version
		revision.AppVersion = r.Chart.AppVersion()
	}
	return revision
}

// ReadObjects returns some of the objects in a release's inventory, as they are now.
func ReadObjects(ctx context.Context, cluster *engine.Engine, r Release, inv inventory.Inventory, ids []object.ID) (
	engine.Snapshot, error,
) {
	inv = inv.Clone()
	maps.DeleteFunc(inv.Records, func(id object.ID, _ inventory.Record) bool { return !slices.Contains(ids, id) })
	result, _, err := cluster.Refresh(ctx, inv, r.withCoManager(engine.Policy{}))
	return result.Live, err
}
