package worker

import (
	"fmt"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// MaxMemory is the most memory that one call may use, unless its job sets another limit.
const MaxMemory = 1 << 30

// ErrMemory is returned by a call that used too much memory.
var ErrMemory = fmt.Errorf("it needs memory %w of %d GiB", object.ErrLimit, MaxMemory>>30)

// memoryLimit is the number of bytes that a child process may use.
type memoryLimit uint64

// maxMapped is the limit on mapped memory. It leaves room for pages that the Go runtime has returned to the system but
// keeps mapped. A reused child has many such pages.
func (l memoryLimit) maxMapped() uint64 { return 2 * uint64(l) }

// apply sets the limits that last for the life of a child process.
func (l memoryLimit) apply() {
	debug.SetGCPercent(200)
	debug.SetMemoryLimit(int64(l) * 3 / 4) // Garbage is collected before it counts against the limit.
	debug.SetMaxStack(int(l) / 4)          // A stack takes twice its size while it grows.
	setDataLimit(l.maxMapped())
}

// watch polls the memory in use until stop is called, and exits the process if it is over the limit.
//
// Polling works on every system, but it can miss a whole job: the garbage collector pauses the poller until a long
// memory copy ends. So stop checks once more.
func (l memoryLimit) watch() (stop func()) {
	done := make(chan struct{})
	go func() {
		ticks := time.Tick(5 * time.Millisecond)
		for {
			select {
			case <-done:
				return
			case <-ticks:
				l.exitIfExceeded()
			}
		}
	}()
	return func() {
		l.exitIfExceeded()
		close(done)
	}
}

func (l memoryLimit) exitIfExceeded() {
	samples := []metrics.Sample{
		{Name: "/memory/classes/total:bytes"},
		{Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(samples)
	mapped := samples[0].Value.Uint64() // This never shrinks, so it still shows a large peak that has passed.
	inUse := mapped - samples[1].Value.Uint64()
	if inUse > uint64(l) || mapped > l.maxMapped() {
		fmt.Fprintln(os.Stderr, "out of memory") // The parent looks for these words.
		os.Exit(1)
	}
}
