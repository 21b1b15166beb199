package kubeadm

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kubewright/terraform-provider-kubewright/internal/heartbeat"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// A create keeps touching heartbeatPath, so that a second create can tell whether the first create is still running or
// was interrupted.
const (
	heartbeatPath   = "/run/kubewright-heartbeat"
	heartbeatExpiry = 10 * time.Second
	// idleTimeout is long enough for the heartbeat of a killed create to expire.
	idleTimeout = 15 * time.Second
)

// startHeartbeat touches heartbeatPath until stop is called. It ignores failures, because markerWriter lets only one
// resource own the node even without a heartbeat.
func startHeartbeat(ctx context.Context, h *remote.Host) (stop func()) {
	ctx = remote.WithShortConnectTimeout(ctx)
	// beat ignores the context that heartbeat.Start passes, because a command on a slow connection can outlast that
	// context's deadline.
	beat := func(context.Context) { _, _ = runAsRoot(ctx, h, "the heartbeat", "touch "+heartbeatPath) }
	beat(ctx)
	stopBeating := heartbeat.Start(ctx, beat)
	return func() {
		stopBeating()
		_, _ = runAsRoot(ctx, h, "ending the heartbeat", "rm -f "+heartbeatPath)
	}
}

var errBusy = errors.New("is being set up by another apply")

// inspectWhenIdle waits briefly for any other create on the host to end.
func inspectWhenIdle(ctx context.Context, h *remote.Host) (Facts, error) {
	var facts Facts
	err := retryOn(ctx, errBusy, idleTimeout, func() (err error) {
		facts, err = inspect(ctx, h)
		if err == nil && facts.hasHeartbeat && !facts.isOwned() {
			return fmt.Errorf("%s %w, so nothing was changed. Declare the node in only one configuration",
				h.Name, errBusy)
		}
		return err
	})
	return facts, err
}
