package acceptance

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

// providerWorkspace has a resource, as Terraform checks only a provider that is used.
func providerWorkspace(t *testing.T) *acctest.Workspace {
	w := acctest.NewWorkspace(t)
	w.Blueprint("test", "", acctest.ConfigMap("c", "1"))
	return w
}

func TestMisspeltProviderKeyIsAnError(t *testing.T) {
	w := providerWorkspace(t)
	w.Provider(fmt.Sprintf(`kubernetes = { config_path = %q, config_contxt = "staging" }`, w.Kubeconfig))
	w.ApplyFails().Has(`kubernetes has no setting "config_contxt". Did you mean "config_context"?`)
	require.Nil(t, w.Get("ConfigMap/c"))

	w.Write("variables.tf", `variable "host" { type = object({ addrss = string }) }`)
	w.Provider(`
		clusters   = { edge = { host = "edge.test", exec = { command = "login", arg = ["a"] } } }
		hosts      = { a = { address = "a.test", vai = "b" }, b = var.host }
		registries = [{ url = "oci://registry.test", pasword = "` + marker + `" }]`)
	w.Run(1, "validate").Lacks(marker).Has(
		`clusters["edge"].exec has no setting "arg". Did you mean "args"?`,
		`hosts["a"] has no setting "vai". Did you mean "via"?`,
		`hosts["b"] has no setting "addrss". Did you mean "address"?`,
		`registries[0] has no setting "pasword". Did you mean "password"?`)
}

func TestMisspeltProviderKeyThatIsKnownOnlyAtApply(t *testing.T) {
	w := providerWorkspace(t)
	w.Write("later.tf", fmt.Sprintf(`resource "terraform_data" "later" {
		input = jsonencode({ config_path = %q, config_contxt = "staging" })
	}`, w.Kubeconfig))
	w.Provider(`kubernetes = jsondecode(terraform_data.later.output)`)
	w.Plan()
	w.ApplyFails().Has(`kubernetes has no setting "config_contxt"`)
	require.Nil(t, w.Get("ConfigMap/c"))
}

// Terraform quotes the source of an attribute that a diagnostic points at.
func TestProviderErrorsQuoteNoSecret(t *testing.T) {
	w := providerWorkspace(t)
	for _, test := range []struct{ body, want string }{
		{`kubernetes = { token = %q, insecure = %[1]q }`, "kubernetes.insecure must be a boolean, but is a string"},
		{`kubernetes = { token = %q, exec = {} }`, "kubernetes.exec.command"},
		{`kubernetes = { token = %q, host = "a.test", config_path = "a" }`, "Invalid cluster settings"},
		{`hosts = { a = { password = %q, port = 0 } }`, `hosts["a"].port value must be between 1 and 65535`},
		{`hosts = { a = { password = %q, connect_timeout = "soon" } }`, `Invalid hosts["a"].connect_timeout`},
		{`hosts = { a = { password = %q, address = "me@a.test" } }`, "address must be a bare name"},
		{`registries = [{ password = %q, url = "oci://a.test", ca_certificate = "a" }]`, "Invalid registry"},
	} {
		w.Provider(fmt.Sprintf(test.body, marker))
		w.PlanFails().Has(test.want).Lacks(marker)
	}
}

// Each of these was valid when Terraform converted the block itself.
func TestProviderBlockTakesAnyConvertibleValue(t *testing.T) {
	w := providerWorkspace(t)
	w.Write("variables.tf", `
		variable "secret" {
		  default   = "`+marker+`"
		  sensitive = true
		  ephemeral = true
		}
		variable "hosts" {
		  type    = map(object({ address = string, port = optional(string), user = string, agent = optional(bool) }))
		  default = {
		    a = { address = "a.test", user = "me", agent = true }
		    b = { address = "b.test", user = "me", port = "2222", agent = true }
		  }
		}
		resource "terraform_data" "later" { input = "c.test" }`)
	for _, body := range []string{
		`hosts      = var.hosts
		 clusters   = tomap({})
		 registries = tolist([])`,
		`hosts      = { a = tomap({ address = "a.test", port = 22, user = 1000, agent = true, password = var.secret }) }
		 clusters   = { a = { host = "a.test", exec = { command = "a", args = toset([1]), env = { A = true } } } }
		 registries = toset([{ url = "oci://a.test", username = "me", password = var.secret, ca_certificate = null }])`,
		`hosts      = tomap({ a = { gone = true, port = null }, b = { gone = true, port = null } })
		 clusters   = null
		 registries = tolist([{ url = "oci://a.test", username = null }])`,
		`hosts      = { a = { address = terraform_data.later.output }, b = jsondecode(terraform_data.later.id) }
		 clusters   = tomap({ a = { host = terraform_data.later.output }, b = { host = terraform_data.later.output } })
		 registries = tolist([{ url = terraform_data.later.id }, { url = "oci://a.test" }])`,
		`hosts      = jsondecode(terraform_data.later.id)
		 clusters   = sensitive({ a = { host = "a.test", exec = { command = terraform_data.later.output } } })
		 registries = [for url in [terraform_data.later.output] : { url = url }]`,
	} {
		w.ProviderWith(body)
		w.Plan().Has("2 to add").Lacks(marker)
	}
}
