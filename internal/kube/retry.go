package kube

import (
	"context"
	"errors"
	"math"
	"net"
	"net/http"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	// AttemptTimeout is when a link counts as dead. The server gives up on a request after a minute.
	AttemptTimeout = 75 * time.Second
	// UntilDeadline tolerates an error for as long as the context lasts.
	UntilDeadline = time.Duration(math.MaxInt64)
)

// Patience says how long a passing fault is waited out.
type Patience int

const (
	// Brief suits a refresh, which the user is watching. It is the default.
	Brief Patience = iota
	// None suits work that can be done without.
	None
	// Long suits an apply, which may have just started the server or a webhook.
	Long
)

type patienceKey struct{}

// WithPatience sets the patience of the requests made with the context.
func WithPatience(ctx context.Context, patience Patience) context.Context {
	return context.WithValue(ctx, patienceKey{}, patience)
}

// Afterwards returns a context for tidying up or explaining once ctx has ended. It waits out no fault.
func Afterwards(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeout(WithPatience(context.WithoutCancel(ctx), None), timeout)
}

// Retry repeats attempt until its errors have taken the time that tolerate allows them. Errors that are
// allowed different times are counted apart, so that a long wait for one leaves the others theirs.
// If the context ends first, the error is the last one that says something.
func Retry(ctx context.Context, tolerate func(error) time.Duration, attempt func() error) error {
	type account struct {
		spent   time.Duration
		backoff wait.Backoff
	}
	accounts := map[time.Duration]*account{}
	var previous error
	for {
		start := time.Now()
		err := attempt()
		if previous != nil && ctx.Err() != nil && err != nil {
			return previous
		} else if err == nil || ctx.Err() != nil {
			return err
		}
		allowed := tolerate(err)
		if accounts[allowed] == nil {
			accounts[allowed] = &account{backoff: wait.Backoff{Duration: 25 * time.Millisecond, Factor: 1.6, Jitter: 0.2, Steps: math.MaxInt, Cap: 2 * time.Second}}
		}
		a, took := accounts[allowed], time.Since(start)
		if !utilnet.IsTimeout(err) { // client-go retries within an attempt, so its time may have gone to other errors.
			took = min(took, allowed/4)
		}
		if a.spent += took; a.spent >= allowed {
			return err
		}
		delay := a.backoff.Step()
		if seconds, ok := apierrors.SuggestsClientDelay(err); ok {
			delay = max(delay, time.Duration(seconds)*time.Second)
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(delay):
			previous, a.spent = err, a.spent+delay
		}
	}
}

// Persist repeats a request while its faults may pass. Like each that this package makes, it must
// be a read, be idempotent, or have a precondition.
func (c *Client) Persist(ctx context.Context, request func(context.Context) error) error {
	patience, _ := ctx.Value(patienceKey{}).(Patience)
	tolerate := func(err error) time.Duration { return tolerance(err, patience, c.answered.Load()) }
	return Retry(ctx, tolerate, func() error {
		ctx, cancel := context.WithTimeout(ctx, AttemptTimeout)
		defer cancel()
		err := request(ctx)
		if err == nil {
			c.answered.Store(true)
		}
		return err
	})
}

func tolerance(err error, patience Patience, answeredBefore bool) time.Duration {
	const brief = 10 * time.Second
	switch {
	case patience == None || IsRejection(err):
		return 0
	case apierrors.IsUnauthorized(err) && answeredBefore: // The token has expired, and is being renewed.
		return brief
	case apierrors.IsUnauthorized(err):
		return 3 * time.Second
	case apierrors.IsTooManyRequests(err):
		return 5 * time.Minute
	case IsWebhookDown(err) && patience == Long:
		return UntilDeadline
	case isOutage(err) && patience == Long && answeredBefore:
		return 3 * time.Minute
	case isOutage(err) && patience == Long:
		return 30 * time.Second
	case isOutage(err) || statusCode(err) >= http.StatusInternalServerError:
		return brief
	default:
		return 0
	}
}

// IsPassing reports whether an apply would wait for an error to pass.
func IsPassing(err error) bool { return tolerance(err, Long, true) > 0 }

// IsRejection reports whether the server considered a request and refused it, so nothing was
// written. Fields of the wrong type and some denials come back as server errors.
func IsRejection(err error) bool {
	switch code := statusCode(err); {
	case code == 0 || code == http.StatusUnauthorized || code == http.StatusTooManyRequests:
		return false
	case code < http.StatusInternalServerError:
		return true
	default:
		return mentions(err, "failed to create typed patch object", "denied the request", "too large", "failed to convert new object")
	}
}

// IsWebhookDown reports whether an admission or conversion webhook could not be reached.
func IsWebhookDown(err error) bool {
	return statusCode(err) != 0 && mentions(err, "failed calling webhook", "conversion webhook for")
}

func isOutage(err error) bool {
	switch statusCode(err) {
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	case 0:
		_, isNetwork := errors.AsType[*net.OpError](err)
		// HTTP/2's errors have no types. Each ends a connection, as client-go itself does when it renews a token.
		return (isNetwork && !mentions(err, "remote error: tls")) || utilnet.IsTimeout(err) || utilnet.IsProbableEOF(err) ||
			errors.Is(err, net.ErrClosed) || mentions(err, "http2: ", "unexpected EOF", "stream error", "GOAWAY")
	default:
		return false
	}
}

func statusCode(err error) int32 {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return status.ErrStatus.Code
	}
	return 0
}

func mentions(err error, phrases ...string) bool {
	for _, phrase := range phrases {
		if strings.Contains(err.Error(), phrase) {
			return true
		}
	}
	return false
}
