package kube

import (
	"cmp"
	"context"
	"math"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	// AttemptTimeout limits one attempt at a request. The server times out a request after a minute,
	// so a longer silence means that the connection is dead.
	AttemptTimeout = 75 * time.Second
	// UntilDeadline is a retry budget that lasts until the context ends.
	UntilDeadline = time.Duration(math.MaxInt64)
)

// RetryPolicy selects how long a request retries transient errors.
type RetryPolicy int

const (
	// ShortRetry is the default. It suits a refresh, where the user is waiting for the result.
	ShortRetry RetryPolicy = iota
	// NoRetry disables retries. It suits optional work.
	NoRetry
	// LongRetry suits an apply, which may have only just started the API server or a webhook.
	LongRetry
)

type retryPolicyKey struct{}

// WithRetryPolicy returns a context whose requests use the given retry policy.
func WithRetryPolicy(ctx context.Context, policy RetryPolicy) context.Context {
	return context.WithValue(ctx, retryPolicyKey{}, policy)
}

// CleanupContext returns a context for cleanup or diagnostics that still works after ctx is canceled.
// It has its own timeout, and its requests are not retried.
func CleanupContext(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeout(WithRetryPolicy(context.WithoutCancel(ctx), NoRetry), timeout)
}

// RetryRequest sends a request, and retries transient errors according to the context's retry policy.
// The request must be safe to repeat: it is a read, is idempotent, or has a precondition.
func (c *Client) RetryRequest(ctx context.Context, request func(context.Context) error) error {
	policy, _ := ctx.Value(retryPolicyKey{}).(RetryPolicy)
	budgetFor := func(err error) time.Duration { return retryBudget(err, policy, c.connected.Load()) }
	return Retry(ctx, budgetFor, func() error {
		ctx, cancel := context.WithTimeout(ctx, AttemptTimeout)
		defer cancel()
		err := request(ctx)
		if err == nil {
			c.connected.Store(true)
		}
		return err
	})
}

// retryBudget returns how long to retry an error. A server that has never responded gets less time,
// because the address or the credentials are probably wrong.
func retryBudget(err error, policy RetryPolicy, connectedBefore bool) time.Duration {
	const short = 10 * time.Second
	switch {
	case policy == NoRetry || IsRejection(err):
		return 0
	case apierrors.IsUnauthorized(err) && connectedBefore: // The token has expired and is being renewed.
		return short
	case apierrors.IsUnauthorized(err):
		return 3 * time.Second
	case apierrors.IsTooManyRequests(err):
		return 5 * time.Minute
	case IsWebhookDown(err) && policy == LongRetry:
		return UntilDeadline
	case isOutage(err) && policy == LongRetry && connectedBefore:
		return 3 * time.Minute
	case isOutage(err) && policy == LongRetry:
		return 30 * time.Second
	case isOutage(err) || statusCode(err) >= http.StatusInternalServerError:
		return short
	default:
		return 0
	}
}

// Retry calls attempt with exponential backoff until it succeeds or an error uses up its budget.
//
// The function budgetFor returns how long to retry an error, and zero for a permanent error. Each distinct
// budget is tracked separately, so minutes of throttling do not use up the seconds allowed for an expired
// token. If the context ends, Retry returns the last error that the cancellation did not cause.
func Retry(ctx context.Context, budgetFor func(error) time.Duration, attempt func() error) error {
	trackers := map[time.Duration]*budgetTracker{}
	var previous error
	for {
		start := time.Now()
		err := attempt()
		if err == nil {
			return nil
		}
		if ctx.Err() != nil {
			return cmp.Or(previous, err)
		}
		budget := budgetFor(err)
		if trackers[budget] == nil {
			trackers[budget] = newBudgetTracker(budget)
		}
		delay, ok := trackers[budget].nextDelay(err, time.Since(start))
		if !ok {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(delay):
			previous = err
		}
	}
}

// budgetTracker counts the time spent on the errors that share a retry budget.
type budgetTracker struct {
	budget  time.Duration
	spent   time.Duration
	backoff wait.Backoff
}

func newBudgetTracker(budget time.Duration) *budgetTracker {
	return &budgetTracker{
		budget: budget,
		backoff: wait.Backoff{
			Duration: 25 * time.Millisecond,
			Factor:   1.6,
			Jitter:   0.2,
			Steps:    math.MaxInt,
			Cap:      2 * time.Second,
		},
	}
}

// nextDelay records a failed attempt and returns the delay before the next one.
// It returns false if the budget is used up.
func (b *budgetTracker) nextDelay(err error, elapsed time.Duration) (time.Duration, bool) {
	if !utilnet.IsTimeout(err) {
		// client-go retries within an attempt too, so other errors may have taken most of the elapsed time. One attempt
		// therefore uses at most a quarter of the budget.
		elapsed = min(elapsed, b.budget/4)
	}
	b.spent += elapsed
	if b.spent >= b.budget {
		return 0, false
	}
	delay := b.backoff.Step()
	if seconds, ok := apierrors.SuggestsClientDelay(err); ok {
		delay = max(delay, time.Duration(seconds)*time.Second)
	}
	b.spent += delay
	return delay, true
}
