package host

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

const (
	containerdPath = "/etc/containerd/config.toml"
	// restartDue outlives an apply that ends between the write and the restart, but not a boot.
	restartDue = "/run/kubewright-restart-containerd"
	// preparedMark says that we prepared containerd before the host became a node.
	preparedMark = "/var/lib/kubewright/containerd"
)

// containerd is what a host has of it.
type containerd struct {
	// isFirstMajor is for 1.x, which knows only version 2 of the file.
	isFirstMajor bool
	config       string
	// pause is the sandbox image that kubeadm expects, without its repository.
	pause string
	// isOthers is for a node that was prepared by other means, whose pods need what it has.
	isOthers bool
}

const readContainerd = Prelude + `echo "version=$(containerd --version 2>/dev/null)"
echo "pause=$(kubeadm config images list --kubernetes-version "$(kubeadm version -o short)" 2>/dev/null | grep -o 'pause:.*')"
if ` + isNode + ` && [ ! -e ` + preparedMark + ` ]; then echo others=true; fi
echo ---
if [ -e ` + containerdPath + ` ]; then cat ` + containerdPath + `; fi`

var firstMajor = regexp.MustCompile(`\sv?1\.\d+\.\d+`)

// containerdStep edits the file instead of replacing it, as others add runtimes there. It restarts
// containerd only if a value has changed.
func (k Kubernetes) containerdStep() Step {
	const name = "containerd settings"
	return Step{Name: name, resolve: func(ctx context.Context, h *remote.Host) (Step, error) {
		output, err := h.Run(ctx, remote.Command{Title: "reading containerd's settings", Script: readContainerd, Sudo: true})
		if err != nil {
			return Step{}, err
		}
		head, config, _ := strings.Cut(output, "---\n")
		found := Fields(head)
		edited, err := k.editContainerd(containerd{firstMajor.MatchString(found["version"]), config, found["pause"], found["others"] != ""})
		if err != nil {
			return Step{}, unfit{fmt.Errorf("%s on %s: %w", containerdPath, h.Name, err)}
		}
		step := rootStep(name, "systemctl is-enabled --quiet containerd\nsystemctl is-active --quiet containerd\ntest ! -e "+restartDue,
			"systemctl enable containerd\nif [ -e "+restartDue+" ]; then systemctl restart containerd; else systemctl start containerd; fi\nrm -f "+restartDue)
		step = step.and(isNode+" || test -e "+preparedMark, isNode+" || install -D -m 644 /dev/null "+preparedMark)
		if file := (File{Path: containerdPath, Content: edited}); edited != config {
			if k.ContainerdConfig != "" {
				file.Mode = "600" // It may hold a registry's login.
			}
			backup := fmt.Sprintf("if [ -e %[1]s ] && [ ! -e %[1]s.original ]; then cp -p %[1]s %[1]s.original; fi\n", containerdPath)
			step.Check, step.Run = "", backup+"touch "+restartDue+"\n"+file.step().Run+"\n"+step.Run
		}
		return step, nil
	}}
}
