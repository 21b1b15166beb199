package kube

import (
	"errors"
	"net"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
)

// IsTransient reports whether an error is transient, which means that an apply would retry it.
func IsTransient(err error) bool {
	return retryBudget(err, LongRetry, true) > 0
}

// IsRejection reports whether the server processed a request and rejected it, so nothing was written.
func IsRejection(err error) bool {
	code := statusCode(err)
	switch {
	case code == 0 || code == http.StatusUnauthorized || code == http.StatusTooManyRequests:
		return false
	case code < http.StatusInternalServerError:
		return true
	default:
		// The server reports fields of the wrong type, and some admission denials, with a 5xx status.
		return IsMissingVersion(err) || messageContains(err,
			"failed to create typed patch object",
			"duplicate entries for key",
			"associative list with keys",
			"failed to convert new object",
			"denied the request",
			"too large",
		)
	}
}

// IsMissingVersion reports whether the server could not convert a custom object to a version that its CRD lacks.
func IsMissingVersion(err error) bool {
	return statusCode(err) != 0 && messageContains(err, "request to convert CR to an invalid group/version")
}

// IsWebhookDown reports whether the server could not reach an admission or conversion webhook.
func IsWebhookDown(err error) bool {
	return statusCode(err) != 0 && messageContains(err, "failed calling webhook", "conversion webhook for")
}

// isOutage reports whether the server is unreachable or unavailable.
func isOutage(err error) bool {
	switch statusCode(err) {
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	case 0:
		return isConnectionError(err)
	default:
		return false
	}
}

func isConnectionError(err error) bool {
	_, isNetworkError := errors.AsType[*net.OpError](err)
	// A TLS alert, such as a rejected client certificate, is permanent.
	if isNetworkError && !messageContains(err, "remote error: tls") {
		return true
	}
	if utilnet.IsTimeout(err) || utilnet.IsProbableEOF(err) || errors.Is(err, net.ErrClosed) {
		return true
	}
	// HTTP/2 errors have no exported types. They also occur when client-go closes its connections to
	// rotate a credential.
	return messageContains(err, "http2: ", "unexpected EOF", "stream error", "GOAWAY")
}

// statusCode returns the HTTP status of an API error, or 0 for any other error.
func statusCode(err error) int32 {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return status.ErrStatus.Code
	}
	return 0
}

func messageContains(err error, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(err.Error(), phrase) })
}
