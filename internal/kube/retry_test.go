package kube

import (
	"errors"
	"net"
	"net/url"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestWhichTransportErrorsPass(t *testing.T) {
	for cause, passes := range map[error]bool{
		errors.New("http2: client connection force closed via ClientConn.Close"): true,
		errors.New("http2: client connection lost"):                              true,
		net.ErrClosed: true,
		errors.New("tls: failed to verify certificate: x509: certificate signed by unknown authority"): false,
		errors.New("getting credentials: exec: executable aws not found"):                              false,
	} {
		require.Equal(t, passes, IsPassing(&url.Error{Op: "Get", URL: "https://cluster.test", Err: cause}), cause)
	}
}

func TestALongWaitForOneErrorLeavesTimeForAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		throttled, expired := errors.New("throttled"), errors.New("expired")
		allowed := map[error]time.Duration{throttled: time.Hour, expired: time.Second}
		run := func(script ...error) error {
			return Retry(t.Context(), func(err error) time.Duration { return allowed[err] }, func() (err error) {
				err, script = script[0], append(script[1:], script[len(script)-1])
				return err
			})
		}
		long := slices.Repeat([]error{throttled}, 20)
		require.NoError(t, run(slices.Concat(long, []error{expired}, long, []error{expired, nil})...))
		require.Equal(t, expired, run(throttled, expired))

		attempts := 0
		_ = Retry(t.Context(), func(error) time.Duration { return time.Second }, func() error {
			time.Sleep(time.Minute)
			attempts++
			return expired
		})
		require.Equal(t, 4, attempts, "a slow attempt is not the last")
	})
}
