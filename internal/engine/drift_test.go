package engine_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/enginetest"
)

func TestCanonicalQuantitiesAreNotDrift(t *testing.T) {
	r := enginetest.New(t)
	const resources = ", resources: {limits: {cpu: 2000m, memory: 2.5Gi}, requests: {cpu: 0.25}}"
	deployment := acctest.Deployment("web", 0, image+resources)
	r.Apply(deployment)
	const canonical = `{"limits": {"cpu": "2", "memory": "2560Mi"}, "requests": {"cpu": "250m"}}`
	require.JSONEq(t, canonical, r.Field(web, container+".resources"))
	r.Edit(web, touch)
	r.PlanIsEmpty(deployment)
}

func TestMutatingWebhookIsNotDrift(t *testing.T) {
	r := enginetest.New(t)
	r.Webhook("configmaps", func(u *unstructured.Unstructured) acctest.Admission {
		if u.GetName() != "c" {
			return acctest.Admission{}
		}
		return acctest.Admission{Patch: `[{"op": "add", "path": "/data", "value": {"key": "rewritten", "added": "1"}}]`}
	})
	const configMap = `{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {key: declared, removed: "1"}}`
	r.Apply(configMap)
	require.JSONEq(t, `{"key": "rewritten", "added": "1"}`, r.Field("ConfigMap/c", ".data"))
	r.Edit("ConfigMap/c", touch)
	r.PlanIsEmpty(configMap)
}

func TestEmptyAndNullFields(t *testing.T) {
	r := enginetest.New(t)
	r.Create(acctest.WidgetCRD("Namespaced",
		"{type: object, properties: {spec: {type: object, properties: {size: {type: integer}}}}}"))
	documents := []string{acctest.Widget("w, labels: null", "{size: null}"), `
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
      containers: [{name: app, image: x, ports: [], env: null, args: [], resources: {}, workingDir: ""}]`}
	r.Apply(documents...)

	// Keys that others add to a map that we left empty are theirs, unless the map is atomic.
	r.Edit(web, "{spec: {template: {metadata: {annotations: {restartedAt: now}}}}}")
	r.PlanIsEmpty(documents...)
	r.Edit(web, "{spec: {template: {spec: {nodeSelector: {disk: ssd}}}}}")
	r.Refresh().Has(".spec.template.spec.nodeSelector was changed by someone")
}

func TestListOrderIsComparedWithTheResponse(t *testing.T) {
	r := enginetest.New(t)
	r.Webhook("deployments", func(u *unstructured.Unstructured) acctest.Admission {
		app := object.Maps(u.Object, "spec", "template", "spec", "containers")[0]
		for _, field := range []string{"env", "args"} {
			list := app[field].([]any)
			slices.SortFunc(list, func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
			if u.GetAnnotations()["touched"] != "" {
				slices.Reverse(list)
			}
		}
		sorted, _ := json.Marshal(app)
		const patch = `[{"op": "replace", "path": "/spec/template/spec/containers/0", "value": %s}]`
		return acctest.Admission{Patch: fmt.Sprintf(patch, sorted)}
	})
	deployment := acctest.Deployment("web", 0, image+", args: [b, a], env: [{name: B, value: b}, {name: A, value: a}]")
	r.Apply(deployment)
	require.JSONEq(t, `["a", "b"]`, r.Field(web, container+".args"))

	r.Edit(web, touch)
	r.Refresh().Has(".args was changed", ".env was reordered")

	r.Ignore = slices.Concat(ignore(container+".args"), ignore(container+".env"))
	r.Apply(deployment)
	r.Edit(web, "{metadata: {annotations: {touched: null}}}")
	r.PlanIsEmpty(deployment)
}

func TestStringDataDriftsAsData(t *testing.T) {
	r := enginetest.New(t)
	const secret = `{apiVersion: v1, kind: Secret, metadata: {name: s},
		data: {both: ZGF0YQ==, only: ZGF0YQ==}, stringData: {both: text}}`
	r.Apply(secret)
	require.JSONEq(t, `{"both": "text", "only": "data"}`, r.Field("Secret/s", ".data"))
	r.Edit("Secret/s", touch)
	r.PlanIsEmpty(secret)

	r.Edit("Secret/s", "{stringData: {both: tampered}}")
	r.Apply(secret).Has("Secret/$NS/s: .data.both was changed").Lacks("tampered")
	require.Equal(t, "text", r.Field("Secret/s", ".data.both"))
}

func TestAggregatedRulesAreNotDrift(t *testing.T) {
	r := enginetest.New(t)
	const verb = ".rules[0].verbs[0]"
	r.Expectations = []engine.Expectation{{
		Object: objectID(t, "ClusterRole/"+r.Namespace),
		Rule:   readiness.Field(object.MustParsePath(verb), nil),
	}}
	r.Apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $NS}, rules: [],
			aggregationRule: {clusterRoleSelectors: [{matchLabels: {into: $NS}}]}}`,
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $NS-part, labels: {into: $NS}},
			rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}`)
	require.Equal(t, "get", r.Field("ClusterRole/$NS", verb))
}

