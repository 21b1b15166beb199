package worker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest/capped"
)

type order struct {
	Do    string
	Value any
}

var testJob = NewJob("test", func(in order, transport http.RoundTripper) (any, error) {
	switch in.Do {
	case "pid":
		return os.Getpid(), nil
	case "fail":
		return nil, fmt.Errorf("a.yaml: %w", object.ErrTooDeep)
	case "panic":
		panic("hunter2")
	case "allocate":
		return len(strings.Repeat("x", 2*MaxMemory)), nil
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

func init() { testJob.ServeIfChild() }

func TestValuesKeepTheirTypes(t *testing.T) {
	value := map[string]any{
		"int": int64(1), "float": 1.0, "null": nil, "list": []any{}, "map": map[string]any{}, "binary": "\xff",
	}
	got, err := testJob.Call(t.Context(), order{Value: value}, nil)
	require.NoError(t, err)
	require.Equal(t, value, got)
}

func TestAChildIsUsedAgainUntilItEnds(t *testing.T) {
	pid := func() any {
		pid, err := testJob.Call(t.Context(), order{Do: "pid"}, nil)
		require.NoError(t, err)
		return pid
	}
	first := pid()
	_, err := testJob.Call(t.Context(), order{Do: "fail"}, nil)
	require.ErrorIs(t, err, object.ErrTooDeep)
	require.ErrorContains(t, err, "a.yaml: ")
	require.Equal(t, first, pid())

	_, err = testJob.Call(t.Context(), order{Do: "panic"}, nil)
	require.ErrorContains(t, err, "ended early (exit status 2)")
	require.NotContains(t, err.Error(), "hunter2")
	second := pid()
	require.NotEqual(t, first, second)

	testJob.idle[0].kill()
	testJob.idle[0].wait()
	require.NotEqual(t, second, pid())
}

func TestMemoryIsLimited(t *testing.T) {
	allocate := func(t *testing.T) {
		_, err := testJob.Call(t.Context(), order{Do: "allocate"}, nil)
		require.ErrorIs(t, err, ErrMemory)
	}
	t.Run("by the watchdog", allocate)
	capped.Run(t, "by the system", allocate)
}

func TestRequestsGoThroughTheCallersClient(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	got, err := testJob.Call(t.Context(), order{"get", server.URL}, server.Client())
	require.NoError(t, err)
	require.Equal(t, "404 404 page not found\n", got)

	_, err = testJob.Call(t.Context(), order{"get", server.URL}, nil)
	require.ErrorContains(t, err, errors.ErrUnsupported.Error())
}

func TestTheContextEndsACall(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { cancel() }))
	defer server.Close()
	_, err := testJob.Call(ctx, order{"get and hang", server.URL}, server.Client())
	require.ErrorIs(t, err, context.Canceled)
}
