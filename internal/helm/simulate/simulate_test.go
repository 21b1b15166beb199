package simulate

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chart/loader"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/kubetest"
)

type files map[string]string

func chartOf(contents files) []*loader.BufferedFile {
	chart := []*loader.BufferedFile{{Name: "Chart.yaml", Data: []byte("{apiVersion: v2, name: app, version: 1.0.0}")}}
	for name, content := range contents {
		chart = append(chart, &loader.BufferedFile{Name: name, Data: []byte(content)})
	}
	return chart
}

// evaluate returns the value of each template expression.
func evaluate(t *testing.T, in Input, expressions ...string) ([]string, Output) {
	t.Helper()
	var template strings.Builder
	for _, expression := range expressions {
		fmt.Fprintf(&template, "- {{ %s | toString | toJson }}\n", expression)
	}
	in.Files = chartOf(files{"templates/a.yaml": "results:\n" + template.String()})
	out, err := Render(t.Context(), in)
	require.NoError(t, err)
	require.Empty(t, out.Error)
	var document struct{ Results []string }
	require.NoError(t, yaml.Unmarshal([]byte(out.Manifest), &document))
	return document.Results, out
}

func lookupOf(t *testing.T, text string) Lookup {
	t.Helper()
	u := kubetest.Object(t, text)
	return newLookup(Query{APIVersion: "v1", Kind: u.GetKind(), Namespace: u.GetNamespace(), Name: u.GetName()}, u)
}

func storable(lookups ...Lookup) []Lookup {
	return Storable("salt", lookups, func(u *unstructured.Unstructured) bool { return u.GetName() == "confidential" })
}

func TestRenderEqualsHelms(t *testing.T) {
	chart := chartOf(files{
		"values.yaml":            "{a: 1, b: 2, db: {c: 3}}",
		"templates/_helpers.tpl": `{{ define "name" }}{{ .Release.Name }}-{{ .Chart.Name }}{{ end }}`,
		"templates/NOTES.txt":    "Thanks",
		"templates/empty.yaml":   "{{ if false }}a: b{{ end }}",
		"templates/a.yaml": "kind: Service\nname: {{ include `name` . }}\n---\nkind: ConfigMap\n" +
			"values: {{ toJson .Values }}\nrelease: {{ toJson .Release }}\n" +
			"helm: {{ .Capabilities.HelmVersion.Version }}\n" +
			"{{ $k := .Capabilities.KubeVersion }}kube: {{ $k }} {{ $k.GitVersion }} {{ $k.Minor }}\n" +
			"apis: {{ .Capabilities.APIVersions.Has `apps/v1` }} {{ .Capabilities.APIVersions.Has `a/v1` }}\n" +
			"date: {{ dateInZone `2006` 0 `UTC` }} {{ durationRound `2h5m` }} {{ keys .Values | sortAlpha }}",
		"templates/hook.yaml":        "kind: Job\nmetadata: {name: a, annotations: {helm.sh/hook: pre-install}}",
		"charts/db/Chart.yaml":       "{apiVersion: v2, name: db, version: 1.0.0}",
		"charts/db/templates/a.yaml": "kind: Secret\nc: {{ .Values.c }}",
	})
	in := Input{Files: chart, Values: map[string]any{"b": 2e6}, Name: "shop", Namespace: "n", Revision: 1}
	in.Capabilities = Assumed(AssumedMinor)
	got, err := Render(t.Context(), in)
	require.NoError(t, err)

	install := action.NewInstall(&action.Configuration{Log: t.Logf})
	install.ReleaseName = in.Name
	install.Namespace = in.Namespace
	install.KubeVersion = &in.Capabilities.KubeVersion
	install.DryRun = true
	install.ClientOnly = true
	loaded, err := loader.LoadFiles(chart)
	require.NoError(t, err)
	want, err := install.Run(loaded, in.Values)
	require.NoError(t, err)
	require.ElementsMatch(t, strings.Split(want.Manifest, "---\n"), strings.Split(got.Manifest, "---\n"))
	require.Len(t, got.Hooks, 1)
	require.Equal(t, want.Hooks[0].Manifest, got.Hooks[0].Manifest)
}

