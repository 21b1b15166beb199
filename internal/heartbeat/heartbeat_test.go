package heartbeat

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestHeartbeatRunsUntilStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		beats := 0
		stop := Start(ctx, func(context.Context) { beats++ })
		cancel() // Cleanup after a cancellation still needs the heartbeat.
		time.Sleep(3*interval + time.Second)
		stop()
		require.Equal(t, 3, beats)

		time.Sleep(time.Minute)
		require.Equal(t, 3, beats)
	})
}

func TestHungBeatTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var errs []error
		stop := Start(t.Context(), func(ctx context.Context) {
			<-ctx.Done()
			errs = append(errs, ctx.Err())
		})
		time.Sleep(3*interval + time.Second)
		stop()
		require.Equal(t, []error{context.DeadlineExceeded, context.Canceled}, errs)
	})
}

func TestObserverDetectsAStoppedHeartbeat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		start := time.Now()
		value := Timestamp()
		var monitor Monitor
		for !monitor.IsDead(value, time.Now()) {
			require.True(t, WaitToPoll(ctx))
		}
		require.Equal(t, Timeout, time.Since(start))
		require.NotEqual(t, value, Timestamp())

		cancel()
		require.False(t, WaitToPoll(ctx))
	})
}

func TestMonitor(t *testing.T) {
	// Each character of a history is one second: the value that was read, or a space if the read failed.
	for name, test := range map[string]struct {
		history string
		dead    bool
	}{
		"silent":                     {"aaaaaaaaaaaaa", true},
		"not silent for long enough": {"aaaaaaaaaaaa", false},
		"beating":                    {"aaabbbcccdddeeefff", false},
		"stopped":                    {"aaabbbbbbbbbbbbb", true},
		"a read was slow":            {"aaaaa  aaaaaa", true},
		"an outage":                  {"aa             aa", false},
		"silent after an outage":     {"aa             aaaaaaaaaaaaa", true},
	} {
		t.Run(name, func(t *testing.T) {
			var monitor Monitor
			var dead bool
			for second, beat := range test.history {
				if beat != ' ' {
					dead = monitor.IsDead(string(beat), time.Unix(int64(second), 0))
				}
			}
			require.Equal(t, test.dead, dead)
		})
	}
}
