package helm

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"helm.sh/helm/v3/pkg/release"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/heartbeat"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
)

// A pending revision is Helm's lock on a release, and it stays if the process is killed. This provider's
// pending revisions have a heartbeat, so a stale lock shows within seconds. Another program's lock is stale
// once it is older than both our timeout and Helm's default timeout.

const helmDefaultTimeout = 5 * time.Minute

func isInProgress(status string) bool {
	return release.Status(status).IsPending() || release.Status(status) == release.StatusUninstalling
}

var errLockLost = errors.New("another operation has taken over the release and set this revision to failed, " +
	"because this apply seemed to have stopped. Wait for that operation to end, then plan again")

// lockHeartbeat keeps the heartbeat on one pending revision at a time.
type lockHeartbeat struct {
	// interrupt cancels the operation if another process changes the pending revision to a final status. It may be
	// nil.
	interrupt context.CancelCauseFunc

	secret      string
	stopBeating func()
}

func (l *lockHeartbeat) start(ctx context.Context, client *kube.Client, secret kube.Ref) {
	l.stop()
	l.secret = secret.Name
	l.stopBeating = heartbeat.Start(ctx, func(ctx context.Context) {
		annotations := map[string]any{heartbeat.Annotation: heartbeat.Timestamp()}
		patch := map[string]any{"metadata": map[string]any{"annotations": annotations}}
		reply, err := client.MergePatch(ctx, secret, patch, asKubewright) // After an error, the next beat tries again.
		if err == nil && !isInProgress(reply.Object.GetLabels()[statusLabel]) && l.interrupt != nil {
			l.interrupt(errLockLost)
		}
	})
}

func (l *lockHeartbeat) stopFor(secret string) {
	if l.secret == secret {
		l.stop()
	}
}

func (l *lockHeartbeat) stop() {
	if l.stopBeating != nil {
		l.stopBeating()
	}
	l.secret = ""
	l.stopBeating = nil
}

// waitUntilIdle reads the history until no operation is running on the release. If the latest revision is still in
// progress after a successful return, that revision is a stale lock.
func (s *store) waitUntilIdle(ctx context.Context) error {
	staleAfter := helmDefaultTimeout
	if deadline, ok := ctx.Deadline(); ok {
		staleAfter = max(staleAfter, time.Until(deadline))
	}
	var lastVersion string
	var started time.Time
	var monitor heartbeat.Monitor
	var latest entry
	// The time may run out during a request, but the cause is still the lock.
	explain := func(err error) error {
		if ctx.Err() != nil && !started.IsZero() {
			return lockedError(s.release, latest, started, staleAfter)
		}
		return err
	}
	for {
		if err := s.readHistory(); err != nil {
			return explain(err)
		}
		if !isInProgress(s.history.latest().status) {
			return nil
		}
		latest = s.history.latest()
		isStale := monitor.IsDead(latest.resourceVersion, time.Now())
		if latest.resourceVersion != lastVersion {
			lastVersion = latest.resourceVersion
			since, err := s.lockedSince()
			if err != nil {
				return explain(err)
			}
			started = since
		}
		if latest.heartbeat == "" {
			isStale = time.Since(started) > staleAfter
		}
		if isStale {
			return nil
		}
		slog.InfoContext(ctx, "waiting for another operation", "release", s.release.String(), "status", latest.status)
		if !heartbeat.WaitToPoll(ctx) {
			return lockedError(s.release, latest, started, staleAfter)
		}
	}
}

func (s *store) lockedSince() (time.Time, error) {
	revision, err := s.loadLatest()
	if err != nil {
		return time.Time{}, err
	}
	if revision.Info.Status == release.StatusUninstalling {
		return revision.Info.Deleted.Time, nil
	}
	return revision.Info.LastDeployed.Time, nil
}

func lockedError(r Release, latest entry, started time.Time, staleAfter time.Duration) error {
	recovery := fmt.Sprintf("an apply takes over once the revision is %s old", staleAfter.Round(time.Minute))
	if latest.heartbeat != "" {
		recovery = fmt.Sprintf("an apply with a timeout of more than %s takes over", heartbeat.Timeout)
	}
	return fmt.Errorf("another operation is in progress on the release %s, so nothing was written: "+
		"revision %d has been %s since %s. Wait for it to end. If it was killed, %s",
		r, latest.number, latest.status, started.UTC().Format(time.RFC3339), recovery)
}

// unlock sets the revision of a stale lock to failed, so that Helm can continue. Call it after waitUntilIdle.
func (s *store) unlock() ([]engine.Warning, error) {
	stale := s.history.latest()
	if !isInProgress(stale.status) {
		return nil, nil
	}
	s.history[len(s.history)-1].status = release.StatusFailed.String()
	warning := engine.Warning{
		Summary: "Recovered a release from an interrupted operation",
		Detail: fmt.Sprintf("Revision %d of %s was left %s. Its status is now failed.",
			stale.number, s.release, stale.status),
	}
	return []engine.Warning{warning}, s.setLatestStatus(release.StatusFailed, "Interrupted")
}
