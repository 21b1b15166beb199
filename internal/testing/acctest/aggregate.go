package acctest

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/stretchr/testify/require"
)

const emptyResourceList = `{"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": "%s/v1", "resources": []}`

// Aggregate registers an APIService for version v1 of a group. The handler serves a single ServeMux
// pattern, whose path is relative to /apis/<group>/v1.
func (c *Cluster) Aggregate(group, pattern string, handler http.HandlerFunc) {
	c.t.Helper()
	root := "/apis/" + group + "/v1"
	routes := http.NewServeMux()
	routes.HandleFunc(strings.Replace(pattern, " /", " "+root+"/", 1), handler)
	routes.HandleFunc("GET "+root, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, emptyResourceList, group)
	})
	address, _ := c.serveForAPIServer(routes.ServeHTTP)
	server, err := url.Parse(address)
	require.NoError(c.t, err)

	c.Create(fmt.Sprintf(`
apiVersion: v1
kind: Service
metadata: {name: aggregated}
spec: {type: ExternalName, externalName: %q}`, server.Hostname()))
	c.Create(fmt.Sprintf(`
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.%[1]s}
spec:
  group: %[1]s
  version: v1
  groupPriorityMinimum: 1000
  versionPriority: 15
  insecureSkipTLSVerify: true
  service: {namespace: $NS, name: aggregated, port: %[2]s}`, group, server.Port()))
	c.AwaitField("APIService/v1."+group, `.status.conditions[?(@.type=="Available")].status`, "True")
}
