package acceptance

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/resources/helmrelease"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/tftest"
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
		output "all" { value = data.kubewright_objects.all.objects }
		output "withheld" {
		  sensitive = true
		  value = join(" ", [
		    data.kubewright_object.one.sensitive_annotations["a.test/previous"],
		    data.kubewright_object.one.sensitive_labels.note,
		    data.kubewright_objects.all.sensitive_annotations["Secret/$NS/s"]["a.test/previous"],
		    data.kubewright_objects.all.sensitive_labels["Secret/$NS/s"].note,
		  ])
		}`)
	w.Apply().Lacks(copies...).Has(`"team" = "payments"`, `"app" = "shop"`)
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

func TestHelmErrorsRepeatNoSecret(t *testing.T) {
	w := acctest.NewWorkspace(t)
	const (
		secret = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: s\nstringData:\n  key: hunter2\n"
		lookup = `{{ range (lookup "v1" "Secret" .Release.Namespace "s").data.key | b64dec }}{{ end }}`
	)
	w.Create(secret)
	for name, test := range map[string]struct {
		chart      acctest.Chart
		file, want string
	}{
		"chart's values": {
			acctest.NewChart("1.0.0").With("values.yaml", "password: *hunter2"), "values.yaml", "unknown anchor",
		},
		"rendered Secret": {
			acctest.NewChart("1.0.0", secret+"  other: *hunter2"), "templates/0.yaml", "unknown anchor",
		},
		"Secret found by lookup": {
			acctest.NewChart("1.0.0", lookup), "templates/0.yaml", "can't iterate over (hidden)",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w.Chart(test.chart)
			block := fmt.Sprintf("kubernetes = { config_path = %q }", w.Kubeconfig)
			release := tftest.Resource(t, helmrelease.New(), block)
			arguments := fmt.Sprintf(`name = "test", namespace = %q, chart = %q`, w.Namespace, w.Path("app"))
			planned := release.Plan(arguments)
			applied := release.Apply(arguments).FailedWith(test.file, test.want)
			require.NotContains(t, planned.Warnings+applied.Warnings+applied.Errors, "hunter2")
		})
	}
}
