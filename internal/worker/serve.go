package worker

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"

	"github.com/fxamacker/cbor/v2"
)

// jobVariable names the job that a process is started for.
const jobVariable = "KUBEWRIGHT_WORKER"

// ServeIfChild never returns in a process that was started for this job. Called from init, it works
// in any program that has the job, such as a test, and before main can do anything else.
func (j *Job[In, Out]) ServeIfChild() {
	if os.Getenv(jobVariable) != j.name {
		return
	}
	p := &parent{encoder: encoding.NewEncoder(os.Stdout), received: make(chan cbor.RawMessage)}
	os.Stdout = os.Stderr // A library's prints must not get among the messages.
	log.SetOutput(io.Discard)
	// Garbage must not count against the limit, and a stack takes twice its size while it grows.
	debug.SetGCPercent(200)
	debug.SetMemoryLimit(MaxMemory * 3 / 4)
	debug.SetMaxStack(MaxMemory / 4)
	go p.listen()
	for input := range p.received {
		if p.encoder.Encode(j.serve(input, p)) != nil {
			os.Exit(1)
		}
	}
}

func (j *Job[In, Out]) serve(input []byte, p *parent) message[Out] {
	done := make(chan struct{})
	defer close(done)
	go watchMemory(done)
	var in In
	if err := decoding.Unmarshal(input, &in); err != nil {
		return message[Out]{Failure: failureOf(err)}
	}
	out, err := j.run(in, p)
	if err != nil {
		return message[Out]{Failure: failureOf(err)}
	}
	return message[Out]{Output: out}
}

// watchMemory ends the process once it is over the limit. Unlike a resource limit, that works on macOS
// and Windows too. One huge allocation counts from when it is reserved, so before it is filled.
func watchMemory(done <-chan struct{}) {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	ticks := time.Tick(5 * time.Millisecond)
	for {
		select {
		case <-done:
			return
		case <-ticks:
		}
		metrics.Read(samples)
		if samples[0].Value.Uint64()-samples[1].Value.Uint64() > MaxMemory {
			fmt.Fprintln(os.Stderr, "out of memory")
			os.Exit(1)
		}
	}
}

// parent is the child's end of the pipes.
type parent struct {
	mutex    sync.Mutex
	encoder  *cbor.Encoder
	received chan cbor.RawMessage
}

// listen ends the process with its parent, even in the middle of a job.
func (p *parent) listen() {
	decoder := newDecoder(os.Stdin)
	for {
		var next cbor.RawMessage
		if decoder.Decode(&next) != nil {
			os.Exit(1)
		}
		p.received <- next
	}
}

// RoundTrip has the parent send a request.
func (p *parent) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method != http.MethodGet {
		return nil, errors.ErrUnsupported
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if err := p.encoder.Encode(message[any]{Request: &request{r.URL.String(), r.Header.Get("Accept")}}); err != nil {
		return nil, err
	}
	var answer response
	if err := decoding.Unmarshal(<-p.received, &answer); err != nil {
		return nil, err
	}
	if answer.Error != "" {
		return nil, errors.New(answer.Error)
	}
	body := io.NopCloser(bytes.NewReader(answer.Body))
	return &http.Response{StatusCode: answer.Status, Header: answer.Header, Body: body, Request: r}, nil
}