func TestVariantsDifferAndRepeat(t *testing.T) {
	const password = `(lookup "v1" "Secret" "n" "a").data.password`
	expressions := []string{
		`randAlphaNum 32 | regexFind "[0-9]"`, `randAlpha 8 | regexFind "[A-Z]"`, `mod (randNumeric 4 | int) 2`,
		`mod (randInt 0 1000) 3`, `div (randInt 0 1000) 100`, `randInt 0 2`,
		`(split "-" uuidv4)._4`, `(split ":" (htpasswd "a" "b"))._1`, `bcrypt "a" | substr 7 8`,
		`index (splitList "\n" (genCA "a" 1).Cert) 1`, `genPrivateKey "rsa"`, `(genCAWithKey "a" 1 "k").Cert`,
		`(genSignedCert "a" nil nil 1 (genCA "a" 1)).Key`, `(genSelfSignedCert "a" nil nil 1).Key`,
		`index (keys (dict "a" 1 "b" 2 "c" 3)) 1`, `values (dict "a" 1 "b" 2) | first`,
		`now | unixEpoch`, `ago 0`, `durationRound now`, `htmlDate "invalid"`, `date "06" .Values.absent`,
		password + ` | b64dec | regexFind "[0-9]+"`, password + ` | len`, `.Values.number | int`,
		`.Capabilities.KubeVersion.Minor`,
	}
	for layout := range strings.FieldsSeq("2006 Jan 2 Mon 15 3 PM 04 05 .000") {
		expressions = append(expressions, fmt.Sprintf("now | date %q", layout))
	}
	cuts := []string{"trunc 1", "trunc -1", "lower | substr 3 4", "b64enc | trunc 1", "sha1sum | trunc 5"}
	for _, source := range []string{
		"randAlpha 9", "randAlphaNum 9", "randAscii 9", "randNumeric 9", "randBytes 9", "uuidv4", `shuffle "abcdefghi"`,
		`encryptAES "a" "b"`, password + " | b64dec", ".Values.text",
	} {
		for _, cut := range cuts {
			expressions = append(expressions, source+" | "+cut)
		}
	}
	render := func(variant Variant) []string {
		in := Input{Variant: variant}
		in.Values = WriteOnlyStandIn(map[string]any{"text": "a", "number": 1.0}, variant).(map[string]any)
		in.Lookups = storable(lookupOf(t, "Secret/n/a data: {password: YQ==}"))
		results, out := evaluate(t, in, expressions...)
		require.True(t, out.UsedStandIns)
		return results
	}
	first := render(First)
	require.Equal(t, first, render(First))
	for i, second := range render(Second) {
		assert.NotEqual(t, first[i], second, expressions[i])
	}
}

func TestUnansweredQuestions(t *testing.T) {
	expressions := []string{`lookup "v1" "Service" "n" "a" | empty`, `.Capabilities.APIVersions.Has "a/v1"`}
	results, out := evaluate(t, Input{}, expressions...)
	require.Equal(t, []string{"true", "false"}, results)
	require.Equal(t, []Query{{APIVersion: "v1", Kind: "Service", Namespace: "n", Name: "a"}}, out.Unanswered)
	require.True(t, out.Lacked)

	expressions = append(expressions, `(lookup "v1" "Service" "n" "a").status.a.b`)
	results, out = evaluate(t, Input{Optimistic: true}, expressions...)
	require.Equal(t, []string{"false", "true", "1.1.1"}, results)
	require.False(t, out.Lacked)
}

