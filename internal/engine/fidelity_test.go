package engine_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/applier"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/managedfields"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/enginetest"
)

// The tests in this file check that the cluster gets what Helm would have put there.

const (
	repeatedEnv = `, env: [{name: A, value: one}, {name: B, value: "$(A)"}, {name: A, value: two}]`
)

// editAs is like Edit, with a chosen field manager.
func editAs(t *testing.T, r *enginetest.Resource, manager, name, patch string) {
	t.Helper()
	var fields map[string]any
	require.NoError(t, yaml.Unmarshal([]byte(patch), &fields))
	_, err := r.Client.MergePatch(t.Context(), r.Ref(name), fields, kube.WriteOptions{FieldManager: manager})
	require.NoError(t, err)
}

// envOf returns the variables of web's first container as "A=one B=two".
func envOf(r *enginetest.Resource) string {
	var env []struct{ Name, Value string }
	_ = yaml.Unmarshal([]byte(r.Field(web, container+".env")), &env)
	var pairs []string
	for _, variable := range env {
		pairs = append(pairs, variable.Name+"="+variable.Value)
	}
	return strings.Join(pairs, " ")
}

func withContainer(fields string) string { return acctest.Deployment("web", 0, image+fields) }

// containerPatch returns the merge patch that replaces web's container.
func containerPatch(fields string) string {
	return "{spec: {template: {spec: {containers: [{name: app, " + image + fields + "}]}}}}"
}

func TestNullInAMapIsAnEmptyValue(t *testing.T) {
	r := enginetest.New(t)
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: s, labels: {a: %s}}, data: {b: %[1]s}}"
	r.Apply(fmt.Sprintf(secret, "null"))
	require.JSONEq(t, `{"b": ""}`, r.Field("Secret/s", ".data"))
	require.Contains(t, r.Get("Secret/s").GetLabels(), "a")

	r.Apply(fmt.Sprintf(secret, "text"))
	r.Apply(fmt.Sprintf(secret, "null"))
	require.JSONEq(t, `{"b": ""}`, r.Field("Secret/s", ".data"))

	r.Edit("Secret/s", "{data: {b: null}}")
	r.Refresh().Has(".data was removed")
}

func TestNullsInACustomObjectFollowItsSchema(t *testing.T) {
	r := enginetest.New(t)
	r.Create(acctest.WidgetCRD("Namespaced", `{type: object, properties: {spec: {type: object, properties: {
		values: {type: object, x-kubernetes-preserve-unknown-fields: true},
		nullable: {type: string, nullable: true},
		plain: {type: string, enum: [a]},
		defaulted: {type: string, default: a},
		port: {x-kubernetes-int-or-string: true},
		labels: {type: object, additionalProperties: {type: string}},
		list: {type: array, items: {type: object, properties: {plain: {type: object}}}}}}}}`))
	const nulls = `{values: {limits: {cpu: null}, all: null}, nullable: null, plain: null, defaulted: null, port: null,
		labels: {example.com/a: null}, list: [{plain: null}, {plain: {}}]}`
	r.Create(acctest.Widget("created", nulls))
	want := r.Field("Widget.$NS.test/created", ".spec")
	require.Contains(t, want, `"cpu":null`)

	r.Apply(acctest.Widget("w", nulls))
	require.JSONEq(t, want, r.Field(widget, ".spec"))
	r.Apply(acctest.Widget("w", "{values: {limits: {cpu: 1}, all: {a: 1}}, nullable: a, plain: a, port: 1}"))
	r.Apply(acctest.Widget("w", strings.Replace(nulls, "{", "{unknown: null, ", 1))).Lacks("would fail")
	require.JSONEq(t, want, r.Field(widget, ".spec"))

	r.Apply(acctest.Widget("w", "{values: {limits: {memory: 1}}}"))
	require.JSONEq(t, `{"values": {"limits": {"memory": 1}}, "defaulted": "a"}`, r.Field(widget, ".spec"))
}

