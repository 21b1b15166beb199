// Package worker runs a library that knows no limits in a child process of this program. Go cannot
// stop a goroutine or cap its memory, but a child that takes too much can end without harm.
package worker

import (
	"context"
	"fmt"
	"net/http"
	"runtime"
	"sync"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// MaxMemory is what one call may take.
const MaxMemory = 1 << 30

// ErrMemory is the error of a call that took more.
var ErrMemory = fmt.Errorf("it needs memory %w of %d GiB", object.ErrLimit, MaxMemory>>30)

// maxChildren bounds the memory of a job's calls together.
const maxChildren = 4

// Job is a function that runs in a child. Its input and output travel as CBOR, which unlike JSON
// and gob keeps whole floats, empty lists and text that is not UTF-8.
type Job[In, Out any] struct {
	name string
	run  func(In, http.RoundTripper) (Out, error)

	slots chan struct{}
	mutex sync.Mutex
	// idle children are used again, as starting one costs more than most calls.
	idle []*child
}

// NewJob takes a name that no other job has. The function's transport sends GET requests through
// the caller's client, so that no credentials need be handed over. The package that declares a job
// must call ServeIfChild from its init function.
func NewJob[In, Out any](name string, run func(In, http.RoundTripper) (Out, error)) *Job[In, Out] {
	return &Job[In, Out]{name: name, run: run, slots: make(chan struct{}, min(maxChildren, runtime.GOMAXPROCS(0)))}
}

// Call runs the job, and kills it if the context ends. The client may be nil if the job sends no
// requests. Of the job's error, only the text and the limit that it wraps are kept.
func (j *Job[In, Out]) Call(ctx context.Context, in In, client *http.Client) (out Out, err error) {
	select {
	case j.slots <- struct{}{}:
		defer func() { <-j.slots }()
	case <-ctx.Done():
		return out, context.Cause(ctx)
	}
	c, err := j.take()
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
		return out, c.explainEnd(err)
	}
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.idle = append(j.idle, c)
	if result.Failure != nil {
		return out, result.Failure
	}
	return result.Output, nil
}

func (j *Job[In, Out]) take() (*child, error) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	for len(j.idle) > 0 {
		c := j.idle[len(j.idle)-1]
		j.idle = j.idle[:len(j.idle)-1]
		if !c.hasEnded() {
			return c, nil
		}
	}
	return startChild(j.name)
}

// exchange sends the input, and answers the child's requests until it has a result.
func exchange[Out any](ctx context.Context, c *child, in any, client *http.Client) (message[Out], error) {
	for next := in; ; {
		var received message[Out]
		if err := c.encoder.Encode(next); err != nil {
			return received, err
		}
		if err := c.decoder.Decode(&received); err != nil || received.Request == nil {
			return received, err
		}
		next = received.Request.send(ctx, client)
	}
}
