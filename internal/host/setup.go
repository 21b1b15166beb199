package host

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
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
func (s Setup) Apply(ctx context.Context, h *remote.Host) error {
	if s.Kubernetes != nil {
		if err := s.Kubernetes.CheckVersion(ctx, h); err != nil {
			return err
		}
	}
	steps, err := s.stepsOn(ctx, h)
	if err != nil {
		return err
	}
	return Converge(ctx, h, steps...)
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
			step.Check, step.mark = "test -e "+record, fmt.Sprintf(`record=%s; mkdir -p "${record%%/*}"; touch "$record"`, record)
		}
		steps = append(steps, step)
	}
	return steps, nil
}

// records returns, as words of the shell, the file that would tell of each step that it has been
// run. They are on the host, so that an apply which saved no state is resumed, and a rebuilt host is noticed.
func (s Setup) records() (paths []string) {
	seen := map[string]int{}
	for _, step := range s.Steps {
		dir := `"$HOME"/.local/state/kubewright`
		if step.Sudo {
			dir = "/var/lib/kubewright"
		}
		digest := fmt.Sprintf("%x", sha256.Sum256([]byte(step.Key+"\n"+step.Run)))
		seen[digest]++
		paths = append(paths, fmt.Sprintf("%s/steps/%s-%d", dir, digest, seen[digest]))
	}
	return paths
}

// Forget removes the records of the steps that the next setup does not have, so that they would
// be run again. It undoes nothing.
func (s Setup) Forget(ctx context.Context, h *remote.Host, next Setup) error {
	staying := next.records()
	for i, record := range s.records() {
		if step := s.Steps[i]; step.Check == "" && !slices.Contains(staying, record) {
			if _, err := h.Run(ctx, step.command("forgetting step %q", "rm -f "+record)); err != nil {
				return err
			}
		}
	}
	return nil
}
