package patch

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

const (
	web = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, labels: {tier: front}}, spec: {%s}}`
	// The objects that the tests of targets choose from.
	shop = `
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, labels: {tier: front}}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web-db, namespace: other, annotations: {team: data}}}
---
{apiVersion: v1, kind: Service, metadata: {name: web, namespace: shop}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}`
	secret = `{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {key: hunter2}}`
)

var everything = Target{}

func decode(t *testing.T, text string) []manifest.Document {
	t.Helper()
	documents, err := manifest.Decode("a.yaml", text)
	require.NoError(t, err)
	return documents
}

func apply(t *testing.T, text string, patches ...Patch) ([]manifest.Document, error) {
	t.Helper()
	return Documents(t.Context(), patches, "shop", decode(t, text))
}

func pod(containers string) string { return "template: {spec: {containers: [" + containers + "]}}" }

func TestEdits(t *testing.T) {
	const repeats = `env: [{name: A, value: "1"}, {name: B, value: $(A)}, {name: A, value: "2"}],
		ports: [{name: a, containerPort: 80}, {name: b, containerPort: 80}]`
	const awkward = `a: "yes", b: "0644", c: "2020-01-02", d: " x\n\ty\n", e: 9007199254740993, f: null, g: {}, h: []`
	for name, test := range map[string]struct{ spec, patch, want string }{
		"merge a field":     {"replicas: 1, paused: true", "spec: {replicas: 2}", "replicas: 2, paused: true"},
		"null removes":      {"replicas: 1, paused: true", "spec: {replicas: null}", "paused: true"},
		"null adds nothing": {"a: 1", "spec: {b: null, c: {d: null, e: 1}}", "a: 1, c: {e: 1}"},
		"replace a map":     {"strategy: {a: 1}", "spec: {strategy: {$patch: replace, b: 2}}", "strategy: {b: 2}"},
		"change the type":   {`a: "80", b: 80`, `spec: {a: 80, b: "80"}`, `a: 80, b: "80"`},
		"no rename":         {"a: 1", "{kind: Other, metadata: {name: other, namespace: other}}", "a: 1"},
		"merge containers by name": {
			pod("{name: a, image: a}, {name: b, image: b}"),
			"spec: {" + pod("{name: a, image: c}") + "}",
			pod("{name: a, image: c}, {name: b, image: b}"),
		},
		"delete a container": {
			pod("{name: a}, {name: b}"), "spec: {" + pod("{name: a, $patch: delete}") + "}", pod("{name: b}"),
		},
		"repeated keys stay in lists that the patch does not mention": {
			pod("{name: a, " + repeats + "}, {name: b, " + repeats + "}"),
			"spec: {" + pod("{name: a, image: c}") + "}",
			pod("{name: a, image: c, " + repeats + "}, {name: b, " + repeats + "}"),
		},
		"repeated keys stay beside an item that the patch adds": {
			pod("{name: a, " + repeats + "}"),
			"spec: {" + pod("{name: a, env: [{name: C}], ports: [{containerPort: 81}]}") + "}",
			pod("{name: a, " + strings.NewReplacer("env: [", "env: [{name: C}, ",
				"ports: [", "ports: [{containerPort: 81}, ").Replace(repeats) + "}"),
		},
		"repeated keys stay in any list with a merge key": {
			"template: {spec: {ephemeralContainers: [{name: a, " + repeats + "}]}}",
			"spec: {template: {spec: {ephemeralContainers: [{name: a, image: c}]}}}",
			"template: {spec: {ephemeralContainers: [{name: a, image: c, " + repeats + "}]}}",
		},
		"nulls stay in items": {
			"template: {spec: {volumes: [{name: a, emptyDir: null}, {name: b, emptyDir: null}]}}",
			"spec: {template: {spec: {volumes: [{name: a, x: 1}]}}}",
			"template: {spec: {volumes: [{name: a, emptyDir: null, x: 1}, {name: b, emptyDir: null}]}}",
		},
		"patch a repeated key": {
			pod("{name: a, env: [{name: A, value: a}, {name: B}, {name: A, value: b}]}"),
			"spec: {" + pod("{name: a, env: [{name: A, value: c}]}") + "}",
			pod("{name: a, env: [{name: A, value: c}, {name: B}]}"),
		},
		"ports are merged by number and protocol": {
			pod("{name: a, ports: [{containerPort: 53, protocol: TCP, name: a}, {containerPort: 53, protocol: UDP}]}"),
			"spec: {" + pod("{name: a, ports: [{containerPort: 53, protocol: UDP, hostPort: 1}]}") + "}",
			pod("{name: a, ports: [{containerPort: 53, protocol: TCP, name: a}, " +
				"{containerPort: 53, protocol: UDP, hostPort: 1}]}"),
		},
		"a port beside one that has no protocol": {
			pod("{name: a, ports: [{containerPort: 80}, {containerPort: 53, protocol: UDP}]}"),
			"spec: {" + pod("{name: a, ports: [{containerPort: 53, protocol: UDP, hostPort: 1}]}") + "}",
			pod("{name: a, ports: [{containerPort: 80}, {containerPort: 53, protocol: UDP, hostPort: 1}]}"),
		},
		"replace a list": {
			pod("{name: a, image: a}, {name: b}"),
			"spec: {" + pod("{name: a}, {$patch: replace}") + "}",
			pod("{name: a}"),
		},
		"a surrogate pair in a JSON patch": {
			"a: 1", `[{"op": "add", "path": "/spec/a", "value": "\ud83d\ude00"}]`, `a: "\U0001F600"`,
		},
		"a merge keeps other values":      {awkward, "spec: {z: 1}", awkward + ", z: 1"},
		"a JSON patch keeps other values": {awkward, "[{op: add, path: /spec/z, value: 1}]", awkward + ", z: 1"},
		"a merge sets values as written": {
			"z: 1", `spec: {a: "yes", b: "0644", c: "2020-01-02", e: 9007199254740993}`,
			`z: 1, a: "yes", b: "0644", c: "2020-01-02", e: 9007199254740993`,
		},
		"operations in order": {
			"a: [1], b: 2",
			"- {op: test, path: /spec/b, value: 2}\n- {op: move, from: /spec/b, path: /spec/a/-}\n" +
				"- {op: add, path: /spec/x~1z, value: null}",
			"a: [1, 2], x/z: null",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := apply(t, fmt.Sprintf(web, test.spec), Patch{everything, test.patch})
			require.NoError(t, err)
			require.Equal(t, decode(t, fmt.Sprintf(web, test.want))[0].Object, got[0].Object)
		})
	}
}

func TestTargets(t *testing.T) {
	const mark = "marked: true"
	for want, p := range map[string]Patch{
		"Deployment/web Deployment/web-db":          {Target{"kind": "Deployment", "name": ""}, mark},
		"Deployment/web Service/web":                {Target{"name": "web"}, mark},
		"Deployment/web-db":                         {Target{"group": "apps", "version": "v1", "name": "web-.*"}, mark},
		"Deployment/web":                            {Target{"namespace": "shop", "label_selector": "tier"}, mark},
		"Deployment/web Service/web Namespace/shop": {Target{"annotation_selector": "team!=data"}, mark},
		"Service/web Namespace/shop": {
			nil, "{apiVersion: v1, kind: Service, metadata: {name: web}, marked: true}\n---\n" +
				"{apiVersion: v1, kind: Namespace, metadata: {name: shop}, marked: true}",
		},
	} {
		documents, err := apply(t, shop, p)
		require.NoError(t, err, want)
		var marked []string
		for _, document := range documents {
			if u := document.Object; u.Object["marked"] == true {
				marked = append(marked, u.GetKind()+"/"+u.GetName())
			}
		}
		require.Equal(t, want, strings.Join(marked, " "))
	}
}

func TestPatchesSeeEarlierOnes(t *testing.T) {
	documents, err := apply(t, shop,
		Patch{Target{"kind": "Service"}, "[{op: replace, path: /metadata/name, value: front}]"},
		Patch{Target{"name": "web.*|shop"}, "$patch: delete"})
	require.NoError(t, err)
	require.Len(t, documents, 1)
	require.Equal(t, "front", documents[0].Object.GetName())
}

func TestErrorsNameThePatchAndRepeatNoValue(t *testing.T) {
	const named = "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {key: hunter2}}"
	misnamed := strings.Replace(named, "name: s", "name: t", 1)
	for want, p := range map[string]Patch{
		"patches[1] matches no object. Correct it or remove it. It selects kind Secret and name t, " +
			"and the objects are: Secret/s": {Target{"kind": "Secret", "name": "t"}, named},
		"It selects its label_selector":       {Target{"label_selector": "a=hunter2"}, named},
		"It selects Secret/shop/t of version": {nil, named + "\n---\n" + misnamed},
		"It selects Secret/b/s":               {nil, strings.Replace(named, "name: s", "name: s, namespace: b", 1)},

		"patches[1]: target has no key labelSelector":   {Target{"labelSelector": "a=b"}, named},
		"patches[1]: target.name is not a regular":      {Target{"name": "*"}, named},
		"patches[1]: target.label_selector is not":      {Target{"label_selector": "a==(hunter2"}, named},
		"patches[1]: a JSON patch needs a target":       {nil, "[{op: add, path: /a, value: hunter2}]"},
		"patches[1]: a patch without a target needs":    {nil, "stringData: {key: hunter2}"},
		"patches[1] has a target, so its patch must be": {everything, named + "\n---\n" + named},

		"patches[1].patch is empty":                  {everything, "# nothing"},
		"patches[1].patch:2":                         {everything, "a: hunter2\n b: c"},
		"To read a file, use file()":                 {everything, "hunter2.yaml"},
		"put the operation in brackets":              {everything, "{op: add, path: /a, value: hunter2}"},
		"must be one list with at least one":         {everything, "[{op: remove, path: /a}]\n---\n[hunter2]"},
		"patches[1].patch[0]: op must be":            {everything, "[hunter2]"},
		"patch[0]: the operation add needs value":    {everything, "[{op: add, path: /a, valeu: hunter2}]"},
		"patch[0]: path must be a JSON pointer":      {everything, "[{op: add, path: .a, value: hunter2}]"},
		"operation 0 (remove /a) fails: the object":  {everything, "[{op: remove, path: /a}]"},
		"fails: the object has another value there":  {everything, "[{op: test, path: /stringData, value: hunter2}]"},
		"Secret/s: the patch does not fit":           {everything, "stringData: [hunter2]"},
		"$patch must be delete, replace or merge":    {everything, "stringData: {$patch: hunter2}"},
		"data.key is not base64":                     {everything, "data: {key: hunter2}"},
		"(patched): the object has no metadata.name": {everything, "[{op: remove, path: /metadata/name}]"},
	} {
		_, err := apply(t, secret, Patch{everything, "type: Opaque"}, p)
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "hunter2")
	}
}

func TestAPatchCannotGrowWithoutLimit(t *testing.T) {
	half := []byte(`{"a": "` + strings.Repeat("x", object.MaxBytes/2) + `"}`)
	_, err := applyOperation(half, map[string]any{"op": "copy", "from": "/a", "path": "/b"})
	require.ErrorIs(t, err, object.ErrTooLarge)
}
