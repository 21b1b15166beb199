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

// version is set by the release build.
var version = "dev"

func main() {
	debug := flag.Bool("debug", false, "wait for a debugger and print how Terraform can attach")
	flag.Parse()
	provider.SetUpLogging()

	// The framework makes much garbage from little data. Counting this, which is never touched and so
	// takes no memory, the collector waits for a heap that is worth collecting.
	heapFloor := make([]byte, 32<<20)

	options := providerserver.ServeOpts{Address: "registry.terraform.io/kubewright/kubewright", Debug: *debug}
	if err := providerserver.Serve(context.Background(), provider.New(version), options); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	runtime.KeepAlive(heapFloor)
}
