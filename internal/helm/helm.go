// Package helm keeps a Helm release on a cluster. The SDK renders the chart, orders the hooks and
// writes the history, so the helm CLI takes the release for one of its own. Every other write,
// delete and wait is the engine's.
package helm

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"helm.sh/helm/v3/pkg/release"

	"github.com/kubewright/terraform-provider-kubewright/internal/chart"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
)

// Release names a release on a cluster.
type Release struct{ Namespace, Name string }

func (r Release) String() string { return r.Namespace + "/" + r.Name }

// Spec is what a resource wants of its release.
type Spec struct {
	Release
	Chart  *chart.Chart
	Values chart.Values
	// Digest stands for all that decides what is installed: see DigestOf.
	Digest string
	// Secrets are the values that are known to be sensitive.
	Secrets []any
	// WriteOnly says that some values may differ between the plan and the apply.
	WriteOnly   bool
	Description string

	CRDs            CRDPolicy
	CreateNamespace bool
	Atomic          bool
	DisableHooks    bool
	// MaxHistory is zero for no limit.
	MaxHistory int

	Policy engine.Policy
	Ignore []engine.Ignore
}

// CRDPolicy says what becomes of the files in a chart's crds/.
type CRDPolicy string

// The values of CRDPolicy.
const (
	UpgradeCRDs CRDPolicy = "upgrade"
	CreateCRDs  CRDPolicy = "create"
	SkipCRDs    CRDPolicy = "skip"
)

// DigestOf covers the spec's inputs rather than what they render to, which may be random.
// Write-only values must not be among them yet: their revision and names stand in for them.
func DigestOf(spec Spec, writeOnlyRevision int64, writeOnlyNames ...any) (string, error) {
	inputs, err := json.Marshal(append([]any{spec.Chart.Digest(), spec.Values, spec.Description, writeOnlyRevision}, writeOnlyNames...))
	return fmt.Sprintf("%x", sha256.Sum256(inputs)), err
}

// Revision describes one entry in a release's history.
type Revision struct {
	Number                     int
	Status                     string
	Chart, Version, AppVersion string
}

var noRevision = Revision{Status: release.StatusUninstalled.String()}

// Revision describes, but for its number, the revision that an apply of the spec would leave.
func (s Spec) Revision() Revision {
	return Revision{Status: release.StatusDeployed.String(), Chart: s.Chart.Name, Version: s.Chart.Version, AppVersion: s.Chart.AppVersion}
}

func revisionOf(r *release.Release) Revision {
	revision := Revision{Number: r.Version, Status: r.Info.Status.String()}
	if r.Chart != nil && r.Chart.Metadata != nil {
		revision.Chart, revision.Version, revision.AppVersion = r.Chart.Name(), r.Chart.Metadata.Version, r.Chart.AppVersion()
	}
	return revision
}
