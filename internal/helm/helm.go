// Package helm keeps a Helm release on a cluster. The SDK renders the chart, orders the hooks and
// writes the history, so the helm CLI takes the release for one of its own. Every other write,
// delete and wait is the engine's.
package helm

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	"helm.sh/helm/v3/pkg/release"

	"github.com/kubewright/terraform-provider-kubewright/internal/chart"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/redact"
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
// Write-only values must not be among them yet: their revision stands in for them.
func DigestOf(spec Spec, writeOnlyRevision int64) (string, error) {
	inputs, err := json.Marshal([]any{spec.Chart.Digest(), spec.Values, spec.Description, writeOnlyRevision})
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

// hideValues takes the user's values out of an error from a template or a schema, either of which
// may quote them. A provider cannot see which values are sensitive.
func (s Spec) hideValues(err error) error {
	if err == nil || s.Policy.ShowValues || len(s.Values) == 0 {
		return err
	}
	var values redact.Redactor
	values.AddAll(map[string]any(s.Values), s.Name, s.Namespace, s.Chart.Name)
	return errors.New(values.Text(err.Error()))
}

// hideSecrets takes the sensitive values out of any error, wherever the chart has put them.
func (s Spec) hideSecrets(err error) error {
	if err == nil {
		return nil
	}
	if hidden := s.withoutSecrets(err.Error()); hidden != err.Error() {
		return errors.New(hidden)
	}
	return err
}

func (s Spec) hideSecretsIn(warnings []engine.Warning) []engine.Warning {
	for i := range warnings {
		warnings[i].Detail = s.withoutSecrets(warnings[i].Detail)
	}
	return warnings
}

func (s Spec) withoutSecrets(text string) string {
	var secrets redact.Redactor
	secrets.AddAll(s.Secrets)
	return secrets.Text(text)
}
