package host

import (
	"context"
	"fmt"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// Setup is what a host should have. It is brought about in the order of the fields.
type Setup struct {
	Packages   []string
	Files      []File
	Kubernetes *Kubernetes
	// Steps without a check are run once.
	Steps []Step
}

// Apply changes only what a check finds wanting.
func (s Setup) Apply(ctx context.Context, h *remote.Host, owner Owner) error {
	if s.Kubernetes != nil {
		if err := s.Kubernetes.CheckVersion(ctx, h); err != nil {
			return err
		}
	}
	if owner.IsNew {
		if err := s.checkUnowned(ctx, h); err != nil {
			return err
		}
	}
	steps, err := s.stepsOn(ctx, h)
	if err != nil {
		return err
	}
	if err := Converge(ctx, h, steps...); err != nil {
		return err
	}
	return s.claim(ctx, h, owner)
}

// Drift changes nothing.
func (s Setup) Drift(ctx context.Context, h *remote.Host) ([]string, error) {
	steps, err := s.stepsOn(ctx, h)
	if err != nil {
		return nil, err
	}
	return Drift(ctx, h, steps...)
}

func (s Setup) stepsOn(ctx context.Context, h *remote.Host) ([]Step, error) {
	facts, err := Inspect(ctx, h)
	if err != nil {
		return nil, err
	}
	steps, err := s.stepsFor(facts)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", h.Name, err)
	}
	return steps, nil
}

func (s Setup) stepsFor(facts Facts) (steps []Step, err error) {
	packager := packagers[facts.Family]
	if packager == nil && (len(s.Packages) > 0 || s.Kubernetes != nil) {
		return nil, fmt.Errorf("packages and kubernetes need the Debian or the RHEL family, but it runs %q. Use steps", facts.OS)
	}
	if len(s.Packages) > 0 {
		steps = append(steps, packagesStep(packager, s.Packages...))
	}
	for _, file := range s.Files {
		step := file.step()
		step.finding = "it is missing, or has another content, owner or mode"
		steps = append(steps, step)
	}
	if s.Kubernetes != nil {
		k := *s.Kubernetes
		if k.os = facts.OS; facts.Family != Debian && strings.HasPrefix(strings.TrimSpace(k.PackageRepository), "deb ") {
			return nil, fmt.Errorf("package_repository is a line for apt, but it runs %s", facts.OS)
		}
		steps = append(steps, k.steps(packager)...)
	}
	for i, record := range s.records() {
		step := s.Steps[i]
		if step.Check == "" {
			step.Check = "test -e " + record
			step.mark = "record=" + record + `; mkdir -p "${record%/*}"; echo ` + unclaimed + ` >"$record"`
		}
		steps = append(steps, step)
	}
	return steps, nil
}