func TestAskFollowsOneAnswerToTheNext(t *testing.T) {
	const template = `{{ with lookup "v1" "Node" "" "a" }}got: {{ (lookup "v1" "Node" "" .next).next }}{{ end }}`
	in := Input{Files: chartOf(files{"templates/a.yaml": template})}
	out, err := Ask(t.Context(), &in, func(queries []Query) []Lookup {
		return []Lookup{lookupOf(t, fmt.Sprintf("Node/%s next: %[1]sx", queries[0].Name))}
	})
	require.NoError(t, err)
	require.Contains(t, out.Manifest, "got: axx")
}

func TestAskAnswersTheLookupsOfAnEarlierRenderAtOnce(t *testing.T) {
	const template = `{{ with lookup "v1" "Node" "" "a" }}got: {{ .next }}{{ end }}`
	in := Input{Files: chartOf(files{"templates/a.yaml": template}), Cache: &Cache{}}
	_, err := Render(t.Context(), in)
	require.NoError(t, err)

	in.Revision = 2
	out, err := Ask(t.Context(), &in, func([]Query) []Lookup { return []Lookup{lookupOf(t, "Node/a next: b")} })
	require.NoError(t, err)
	require.Contains(t, out.Manifest, "got: b")
	_, renderedWithout := in.Cache.Find(func(other Input) bool { return other.Revision == 2 && other.Lookups == nil })
	require.False(t, renderedWithout)
}

func TestLenientRenderKeepsWhatItCanInOrder(t *testing.T) {
	var many, want string
	for i := range 12 {
		many += fmt.Sprintf("---\ni: %d\n", i)
		want += fmt.Sprintf("---\n# Source: app/templates/a.yaml\ni: %d\n", i)
	}
	out, err := Render(t.Context(), Input{Lenient: true, Files: chartOf(files{
		"templates/a.yaml": `{{ fail "a" }}{{ required "a" .Values.a }}` + many,
		"templates/b.yaml": "{{ .Values.absent.field }}",
	})})
	require.NoError(t, err)
	require.Empty(t, out.Error)
	require.Equal(t, want, out.Manifest)
}

func TestStorableHoldsNoSecret(t *testing.T) {
	stored, err := json.Marshal(storable(
		lookupOf(t, "Secret/n/a data: {k: hunter2}, metadata: {annotations: "+
			"{kubectl.kubernetes.io/last-applied-configuration: hunter2}}"),
		lookupOf(t, "Secret/n/confidential metadata: {labels: {k: hunter2}}"),
		lookupOf(t, "ConfigMap/n/confidential data: {k: hunter2}"),
		lookupOf(t, "ConfigMap/n/large data: {k: hunter2"+strings.Repeat("a", maxStoredBytes)+"}"),
		lookupOf(t, "ConfigMap/n/a data: {k: public}"),
	))
	require.NoError(t, err)
	require.NotContains(t, string(stored), "hunter2")
	require.Contains(t, string(stored), "public")
}

func TestWithStandInsGivesWhatAPlanGets(t *testing.T) {
	lookups := []Lookup{
		lookupOf(t, "Secret/n/a data: {k: YQ==, e: ''}"),
		lookupOf(t, "ConfigMap/n/a data: {k: public}"),
	}
	in := Input{Answers: Answers{Lookups: storable(lookups...)}}
	want, _ := evaluate(t, in, `(lookup "v1" "Secret" "n" "a").data.k`, `(lookup "v1" "ConfigMap" "n" "a").data.k`)
	require.Equal(t, want, strings.Fields(WithStandIns("YQ== public", "salt", lookups)))
}

func TestDecoy(t *testing.T) {
	given := []any{"v9", "abc", "9234567891", "", nil, int64(98), 0.9, true}
	require.Equal(t, []any{"888.8.8", "999.9.99", "888.8.8", "", nil, int64(7), 8.0, false}, Decoy(given, true))
	require.Equal(t, []any{true}, Decoy([]any{true}, false))
}
