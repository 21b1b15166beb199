package kubeadm

import (
	"context"
	"errors"
	"time"

	"github.com/kubewright/terraform-provider-kubewright/internal/host"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

func runAsRoot(ctx context.Context, h *remote.Host, title, script string, secrets ...string) (string, error) {
	return h.Run(ctx, remote.Command{Title: title, Script: host.Prelude + script, Sudo: true, Secrets: secrets})
}

// withScratchDir starts a script by creating $scratch, a directory in memory that only root can read.
const withScratchDir = `scratch=$(mktemp -d -p /run)
trap 'rm -rf "$scratch"' EXIT
`

// writeConfig returns a script that writes the documents to $config, a file in $scratch.
func writeConfig(config Documents) string {
	return remote.Script(`config=$scratch/config
printf %%s %s >"$config"
`, config.String())
}

// retry repeats an attempt after any error, for up to the timeout.
func retry(ctx context.Context, timeout time.Duration, attempt func() error) error {
	return kube.Retry(ctx, func(error) time.Duration { return timeout }, attempt)
}

// retryOn repeats an attempt while it fails with the target error, for up to the timeout.
func retryOn(ctx context.Context, target error, timeout time.Duration, attempt func() error) error {
	timeoutFor := func(err error) time.Duration {
		if errors.Is(err, target) {
			return timeout
		}
		return 0
	}
	return kube.Retry(ctx, timeoutFor, attempt)
}