func TestEmptiedMapOfACustomObjectIsNotNull(t *testing.T) {
	r := enginetest.New(t)
	r.Create(acctest.WidgetCRD("Namespaced", `{type: object, properties: {spec: {type: object,
		x-kubernetes-preserve-unknown-fields: true, properties: {
		typed: {type: object, properties: {a: {type: integer}}},
		set: {type: array, x-kubernetes-list-type: set, items: {type: string}}}}}}`))
	r.Apply(acctest.Widget("w", "{free: {a: 1}, typed: {a: 1}, set: [a]}"))
	before := r.Get(widget).GetResourceVersion()
	r.TryApply(acctest.Widget("w", "{free: {}, typed: {a: text}}")).Has("would fail").FailedWith("typed.a")
	require.Equal(t, before, r.Get(widget).GetResourceVersion(), "half of a rejected change was written")

	generation := r.Get(widget).GetGeneration()
	r.Apply(acctest.Widget("w", "{free: {}, typed: {a: 2}, set: [a]}"))
	require.Equal(t, generation+1, r.Get(widget).GetGeneration())
	r.Apply(acctest.Widget("w", "{free: {a: 1}, typed: {a: 1}, set: [a]}"))
	for _, spec := range []string{`{"free": {}, "typed": {}, "set": []}`, "{}"} {
		r.Apply(acctest.Widget("w", spec)).Lacks("would fail")
		require.JSONEq(t, spec, r.Field(widget, ".spec"))
	}
}

func TestItemWithoutAKeyIsLeftOut(t *testing.T) {
	r := enginetest.New(t)
	const account = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: a, labels: {%s: a}}, secrets: %s}"
	r.Apply(fmt.Sprintf(account, "a", "[{}]"))
	r.Apply(fmt.Sprintf(account, "b", "[{name: ''}]"))
	r.Apply(fmt.Sprintf(account, "c", "[{name: ''}, {name: a}]"))
	r.Apply(fmt.Sprintf(account, "d", "[{name: null}, {name: a}]"))
	require.JSONEq(t, `[{"name": "a"}]`, r.Field("ServiceAccount/a", ".secrets"))
	require.Len(t, r.Get("ServiceAccount/a").GetLabels(), 2, "the last label, and the owner")
}

func TestRepeatedKeys(t *testing.T) {
	r := enginetest.New(t)
	const ports = ", ports: [{name: a, containerPort: 80}, {name: b, containerPort: 80, protocol: TCP}, " +
		"{name: c, containerPort: 80, protocol: UDP}]"
	r.Apply(withContainer(repeatedEnv + ports + ", workingDir: /a")).Lacks("would fail")
	require.Equal(t, "A=one B=$(A) A=two", envOf(r))
	require.Equal(t, `["a","b","c"]`, r.Field(web, container+".ports[*].name"))
	require.NotContains(t, managedfields.Managers(r.Get(web)), applier.ClientSideManager)

	// One write changes the spec. It removes what was dropped, and keeps what others added.
	r.Edit(web, "{spec: {template: {metadata: {annotations: {restartedAt: now}}}}}")
	generation := r.Get(web).GetGeneration()
	r.Apply(withContainer(strings.Replace(repeatedEnv, "two", "three", 1)))
	require.Equal(t, generation+1, r.Get(web).GetGeneration())
	require.Equal(t, "A=one B=$(A) A=three", envOf(r))
	require.Empty(t, r.Field(web, container+".ports")+r.Field(web, container+".workingDir"))
	require.Equal(t, "now", r.Field(web, ".spec.template.metadata.annotations.restartedAt"))

	r.Apply(withContainer(", env: [{name: A, value: only}]"))
	require.Equal(t, "A=only", envOf(r))
	r.Apply(withContainer(repeatedEnv))
	require.Equal(t, "A=one B=$(A) A=two", envOf(r))

	r.Edit(web, containerPatch(strings.Replace(repeatedEnv, "two}", "edited}, {name: C, value: c}", 1)))
	r.Apply(withContainer(repeatedEnv)).Has(".env was changed")
	require.Equal(t, "A=one B=$(A) A=two C=c", envOf(r))
	r.Apply(withContainer(""))
	require.Equal(t, "C=c", envOf(r))
}

