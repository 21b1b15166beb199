package engine_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/enginetest"
)

// The cluster has no controllers, which would add writes of their own and slow the other tests down.
func TestRequestsGrowWithTheChanges(t *testing.T) {
	t.Parallel()
	cluster := acctest.OwnCluster(t)
	for name, test := range map[string]func(*testing.T, *enginetest.Resource, *acctest.Proxy){
		"many CRDs":          testManyCRDs,
		"many namespaces":    testManyNamespaces,
		"a thousand objects": testThousandObjects,
	} {
		t.Run(name, func(t *testing.T) {
			r := enginetest.On(t, cluster.For(t))
			test(t, r, r.ThroughProxy())
			r.Inventory.Records = nil // The cluster is about to be deleted.
		})
	}
}

func testManyCRDs(t *testing.T, r *enginetest.Resource, proxy *acctest.Proxy) {
	crds := make([]string, 50)
	for i := range crds {
		group := fmt.Sprintf("group%d.test", i)
		crds[i] = strings.ReplaceAll(acctest.WidgetCRD("Namespaced", acctest.FreeSchema), "$NS.test", group)
	}
	r.Apply(crds...)
	proxy.Requests()

	core := r.Another()
	core.Credentials = r.Credentials
	core.TryApply(configMaps(180, "1")...).Succeeded()
	requests := proxy.Requests()
	require.NotContains(t, strings.Join(requests, " "), "/apis")
	require.Less(t, len(requests), 2*180)
	core.PlanIsEmpty(configMaps(180, "1")...)
	require.Len(t, proxy.Requests(), 1+1, "discovery, and one list")
}

func testManyNamespaces(t *testing.T, r *enginetest.Resource, proxy *acctest.Proxy) {
	var documents []string
	for i := range 20 {
		name := fmt.Sprint("n", i)
		documents = append(documents, acctest.Namespace(name), acctest.ConfigMap("c, namespace: "+name, "1"))
	}
	r.Apply(documents...)
	proxy.Requests()
	r.PlanIsEmpty(documents...)
	require.Len(t, proxy.Requests(), 1+2, "discovery, and one list for each kind")
}

func testThousandObjects(t *testing.T, r *enginetest.Resource, proxy *acctest.Proxy) {
	documents := configMaps(1000, "1")
	r.TryApply(documents...).Succeeded()
	isHeartbeat := func(request string) bool { return !strings.Contains(request, "force=true") }
	require.Len(t, slices.DeleteFunc(proxy.Writes(), isHeartbeat), 1000)

	r.PlanIsEmpty(documents...)
	require.Len(t, proxy.Requests(), 1+2, "discovery, and two pages")

	documents[7] = acctest.ConfigMap("c7", "2")
	r.TryApply(documents...).Succeeded()
	require.Len(t, proxy.Writes(), 1)

	// The server may compact a list's resourceVersion between two pages.
	var expired atomic.Bool
	proxy.Intercept(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		if request.URL.Query().Has("continue") && !expired.Swap(true) {
			acctest.WriteAPIError(w, http.StatusGone)
			return
		}
		next.ServeHTTP(w, request)
	})
	r.PlanIsEmpty(documents...)
	require.Len(t, proxy.Requests(), 1+2+2, "the list starts again")
}

func TestRetryAfterIsHonoured(t *testing.T) {
	r := enginetest.New(t)
	var throttledUntil sync.Map
	var tooEarly atomic.Int32
	r.ThroughProxy().Intercept(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		until, isRetry := throttledUntil.LoadOrStore(request.Method+request.URL.String(), time.Now().Add(2*time.Second))
		isHeartbeat := request.Method == http.MethodPatch && !request.URL.Query().Has("force")
		switch {
		case !acctest.IsWrite(request) || isHeartbeat:
		case !isRetry:
			w.Header().Set("Retry-After", "2")
			acctest.WriteAPIError(w, http.StatusTooManyRequests)
			return
		case time.Now().Before(until.(time.Time)):
			tooEarly.Add(1)
		}
		next.ServeHTTP(w, request)
	})
	r.Apply(configMaps(3, "1")...)
	r.Destroy()
	require.Zero(t, tooEarly.Load())
}
