// Package heartbeat tells a killed operation from a slow one, without comparing clocks: a living
// operation keeps changing an annotation, and another watches whether it does.
package heartbeat

import (
	"context"
	"time"
)

const (
	// Annotation holds the time of the last beat.
	Annotation = "kubewright.io/heartbeat"
	// Silence is how long an operation must be seen not to beat before it counts as dead.
	Silence  = 4 * interval
	interval = 3 * time.Second
)

// Now returns the annotation's next value.
func Now() string { return time.Now().UTC().Format(time.RFC3339) }

// Start calls beat regularly until stop is called, which waits for the last call to return.
// It goes on after ctx has ended, as an operation may then still be tidying up.
func Start(ctx context.Context, beat func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for sleep(ctx, interval) {
			limited, done := context.WithTimeout(ctx, interval) // A hung request must not cost the next beats.
			beat(limited)
			done()
		}
	}()
	return func() {
		cancel()
		<-stopped
	}
}

// Pause waits until the next look at a heartbeat is due, and reports whether the context lasted.
func Pause(ctx context.Context) bool { return sleep(ctx, time.Second) }

func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}

// Monitor follows another operation's heartbeat.
type Monitor struct {
	beat              string
	silentSince, seen time.Time
}

// IsDead is given each value that is read. A gap between two reads starts the count again: while
// the API server did not answer us, it probably did not take the beats either.
func (m *Monitor) IsDead(beat string, now time.Time) bool {
	if beat != m.beat || now.Sub(m.seen) > interval {
		m.beat = beat
		m.silentSince = now
	}
	m.seen = now
	return now.Sub(m.silentSince) >= Silence
}
