package acctest

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
)

func status(code int) string {
	reason := map[int]string{http.StatusGone: "Expired"}[code]
	return fmt.Sprintf(`{"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": %d, "reason": %q, "message": "injected fault"}`, code, reason)
}

// Refuse answers as an API server does when it fails.
func Refuse(w http.ResponseWriter, code int) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	fmt.Fprint(w, status(code))
}

// Fault is a way in which one request goes wrong, and which a client should ride out.
type Fault string

// The values of Fault.
const (
	Throttled    Fault = "429"
	ServerError  Fault = "500"
	LostReply    Fault = "lost reply"
	Reset        Fault = "reset"
	ExpiredWatch Fault = "expired watch"
	ExpiredToken Fault = "expired token"
)

// Faults are all of them.
var Faults = []Fault{Throttled, ServerError, LostReply, Reset, ExpiredWatch, ExpiredToken}

// FaultyLink is a workspace's way to its cluster, on which a share of the requests goes wrong.
// The seed decides which faults come in which order, and the scheduler which requests meet them.
type FaultyLink struct {
	w *Workspace

	mutex    sync.Mutex
	random   *rand.Rand
	rate     float64
	token    int
	injected map[Fault]int
}

// ThroughFaultyLink makes one the workspace's default cluster. It starts sound, and passes what it
// lets through to beyond.
func (w *Workspace) ThroughFaultyLink(seed uint64, beyond Interceptor) *FaultyLink {
	w.t.Helper()
	link := &FaultyLink{w: w, random: rand.New(rand.NewPCG(seed, 0)), injected: map[Fault]int{}}
	link.issueToken()
	proxy := w.NewProxy()
	proxy.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		link.serve(rw, r, http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) { beyond(rw, r, next) }))
	})
	w.Provider("kubernetes = {\n" + proxy.Settings() + "\n" + `exec = { command = "cat", args = ["token.json"] }` + "\n}")
	return link
}

// SetRate sets the share of requests that go wrong.
func (l *FaultyLink) SetRate(rate float64) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.rate = rate
}

// Injected counts the times that a fault has been.
func (l *FaultyLink) Injected(fault Fault) int {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.injected[fault]
}

func (l *FaultyLink) issueToken() {
	l.token++
	l.w.Replace("token.json", fmt.Sprintf(`{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "%d"}}`, l.token))
}

// draw returns no fault for a request that is to go through.
func (l *FaultyLink) draw(r *http.Request) Fault {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if r.Header.Get("Authorization") != "Bearer "+strconv.Itoa(l.token) {
		return ExpiredToken
	}
	fault, chance := Faults[l.random.IntN(len(Faults))], l.random.Float64()
	isWatch := r.URL.Query().Has("watch")
	if isWatch && chance < 4*l.rate { // There are few of them.
		fault = ExpiredWatch
	} else if chance >= l.rate || fault == ExpiredWatch || (fault == LostReply && isWatch) {
		return ""
	}
	l.injected[fault]++
	if fault == ExpiredToken {
		l.issueToken()
	}
	return fault
}

func (l *FaultyLink) serve(w http.ResponseWriter, r *http.Request, next http.Handler) {
	switch l.draw(r) {
	case Throttled:
		w.Header().Set("Retry-After", "1")
		Refuse(w, http.StatusTooManyRequests)
	case ServerError:
		Refuse(w, http.StatusInternalServerError)
	case LostReply:
		next.ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	case Reset:
		resetConnection(r)
	case ExpiredWatch:
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"type": "ERROR", "object": %s}`, status(http.StatusGone))
	case ExpiredToken:
		Refuse(w, http.StatusUnauthorized)
	default:
		next.ServeHTTP(w, r)
	}
}
