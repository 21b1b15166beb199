// Package heartbeat tells whether an operation was killed or is only slow, without comparing clocks. A running
// operation keeps updating an annotation, and an observer checks whether the value changes.
package heartbeat

import (
	"context"
	"time"
)

const (
	// Annotation is the key of the annotation that holds the time of the last heartbeat.
	Annotation = "kubewright.io/heartbeat"
	// RequestAnnotation asks for a heartbeat on an object that does not get one regularly. The heartbeat removes it.
	RequestAnnotation = "kubewright.io/heartbeat-request"
	// Timeout is how long a heartbeat must stay unchanged before its operation counts as dead.
	Timeout = 4 * interval

	interval     = 3 * time.Second
	pollInterval = time.Second
)

// Timestamp returns the current time as a value for the annotation.
func Timestamp() string {
	return time.Now().UTC().Format(time.RFC3339)
}

// Start calls beat periodically until stop is called. Stopping waits for a running call to return.
// The heartbeat continues after ctx is canceled, because the operation may still be cleaning up.
func Start(ctx context.Context, beat func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for sleep(ctx, interval) {
			// A hung request must not block the following heartbeats.
			beatCtx, cancelBeat := context.WithTimeout(ctx, interval)
			beat(beatCtx)
			cancelBeat()
		}
	}()
	return func() {
		cancel()
		<-stopped
	}
}

// WaitToPoll waits until an observer should read the heartbeat again. It returns false if ctx ends first.
func WaitToPoll(ctx context.Context) bool {
	return sleep(ctx, pollInterval)
}

func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}

// Monitor tracks the heartbeat of another operation. The zero value is ready to use.
type Monitor struct {
	lastValue      string
	lastRead       time.Time
	unchangedSince time.Time
}

// IsDead records a value read from the annotation, and reports whether the heartbeat has stopped.
// A long gap between reads restarts the timer: if the observer could not reach the API server,
// the operation probably could not reach it either.
func (m *Monitor) IsDead(value string, now time.Time) bool {
	if value != m.lastValue || now.Sub(m.lastRead) > interval {
		m.lastValue = value
		m.unchangedSince = now
	}
	m.lastRead = now
	return now.Sub(m.unchangedSince) >= Timeout
}