func TestRepeatedKeysInAnImmutableTemplate(t *testing.T) {
	r := enginetest.New(t)
	r.Wait = false
	job := func(label, env string) string {
		text := acctest.Job("j, labels: {a: "+label+"}", "true", "suspend: true")
		return strings.Replace(text, "name: app", "name: app"+env, 1)
	}
	r.Apply(job("a", repeatedEnv))
	uid := r.UID("Job/j")
	r.Apply(job("b", repeatedEnv)).Lacks("Warning")
	requireIntact(t, r, "Job/j", uid)

	r.Apply(job("b", strings.Replace(repeatedEnv, "two", "three", 1))).Has("will be deleted and recreated")
	require.Equal(t, "three", r.Field("Job/j", container+".env[2].value"))
}

func TestRepeatedKeysAreAdoptedWithoutARollout(t *testing.T) {
	r := enginetest.New(t)
	r.IfExists = ownership.IfExistsAdopt
	r.Create(withContainer(repeatedEnv))
	template := r.Field(web, ".spec.template")
	r.Apply(withContainer(repeatedEnv))
	require.Equal(t, template, r.Field(web, ".spec.template"))
	r.Apply(withContainer(""))
	require.Empty(t, envOf(r))
}

func TestKilledClientSideApply(t *testing.T) {
	r := enginetest.New(t)
	r.Apply(withContainer(""))
	isClientSide := func(request *http.Request) bool {
		return request.URL.Query().Get("fieldManager") == applier.ClientSideManager
	}
	r.KillAt(isClientSide, withContainer(repeatedEnv))
	require.NotEmpty(t, envOf(r))
	r.Apply(withContainer(""))
	require.Empty(t, envOf(r))
}

func TestMistakesBesideRepeatedKeys(t *testing.T) {
	r := enginetest.New(t)
	r.TryApply(withContainer(repeatedEnv + ", stdin: hunter2")).FailedWith(".stdin: expected boolean").Lacks("hunter2")
	require.Nil(t, r.Get(web))
}

// The expected values are what Helm 3.19 leaves.
func TestPatchDirectives(t *testing.T) {
	r := enginetest.New(t)
	r.Apply(withContainer(`, securityContext: {$patch: replace, runAsUser: 1}, ` +
		`env: [{name: A, value: a}, {name: B, $patch: replace, value: b}, {name: C, $patch: delete}]`)).Lacks("Warning")
	require.Equal(t, "A=a B=b C=", envOf(r))
	require.JSONEq(t, `{"runAsUser": 1}`, r.Field(web, container+".securityContext"))

	r.Apply(withContainer(`, securityContext: {$patch: replace, runAsUser: 2}, env: [{name: A, value: new}, `+
		`{name: B, $patch: replace, value: b}, {name: C, $patch: delete}, {name: D, $patch: replace, value: d}]`)).
		Has("marked with $patch", ".env[2]", ".env[3]", ".securityContext").Lacks(".env[1]")
	require.Equal(t, "A=new B=b C=", envOf(r))
	require.JSONEq(t, `{"runAsUser": 1}`, r.Field(web, container+".securityContext"))

	r.Apply(withContainer(", securityContext: {$retainKeys: [runAsGroup], runAsGroup: 1}, env: [{name: A, value: a}]"))
	require.Equal(t, "A=a", envOf(r))
	require.JSONEq(t, `{"runAsGroup": 1}`, r.Field(web, container+".securityContext"))
}

func TestUnknownFieldSaysHowToDropIt(t *testing.T) {
	r := enginetest.New(t)
	const target = `target = { kind = "Deployment", name = "web" }`
	const operation = `{ op = "remove", path = "/spec/template/spec/containers/0/colour" }`
	r.TryApply(withContainer(", colour: hunter2")).FailedWith(target, operation).Lacks("hunter2")
	r.TryApply(withContainer(repeatedEnv+", colour: hunter2")).FailedWith(target, operation).Lacks("hunter2")
	r.Apply(withContainer(""))
	r.TryApply(withContainer(repeatedEnv+", colour: hunter2")).FailedWith(target, operation).Lacks("hunter2")
}

