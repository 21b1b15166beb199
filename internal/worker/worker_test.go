package worker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

type command struct {
	Do    string
	Value any
}

// allocated keeps a job's memory in use. Its pages are never written, so they cost the test nothing.
var allocated []byte

var testJob = NewJob("test", func(in command, transport http.RoundTripper) (any, error) {
	switch in.Do {
	case "pid":
		return os.Getpid(), nil
	case "fail":
		return nil, fmt.Errorf("a.yaml: %w", object.ErrTooDeep)
	case "panic":
		panic("hunter2")
	case "allocate":
		allocated = make([]byte, in.Value.(int64))
		return nil, nil
	case "allocate and hang":
		allocated = make([]byte, in.Value.(int64))
		select {}
	case "get", "get and hang":
		response, err := (&http.Client{Transport: transport}).Get(in.Value.(string))
		if in.Do == "get and hang" {
			select {}
		}
		if err != nil {
			return nil, err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		return fmt.Sprint(response.StatusCode, " ", string(body)), err
	default:
		fmt.Println("a library's print")
		return in.Value, nil
	}
})

var smallJob = NewJob("small", testJob.run).WithMemory(MaxMemory / 2)

func init() {
	testJob.ServeIfChild()
	smallJob.ServeIfChild()
}

func TestValuesKeepTheirTypes(t *testing.T) {
	value := map[string]any{
		"int": int64(1), "float": 1.0, "null": nil, "list": []any{}, "map": map[string]any{}, "binary": "\xff",
	}
	got, err := testJob.Call(t.Context(), command{Value: value}, nil)
	require.NoError(t, err)
	require.Equal(t, value, got)
}

func TestAChildIsReusedUntilItExits(t *testing.T) {
	pid := func() any {
		pid, err := testJob.Call(t.Context(), command{Do: "pid"}, nil)
		require.NoError(t, err)
		return pid
	}
	first := pid()
	_, err := testJob.Call(t.Context(), command{Do: "fail"}, nil)
	require.ErrorIs(t, err, object.ErrTooDeep)
	require.ErrorContains(t, err, "a.yaml: ")
	require.True(t, IsJobError(err))
	require.Equal(t, first, pid())

	_, err = testJob.Call(t.Context(), command{Do: "panic"}, nil)
	require.ErrorContains(t, err, "ended early (exit status 2)")
	require.NotContains(t, err.Error(), "hunter2")
	require.False(t, IsJobError(err))
	second := pid()
	require.NotEqual(t, first, second)

	testJob.idle[0].kill()
	testJob.idle[0].wait()
	require.NotEqual(t, second, pid())
}

func TestMemoryIsLimited(t *testing.T) {
	for name, in := range map[string]command{
		"while the job runs":   {Do: "allocate and hang", Value: MaxMemory},
		"when the job returns": {Do: "allocate", Value: MaxMemory},
		"far over the limit":   {Do: "allocate", Value: 4 * MaxMemory},
	} {
		t.Run(name, func(t *testing.T) {
			job := NewJob(testJob.name, testJob.run) // A new child has no used pages to clear.
			_, err := job.Call(t.Context(), in, nil)
			require.ErrorIs(t, err, ErrMemory)
		})
	}
}

func TestAJobCanHaveItsOwnMemoryLimit(t *testing.T) {
	_, err := smallJob.Call(t.Context(), command{Do: "allocate", Value: MaxMemory / 2}, nil)
	require.ErrorIs(t, err, ErrMemory)
}

func TestRequestsGoThroughTheCallersClient(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	got, err := testJob.Call(t.Context(), command{Do: "get", Value: server.URL}, server.Client())
	require.NoError(t, err)
	require.Equal(t, "404 404 page not found\n", got)

	_, err = testJob.Call(t.Context(), command{Do: "get", Value: server.URL}, nil)
	require.ErrorContains(t, err, errors.ErrUnsupported.Error())
}

func TestCancelingTheContextKillsTheChild(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { cancel() }))
	defer server.Close()
	_, err := testJob.Call(ctx, command{Do: "get and hang", Value: server.URL}, server.Client())
	require.ErrorIs(t, err, context.Canceled)
}
