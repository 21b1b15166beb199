package acceptance

import (
	"fmt"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"

	"github.com/kubewright/terraform-provider-kubewright/internal/provider"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

const (
	blueprint = "kubewright_blueprint_resource.test"
	widget    = "Widget.$NS.test/w"
	noWait    = "wait = false"
	image     = "image: " + `"` + acctest.Image + `"`
)

// runSteps runs terraform-plugin-testing's steps on a cluster, with $NS expanded.
func runSteps(t *testing.T, c *acctest.Cluster, testCase resource.TestCase) {
	t.Helper()
	for i, step := range testCase.Steps {
		if step.Config != "" {
			testCase.Steps[i].Config = fmt.Sprintf(`
				terraform {
				  required_providers {
				    kubewright = { source = "hashicorp/kubewright" }
				  }
				}
				provider "kubewright" { kubernetes = { config_path = %q } }
				%s`, c.Kubeconfig, c.Expand(step.Config))
		}
	}
	testCase.ProtoV6ProviderFactories = map[string]func() (tfprotov6.ProviderServer, error){
		"kubewright": providerserver.NewProtocol6WithError(provider.New("test")()),
	}
	resource.UnitTest(t, testCase)
}
