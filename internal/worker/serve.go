package worker

import (
	"bytes"
	"errors"
	"io"
	"log"
	"net/http"
	"os"
	"sync"

	"github.com/fxamacker/cbor/v2"
)

// jobVariable is the environment variable that tells a child process which job to serve.
const jobVariable = "KUBEWRIGHT_WORKER"

// ServeIfChild serves calls and never returns if this process was started for the job. Otherwise it
// does nothing. Call it from init, so that it runs before main and also works in test binaries.
func (j *Job[In, Out]) ServeIfChild() {
	if os.Getenv(jobVariable) != j.name {
		return
	}
	p := &parent{encoder: encoding.NewEncoder(os.Stdout), received: make(chan cbor.RawMessage)}
	os.Stdout = os.Stderr // Anything that a library prints would corrupt the stream of messages.
	log.SetOutput(io.Discard)
	j.memory.apply()
	go p.listen()
	for input := range p.received {
		if err := p.encoder.Encode(j.serve(input, p)); err != nil {
			os.Exit(1)
		}
	}
}

func (j *Job[In, Out]) serve(input []byte, p *parent) message[Out] {
	stopWatching := j.memory.watch()
	defer stopWatching()
	var in In
	if err := decoding.Unmarshal(input, &in); err != nil {
		return message[Out]{Error: newJobError(err)}
	}
	out, err := j.run(in, p)
	if err != nil {
		return message[Out]{Error: newJobError(err)}
	}
	return message[Out]{Output: out}
}

// parent is the child's connection to its parent process.
type parent struct {
	mutex    sync.Mutex
	encoder  *cbor.Encoder
	received chan cbor.RawMessage
}

// listen receives the parent's messages. It exits when the parent does, even in the middle of a job.
func (p *parent) listen() {
	decoder := decoding.NewDecoder(os.Stdin)
	for {
		var next cbor.RawMessage
		if err := decoder.Decode(&next); err != nil {
			os.Exit(1)
		}
		p.received <- next
	}
}

// RoundTrip asks the parent to send a GET request, and returns the response.
func (p *parent) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method != http.MethodGet {
		return nil, errors.ErrUnsupported
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	get := &request{URL: r.URL.String(), Accept: r.Header.Get("Accept")}
	if err := p.encoder.Encode(message[any]{Request: get}); err != nil {
		return nil, err
	}
	var reply response
	if err := decoding.Unmarshal(<-p.received, &reply); err != nil {
		return nil, err
	}
	if reply.Error != "" {
		return nil, errors.New(reply.Error)
	}
	body := io.NopCloser(bytes.NewReader(reply.Body))
	return &http.Response{StatusCode: reply.Status, Header: reply.Header, Body: body, Request: r}, nil
}
