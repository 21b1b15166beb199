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

// encoding keeps a time exact. The default rounds it to a second.
var encoding, _ = cbor.EncOptions{Time: cbor.TimeRFC3339Nano}.EncMode() // The options are constant, and valid.

// decoding gives untyped values the types that they have in objects and in a chart's values.
var decoding, _ = cbor.DecOptions{ // The options are constant, and valid.
	DefaultMapType:   reflect.TypeFor[map[string]any](),
	IntDec:           cbor.IntDecConvertSignedOrFail,
	UTF8:             cbor.UTF8DecodeInvalid,
	MaxNestedLevels:  math.MaxUint16,
	MaxArrayElements: math.MaxInt32,
	MaxMapPairs:      math.MaxInt32,
}.DecMode()

func newDecoder(r io.Reader) *cbor.Decoder { return decoding.NewDecoder(r) }

// message is what a child sends: a request, a failure, or else its output.
type message[Out any] struct {
	Request *request
	Failure *failure
	Output  Out
}

// failure is a job's error.
type failure struct {
	Text string
	// Limit is an index into limits, or negative.
	Limit int
}

var limits = []error{object.ErrTooLarge, object.ErrTooMany, object.ErrTooDeep, object.ErrTooDense, object.ErrLimit}

func failureOf(err error) *failure {
	return &failure{err.Error(), slices.IndexFunc(limits, func(limit error) bool { return errors.Is(err, limit) })}
}

// IsFromJob tells an error that a job returned from one that kept it from finishing.
func IsFromJob(err error) bool {
	_, ok := errors.AsType[*failure](err)
	return ok
}

func (f *failure) Error() string { return f.Text }

func (f *failure) Unwrap() error {
	if f.Limit < 0 {
		return nil
	}
	return limits[f.Limit]
}

// request is a GET that the parent sends for its child.
type request struct{ URL, Accept string }

type response struct {
	Status int
	Header http.Header
	Body   []byte
	Error  string
}

func (r *request) send(ctx context.Context, client *http.Client) response {
	answer, err := r.get(ctx, client)
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err // The child's client names the URL.
	}
	if err != nil {
		return response{Error: err.Error()}
	}
	return answer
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
	answer, err := client.Do(get)
	if err != nil {
		return response{}, err
	}
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	return response{Status: answer.StatusCode, Header: answer.Header, Body: body}, err
}
