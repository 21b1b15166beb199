package kube

import (
	"errors"
	"net"
	"net/url"
	"testing"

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
