package worker

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"testing"

	"github.com/fxamacker/cbor/v2"
	"github.com/stretchr/testify/require"
)

// serveHere serves one call in this process, with a parent that has a reply ready for one HTTP request.
func serveHere(t *testing.T, in command, reply response) (result message[any], sent *bytes.Buffer) {
	t.Helper()
	encode := func(value any) []byte {
		data, err := encoding.Marshal(value)
		require.NoError(t, err)
		return data
	}
	sent = new(bytes.Buffer)
	p := &parent{encoder: encoding.NewEncoder(sent), received: make(chan cbor.RawMessage, 1)}
	p.received <- encode(reply)
	return testJob.serve(encode(in), p), sent
}

func TestAChildAsksItsParentToSendRequests(t *testing.T) {
	get := command{Do: "get", Value: "https://example.test/a"}
	result, sent := serveHere(t, get, response{Status: http.StatusOK, Body: []byte("content")})
	require.Equal(t, message[any]{Output: "200 content"}, result)
	var asked message[any]
	require.NoError(t, decoding.Unmarshal(sent.Bytes(), &asked))
	require.Equal(t, &request{URL: "https://example.test/a"}, asked.Request)

	result, _ = serveHere(t, get, response{Error: "connection refused"})
	require.EqualError(t, result.Error, `Get "https://example.test/a": connection refused`)
}

func TestAChildCannotWrite(t *testing.T) {
	p := &parent{encoder: encoding.NewEncoder(io.Discard)}
	_, err := p.RoundTrip(&http.Request{Method: http.MethodDelete}) //nolint:bodyclose // There is no response.
	require.ErrorIs(t, err, errors.ErrUnsupported)
}
