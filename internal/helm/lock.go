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

// A pending revision is Helm's lock on a release, and it outlives a process that is killed. Ours carry a heartbeat.
// Another program's operation is believed dead after our timeout, but never before Helm's default one.
const helmTimeout = 5 * time.Minute

func isUnderWay(status string) bool {
	return release.Status(status).IsPending() || release.Status(status) == release.StatusUninstalling
}

var errOvertaken = errors.New("another operation has taken this one for dead, and marked its revision as failed")

// heart beats for one revision at a time.
type heart struct {
	name string
	halt func()
	// interrupt, unless nil, ends the operation when its revision is no longer under way.
	interrupt context.CancelCauseFunc
}

func (h *heart) start(ctx context.Context, client *kube.Client, ref kube.Ref) {
	h.stop()
	h.name = ref.Name
	h.halt = heartbeat.Start(ctx, func(ctx context.Context) {
		patch := map[string]any{"metadata": map[string]any{"annotations": map[string]any{heartbeat.Annotation: heartbeat.Now()}}}
		reply, err := client.Merge(ctx, ref, patch, asKubewright) // After an error, the next beat tries again.
		if err == nil && !isUnderWay(reply.Object.GetLabels()[statusLabel]) && h.interrupt != nil {
			h.interrupt(errOvertaken)
		}
	})
}

func (h *heart) stopFor(name string) {
	if h.name == name {
		h.stop()
	}
}

func (h *heart) stop() {
	if h.halt != nil {
		h.halt()
	}
	h.name, h.halt = "", nil
}

// awaitQuiet returns the history once no living operation holds the release. If its latest
// revision is still under way then, that operation is dead.
func (s *store) awaitQuiet(ctx context.Context) (history, error) {
	patience := helmTimeout
	if deadline, ok := ctx.Deadline(); ok {
		patience = max(patience, time.Until(deadline))
	}
	var seen string
	var started time.Time
	var monitor heartbeat.Monitor
	for {
		h, err := s.history()
		if err != nil || len(h) == 0 || !isUnderWay(h.latest().status) {
			return h, err
		}
		latest := h.latest()
		isDead := monitor.IsDead(latest.resourceVersion, time.Now())
		if latest.resourceVersion != seen {
			seen = latest.resourceVersion
			if started, err = s.startOf(latest); err != nil {
				return nil, err
			}
		}
		if latest.beat == "" {
			isDead = time.Since(started) > patience
		}
		if isDead {
			return h, nil
		}
		slog.InfoContext(ctx, "waiting for another operation", "release", s.Release.String(), "status", latest.status)
		if !heartbeat.Pause(ctx) {
			return nil, busyError(s.Release, latest, started, patience)
		}
	}
}

func (s *store) startOf(e entry) (time.Time, error) {
	revision, err := s.load(e)
	if err != nil {
		return time.Time{}, err
	}
	if revision.Info.Status == release.StatusUninstalling {
		return revision.Info.Deleted.Time, nil
	}
	return revision.Info.LastDeployed.Time, nil
}

func busyError(r Release, latest entry, started time.Time, patience time.Duration) error {
	advice := fmt.Sprintf("If it was killed, an apply takes over once it is %s old", patience.Round(time.Minute))
	if latest.beat != "" {
		advice = fmt.Sprintf("If it was killed, an apply that can wait %s takes over", heartbeat.Silence)
	}
	return fmt.Errorf("another operation is in progress on the release %s, so nothing was written: revision %d has been %s since %s. %s",
		r, latest.number, latest.status, started.UTC().Format(time.RFC3339), advice)
}

// unlock marks a dead operation's revision as failed, after which Helm goes on from it.
func (s *store) unlock(h history) ([]engine.Warning, error) {
	if len(h) == 0 || !isUnderWay(h.latest().status) {
		return nil, nil
	}
	dead := h.latest()
	detail := fmt.Sprintf("Revision %d of %s was left %s. It is now marked as failed.", dead.number, s.Release, dead.status)
	h[len(h)-1].status = release.StatusFailed.String()
	return []engine.Warning{{Summary: "Recovered a release from an interrupted operation", Detail: detail}},
		s.setStatus(dead, release.StatusFailed, "Interrupted")
}
