package kubeadm

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// A create touches heartbeatPath while it runs, so that another does not take it for one that has failed.
const (
	heartbeatPath     = "/run/kubewright-heartbeat"
	heartbeatInterval = 3 * time.Second
	heartbeatExpiry   = 10 * time.Second
	heartbeatWait     = 15 * time.Second
)

// startHeartbeat ignores failures: without a heartbeat, the mark's precondition still allows only one owner.
func startHeartbeat(ctx context.Context, h *remote.Host) (stop func()) {
	beating, cancel := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		wait.UntilWithContext(beating, func(context.Context) {
			_, _ = run(remote.Briefly(ctx), h, "the heartbeat", "touch "+heartbeatPath)
		}, heartbeatInterval)
	}()
	return func() {
		cancel()
		<-stopped
		_, _ = run(remote.Briefly(ctx), h, "ending the heartbeat", "rm -f "+heartbeatPath)
	}
}

var errBusy = errors.New("is being set up by another apply")

// inspectIdle waits until no other create is at work on the host.
func inspectIdle(ctx context.Context, h *remote.Host) (found Found, err error) {
	err = kube.Retry(ctx, tolerating(errBusy, heartbeatWait), func() (err error) {
		found, err = inspect(ctx, h)
		if err == nil && found.isBusy && !found.isOwned() {
			return fmt.Errorf("%s %w, so nothing was changed. Declare it in one place only", h.Name, errBusy)
		}
		return err
	})
	return found, err
}

// tolerating has kube.Retry wait out one error, and no other.
func tolerating(target error, limit time.Duration) func(error) time.Duration {
	return func(err error) time.Duration {
		if errors.Is(err, target) {
			return limit
		}
		return 0
	}
}
