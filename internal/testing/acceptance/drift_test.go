package acceptance

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

const (
	web       = "Deployment/web"
	container = ".spec.template.spec.containers[0]"
	// touch changes an object's resource version, so that a refresh has to compare its fields.
	touch = "{metadata: {annotations: {touched: 'yes'}}}"
)

func TestQuantities(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Blueprint("test", "", acctest.Deployment("web", 0, image+", resources: {limits: {cpu: 2000m, memory: 2.5Gi}, requests: {cpu: 0.25}}"))
	w.Apply()
	require.JSONEq(t, `{"limits": {"cpu": "2", "memory": "2560Mi"}, "requests": {"cpu": "250m"}}`, w.Field(web, container+".resources"))
	w.Edit(web, touch)
	w.PlanIsEmpty()
}

func TestAdmissionRewrites(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Webhook("configmaps", func(u *unstructured.Unstructured) acctest.Admission {
		if u.GetName() != "c" {
			return acctest.Admission{}
		}
		return acctest.Admission{Patch: `[{"op": "add", "path": "/data", "value": {"key": "rewritten", "added": "1"}}]`}
	})
	w.Blueprint("test", "", `{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {key: declared, removed: "1"}}`)
	w.Apply()
	require.JSONEq(t, `{"key": "rewritten", "added": "1"}`, w.Field("ConfigMap/c", ".data"))
	w.Edit("ConfigMap/c", touch)
	w.PlanIsEmpty()
}

func TestEmptyAndNull(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Create(acctest.WidgetCRD("Namespaced", "{type: object, properties: {spec: {type: object, properties: {size: {type: integer}}}}}"))
	w.Blueprint("test", "", `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, annotations: {}, labels: null}
spec:
  replicas: 0
  strategy: {}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}, annotations: {}, creationTimestamp: null}
    spec:
      nodeSelector: {}
      volumes: [{name: scratch, emptyDir: {}}]
      containers: [{name: app, image: x, ports: [], env: null, args: [], resources: {}, workingDir: ""}]`)
	w.Resource("hcl", `definition = { apiVersion = "$NS.test/v1", kind = "Widget", metadata = { name = "w", labels = null }, spec = { size = null } }`)
	w.Apply()

	// What others add to a map that we left empty is theirs, unless the server treats the map as one value.
	w.Edit(web, "{spec: {template: {metadata: {annotations: {restartedAt: now}}}}}")
	w.PlanIsEmpty()
	w.Edit(web, "{spec: {template: {spec: {nodeSelector: {disk: ssd}}}}}")
	w.Plan().Has(".spec.template.spec.nodeSelector was changed by someone")
}

func TestListOrder(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Webhook("deployments", func(u *unstructured.Unstructured) acctest.Admission {
		app := object.Maps(u.Object, "spec", "template", "spec", "containers")[0]
		for _, field := range []string{"env", "args"} {
			list := app[field].([]any)
			slices.SortFunc(list, func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
			if u.GetAnnotations()["touched"] != "" {
				slices.Reverse(list)
			}
		}
		shuffled, _ := json.Marshal(app)
		return acctest.Admission{Patch: `[{"op": "replace", "path": "/spec/template/spec/containers/0", "value": ` + string(shuffled) + `}]`}
	})
	deployment := acctest.Deployment("web", 0, image+", args: [b, a], env: [{name: B, value: b}, {name: A, value: a}]")
	w.Blueprint("test", "", deployment)
	w.Apply()
	require.JSONEq(t, `["a", "b"]`, w.Field(web, container+".args"))

	// Order means nothing in a keyed list, and something in any other.
	w.Edit(web, touch)
	w.Plan().Has(".args was changed").Lacks(".env")
	w.Blueprint("test", `ignore_fields = [{ path = ".spec.template.spec.containers[*].args" }]`, deployment)
	w.Apply()
	w.Edit(web, "{metadata: {annotations: {touched: null}}}")
	w.PlanIsEmpty()
}

func TestSecretText(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Blueprint("test", "", `{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {both: ZGF0YQ==, only: ZGF0YQ==}, stringData: {both: text}}`)
	w.Apply()
	require.JSONEq(t, `{"both": "text", "only": "data"}`, w.Field("Secret/s", ".data"))
	w.Edit("Secret/s", touch)
	w.PlanIsEmpty()
	w.Edit("Secret/s", "{stringData: {both: tampered}}")
	w.Apply().Has("Secret/$NS/s: .data.both was changed").Lacks("tampered")
	require.Equal(t, "text", w.Field("Secret/s", ".data.both"))
}

func TestAggregatedRole(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Blueprint("test", `outputs = { verb = { object = "ClusterRole/$NS", path = ".rules[0].verbs[0]" } }`,
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $NS}, rules: [],
		  aggregationRule: {clusterRoleSelectors: [{matchLabels: {into: $NS}}]}}`,
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $NS-part, labels: {into: $NS}},
		  rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}`)
	w.Apply()
	require.Equal(t, "get", w.State("test").Attributes.Results["verb"])
}

func TestAutoscaler(t *testing.T) {
	for name, scenario := range map[string]struct{ arguments, replicas string }{
		"ignored":    {`ignore_fields = [{ object = "Deployment/web", path = ".spec.replicas" }]`, "replicas: 2"},
		"undeclared": {"", ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := acctest.NewWorkspace(t)
			declare := func(tag string) {
				w.Blueprint("test", noWait+"\n"+scenario.arguments,
					strings.Replace(acctest.Deployment("web", 0, "image: "+tag), "replicas: 0", scenario.replicas+"\n  paused: true", 1))
			}
			declare("one")
			w.Apply()
			require.Equal(t, map[string]string{"ignored": "2", "undeclared": "1"}[name], w.Field(web, ".spec.replicas"))
			w.Edit(web, "{spec: {replicas: 5}}")
			w.PlanIsEmpty()
			declare("two")
			w.Apply()
			require.Equal(t, "5", w.Field(web, ".spec.replicas"))
			require.Equal(t, "two", w.Field(web, container+".image"))
		})
	}
}

