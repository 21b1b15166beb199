package kubeadm

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kubewright/terraform-provider-kubewright/internal/heartbeat"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// A create touches heartbeatPath while it runs, so that a second create can tell it from an interrupted create.
const (
	heartbeatPath   = "/run/kubewright-heartbeat"
	heartbeatExpiry = 10 * time.Second
	// idleTimeout is long enough for the heartbeat of a killed create to expire.
	idleTimeout = 15 * time.Second
)

// startHeartbeat ignores failures, because the marker's precondition allows only one owner even without a heartbeat.
func startHeartbeat(ctx context.Context, h *remote.Host) (stop func()) {
	ctx = remote.WithShortConnectTimeout(ctx)
	// On a slow connection a command can outlast the deadline that Start gives each beat, so it is not used.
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
