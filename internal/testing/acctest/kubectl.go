package acctest

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab/programs"
)

// RunWithKubectl stands in for a control plane's host. It runs a script in which the real kubectl uses this cluster.
func (c *Cluster) RunWithKubectl(ctx context.Context, title, script string) (string, error) {
	paths, err := programs.Find(ctx, "kubectl")
	if err != nil {
		return "", err
	}
	const function = `program=$1 config=$2 cache=$3
kubectl() { "$program" --kubeconfig "$config" --cache-dir "$cache" "$@"; }
`
	var stderr bytes.Buffer
	command := exec.CommandContext(ctx, "sh", "-ec", function+script,
		"sh", paths["kubectl"], c.Kubeconfig, c.t.TempDir())
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", title, err, &stderr)
	}
	return string(output), nil
}
