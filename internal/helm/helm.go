// Package helm installs, upgrades and uninstalls Helm releases.
//
// The Helm SDK renders the chart, orders the hooks and writes the history, so the helm CLI can work on the
// same release. The SDK hands every other write and delete to the engine, which also does the waiting.
//
// Plan renders a chart without writing anything. Apply reads the release's history, decides whether to
// repair, take over, install or upgrade the release, and then does it. Refresh and Uninstall need no chart.
package helm

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"helm.sh/helm/v3/pkg/release"

	"github.com/kubewright/terraform-provider-kubewright/internal/chart"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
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
	// WriteOnly is true if some values may differ between the plan and the apply.
	WriteOnly   bool
	Description string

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

// DigestOf hashes the chart, values and description. It does not hash the rendered manifest, which may be random.
// Call it before adding write-only values to the spec: only their names and writeOnlyRevision are hashed.
func DigestOf(spec Spec, writeOnlyRevision int64, writeOnlyNames ...string) (string, error) {
	inputs := []any{spec.Chart.Digest(), spec.Values, spec.Description, writeOnlyRevision}
	for _, name := range writeOnlyNames {
		inputs = append(inputs, name)
	}
	encoded, err := json.Marshal(inputs)
	return fmt.Sprintf("%x", sha256.Sum256(encoded)), err
}

// Revision describes one entry in a release's history.
type Revision struct {
	Number                     int
	Status                     string
	Chart, Version, AppVersion string
}

// noRevision describes a release that has no history.
var noRevision = Revision{Status: release.StatusUninstalled.String()}

// PlannedRevision describes the revision that a successful apply would leave. Its Number is not set.
func (s Spec) PlannedRevision() Revision {
	return Revision{
		Status:     release.StatusDeployed.String(),
		Chart:      s.Chart.Name,
		Version:    s.Chart.Version,
		AppVersion: s.Chart.AppVersion,
	}
}

func revisionOf(r *release.Release) Revision {
	revision := Revision{Number: r.Version, Status: r.Info.Status.String()}
	if r.Chart != nil && r.Chart.Metadata != nil {
		revision.Chart = r.Chart.Name()
		revision.Version = r.Chart.Metadata.Version
		revision.AppVersion = r.Chart.AppVersion()
	}
	return revision
}
