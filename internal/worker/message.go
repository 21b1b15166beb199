package worker

import (
	"context"
	"errors"
	"io"
	"math"
	"net/http"
	"net/url"
	"reflect"
	"slices"

	"github.com/fxamacker/cbor/v2"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// encoding preserves times exactly, where the default rounds them to a second.
var encoding, _ = cbor.EncOptions{Time: cbor.TimeRFC3339Nano}.EncMode() // Valid options cannot fail.

// decoding gives untyped values the same Go types as in unstructured objects and chart values.
var decoding, _ = cbor.DecOptions{ // Valid options cannot fail.
	DefaultMapType:   reflect.TypeFor[map[string]any](),
	IntDec:           cbor.IntDecConvertSignedOrFail,
	UTF8:             cbor.UTF8DecodeInvalid,
	MaxNestedLevels:  math.MaxUint16,
	MaxArrayElements: math.MaxInt32,
	MaxMapPairs:      math.MaxInt32,
}.DecMode()

// message is sent by a child. It holds an HTTP request, the job's error, or the job's output.
type message[Out any] struct {
	Request *request
	Error   *jobError
	Output  Out
}

// jobError is an error that a job returned, in a form that can be sent to the parent.
type jobError struct {
	Text string
	// Limit is the index in limitErrors of the error that the job's error wraps, or -1.
	Limit int
}

// limitErrors are the errors that errors.Is can still find after a call. The most general comes last.
var limitErrors = []error{
	object.ErrTooLarge,
	object.ErrTooManyObjects,
	object.ErrTooDeep,
	object.ErrTooManyValues,
	object.ErrLimit,
}

func newJobError(err error) *jobError {
	limit := slices.IndexFunc(limitErrors, func(limit error) bool { return errors.Is(err, limit) })
	return &jobError{Text: err.Error(), Limit: limit}
}

// IsJobError reports whether the job itself returned the error. It is false if the job did not finish.
func IsJobError(err error) bool {
	_, ok := errors.AsType[*jobError](err)
	return ok
}

func (e *jobError) Error() string { return e.Text }

func (e *jobError) Unwrap() error {
	if e.Limit < 0 {
		return nil
	}
	return limitErrors[e.Limit]
}

// request is a GET request that the parent sends on behalf of its child.
type request struct{ URL, Accept string }

type response struct {
	Status int
	Header http.Header
	Body   []byte
	Error  string
}

func (r *request) send(ctx context.Context, client *http.Client) response {
	reply, err := r.get(ctx, client)
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err // The child's HTTP client adds the URL again.
	}
	if err != nil {
		return response{Error: err.Error()}
	}
	return reply
}

func (r *request) get(ctx context.Context, client *http.Client) (response, error) {
	if client == nil {
		return response{}, errors.ErrUnsupported
	}
	get, err := http.NewRequestWithContext(ctx, http.MethodGet, r.URL, nil)
	if err != nil {
		return response{}, err
	}
	get.Header.Set("Accept", r.Accept)
	reply, err := client.Do(get)
	if err != nil {
		return response{}, err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	return response{Status: reply.StatusCode, Header: reply.Header, Body: body}, err
}
