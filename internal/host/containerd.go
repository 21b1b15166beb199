package host

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

const (
	containerdStepName   = "containerd settings"
	containerdConfigPath = "/etc/containerd/config.toml"
	// restartPendingPath exists between a change to the configuration and the restart, so that an interrupted apply
	// still restarts containerd next time. It is in /run because a reboot also counts as a restart.
	restartPendingPath = "/run/kubewright-restart-containerd"
	// preparedMarkerPath exists if the provider configured containerd before the host became a node.
	preparedMarkerPath = "/var/lib/kubewright/containerd"
)

// containerdFacts describes the containerd on a host.
type containerdFacts struct {
	// isV1 is true for containerd 1.x, which does not read version 3 of the configuration.
	isV1   bool
	config string
	// pauseImage is the name and tag of the sandbox image that kubeadm expects.
	pauseImage string
	// isUnmanaged is true on a node that another tool prepared. Its running pods depend on the existing settings.
	isUnmanaged bool
}

const inspectContainerdScript = Prelude + `echo "version=$(containerd --version 2>/dev/null)"
images() { kubeadm config images list --kubernetes-version "$(kubeadm version -o short)" 2>/dev/null; }
echo "pause=$(images | grep -o 'pause:.*')"
if ` + isNode + ` && [ ! -e ` + preparedMarkerPath + ` ]; then echo unmanaged=true; fi
echo ---
if [ -e ` + containerdConfigPath + ` ]; then cat ` + containerdConfigPath + `; fi`

var containerdV1Pattern = regexp.MustCompile(`\sv?1\.\d+\.\d+`)

func inspectContainerd(ctx context.Context, h *remote.Host) (containerdFacts, error) {
	output, err := h.Run(ctx, remote.Command{
		Title:  "reading containerd's settings",
		Script: inspectContainerdScript,
		Sudo:   true,
	})
	if err != nil {
		return containerdFacts{}, err
	}
	header, config, _ := strings.Cut(output, "---\n")
	fields := ParseFields(header)
	return containerdFacts{
		isV1:        containerdV1Pattern.MatchString(fields["version"]),
		config:      config,
		pauseImage:  fields["pause"],
		isUnmanaged: fields["unmanaged"] != "",
	}, nil
}

// containerdStep edits the configuration instead of replacing it, because other tools add runtimes to it. It
// restarts containerd only if a value has changed.
func (k Kubernetes) containerdStep() Step {
	generate := func(ctx context.Context, h *remote.Host) (Step, error) {
		facts, err := inspectContainerd(ctx, h)
		if err != nil {
			return Step{}, err
		}
		edited, err := k.editContainerdConfig(facts)
		if err != nil {
			return Step{}, notReadyError{fmt.Errorf("cannot edit %s on %s: %w", containerdConfigPath, h.Name, err)}
		}
		if edited == facts.config {
			return builtInStep(containerdStepName, checkContainerdService, startContainerdService), nil
		}
		return builtInStep(containerdStepName, "", k.writeContainerdConfig(edited)+"\n"+startContainerdService), nil
	}
	return Step{Name: containerdStepName, generate: generate}
}

const checkContainerdService = `systemctl is-enabled --quiet containerd
systemctl is-active --quiet containerd
test ! -e ` + restartPendingPath + `
` + isNode + ` || test -e ` + preparedMarkerPath

const startContainerdService = `systemctl enable containerd
if [ -e ` + restartPendingPath + ` ]; then
	systemctl daemon-reload
	systemctl restart containerd
else
	systemctl start containerd
fi
rm -f ` + restartPendingPath + `
` + isNode + ` || install -D -m 644 /dev/null ` + preparedMarkerPath

// writeContainerdConfig returns a script that also keeps a copy of the host's original configuration.
func (k Kubernetes) writeContainerdConfig(config string) string {
	file := File{Path: containerdConfigPath, Content: config}
	if k.ContainerdConfig != "" {
		file.Mode = "600" // The user's settings may contain registry credentials.
	}
	return fmt.Sprintf(`if [ -e %[1]s ] && [ ! -e %[1]s.original ]; then cp -p %[1]s %[1]s.original; fi
touch %s
`, containerdConfigPath, restartPendingPath) + file.writeScript()
}