func TestAutoscalerKeepsItsReplicas(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		ignore            []engine.Ignore
		declared, initial string
	}{
		"ignored":    {ignore(".spec.replicas"), "replicas: 2", "2"},
		"undeclared": {nil, "", "1"},
	} {
		t.Run(name, func(t *testing.T) {
			r := enginetest.New(t)
			r.Wait = false
			r.Ignore = test.ignore
			withImage := func(name string) string {
				deployment := acctest.Deployment("web", 0, "image: "+name)
				return strings.Replace(deployment, "replicas: 0", test.declared+"\n  paused: true", 1)
			}
			r.Apply(withImage("one"))
			require.Equal(t, test.initial, r.Field(web, ".spec.replicas"))

			r.Edit(web, "{spec: {replicas: 5}}")
			r.PlanIsEmpty(withImage("one"))
			r.Apply(withImage("two"))
			require.Equal(t, "5", r.Field(web, ".spec.replicas"))
			require.Equal(t, "two", r.Field(web, container+".image"))
		})
	}
}

func TestFieldThatIsNoLongerIgnoredIsReset(t *testing.T) {
	r := enginetest.New(t)
	secret := acctest.Secret("s", "initial")
	r.Ignore = ignore(".stringData.key")
	r.Apply(secret)
	r.Edit("Secret/s", "{stringData: {key: rotated}}")
	r.PlanIsEmpty(secret)

	r.Ignore = nil
	r.Apply(secret)
	require.Equal(t, "initial", r.Field("Secret/s", ".data.key"))
}

func TestFieldThatBecomesIgnoredKeepsItsValue(t *testing.T) {
	r := enginetest.New(t)
	r.Apply(acctest.Secret("s", "initial"))
	r.Ignore = ignore(".data.key")
	r.Apply("{apiVersion: v1, kind: Secret, metadata: {name: s, labels: {a: b}}}")
	require.Equal(t, "initial", r.Field("Secret/s", ".data.key"))
}

func TestIgnoredItemStaysRemoved(t *testing.T) {
	r := enginetest.New(t)
	service := func(label string) string {
		return `{apiVersion: v1, kind: Service, metadata: {name: web, labels: {a: ` + label + `}},
			spec: {clusterIP: None, ports: [{name: old, port: 1}, {name: kept, port: 2}]}}`
	}
	r.Ignore = ignore(`.spec.ports[?(@.name=="old")]`)
	r.Apply(service("first"))
	r.Edit("Service/web", "{spec: {ports: [{name: kept, port: 2}]}}")
	r.PlanIsEmpty(service("first"))
	r.Apply(service("second"))
	require.Equal(t, `["kept"]`, r.Field("Service/web", ".spec.ports[*].name"))
}

