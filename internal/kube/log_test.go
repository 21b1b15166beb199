package kube

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

func TestTailLog(t *testing.T) {
	runWithServer(t, "text", func(t *testing.T, server *fakeServer, client *Client) {
		server.on(webPath+"/log", func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprintf(w, "the last %s lines\n", r.URL.Query().Get("tailLines"))
		})
		log, err := client.TailLog(t.Context(), web, 7)
		require.NoError(t, err)
		require.Equal(t, "the last 7 lines\n", log)
	})
	runWithServer(t, "unreachable node", func(t *testing.T, server *fakeServer, client *Client) {
		server.on(webPath+"/log", fail(http.StatusServiceUnavailable))
		_, err := client.TailLog(t.Context(), web, 7)
		require.True(t, apierrors.IsServiceUnavailable(err), err)
		require.Len(t, server.requests(), 1)
	})
}
