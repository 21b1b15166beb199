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

// child is the parent's connection to a child process.
type child struct {
	cmd     *exec.Cmd
	encoder *cbor.Encoder
	decoder *cbor.Decoder
	// stderr is never shown, because a library may print a Secret there.
	stderr oomDetector
	exited chan struct{}
}

func startChild(job string) (*child, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	c := &child{cmd: exec.Command(program), exited: make(chan struct{})}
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
	c.decoder = decoding.NewDecoder(output)
	go func() {
		_ = c.cmd.Wait() // ProcessState holds the exit status.
		close(c.exited)
	}()
	return c, nil
}

func (c *child) kill() { _ = c.cmd.Process.Kill() } // It fails only if the child has already exited.

func (c *child) wait() { <-c.exited }

func (c *child) hasExited() bool {
	select {
	case <-c.exited:
		return true
	default:
		return false
	}
}

// exitError kills a child after a failed exchange, and returns the reason for the failure.
func (c *child) exitError(err error) error {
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

// oomDetector scans a child's stderr for an out-of-memory message from its own memory check or the Go runtime.
type oomDetector struct{ found bool }

// The garbage collector does not check for a refused allocation when it grows a spanQueue, and crashes there instead.
var outOfMemory = regexp.MustCompile(
	`out of memory|cannot allocate memory|stack overflow|pthread_create failed|spanQueue`)

func (d *oomDetector) Write(text []byte) (int, error) {
	d.found = d.found || outOfMemory.Match(text)
	return len(text), nil
}
