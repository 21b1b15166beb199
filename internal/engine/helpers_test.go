package engine_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/enginetest"
)

const (
	web       = "Deployment/web"
	container = ".spec.template.spec.containers[0]"
	image     = `image: "` + acctest.Image + `"`
	pvc       = "PersistentVolumeClaim/data"
	widget    = "Widget.$NS.test/w"
	widgetCRD = "CustomResourceDefinition/widgets.$NS.test"
	// touch changes an object's resourceVersion, so that a refresh has to compare its fields.
	touch = "{metadata: {annotations: {touched: 'yes'}}}"
)

// invalid is an object that the API server rejects.
var invalid = acctest.Deployment("invalid", -1, image)

func ignore(path string) []engine.Ignore { return []engine.Ignore{{Path: object.MustParsePath(path)}} }

func objectID(t *testing.T, name string) *object.ID {
	t.Helper()
	id, err := object.ParseID(name)
	require.NoError(t, err)
	return &id
}

// requireIntact fails the test if an object was recreated or is being deleted.
func requireIntact(t *testing.T, r *enginetest.Resource, name, uid string) {
	t.Helper()
	require.Equal(t, uid, r.UID(name), name)
	require.Empty(t, r.Field(name, ".metadata.deletionTimestamp"), name)
}

func configMaps(count int, value string) []string {
	documents := make([]string, count)
	for i := range documents {
		documents[i] = acctest.ConfigMap(fmt.Sprint("c", i), value)
	}
	return documents
}

// firstWatch returns a channel that is closed when a watch request passes the proxy.
func firstWatch(proxy *acctest.Proxy) <-chan struct{} {
	watching := make(chan struct{})
	signal := sync.OnceFunc(func() { close(watching) })
	proxy.Intercept(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		if request.URL.Query().Has("watch") {
			signal()
		}
		next.ServeHTTP(w, request)
	})
	return watching
}

// ownNamespace is a second Namespace, which a test declares itself.
var ownNamespace = acctest.Namespace("$NS-own")

const ownNamespaceName = "Namespace/$NS-own"

func inOwn(name string) string { return name + ", namespace: $NS-own" }

var freeCRD = acctest.WidgetCRD("Namespaced", acctest.FreeSchema)

// loseResponse lets the API server handle a request, and then breaks the connection.
func loseResponse(request *http.Request, server http.Handler) {
	server.ServeHTTP(httptest.NewRecorder(), request)
	panic(http.ErrAbortHandler)
}
