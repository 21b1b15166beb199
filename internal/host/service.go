package host

import (
	"context"
	"fmt"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// Service is a systemd service from the distribution's packages, with the files that configure it.
type Service struct {
	Name     string
	Packages []string
	Files    []File
}

// Apply installs, configures, enables and starts the service. It restarts the service only if something differed.
func (s Service) Apply(ctx context.Context, h *remote.Host) error {
	steps, err := s.steps(ctx, h)
	if err != nil {
		return err
	}
	return Converge(ctx, h, steps...)
}

// Drift returns a line for each step that Apply would run. It changes nothing.
func (s Service) Drift(ctx context.Context, h *remote.Host) ([]string, error) {
	steps, err := s.steps(ctx, h)
	if err != nil {
		return nil, err
	}
	return Drift(ctx, h, steps...)
}

func (s Service) steps(ctx context.Context, h *remote.Host) ([]Step, error) {
	facts, err := Inspect(ctx, h)
	if err != nil {
		return nil, err
	}
	manager := packageManagerFor(facts)
	if manager == nil {
		return nil, fmt.Errorf("%s can be installed only on the Debian or the RHEL family, but %s runs %q",
			s.Name, h.Name, facts.OS)
	}
	// The files and the restart are one step, so that no interrupted apply leaves the service with its old settings.
	service := builtInStep(s.Name+" service", "", "")
	service.driftMessage = "it is stopped or disabled, or its configuration was changed"
	for _, file := range s.Files {
		write := file.step()
		service = service.extend(write.Check, write.Run)
	}
	service = service.extend(
		remote.Script("systemctl is-enabled --quiet %s\nsystemctl is-active --quiet %s", s.Name, s.Name),
		remote.Script("systemctl enable %s\nsystemctl restart %s", s.Name, s.Name))
	return []Step{packagesStep(manager, s.Packages...), service}, nil
}
