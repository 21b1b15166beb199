// Package worker runs a function in a child process of the provider, with a memory limit. It is for
// libraries that have no limits of their own: Go cannot stop a goroutine or cap its memory, but it can
// kill a process.
package worker

import (
	"context"
	"fmt"
	"net/http"
	"runtime"
	"sync"
)

// maxChildren is how many calls of one job may run at once, which bounds their total memory.
const maxChildren = 4

// Job is a function that runs in a child process. Its input and output are sent as CBOR because,
// unlike JSON and gob, CBOR preserves whole-number floats, empty lists and strings that are not UTF-8.
type Job[In, Out any] struct {
	name   string
	run    func(In, http.RoundTripper) (Out, error)
	memory memoryLimit

	slots chan struct{}
	mutex sync.Mutex
	// idle holds children for reuse, because starting a process takes longer than most calls.
	idle []*child
}

// NewJob defines a job with a unique name. The transport passed to run sends GET requests through the
// caller's HTTP client, so the child needs no credentials. The package that defines a job must call
// ServeIfChild from its init function.
func NewJob[In, Out any](name string, run func(In, http.RoundTripper) (Out, error)) *Job[In, Out] {
	slots := make(chan struct{}, min(maxChildren, runtime.GOMAXPROCS(0)))
	return &Job[In, Out]{name: name, run: run, memory: MaxMemory, slots: slots}
}

// WithMemory replaces MaxMemory for this job. The text of ErrMemory still gives the default limit.
func (j *Job[In, Out]) WithMemory(bytes uint64) *Job[In, Out] {
	j.memory = memoryLimit(bytes)
	return j
}

// Call runs the job in a child process, and kills the child if the context ends. The client may be nil if the job sends
// no requests. An error from the job keeps only its text, and any of limitErrors that it wraps.
func (j *Job[In, Out]) Call(ctx context.Context, in In, client *http.Client) (out Out, err error) {
	select {
	case j.slots <- struct{}{}:
		defer func() { <-j.slots }()
	case <-ctx.Done():
		return out, context.Cause(ctx)
	}
	c, err := j.idleOrNewChild()
	if err != nil {
		return out, fmt.Errorf("cannot start a child process of the provider: %w", err)
	}
	cancelKill := context.AfterFunc(ctx, c.kill)
	result, err := exchange[Out](ctx, c, in, client)
	if !cancelKill() {
		c.wait()
		return out, context.Cause(ctx)
	}
	if err != nil {
		return out, c.exitError(err)
	}
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.idle = append(j.idle, c)
	if result.Error != nil {
		return out, result.Error
	}
	return result.Output, nil
}

func (j *Job[In, Out]) idleOrNewChild() (*child, error) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	for len(j.idle) > 0 {
		c := j.idle[len(j.idle)-1]
		j.idle = j.idle[:len(j.idle)-1]
		if !c.hasExited() {
			return c, nil
		}
	}
	return startChild(j.name)
}

// exchange sends the input to the child, and serves its HTTP requests until it sends a result.
func exchange[Out any](ctx context.Context, c *child, in any, client *http.Client) (message[Out], error) {
	next := in
	for {
		var received message[Out]
		if err := c.encoder.Encode(next); err != nil {
			return received, err
		}
		if err := c.decoder.Decode(&received); err != nil {
			return received, err
		}
		if received.Request == nil {
			return received, nil
		}
		next = received.Request.send(ctx, client)
	}
}
