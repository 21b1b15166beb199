package remote

import (
	"bytes"
	"io"
	"strings"
	"sync"
)

const (
	// maxOutput is how many bytes are kept from the end of a command's output.
	maxOutput = 1 << 20
	// truncationNotice replaces the start of an output that is too long.
	truncationNotice = "[earlier output cut]\n"
)

// tailBuffer keeps the last maxOutput bytes that were written to it. It is safe for concurrent use.
type tailBuffer struct {
	mutex   sync.Mutex
	data    []byte
	written int
}

func (t *tailBuffer) Write(data []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.data = append(t.data, data...)
	t.written += len(data)
	if len(t.data) > 2*maxOutput {
		t.data = append(t.data[:0], t.data[len(t.data)-maxOutput:]...)
	}
	return len(data), nil
}

func (t *tailBuffer) String() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.written > maxOutput {
		return truncationNotice + strings.ToValidUTF8(string(t.data[len(t.data)-maxOutput:]), "\uFFFD")
	}
	return strings.ToValidUTF8(string(t.data), "\uFFFD")
}

// outputExcerpt formats the last lines of a command's output as the end of an error message.
func outputExcerpt(output string) string {
	const (
		maxLines = 25
		maxBytes = 4000
	)
	output = strings.TrimSpace(output)
	if output == "" {
		return ""
	}
	lines := strings.Split(output[max(0, len(output)-maxBytes):], "\n")
	excerpt := strings.Join(lines[max(0, len(lines)-maxLines):], "\n")
	if len(excerpt) < len(output) {
		excerpt = truncationNotice + strings.ToValidUTF8(excerpt, "")
	}
	// Terraform does not wrap indented lines.
	return ". Its last output:\n\n  " + strings.ReplaceAll(excerpt, "\n", "\n  ")
}

// preambleFilter splits a stream at the loader's start marker. It keeps the preamble, which is a login banner or
// sudo's prompt, and passes the script's own output on.
type preambleFilter struct {
	next io.Writer
	// started is closed once the marker has arrived.
	started chan struct{}
	// changed receives a value when the preamble has grown.
	changed chan struct{}

	mutex    sync.Mutex
	preamble []byte
}

func newPreambleFilter(next io.Writer) *preambleFilter {
	return &preambleFilter{next: next, started: make(chan struct{}), changed: make(chan struct{}, 1)}
}

func (f *preambleFilter) Write(data []byte) (int, error) {
	if f.hasStarted() {
		return f.next.Write(data)
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.preamble = append(f.preamble[max(0, len(f.preamble)-maxOutput):], data...)
	before, after, found := bytes.Cut(f.preamble, []byte(startMarker))
	if found {
		f.preamble = before
		close(f.started)
		_, err := f.next.Write(after)
		return len(data), err
	}
	select {
	case f.changed <- struct{}{}:
	default:
	}
	return len(data), nil
}

func (f *preambleFilter) hasStarted() bool {
	select {
	case <-f.started:
		return true
	default:
		return false
	}
}

func (f *preambleFilter) preambleText() string {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return strings.TrimSpace(string(f.preamble))
}
