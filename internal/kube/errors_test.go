package kube

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

func apiError(code int, message string) error {
	return fmt.Errorf("applying: %w", &apierrors.StatusError{ErrStatus: status(code, message)})
}

func TestAPIErrorClassification(t *testing.T) {
	tests := []struct {
		code                              int
		message                           string
		transient, rejection, webhookDown bool
	}{
		{code: 400, rejection: true},
		{code: 401, transient: true},
		{code: 403, rejection: true},
		{code: 409, rejection: true},
		{code: 422, rejection: true},
		{code: 429, transient: true},
		{code: 500, message: "etcdserver: leader changed", transient: true},
		{code: 500, message: "etcdserver: request is too large", rejection: true},
		{code: 500, message: "failed to create typed patch object", rejection: true},
		{code: 500, message: "failed to convert new object", rejection: true},
		{code: 500, message: `admission webhook "a" denied the request`, rejection: true},
		{code: 500, message: `failed calling webhook "a"`, transient: true, webhookDown: true},
		{code: 500, message: "conversion webhook for a.test/v1 failed", transient: true, webhookDown: true},
		{code: 503, transient: true},
	}
	for _, test := range tests {
		err := apiError(test.code, test.message)
		assert.Equal(t, test.transient, IsTransient(err), "transient: %+v", test)
		assert.Equal(t, test.rejection, IsRejection(err), "rejection: %+v", test)
		assert.Equal(t, test.webhookDown, IsWebhookDown(err), "webhook down: %+v", test)
	}
}

func TestTransportErrorClassification(t *testing.T) {
	tests := []struct {
		cause     error
		transient bool
	}{
		{errors.New("http2: client connection force closed via ClientConn.Close"), true},
		{errors.New("http2: client connection lost"), true},
		{net.ErrClosed, true},
		{io.EOF, true},
		{context.DeadlineExceeded, true},
		{&net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}, true},
		{&net.OpError{Op: "remote error", Err: errors.New("tls: bad certificate")}, false},
		{errors.New("tls: failed to verify certificate: x509: certificate signed by unknown authority"), false},
		{errors.New("getting credentials: exec: executable aws not found"), false},
	}
	for _, test := range tests {
		err := &url.Error{Op: "Get", URL: "https://cluster.test", Err: test.cause}
		assert.Equal(t, test.transient, IsTransient(err), err)
		assert.False(t, IsRejection(err), err)
	}
}
