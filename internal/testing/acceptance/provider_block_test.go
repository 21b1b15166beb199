package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

// providerWorkspace has a resource, because Terraform checks only a provider that is used.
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

// writeProviderAliases writes a provider block for each body, and a resource that uses it.
func writeProviderAliases(w *acctest.Workspace, bodies ...string) {
	var blocks strings.Builder
	for i, body := range bodies {
		alias := fmt.Sprint("p", i)
		fmt.Fprintf(&blocks, "provider \"kubewright\" {\nalias = %q\n%s\n}\n", alias, body)
		w.Blueprint(alias, "provider = kubewright."+alias, acctest.ConfigMap(alias, "1"))
	}
	w.Write("aliases.tf", blocks.String())
}

// Terraform quotes the source of an attribute that a diagnostic points at.
func TestProviderErrorsQuoteNoSecret(t *testing.T) {
	t.Parallel()
	for phase, errorsByBody := range map[string]map[string]string{
		"validate": {
			`kubernetes = { token = %q, insecure = %[1]q }`: "kubernetes.insecure must be a boolean, but is a string",
			`kubernetes = { token = %q, exec = {} }`:        "kubernetes.exec.command",
			`hosts = { a = { password = %q, port = 0 } }`:   `hosts["a"].port value must be between 1 and 65535`,

			`hosts = { a = { password = %q, connect_timeout = "soon" } }`: `Invalid hosts["a"].connect_timeout`,
		},
		"configure": {
			`kubernetes = { token = %q, host = "a.test", config_path = "a" }`: "Invalid cluster settings",
			`hosts = { a = { password = %q, address = "me@a.test" } }`:        "address must be a bare name",

			`registries = [{ password = %q, url = "oci://a.test", ca_certificate = "a" }]`: "Invalid registry",
		},
	} {
		t.Run(phase, func(t *testing.T) {
			w := acctest.NewWorkspace(t)
			var bodies, phrases []string
			for body, phrase := range errorsByBody {
				bodies = append(bodies, fmt.Sprintf(body, marker))
				phrases = append(phrases, phrase)
			}
			writeProviderAliases(w, bodies...)
			w.PlanFails().Has(phrases...).Lacks(marker)
		})
	}
}

// The provider converts the block itself, and must accept every value that Terraform's conversion would.
func TestProviderBlockTakesAnyConvertibleValue(t *testing.T) {
	w := acctest.NewWorkspace(t)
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
	bodies := []string{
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
	}
	for i := range bodies {
		bodies[i] += fmt.Sprintf("\nkubernetes = { config_path = %q }", w.Kubeconfig)
	}
	writeProviderAliases(w, bodies...)
	w.Plan().Has("6 to add").Lacks(marker)
}
