package benchmark_test

import (
	"fmt"
	"strings"
)

// workload is half ConfigMaps, a quarter Services and a quarter Deployments scaled to zero.
type workload struct {
	objects int
	// firstValue is the value in the first ConfigMap. It is the only value that changes.
	firstValue string
}

// syntax holds a format string for each kind. Each takes the object's number, and configMap also a value.
type syntax struct{ configMap, service, deployment string }

func (w workload) in(s syntax) (objects []string) {
	for i := range w.objects / 2 {
		value := "unchanged"
		if i == 0 {
			value = w.firstValue
		}
		objects = append(objects, fmt.Sprintf(s.configMap, i, value))
	}
	for i := range w.objects / 4 {
		objects = append(objects, fmt.Sprintf(s.service, i), fmt.Sprintf(s.deployment, i))
	}
	return objects
}

func (w workload) yaml() string { return strings.Join(w.in(inYAML), "---\n") }

// resources returns a block for each object, from a format that takes a number and the object in HCL.
func (w workload) resources(format string) string {
	var blocks strings.Builder
	for i, object := range w.in(inHCL) {
		fmt.Fprintf(&blocks, format+"\n", i, object)
	}
	return blocks.String()
}

var inYAML = syntax{
	configMap: `apiVersion: v1
kind: ConfigMap
metadata:
  name: c%d
  namespace: $NS
data:
  key: %s
`,
	service: `apiVersion: v1
kind: Service
metadata:
  name: s%d
  namespace: $NS
spec:
  ports:
    - port: 80
`,
	deployment: `apiVersion: apps/v1
kind: Deployment
metadata:
  name: d%[1]d
  namespace: $NS
spec:
  replicas: 0
  selector:
    matchLabels:
      app: d%[1]d
  template:
    metadata:
      labels:
        app: d%[1]d
    spec:
      containers:
        - name: app
          image: nginx:1.29
`,
}

var inHCL = syntax{
	configMap: `{
	  apiVersion = "v1", kind = "ConfigMap", metadata = { name = "c%d", namespace = "$NS" },
	  data = { key = %q }
	}`,
	service: `{
	  apiVersion = "v1", kind = "Service", metadata = { name = "s%d", namespace = "$NS" },
	  spec = { ports = [{ port = 80 }] }
	}`,
	deployment: `{
	  apiVersion = "apps/v1", kind = "Deployment", metadata = { name = "d%[1]d", namespace = "$NS" },
	  spec = {
	    replicas = 0
	    selector = { matchLabels = { app = "d%[1]d" } }
	    template = {
	      metadata = { labels = { app = "d%[1]d" } }
	      spec     = { containers = [{ name = "app", image = "nginx:1.29" }] }
	    }
	  }
	}`,
}

var asTypedResources = syntax{
	configMap: `resource "kubernetes_config_map_v1" "c%[1]d" {
	  metadata {
	    name      = "c%[1]d"
	    namespace = "$NS"
	  }
	  data = { key = %[2]q }
	}`,
	service: `resource "kubernetes_service_v1" "s%[1]d" {
	  metadata {
	    name      = "s%[1]d"
	    namespace = "$NS"
	  }
	  spec {
	    port { port = 80 }
	  }
	}`,
	deployment: `resource "kubernetes_deployment_v1" "d%[1]d" {
	  metadata {
	    name      = "d%[1]d"
	    namespace = "$NS"
	  }
	  spec {
	    replicas = 0
	    selector { match_labels = { app = "d%[1]d" } }
	    template {
	      metadata { labels = { app = "d%[1]d" } }
	      spec {
	        container {
	          name  = "app"
	          image = "nginx:1.29"
	        }
	      }
	    }
	  }
	}`,
}
