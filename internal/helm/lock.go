package helm

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"helm.sh/helm/v3/pkg/release"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
)

// A pending revision is Helm's lock on a release, and it outlives a process that is killed. Ours
// carry a heartbeat, which tells a dead operation from a slow one without comparing clocks.
const (
	heartbeatAnnotation = "kubewright.io/heartbeat"
	beatInterval        = 3 * time.Second
	deadAfterSilence    = 4 * beatInterval
	// Another program's operation is believed dead after our timeout, but never before Helm's default one.
	helmTimeout = 5 * time.Minute
)

func isUnderWay(status string) bool {
	return release.Status(status).IsPending() || release.Status(status) == release.StatusUninstalling
}

func beat() string { return time.Now().UTC().Format(time.RFC3339) }

// heart beats for one revision at a time.
type heart struct {
	name string
	halt func()
}

func (h *heart) start(ctx context.Context, client *kube.Client, ref kube.Ref) {
	h.stop()
	ctx, cancel := context.WithCancel(kube.WithPatience(context.WithoutCancel(ctx), kube.None))
	stopped := make(chan struct{})
	h.name, h.halt = ref.Name, func() { cancel(); <-stopped }
	go func() {
		defer close(stopped)
		for sleep(ctx, beatInterval) {
			patch := map[string]any{"metadata": map[string]any{"annotations": map[string]any{heartbeatAnnotation: beat()}}}
			_, _ = client.Merge(ctx, ref, patch, asKubewright) // The next beat tries again.
		}
	}()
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
	*h = heart{}
}

// sleep reports whether the context lasted.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}

// awaitQuiet returns the history once no living operation holds the release. If its latest
// revision is still under way then, that operation is dead.
func (s *store) awaitQuiet(ctx context.Context) (history, error) {
	patience := helmTimeout
	if deadline, ok := ctx.Deadline(); ok {
		patience = max(patience, time.Until(deadline))
	}
	var seen string
	var silentSince, started time.Time
	for {
		h, err := s.history()
		if err != nil || len(h) == 0 || !isUnderWay(h.latest().status) {
			return h, err
		}
		latest := h.latest()
		if latest.resourceVersion != seen {
			seen, silentSince = latest.resourceVersion, time.Now()
			if started, err = s.startOf(latest); err != nil {
				return nil, err
			}
		}
		if (latest.beats && time.Since(silentSince) > deadAfterSilence) || (!latest.beats && time.Since(started) > patience) {
			return h, nil
		}
		slog.InfoContext(ctx, "waiting for another operation", "release", s.Release.String(), "status", latest.status)
		if !sleep(ctx, time.Second) {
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
	if latest.beats {
		advice = fmt.Sprintf("If it was killed, an apply that can wait %s takes over", deadAfterSilence)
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
