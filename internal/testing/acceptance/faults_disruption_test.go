package acceptance

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

// disruption hits a command at a random request, in addition to the link's faults.
type disruption string

const (
	noDisruption     disruption = "no disruption"
	ctrlC            disruption = "Ctrl-C"
	killProvider     disruption = "killed provider"
	restartAPIServer disruption = "restarted API server"
)

// runDisrupted runs a command with faults and a disruption. It returns noDisruption if the command
// finished too early to be disrupted. The command may fail only if it was interrupted or killed.
func (r *faultRun) runDisrupted(planned disruption, command string) (happened disruption) {
	window := 100 // About this many requests follow the first write.
	if planned == restartAPIServer {
		window = 15 // Few seeds have a restart, so it must not come too late.
	}
	paused := r.monitor.pauseAt(1 + r.random.IntN(window))
	defer r.monitor.pauseAt(0)
	r.link.SetRate(faultRate)
	defer r.link.SetRate(0)

	process := r.Start(command, "-auto-approve")
	var output acctest.Output
	var exitCode int
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		output, exitCode = process.Wait()
	}()
	select {
	case resume := <-paused:
		happened = planned
		r.disrupt(planned, process, resume)
		<-exited
	case <-exited:
		happened = noDisruption
	}
	r.t.Logf("%s with %s: exit code %d", command, happened, exitCode)
	output.Lacks("inconsistent result", "invalid result", "panic:")
	require.True(r.t, exitCode == 0 || happened == ctrlC || happened == killProvider, output.Text)
	return happened
}

func (r *faultRun) disrupt(d disruption, process *acctest.Process, resume chan<- struct{}) {
	defer close(resume)
	r.events.add(string(d), 1)
	switch d {
	case ctrlC:
		process.Signal(syscall.SIGINT)
	case killProvider:
		process.KillProviders()
	case restartAPIServer:
		r.RestartAPIServer()
	}
}

// dataPaths matches the API paths of objects whose deletion would lose data.
var dataPaths = regexp.MustCompile(
	`/(persistentvolumeclaims|persistentvolumes|jivavolumes|virtualmachines|datavolumes|pods)/` +
		`|/(namespaces|virtualmachinesnapshots|customresourcedefinitions)/[^/]+$`)

// requestMonitor checks each request that reaches the API server, and can pause the reply to one of them.
type requestMonitor struct {
	t *testing.T

	mutex sync.Mutex
	// applied holds the API path of each object that the provider has applied.
	applied       map[string]bool
	dataProtected bool
	// countdown is the number of requests until the pause. It starts to run at the first write.
	countdown int
	sawWrite  bool
	paused    chan chan struct{}
}

// protectData sets whether a request to delete data fails the test.
func (m *requestMonitor) protectData(protected bool) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.dataProtected = protected
}

// pauseAt holds back the reply to the nth request, counted from the next write. Zero cancels the pause.
// At the pause, the returned channel delivers another channel, which the caller closes to resume.
func (m *requestMonitor) pauseAt(n int) <-chan chan struct{} {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.countdown = n
	m.sawWrite = false
	m.paused = make(chan chan struct{}, 1)
	return m.paused
}

func (m *requestMonitor) appliedPaths() []string {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return slices.Sorted(maps.Keys(m.applied))
}

func (m *requestMonitor) intercept(w http.ResponseWriter, r *http.Request, next http.Handler) {
	if paused := m.record(r); paused != nil {
		// The worst moment for a disruption is when the server has acted but the provider does not know it.
		w = &heldReply{ResponseWriter: w, hold: func() {
			resume := make(chan struct{})
			paused <- resume
			select {
			case <-resume:
			case <-r.Context().Done():
			}
		}}
	}
	next.ServeHTTP(w, r)
}

// record checks and counts a request. It returns nil unless the reply must be paused.
func (m *requestMonitor) record(r *http.Request) chan<- chan struct{} {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if acctest.IsWrite(r) {
		m.sawWrite = true
		assert.NotContains(m.t, r.URL.Path, "stranger", "%s changes a foreign object", r.Method)
		if m.dataProtected && r.Method == http.MethodDelete {
			assert.NotRegexp(m.t, dataPaths, r.URL.Path, "data was deleted")
		}
		if r.URL.Query().Has("force") {
			m.applied[r.URL.Path] = true
		}
	}
	if !m.sawWrite {
		return nil
	}
	m.countdown--
	if m.countdown != 0 {
		return nil
	}
	return m.paused
}

// heldReply calls hold before it sends any part of a reply.
type heldReply struct {
	http.ResponseWriter
	hold func()
}

func (h *heldReply) WriteHeader(code int) {
	h.hold()
	h.ResponseWriter.WriteHeader(code)
}

func (h *heldReply) Unwrap() http.ResponseWriter { return h.ResponseWriter }
