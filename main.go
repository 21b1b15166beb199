// Command terraform-provider-kubewright serves the provider to Terraform and OpenTofu.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"runtime"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"

	"github.com/kubewright/terraform-provider-kubewright/internal/provider"
)

// version is set by GoReleaser.
var version = "dev"

func main() {
	debug := flag.Bool("debug", false, "wait for a debugger and print how Terraform can attach")
	flag.Parse()
	provider.SetUpLogging()

	// The framework allocates heavily while the live heap is small, so the garbage collector would run
	// constantly. This ballast delays it, and uses no physical memory because it is never written.
	ballast := make([]byte, 32<<20)

	options := providerserver.ServeOpts{Address: "registry.terraform.io/kubewright/kubewright", Debug: *debug}
	if err := providerserver.Serve(context.Background(), provider.New(version), options); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	runtime.KeepAlive(ballast)
}
