package acctest

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
)

// failureStatus returns the JSON of a Status object with an HTTP code.
func failureStatus(code int) string {
	reason := map[int]string{http.StatusGone: "Expired"}[code]
	return fmt.Sprintf(`{"kind": "Status", "apiVersion": "v1", "status": "Failure", `+
		`"code": %d, "reason": %q, "message": "injected fault"}`, code, reason)
}

// WriteAPIError writes an error response in the API server's format.
func WriteAPIError(w http.ResponseWriter, code int) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	fmt.Fprint(w, failureStatus(code))
}

// Fault is a transient failure of a single request. The provider must recover from it.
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

// Faults lists every Fault.
var Faults = []Fault{Throttled, ServerError, LostReply, Reset, ExpiredWatch, ExpiredToken}

// FaultyLink is a proxy that injects faults into a fraction of a workspace's requests. The seed fixes
// the sequence of faults, but timing decides which request gets each fault.
type FaultyLink struct {
	w *Workspace

	mutex    sync.Mutex
	random   *rand.Rand
	rate     float64
	token    int
	injected map[Fault]int
}

// ThroughFaultyLink configures the provider to use a new FaultyLink, whose fault rate starts at zero.
// The interceptor sees every request that the link forwards.
func (w *Workspace) ThroughFaultyLink(seed uint64, intercept Interceptor) *FaultyLink {
	w.t.Helper()
	link := &FaultyLink{w: w, random: rand.New(rand.NewPCG(seed, 0)), injected: map[Fault]int{}}
	link.issueToken()
	proxy := w.NewProxy()
	proxy.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		link.serve(rw, r, http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) { intercept(rw, r, next) }))
	})
	const execPlugin = `exec = { command = "cat", args = ["token.json"] }`
	w.Provider("kubernetes = {\n" + proxy.Settings() + "\n" + execPlugin + "\n}")
	return link
}

// SetRate sets the fraction of requests that get a fault.
func (l *FaultyLink) SetRate(rate float64) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.rate = rate
}

// Injected returns how often a fault has been injected.
func (l *FaultyLink) Injected(fault Fault) int {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.injected[fault]
}

func (l *FaultyLink) issueToken() {
	l.token++
	l.w.Replace("token.json", fmt.Sprintf(`{
  "apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "%d"}
}`, l.token))
}

// pickFault returns the fault for a request, or "" if the request is to be forwarded.
func (l *FaultyLink) pickFault(r *http.Request) Fault {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if r.Header.Get("Authorization") != "Bearer "+strconv.Itoa(l.token) {
		return ExpiredToken
	}
	fault := Faults[l.random.IntN(len(Faults))]
	chance := l.random.Float64()
	isWatch := r.URL.Query().Has("watch")
	switch {
	case isWatch && chance < 4*l.rate: // Watches are rare, so they get a higher rate.
		fault = ExpiredWatch
	case chance >= l.rate, fault == ExpiredWatch, fault == LostReply && isWatch:
		return ""
	}
	l.injected[fault]++
	if fault == ExpiredToken {
		l.issueToken()
	}
	return fault
}

func (l *FaultyLink) serve(w http.ResponseWriter, r *http.Request, next http.Handler) {
	switch l.pickFault(r) {
	case Throttled:
		w.Header().Set("Retry-After", "1")
		WriteAPIError(w, http.StatusTooManyRequests)
	case ServerError:
		WriteAPIError(w, http.StatusInternalServerError)
	case LostReply:
		next.ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	case Reset:
		resetConnection(r)
	case ExpiredWatch:
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"type": "ERROR", "object": %s}`, failureStatus(http.StatusGone))
	case ExpiredToken:
		WriteAPIError(w, http.StatusUnauthorized)
	default:
		next.ServeHTTP(w, r)
	}
}
