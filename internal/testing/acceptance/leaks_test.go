package acceptance

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

func TestCopiesOfASecretsDataAreNotPrinted(t *testing.T) {
	w := acctest.NewWorkspace(t)
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	_, _ = writer.Write([]byte(`{"stringData": {"key": "hunter2"}}`))
	require.NoError(t, writer.Close())
	compressed := base64.StdEncoding.EncodeToString(zipped.Bytes())
	copies := []string{"hunter", "aHVudGVy", compressed}
	w.Create(fmt.Sprintf(`{apiVersion: v1, kind: Secret, stringData: {key: hunter2}, metadata: {name: s,
		labels: {app: shop, note: hunter2},
		annotations: {team: payments, a.test/zipped: %q, a.test/previous: hunter0,
		  kapp.k14s.io/original: '{"data":{"key":"aHVudGVyMQ=="}}'}}}`, compressed))
	w.Write("main.tf", `
		data "kubewright_object" "one" {
		  kind      = "Secret"
		  name      = "s"
		  namespace = "$NS"
		}
		data "kubewright_objects" "all" {
		  kind      = "Secret"
		  namespace = "$NS"
		}
		output "one" { value = data.kubewright_object.one.object }
		output "all" { value = data.kubewright_objects.all.objects }`)
	w.Apply().Lacks(copies...).Has(`"team" = "payments"`, `"app" = "shop"`)

	w.Write("withheld.tf", `
		output "withheld" {
		  sensitive = true
		  value = join(" ", [
		    data.kubewright_object.one.sensitive_annotations["a.test/previous"],
		    data.kubewright_object.one.sensitive_labels.note,
		    data.kubewright_objects.all.sensitive_annotations["Secret/$NS/s"]["a.test/previous"],
		    data.kubewright_objects.all.sensitive_labels["Secret/$NS/s"].note,
		  ])
		}`)
	w.Apply().Lacks(copies...)
	require.Equal(t, "hunter0 hunter2 hunter0 hunter2", w.Output("withheld"))
}

func TestAQueryAndAnImportLeaveOutCopiesOfASecretsData(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.UseNewTerraform()
	w.Create(`{apiVersion: v1, kind: Secret, stringData: {key: hunter2},
		metadata: {name: s, labels: {app: shop, a.test/note: hunter2}, annotations: {note: hunter2}}}`)
	w.Write("all.tfquery.hcl", `
		list "kubewright_blueprint_resource" "all" {
		  provider = kubewright
		  config {
		    kind      = "Secret"
		    namespace = "$NS"
		  }
		}`)
	w.Run(0, "query", "-generate-config-out", "generated.tf").Lacks("hunter2")
	require.NotContains(t, w.Read("generated.tf"), "hunter2")
	require.Contains(t, w.Read("generated.tf"), "shop")
	w.Apply().Has("1 imported, 0 added, 0 changed").Lacks("hunter2")
	require.NotContains(t, w.Read("terraform.tfstate"), "hunter2")
	require.Equal(t, "hunter2", w.Get("Secret/s").GetLabels()["a.test/note"])
}

func TestNoLibrarysErrorRepeatsASecret(t *testing.T) {
	const secret = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: s\nstringData:\n  key: hunter2\n"
	kustomize := func(fields string, phrases ...string) func(*testing.T, *acctest.Workspace) {
		return func(_ *testing.T, w *acctest.Workspace) {
			w.Write("overlay/s.yaml", secret)
			w.Write("overlay/env", "key=hunter2\xe9")
			w.Write("overlay/kustomization.yaml", "resources: [s.yaml]\n"+fields)
			w.Resource("test", `kustomize = "overlay"`)
			const asBytes = "104 117 110 116"
			w.PlanFails().Lacks("hunter2", asBytes).Has("overlay/kustomization.yaml").Has(phrases...)
		}
	}
	release := func(chart acctest.Chart, phrases ...string) func(*testing.T, *acctest.Workspace) {
		return func(_ *testing.T, w *acctest.Workspace) {
			w.Chart(chart)
			w.Release("test", localChart)
			w.ApplyFails().Lacks("hunter2").Has(phrases...)
		}
	}
	runAll(t, map[string]func(*testing.T, *acctest.Workspace){
		"inline patch": kustomize(fmt.Sprintf("patches: [{target: {kind: Secret}, patch: %q}]", secret+"---\n"+secret),
			"Multiple Strategic-Merge Patches", "kustomization.yaml:2"),
		"env file": kustomize("secretGenerator: [{name: g, envs: [env]}]", "[env]", "is not UTF-8"),
		"replacement": kustomize(`replacements: [{targets: [{select: {kind: Secret}, fieldPaths: [type]}],
			  source: {kind: Secret, fieldPath: stringData.key, options: {delimiter: x, index: 3}}}]`, "out of bounds"),
		"chart's values": release(acctest.NewChart("1.0.0").With("values.yaml", "password: *hunter2"),
			"values.yaml", "unknown anchor"),
		"rendered Secret": release(acctest.NewChart("1.0.0", secret+"  other: *hunter2"),
			"templates/0.yaml", "unknown anchor"),
		"Secret found by lookup": func(t *testing.T, w *acctest.Workspace) {
			w.Create(secret)
			const template = `{{ range (lookup "v1" "Secret" .Release.Namespace "s").data.key | b64dec }}{{ end }}`
			release(acctest.NewChart("1.0.0", template), "templates/0.yaml", "can't iterate over (hidden)")(t, w)
		},
	})
}
