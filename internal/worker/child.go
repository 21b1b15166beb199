package worker

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"

	"github.com/fxamacker/cbor/v2"
)

// child is the parent's end of a child process.
type child struct {
	cmd     *exec.Cmd
	encoder *cbor.Encoder
	decoder *cbor.Decoder
	// stderr is never shown, as a library may print a Secret there.
	stderr memoryReport
	ended  chan struct{}
}

func startChild(job string) (*child, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	c := &child{cmd: exec.Command(program), ended: make(chan struct{})}
	c.cmd.Env = append(os.Environ(), jobVariable+"="+job)
	c.cmd.Stderr = &c.stderr
	input, inputErr := c.cmd.StdinPipe()
	output, outputErr := c.cmd.StdoutPipe()
	if err := errors.Join(inputErr, outputErr); err != nil {
		return nil, err
	}
	if err := c.cmd.Start(); err != nil {
		return nil, err
	}
	c.encoder = encoding.NewEncoder(input)
	c.decoder = newDecoder(output)
	go func() {
		_ = c.cmd.Wait() // ProcessState says how it ended.
		close(c.ended)
	}()
	return c, nil
}

func (c *child) kill() { _ = c.cmd.Process.Kill() } // fails only if it has ended already

func (c *child) wait() { <-c.ended }

func (c *child) hasEnded() bool {
	select {
	case <-c.ended:
		return true
	default:
		return false
	}
}

// explainEnd ends a child with which an exchange has failed, and says why it did.
func (c *child) explainEnd(err error) error {
	c.kill()
	c.wait()
	if c.stderr.found {
		return ErrMemory
	}
	if errors.Is(err, io.EOF) || errors.Is(err, os.ErrClosed) {
		err = errors.New(c.cmd.ProcessState.String())
	}
	return fmt.Errorf("the provider's child process ended early (%w). If it was killed, check for free memory", err)
}

// memoryReport looks for the last words of the watchdog, or of a runtime that was refused memory first.
type memoryReport struct{ found bool }

var outOfMemory = regexp.MustCompile(`out of memory|cannot allocate memory|stack overflow|pthread_create failed`)

func (r *memoryReport) Write(text []byte) (int, error) {
	r.found = r.found || outOfMemory.Match(text)
	return len(text), nil
}