func TestMalformedObjectStopsTheApplyBeforeAnyWrite(t *testing.T) {
	r := enginetest.New(t)
	r.Apply(acctest.Secret("s", "old"), withContainer(""))
	for fields, want := range map[string]string{
		", colour: red":                      "colour",
		repeatedEnv + ", colour: red":        "colour",
		", stdin: text":                      "expected boolean",
		", resources: {limits: {cpu: lots}}": "not a quantity",
	} {
		r.TryApply(acctest.Secret("s", "new"), withContainer(fields)).FailedWith(want)
		require.Equal(t, "old", r.Field("Secret/s", ".data.key"), fields)
	}
}

func TestAdoptionNamesTheImmutableFields(t *testing.T) {
	r := enginetest.New(t)
	r.IfExists = ownership.IfExistsAdopt
	r.Create(acctest.StatefulSet("db", 0) + "\n  serviceName: a")
	r.TryApply(acctest.StatefulSet("db", 0) + "\n  serviceName: b").
		FailedWith("differ from the live object: .spec.serviceName. Declare their live values")
}

func TestBoundPVCWithAnEmptyVolumeName(t *testing.T) {
	r := enginetest.New(t)
	r.Wait = false
	r.AllowDataLoss = true
	const claim = `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, labels: {a: %s}}, spec: {
		volumeName: "", storageClassName: $NS, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}`
	r.Apply(fmt.Sprintf(claim, "a"))
	uid := r.UID(pvc)
	r.Create(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: $NS}, spec: {storageClassName: $NS,
		accessModes: [ReadWriteOnce], capacity: {storage: 1Mi}, hostPath: {path: /unused},
		claimRef: {namespace: $NS, name: data}}}`)
	r.AwaitField(pvc, ".spec.volumeName", r.Namespace)
	r.PlanIsEmpty(fmt.Sprintf(claim, "a"))
	for _, label := range []string{"b", "c"} {
		r.Apply(fmt.Sprintf(claim, label)).Lacks("Warning")
		requireIntact(t, r, pvc, uid)
	}
}

func TestScheduledPodWithEmptyFields(t *testing.T) {
	r := enginetest.New(t)
	r.SkipWithoutNodes()
	const pod = `{apiVersion: v1, kind: Pod, metadata: {name: p, labels: {a: %s}}, spec: {nodeName: "",
		serviceAccountName: "", terminationGracePeriodSeconds: 0, containers: [{name: app, %s}]}}`
	const sleeps = image + `, command: [sleep, "600"]`
	r.Wait = false
	r.Apply(fmt.Sprintf(pod, "a", sleeps))
	uid := r.UID("Pod/p")
	r.AwaitField("Pod/p", `.status.conditions[?(@.type=="PodScheduled")].status`, "True")
	r.Apply(fmt.Sprintf(pod, "b", sleeps)).Lacks("changed", "Warning")
	requireIntact(t, r, "Pod/p", uid)
}

func TestFilledValueStaysUnlessAPersonWroteIt(t *testing.T) {
	r := enginetest.New(t)
	const configMap = `{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {ca: "", edited: "", other: %s}}`
	r.Apply(fmt.Sprintf(configMap, "a"))
	editAs(t, r, "rotator", "ConfigMap/c", "{data: {ca: filled}}")
	r.PlanIsEmpty(fmt.Sprintf(configMap, "a"))

	editAs(t, r, "kubectl-edit", "ConfigMap/c", "{data: {edited: text}}")
	r.Apply(fmt.Sprintf(configMap, "a")).Has(".data.edited was changed by kubectl-edit")
	r.Apply(fmt.Sprintf(configMap, "b"))
	require.JSONEq(t, `{"ca": "filled", "edited": "", "other": "b"}`, r.Field("ConfigMap/c", ".data"))
}

func TestRemovalsThatTheServerUndoes(t *testing.T) {
	t.Parallel()
	const service = "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {a: b}, " +
		"ports: [{port: 80}], %s}}"
	const account = ".spec.template.spec.serviceAccountName"
	withPodField := withContainer("") + "\n      %s"
	for name, test := range map[string]struct {
		object, manifest, field, path, want string
		recreated                           bool
	}{
		"headless": {"Service/web", service, "clusterIP: None", ".spec.clusterIP", `^\d`, true},
		"IP family": {
			"Service/web", service, "ipFamilyPolicy: PreferDualStack", ".spec.ipFamilyPolicy", "SingleStack", false,
		},
		"account":   {web, withPodField, "serviceAccountName: a", account, "^$", false},
		"its alias": {web, withPodField, "serviceAccount: a", account, "^$", false},
	} {
		t.Run(name, func(t *testing.T) {
			r := enginetest.New(t)
			r.Apply(fmt.Sprintf(test.manifest, test.field))
			uid := r.UID(test.object)
			report := r.Apply(fmt.Sprintf(test.manifest, ""))
			require.Regexp(t, test.want, r.Field(test.object, test.path))
			require.Equal(t, test.recreated, r.UID(test.object) != uid)
			require.Equal(t, test.recreated, strings.Contains(report.String(), "will be deleted and recreated"))
		})
	}
}

func TestChangeOfTheDeprecatedServiceAccountField(t *testing.T) {
	r := enginetest.New(t)
	const account = ".spec.template.spec.serviceAccountName"
	for _, name := range []string{"a", "b"} {
		r.Apply(withContainer("") + "\n      serviceAccount: " + name)
		require.Equal(t, name, r.Field(web, account))
	}
	r.Edit(web, "{spec: {template: {spec: {serviceAccountName: admin}}}}")
	r.Apply(withContainer("") + "\n      serviceAccount: b").Has(".serviceAccount was changed")
	require.Equal(t, "b", r.Field(web, account))
	r.Apply(withContainer(", stdin: true") + "\n      serviceAccount: b")
	require.Equal(t, "b", r.Field(web, account))
	r.Apply(withContainer(""))
	require.Empty(t, r.Field(web, account))
}

func TestTakeoverKeepsWhatHelmFailedToRemove(t *testing.T) {
	r := enginetest.New(t)
	r.CoManager = release{}
	r.IfExists = ownership.IfExistsAdopt
	const service = "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}], %s}}"
	headless := r.Declare(fmt.Sprintf(service, "clusterIP: None")).Objects[0].Object.Object
	_, err := r.Client.Create(t.Context(), r.Ref("Service/web"), headless, kube.WriteOptions{FieldManager: "helm"})
	require.NoError(t, err)
	r.Apply(fmt.Sprintf(service, "")).Lacks("recreated")
	require.Equal(t, "None", r.Field("Service/web", ".spec.clusterIP"))
}

func TestFieldDroppedAfterAnEdit(t *testing.T) {
	r := enginetest.New(t)
	const configMap = "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {kept: a, %s}}"
	r.Apply(fmt.Sprintf(configMap, "edited: a, ignored: a, taken: a"),
		withContainer(", env: [{name: A, value: a}], securityContext: {runAsUser: 1}"))
	editAs(t, r, "kubectl-patch", "ConfigMap/c", "{data: {edited: b, ignored: b, added: b}}")
	editAs(t, r, "widget-operator", "ConfigMap/c", "{data: {taken: b}}")
	r.Edit(web, containerPatch(""))
	r.Edit(web, containerPatch(", env: [{name: A, value: b}, {name: B, value: b}], securityContext: {runAsUser: 2}"))

	r.Ignore = ignore(".data.ignored")
	r.Apply(fmt.Sprintf(configMap, ""), withContainer(""))
	require.JSONEq(t, `{"kept": "a", "ignored": "b", "taken": "b", "added": "b"}`, r.Field("ConfigMap/c", ".data"))
	require.Equal(t, "B=b", envOf(r))
	require.Empty(t, r.Field(web, container+".securityContext"))
}

func TestReplicasAreHandedToAnAutoscaler(t *testing.T) {
	t.Parallel()
	const hpa = `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: a}, spec: {
		minReplicas: 1, maxReplicas: 9, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: %s}}}`
	for name, test := range map[string]struct {
		declared           []string
		existing, scaledBy string
		want               string
	}{
		"declared with it":  {declared: []string{fmt.Sprintf(hpa, "web")}, want: "4"},
		"on the cluster":    {existing: fmt.Sprintf(hpa, "web"), want: "4"},
		"for another":       {existing: fmt.Sprintf(hpa, "other"), want: "1"},
		"scaled by hand":    {scaledBy: "kubectl-edit", want: "1"},
		"scaled by unknown": {scaledBy: "unknown", want: "5"},
	} {
		t.Run(name, func(t *testing.T) {
			r := enginetest.New(t)
			r.Wait = false
			withReplicas := func(field string) string {
				return strings.Replace(withContainer(""), "replicas: 0", field+"\n  paused: true", 1)
			}
			r.Apply(withReplicas("replicas: 4"))
			if test.existing != "" {
				r.Create(test.existing)
			}
			if test.scaledBy != "" {
				editAs(t, r, test.scaledBy, web, "{spec: {replicas: 5}}")
			}
			r.Apply(append(test.declared, withReplicas(""))...)
			require.Equal(t, test.want, r.Field(web, ".spec.replicas"))
			r.Apply(append(test.declared, withReplicas("minReadySeconds: 1"))...)
			require.Equal(t, test.want, r.Field(web, ".spec.replicas"))
		})
	}
}

func TestListOrderIsDrift(t *testing.T) {
	r := enginetest.New(t)
	deployment := withContainer(", env: [{name: A, value: a}, {name: B, value: b}]")
	r.Apply(deployment)
	r.Edit(web, containerPatch(", env: [{name: A, value: a}, {name: C, value: c}, {name: B, value: b}]"))
	r.PlanIsEmpty(deployment)

	r.Edit(web, containerPatch(", env: [{name: B, value: b}, {name: A, value: a}]"))
	r.Apply(deployment).Has(`.containers[?(@.name=="app")].env was reordered`)
	require.Equal(t, "A=a B=b", envOf(r))

	r.Edit(web, containerPatch(", env: [{name: A, value: a}, {name: B, value: b}, {name: A, value: override}]"))
	r.Apply(deployment).Has(".env was changed")
	require.Equal(t, "A=a B=b", envOf(r))
}

func TestManagersOfDroppedVersions(t *testing.T) {
	r := enginetest.New(t)
	version := func(name string) string {
		const format = "{name: %s, served: true, storage: %t, schema: {openAPIV3Schema: %s}}"
		return fmt.Sprintf(format, name, name == "v1", acctest.FreeSchema)
	}
	r.Create(freeCRD)
	r.Edit(widgetCRD, "{spec: {versions: ["+version("v1")+", "+version("v2")+", "+version("v3")+"]}}")
	inV2 := strings.Replace(acctest.Widget("w", "{size: 1, dropped: 1}"), "/v1", "/v2", 1)
	r.Apply(inV2)
	ref := r.Ref(widget)
	ref.Version = "v3"
	patch := map[string]any{"spec": map[string]any{"theirs": 1}}
	_, err := r.Client.MergePatch(t.Context(), ref, patch, kube.WriteOptions{FieldManager: "old"})
	require.NoError(t, err)

	r.Edit(widgetCRD, "{spec: {versions: ["+version("v1")+"]}}")
	probe := r.Declare(acctest.Widget("w", "{}")).Objects[0].Object.Object
	r.Eventually(func() error {
		_, err := r.Client.Apply(t.Context(), r.Ref(widget), probe, kube.WriteOptions{FieldManager: "a", DryRun: true})
		if !kube.IsMissingVersion(err) {
			return fmt.Errorf("the server still has v2: %w", err)
		}
		return nil
	})
	r.Apply(acctest.Widget("w", "{size: 2}")).Lacks("would fail")
	require.JSONEq(t, `{"size": 2, "theirs": 1}`, r.Field(widget, ".spec"))
	require.Contains(t, managedfields.Managers(r.Get(widget)), "old")
}
