package remote

import (
	"bytes"
	"io"
	"strings"
	"sync"
)

// MaxOutput is how much of a command's output is kept.
const MaxOutput = 1 << 20

// CutMark stands for the part that is not.
const CutMark = "[earlier output cut]\n"

// tail keeps the end of what is written to it.
type tail struct {
	mutex sync.Mutex
	data  []byte
	total int
}

func (t *tail) Write(data []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.data, t.total = append(t.data, data...), t.total+len(data); len(t.data) > 2*MaxOutput {
		t.data = append(t.data[:0], t.data[len(t.data)-MaxOutput:]...)
	}
	return len(data), nil
}

func (t *tail) String() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.total > MaxOutput {
		return CutMark + strings.ToValidUTF8(string(t.data[len(t.data)-MaxOutput:]), "\uFFFD")
	}
	return strings.ToValidUTF8(string(t.data), "\uFFFD")
}

// lastLines returns the end of an output, for an error.
func lastLines(output string) string {
	const maxLines, maxBytes = 25, 4000
	if output = strings.TrimSpace(output); output == "" {
		return ""
	}
	lines := strings.Split(output[max(0, len(output)-maxBytes):], "\n")
	end := strings.Join(lines[max(0, len(lines)-maxLines):], "\n")
	if len(end) < len(output) {
		end = CutMark + strings.ToValidUTF8(end, "")
	}
	return ". Its last output:\n\n  " + strings.ReplaceAll(end, "\n", "\n  ") // Terraform does not wrap indented lines.
}

// gate holds back what comes before the loader's mark, and passes on the rest.
type gate struct {
	next         io.Writer
	opened, grew chan struct{}

	mutex sync.Mutex
	held  []byte
}

func newGate(next io.Writer) *gate {
	return &gate{next: next, opened: make(chan struct{}), grew: make(chan struct{}, 1)}
}

func (g *gate) Write(data []byte) (int, error) {
	if g.isOpen() {
		return g.next.Write(data)
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	before, after, found := bytes.Cut(append(g.held[max(0, len(g.held)-MaxOutput):], data...), []byte(startMark))
	if g.held = before; found {
		close(g.opened)
		_, err := g.next.Write(after)
		return len(data), err
	}
	select {
	case g.grew <- struct{}{}:
	default:
	}
	return len(data), nil
}

func (g *gate) isOpen() bool {
	select {
	case <-g.opened:
		return true
	default:
		return false
	}
}

func (g *gate) heldBack() string {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	return strings.TrimSpace(string(g.held))
}