func TestManualEditIsNamedAndRepaired(t *testing.T) {
	r := enginetest.New(t)
	proxy := r.ThroughProxy()
	deployment := strings.Replace(
		acctest.Deployment("web", 0, image+", env: [{name: A, value: a}, {name: B, value: b}]"),
		"metadata: {name: web}", "metadata: {name: web, labels: {example.com/team: a}}", 1)
	documents := []string{acctest.ConfigMap("bystander", "1"), deployment}
	r.Apply(documents...)
	r.Edit(web, `{metadata: {labels: {example.com/team: b}}, spec: {minReadySeconds: 7, template: {spec: {containers: [
		{name: app, image: edited, env: [{name: A, value: a}]}]}}}}`)

	proxy.Requests()
	r.Apply(documents...).Has(
		`Deployment.apps/$NS/web: .metadata.labels.example\.com/team was changed by someone`,
		`.spec.template.spec.containers[?(@.name=="app")].image was changed by someone`,
		`.env[?(@.name=="B")] was removed`,
	).Lacks("edited", "minReadySeconds", "bystander")

	require.Len(t, slices.Compact(proxy.Writes()), 1, "a conflict with a status update may repeat the write")
	require.Equal(t, acctest.Image, r.Field(web, container+".image"))
	require.Equal(t, "7", r.Field(web, ".spec.minReadySeconds"))
}

func TestRemovedOwnerLabelIsNotAMissingObject(t *testing.T) {
	r := enginetest.New(t)
	r.Apply(configMaps(3, "1")...)
	uid := r.UID("ConfigMap/c0")
	r.Edit("ConfigMap/c0", "{metadata: {labels: {kubewright.io/owner: null}}}")
	r.Apply(configMaps(3, "1")...).
		Has("ConfigMap/$NS/c0: its label kubewright.io/owner was removed or changed").
		Lacks("missing")
	requireIntact(t, r, "ConfigMap/c0", uid)
}

func TestDeletedCRDIsDrift(t *testing.T) {
	r := enginetest.New(t)
	documents := []string{acctest.WidgetCRD("Namespaced", acctest.FreeSchema), acctest.Widget("w", "{size: 1}")}
	r.Apply(documents...)
	r.Delete(widgetCRD)
	r.AwaitGone(widgetCRD)
	r.Apply(documents...).Has("Widget.$NS.test/$NS/w: missing")
	require.Equal(t, "1", r.Field(widget, ".spec.size"))
}

func TestConflictingUndeclaredFieldsAreRemoved(t *testing.T) {
	t.Parallel()
	const service = "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{%sport: 80}]}}"
	plain := acctest.Deployment("web", 0, image)
	probed := acctest.Deployment("web", 0, image+", readinessProbe: {httpGet: {port: 80}}")
	const fromField = "{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}"
	withEnv := acctest.Deployment("web", 0, image+", env: ["+fromField+"]")
	for name, test := range map[string]struct{ object, before, edit, after, path, want string }{
		"default": {
			object: web, before: plain, after: plain + "\n  strategy: {type: Recreate}",
			path: ".spec.strategy", want: `{"type":"Recreate"}`,
		},
		"probe": {object: web, before: probed, after: plain, path: container + ".readinessProbe"},
		"handler": {
			object: web, before: probed, after: strings.Replace(probed, "httpGet", "tcpSocket", 1),
			path: container + ".readinessProbe.httpGet",
		},
		"variable": {
			object: web, before: withEnv, after: withEnv,
			edit: `{spec: {template: {spec: {containers: [
				{name: app, image: x, env: [{name: A, value: a}, {name: B, value: b}]}]}}}}`,
			path: container + ".env[*].value", want: `["b"]`,
		},
		"port": {
			object: "Service/web", before: fmt.Sprintf(service, ""), after: fmt.Sprintf(service, ""),
			edit: "{spec: {ports: [{port: 82}]}}",
			path: ".spec.ports[*].port", want: "[80]",
		},
		"named port": {
			object: "Service/web", before: fmt.Sprintf(service, "name: a, "), after: fmt.Sprintf(service, "name: a, "),
			edit: "{spec: {ports: [{name: a, port: 82}]}}",
			path: ".spec.ports[*].port", want: "[80]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := enginetest.New(t)
			r.IfExists = ownership.IfExistsAdopt
			r.Create(test.before)
			uid := r.UID(test.object)
			r.Apply(test.before)
			if test.edit != "" {
				r.Edit(test.object, test.edit)
			}
			r.Apply(test.after).Has("Undeclared fields that conflict").Lacks("would fail")
			require.Equal(t, test.want, r.Field(test.object, test.path))
			requireIntact(t, r, test.object, uid)
		})
	}
}
