package acctest

import (
	"fmt"
	"strings"
)

// ConfigMap returns a ConfigMap with one key, "key".
func ConfigMap(name, value string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {key: %q}}", name, value)
}

// Secret returns a Secret with one key, "key".
func Secret(name, value string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: {key: %q}}", name, value)
}

// Namespace returns a Namespace.
func Namespace(name string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s}}", name)
}

// PVC returns a PVC. Its StorageClass need not exist.
func PVC(name, class string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s},
  spec: {storageClassName: %s, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`, name, class)
}

// Image is available on every test cluster with nodes. It serves HTTP on port 80.
const Image = "nginx:1.19.3"

// ShellImage is available wherever Image is. It exits at once unless it is given a command.
const ShellImage = "busybox:1.37"

// Deployment returns a Deployment of one container, "app", which has these further fields.
func Deployment(name string, replicas int, container string) string {
	return fmt.Sprintf(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s}
spec:
  replicas: %[2]d
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec:
      terminationGracePeriodSeconds: 0
      containers: [{name: app, %[3]s}]`, name, replicas, container)
}

// Job returns a Job that runs a shell command once. Its spec has these further fields.
func Job(name, command, spec string) string {
	return fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: %s}, spec: {backoffLimit: 0,
  template: {spec: {restartPolicy: Never, containers: [{name: app, image: %q, command: [sh, -c, %q]}]}}, %s}}`,
		name, Image, command, spec)
}

// FreeSchema is a CRD schema that accepts any fields.
const FreeSchema = "{type: object, x-kubernetes-preserve-unknown-fields: true}"

// WidgetCRD returns the CRD of Widget.$NS.test, which is served in v1 and v2. It has no status
// subresource, so a test can edit the status like any other field.
func WidgetCRD(scope, schema string) string {
	return fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.$NS.test}
spec:
  group: $NS.test
  scope: %s
  names: {kind: Widget, plural: widgets}
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: %[2]s}}
  - {name: v2, served: true, storage: false, schema: {openAPIV3Schema: %[2]s}}`, scope, schema)
}

// Widget returns an object of WidgetCRD's kind.
func Widget(name, spec string) string {
	return fmt.Sprintf("{apiVersion: $NS.test/v1, kind: Widget, metadata: {name: %s}, spec: %s}", name, spec)
}

// StatefulSet returns a StatefulSet that runs Image. It has these volumeClaimTemplates, but mounts none.
func StatefulSet(name string, replicas int, templates ...string) string {
	set := strings.Replace(Deployment(name, replicas, fmt.Sprintf("image: %q", Image)), "Deployment", "StatefulSet", 1)
	return set + "\n  volumeClaimTemplates: [" + strings.Join(templates, ", ") + "]"
}

// VolumeClaimTemplate returns an entry of volumeClaimTemplates for StatefulSet.
func VolumeClaimTemplate(name, class, size string) string {
	return fmt.Sprintf(`{metadata: {name: %s},
    spec: {storageClassName: %s, accessModes: [ReadWriteOnce], resources: {requests: {storage: %s}}}}`,
		name, class, size)
}

// NestedAliases returns the lines of a YAML map that triples in size with each level.
func NestedAliases(levels int) string {
	lines := []string{"a0: &a0 [lol]\n"}
	for i := range levels {
		lines = append(lines, fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d]\n", i+1, i))
	}
	return strings.Join(lines, "")
}
