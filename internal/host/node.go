package host

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// nodeVersionScript prints the kubelet's version on a node. A hardened host hides from other users than root whether
// it is one.
const nodeVersionScript = `command -v kubelet >/dev/null || exit 0
if [ -d /etc/kubernetes ] && [ ! -x /etc/kubernetes ]; then echo hidden=true; fi
if ` + isNode + `; then echo "kubelet=$(kubelet --version)"; fi`

var kubeletMinorPattern = regexp.MustCompile(`^Kubernetes v(\d+\.\d+)\.`)

// ErrNodeVersionUnknown says that a host has a kubelet, but does not tell whether or as which version it runs.
var ErrNodeVersionUnknown = errors.New("its version of Kubernetes cannot be read")

// NodeMinorVersion returns the minor version of a node's kubelet, such as 1.34, or "" if the host is not a node. It
// uses sudo only if the user may not look into /etc/kubernetes.
func (f Facts) NodeMinorVersion(ctx context.Context, h *remote.Host) (string, error) {
	if f.lacksKubernetes {
		return "", nil
	}
	command := remote.Command{Title: "reading the kubelet's version", Script: Prelude + nodeVersionScript}
	output, err := h.Run(ctx, command)
	if err != nil {
		return "", err
	}
	if ParseFields(output)["hidden"] != "" {
		command.Sudo = true
		if output, err = h.Run(ctx, command); err != nil {
			return "", fmt.Errorf("only root can read /etc/kubernetes on %s, so %w: %w",
				h.Name, ErrNodeVersionUnknown, err)
		}
	}
	printed, ok := ParseFields(output)["kubelet"]
	if !ok {
		return "", nil
	}
	match := kubeletMinorPattern.FindStringSubmatch(printed)
	if match == nil {
		return "", fmt.Errorf("%s is a node, but %w: `kubelet --version` prints %q",
			h.Name, ErrNodeVersionUnknown, printed)
	}
	return match[1], nil
}