func TestFieldThatIsNoLongerIgnoredIsTakenBack(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Blueprint("test", `ignore_fields = [{ path = ".stringData.key" }]`, acctest.Secret("s", "initial"))
	w.Apply()
	w.Edit("Secret/s", "{stringData: {key: rotated}}")
	w.PlanIsEmpty()
	w.Blueprint("test", "", acctest.Secret("s", "initial"))
	w.Apply()
	require.Equal(t, "initial", w.Field("Secret/s", ".data.key"))
}

func TestManualEdit(t *testing.T) {
	w := acctest.NewWorkspace(t)
	proxy := w.ThroughProxy()
	w.Blueprint("test", "", acctest.ConfigMap("bystander", "1"),
		strings.Replace(
			acctest.Deployment("web", 0, image+", env: [{name: A, value: a}, {name: B, value: b}]"),
			"metadata: {name: web}", "metadata: {name: web, labels: {example.com/team: a}}", 1))
	w.Apply()
	w.Edit(web, `{metadata: {labels: {example.com/team: b}}, spec: {minReadySeconds: 7, template: {spec: {containers: [
		{name: app, image: edited, env: [{name: A, value: a}]}]}}}}`)
	proxy.Requests()
	w.Apply().Has(
		`Deployment.apps/$NS/web: .metadata.labels.example\\.com/team was changed by someone`,
		`.spec.template.spec.containers[?(@.name==\"app\")].image was changed by someone`,
		`.env[?(@.name==\"B\")] was removed`,
	).Lacks("edited", "minReadySeconds", "bystander")
	require.Len(t, proxy.Writes(), 1)
	require.Equal(t, acctest.Image, w.Field(web, container+".image"))
	require.Equal(t, "7", w.Field(web, ".spec.minReadySeconds"))
}

func TestRemovedLabelIsNotAMissingObject(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Blueprint("test", "", acctest.ConfigMap("a", "1"), acctest.ConfigMap("b", "1"), acctest.ConfigMap("c", "1"))
	w.Apply()
	uid := w.UID("ConfigMap/a")
	w.Edit("ConfigMap/a", "{metadata: {labels: {kubewright.io/owner: null}}}")
	w.Apply().Has("ConfigMap/$NS/a: its label kubewright.io/owner was removed or changed").Lacks("missing")
	require.Equal(t, uid, w.UID("ConfigMap/a"))
}

func TestDeletedCRDIsDrift(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Blueprint("test", "", acctest.WidgetCRD("Namespaced", acctest.FreeSchema), acctest.Widget("w", "{size: 1}"))
	w.Apply()
	w.Delete("CustomResourceDefinition/widgets.$NS.test")
	w.Apply().Has("Widget.$NS.test/$NS/w: missing")
	require.Equal(t, "1", w.Field(widget, ".spec.size"))
}

func TestFieldThatMovesToIgnoreFieldsKeepsItsValue(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Blueprint("test", "", acctest.Secret("s", "initial"))
	w.Apply()
	w.Blueprint("test", `ignore_fields = [{ path = ".data.key" }]`, "{apiVersion: v1, kind: Secret, metadata: {name: s, labels: {a: b}}}")
	w.Apply()
	require.Equal(t, "initial", w.Field("Secret/s", ".data.key"))
}

func TestUndeclaredFieldsInTheWay(t *testing.T) {
	const (
		fromField = `{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}`
		service   = "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{%sport: 80}]}}"
	)
	plain, probed := acctest.Deployment("web", 0, image), acctest.Deployment("web", 0, image+", readinessProbe: {httpGet: {port: 80}}")
	withEnv := acctest.Deployment("web", 0, image+", env: ["+fromField+"]")
	for name, test := range map[string]struct{ before, object, edit, after, path, want string }{
		"default": {plain, web, "", plain + "\n  strategy: {type: Recreate}", ".spec.strategy", `{"type":"Recreate"}`},
		"probe":   {probed, web, "", plain, container + ".readinessProbe", ""},
		"handler": {probed, web, "", strings.Replace(probed, "httpGet", "tcpSocket", 1), container + ".readinessProbe.httpGet", ""},
		"variable": {
			withEnv, web, "{spec: {template: {spec: {containers: [{name: app, image: x, env: [{name: A, value: a}, {name: B, value: b}]}]}}}}",
			withEnv, container + ".env[*].value", `["b"]`,
		},
		"port": {
			fmt.Sprintf(service, ""), "Service/web", "{spec: {ports: [{port: 82}]}}", fmt.Sprintf(service, ""), ".spec.ports[*].port", "[80]",
		},
		"named port": {
			fmt.Sprintf(service, "name: http, "), "Service/web", "{spec: {ports: [{name: http, port: 82}]}}",
			fmt.Sprintf(service, "name: http, "), ".spec.ports[*].port", "[80]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := acctest.NewWorkspace(t)
			w.Create(test.before)
			uid := w.UID(test.object)
			w.Blueprint("test", `if_exists = "adopt"`, test.before)
			w.Apply()
			if test.edit != "" {
				w.Edit(test.object, test.edit)
			}
			w.Blueprint("test", `if_exists = "adopt"`, test.after)
			w.Apply().Has("Undeclared fields that conflict").Lacks("would fail")
			require.Equal(t, test.want, w.Field(test.object, test.path))
			require.Equal(t, uid, w.UID(test.object))
		})
	}
}
