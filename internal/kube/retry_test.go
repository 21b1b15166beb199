package kube

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

var (
	errThrottled = errors.New("throttled")
	errExpired   = errors.New("expired")
)

func TestRetryBudget(t *testing.T) {
	outage := apiError(http.StatusServiceUnavailable, "")
	unauthorized := apiError(http.StatusUnauthorized, "")
	internalError := apiError(http.StatusInternalServerError, "")
	webhookDown := apiError(http.StatusInternalServerError, "failed calling webhook")
	tests := map[string]struct {
		err             error
		policy          RetryPolicy
		connectedBefore bool
		want            time.Duration
	}{
		"retries are disabled":          {outage, NoRetry, true, 0},
		"rejection":                     {apiError(http.StatusForbidden, ""), LongRetry, true, 0},
		"outage in a refresh":           {outage, ShortRetry, true, 10 * time.Second},
		"outage in an apply":            {outage, LongRetry, true, 3 * time.Minute},
		"server that never responded":   {outage, LongRetry, false, 30 * time.Second},
		"other server error":            {internalError, LongRetry, true, 10 * time.Second},
		"expired token":                 {unauthorized, LongRetry, true, 10 * time.Second},
		"credentials that never worked": {unauthorized, LongRetry, false, 3 * time.Second},
		"throttling":                    {apiError(http.StatusTooManyRequests, ""), ShortRetry, true, 5 * time.Minute},
		"webhook is down in a refresh":  {webhookDown, ShortRetry, true, 10 * time.Second},
		"webhook is down in an apply":   {webhookDown, LongRetry, true, UntilDeadline},
	}
	for name, test := range tests {
		assert.Equal(t, test.want, retryBudget(test.err, test.policy, test.connectedBefore), name)
	}
}

// failWith returns an attempt that returns each error in turn, and repeats the last error.
func failWith(errs ...error) func() error {
	return func() error {
		err := errs[0]
		if len(errs) > 1 {
			errs = errs[1:]
		}
		return err
	}
}

func fixedBudget(budget time.Duration) func(error) time.Duration {
	return func(error) time.Duration { return budget }
}

func TestRetryTracksEachBudgetSeparately(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		budgets := map[error]time.Duration{errThrottled: time.Hour, errExpired: time.Second}
		budgetFor := func(err error) time.Duration { return budgets[err] }
		throttling := slices.Repeat([]error{errThrottled}, 20)
		errs := slices.Concat(throttling, []error{errExpired}, throttling, []error{errExpired, nil})
		require.NoError(t, Retry(t.Context(), budgetFor, failWith(errs...)))
		require.Equal(t, errExpired, Retry(t.Context(), budgetFor, failWith(errThrottled, errExpired)))
	})
}

func TestSlowAttemptUsesUpTheBudgetOnlyIfItTimedOut(t *testing.T) {
	for failure, want := range map[error]int{errExpired: 4, context.DeadlineExceeded: 1} {
		synctest.Test(t, func(t *testing.T) {
			attempts := 0
			err := Retry(t.Context(), fixedBudget(time.Second), func() error {
				time.Sleep(time.Minute)
				attempts++
				return failure
			})
			require.Equal(t, failure, err)
			require.Equal(t, want, attempts)
		})
	}
}

func TestRetryHonorsRetryAfter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		attempt := failWith(apierrors.NewTooManyRequests("", 7), nil)
		require.NoError(t, Retry(t.Context(), fixedBudget(time.Minute), attempt))
		require.Equal(t, 7*time.Second, time.Since(start))
	})
}

func TestRetryReturnsTheErrorFromBeforeCancellation(t *testing.T) {
	runWithServer(t, "canceled during a request", func(t *testing.T, server *fakeServer, client *Client) {
		server.on(webPath, fail(http.StatusServiceUnavailable), hang)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := client.Get(ctx, web)
		require.True(t, apierrors.IsServiceUnavailable(err), err)
	})
}

func TestRequestsFollowTheRetryPolicy(t *testing.T) {
	for name, test := range map[string]struct {
		policy  RetryPolicy
		seconds float64
	}{
		"short": {ShortRetry, 10},
		"long":  {LongRetry, 180},
	} {
		runWithServer(t, name, func(t *testing.T, server *fakeServer, client *Client) {
			unavailable := fail(http.StatusServiceUnavailable)
			server.on(webPath, unavailable, respondOK(pod("a/web")), unavailable)
			ctx := WithRetryPolicy(t.Context(), test.policy)
			_, err := client.Get(ctx, web)
			require.NoError(t, err)

			start := time.Now()
			_, err = client.Get(ctx, web)
			require.True(t, apierrors.IsServiceUnavailable(err), err)
			require.InDelta(t, test.seconds, time.Since(start).Seconds(), 3)
		})
	}
	runWithServer(t, "cleanup after cancellation", func(t *testing.T, server *fakeServer, client *Client) {
		server.on(webPath, fail(http.StatusServiceUnavailable))
		canceled, cancel := context.WithCancel(t.Context())
		cancel()
		ctx, cancel := CleanupContext(canceled, time.Minute)
		defer cancel()
		_, err := client.Get(ctx, web)
		require.True(t, apierrors.IsServiceUnavailable(err), err)
		require.Len(t, server.requests(), 1)
	})
}
