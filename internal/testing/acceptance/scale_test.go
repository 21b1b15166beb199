package acceptance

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
)

func configMaps(count int, value string) []string {
	documents := make([]string, count)
	for i := range documents {
		documents[i] = acctest.ConfigMap(fmt.Sprintf("c%d", i), value)
	}
	return documents
}

func TestManyKinds(t *testing.T) {
	t.Parallel()
	w := acctest.WorkspaceOn(acctest.OwnCluster(t))
	proxy := w.ThroughProxy()
	crds := make([]string, 300)
	for i := range crds {
		crds[i] = strings.ReplaceAll(acctest.WidgetCRD("Namespaced", acctest.FreeSchema), "$NS.test", fmt.Sprintf("group%d.test", i))
	}
	w.Blueprint("crds", `on_destroy = "keep"`, crds...)
	w.Apply()
	w.Run(0, "state", "rm", "kubewright_blueprint_resource.crds")
	w.Write("crds.tf", "")
	proxy.Requests()

	w.Blueprint("test", "", configMaps(180, "1")...)
	w.Blueprint("single", "count = 20\ntemplate_variables = { n = count.index }", acctest.ConfigMap("single{{ n }}", "1"))
	w.Run(0, "apply", "-auto-approve")
	requests := proxy.Requests()
	require.NotContains(t, strings.Join(requests, " "), "/apis")
	require.Less(t, len(requests), 2*200)

	w.PlanIsEmpty()
	require.Len(t, proxy.Requests(), 2+1+20, "discovery and identity, one list for the bundle, and one get for each single object")
}

func TestObjectsInManyNamespacesTakeOneList(t *testing.T) {
	t.Parallel()
	w := acctest.WorkspaceOn(acctest.OwnCluster(t))
	proxy := w.ThroughProxy()
	var documents []string
	for i := range 20 {
		documents = append(documents, acctest.Namespace(fmt.Sprint("n", i)), acctest.ConfigMap(fmt.Sprint("c, namespace: n", i), "1"))
	}
	w.Blueprint("test", `on_destroy = "keep"`, documents...)
	w.Run(0, "apply", "-auto-approve")
	proxy.Requests()
	w.PlanIsEmpty()
	require.Len(t, proxy.Requests(), 2+2, "discovery and identity, and one list for each kind")
}

func TestThousandObjectsTakeFewRequests(t *testing.T) {
	w := moduleWorkspace(t)
	proxy := w.ThroughProxy()
	documents := configMaps(1000, "1")
	w.Blueprint("test", "", documents...)
	w.Run(0, "apply", "-auto-approve")
	applies := slices.DeleteFunc(proxy.Writes(), func(r string) bool { return !strings.Contains(r, "force=true") })
	require.Len(t, applies, 1000, "beside heartbeats")
	w.PlanIsEmpty()
	require.Len(t, proxy.Requests(), 2+2, "discovery and identity, and two pages")

	documents[7] = acctest.ConfigMap("c7", "2")
	w.Blueprint("test", "", documents...)
	w.Run(0, "apply", "-auto-approve")
	require.Len(t, proxy.Writes(), 1)

	// The server may compact the version of a list between two pages.
	var expired atomic.Bool
	proxy.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Query().Has("continue") && !expired.Swap(true) {
			acctest.Refuse(rw, http.StatusGone)
		} else {
			next.ServeHTTP(rw, r)
		}
	})
	w.PlanIsEmpty()
	require.Len(t, proxy.Requests(), 2+2+2, "the list starts again")
}

func TestSecondPlansMakeNoDryRuns(t *testing.T) {
	w := acctest.NewWorkspace(t)
	proxy := w.ThroughProxy()
	w.Blueprint("test", "count = 5\ntemplate_variables = { n = count.index }", acctest.ConfigMap("c{{ n }}", "1"))
	w.Plan("-out", "plan")
	require.Equal(t, 5, strings.Count(fmt.Sprint(proxy.Requests()), "dryRun"))
	w.Run(0, "apply", "-parallelism=1", "plan")
	require.Equal(t, 1, strings.Count(fmt.Sprint(proxy.Requests()), "dryRun"), "only the first cannot know that it is a second plan")
}

func TestRetryAfterIsHonoured(t *testing.T) {
	w := acctest.NewWorkspace(t)
	var throttled sync.Map
	var early atomic.Int32
	w.ThroughProxy().Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		until, again := throttled.LoadOrStore(r.Method+r.URL.String(), time.Now().Add(2*time.Second))
		switch {
		case !acctest.IsWrite(r):
		case r.Method == http.MethodPatch && !r.URL.Query().Has("force"): // Each heartbeat is a new request.
		case !again:
			rw.Header().Set("Retry-After", "2")
			acctest.Refuse(rw, http.StatusTooManyRequests)
			return
		case time.Now().Before(until.(time.Time)):
			early.Add(1)
		}
		next.ServeHTTP(rw, r)
	})
	w.Blueprint("test", "", configMaps(3, "1")...)
	w.Apply()
	w.Destroy()
	require.Zero(t, early.Load())
}
