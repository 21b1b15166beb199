package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
)

// streams replace a command's empty standard input, and the buffer for its standard output. Either may be nil.
type streams struct {
	stdin  io.Reader
	stdout io.Writer
}

// Download runs a command and returns its standard output as a stream of any size, which reaches no error or log. The
// stream ends with io.EOF only if the command has succeeded, and otherwise with the error that Run would return. The
// caller must close it, which abandons a command that is still running.
func (h *Host) Download(ctx context.Context, command Command) io.ReadCloser {
	ctx, cancel := context.WithCancel(ctx)
	reader, writer := io.Pipe()
	go func() {
		_, err := h.run(ctx, command, streams{stdout: writer})
		_ = writer.CloseWithError(err)
	}()
	return download{reader, cancel}
}

type download struct {
	*io.PipeReader
	cancel context.CancelFunc
}

func (d download) Close() error {
	d.cancel()
	return d.PipeReader.Close()
}

// Upload runs a command whose standard input is what send writes. The script must check that it has received
// everything, because its input also ends if send fails or the connection drops.
func (h *Host) Upload(ctx context.Context, command Command, send func(io.Writer) error) error {
	reader, writer := io.Pipe()
	result := make(chan error, 1)
	go func() {
		_, err := h.run(ctx, command, streams{stdin: reader})
		_ = reader.Close()
		result <- err
	}()
	sendErr := send(writer)
	_ = writer.Close()
	runErr := <-result
	if sendErr == nil || (runErr != nil && errors.Is(sendErr, io.ErrClosedPipe)) {
		return runErr
	}
	return sendErr
}

// loader returns the loader for the process, which leaves any input that follows the script to the script.
func (p *process) loader() string {
	if p.streams.stdin == nil {
		return loader
	}
	// Unlike head, dd reads no further than it is told.
	readScript := fmt.Sprintf("$(dd bs=1 count=%d 2>/dev/null)", len(loaderInput(p.command.Script)))
	return strings.Replace(loader, "$(cat)", readScript, 1)
}
