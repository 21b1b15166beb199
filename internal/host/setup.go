package host

import (
	"context"
	"fmt"
	"slices"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// Setup is the desired state of a host. Its fields are applied in the order in which they are declared.
type Setup struct {
	Proxy *Proxy
	// HadProxy says to remove the proxy's files if Proxy is nil. Otherwise they may belong to another setup.
	HadProxy   bool
	Packages   []string
	Files      []File
	Kubernetes *Kubernetes
	// Steps are the user's own. A step without a check runs once, and leaves a record on the host.
	Steps []Step
}

// Apply runs each step whose check fails. It changes nothing if the host is a node that cannot be upgraded to the
// version, or if a new resource would take over the work of another resource.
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
	steps, err := s.inspectAndBuild(ctx, h)
	if err != nil {
		return err
	}
	if err := s.Proxy.converge(ctx, h, steps); err != nil {
		return err
	}
	return s.ownRecords(ctx, h, owner)
}

// Drift returns a line for each step that Apply would run. It changes nothing.
func (s Setup) Drift(ctx context.Context, h *remote.Host) ([]string, error) {
	steps, err := s.inspectAndBuild(ctx, h)
	if err != nil {
		return nil, err
	}
	return Drift(ctx, h, steps...)
}

func (s Setup) inspectAndBuild(ctx context.Context, h *remote.Host) ([]Step, error) {
	facts, err := Inspect(ctx, h)
	if err != nil {
		return nil, err
	}
	steps, err := s.build(facts)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", h.Name, err)
	}
	return steps, nil
}

// build returns all steps of the setup for a host with these facts.
func (s Setup) build(facts Facts) ([]Step, error) {
	manager := packageManagerFor(facts)
	if manager == nil && (len(s.Packages) > 0 || s.Kubernetes != nil) {
		return nil, fmt.Errorf("packages and kubernetes need the Debian or the RHEL family, but the host runs %q. "+
			"Use steps instead", facts.OS)
	}
	secrets := s.Proxy.secrets()
	if k := s.Kubernetes; k != nil {
		secrets = append(secrets, k.repositorySecrets()...)
		if facts.Family == Debian && k.downloadsAptKey() {
			manager = apt{keyRepository: k.repositoryURL("deb")}
		}
	}
	var steps []Step
	if s.Proxy != nil {
		steps = append(steps, s.Proxy.variablesStep())
	} else if s.HadProxy {
		steps = append(steps, removeProxyStep())
	}
	if len(s.Packages) > 0 {
		steps = append(steps, packagesStep(manager, s.Packages...))
	}
	for _, file := range s.Files {
		step := file.step()
		step.driftMessage = "it is missing, or its content, owner or mode differs"
		steps = append(steps, step)
	}
	if s.Kubernetes != nil {
		if facts.Family != Debian && s.Kubernetes.hasAptSourceLine() {
			return nil, fmt.Errorf("package_repository is an apt source line, but the host runs %s. "+
				"Use the URL of an RPM repository", facts.OS)
		}
		steps = append(steps, s.Kubernetes.steps(manager, s.Proxy != nil)...)
	}
	steps = append(steps, s.userSteps()...)
	for i := range steps {
		steps[i].Secrets = slices.Concat(steps[i].Secrets, secrets)
	}
	return steps, nil
}
