// Command terraform-provider-kubewright serves the provider to Terraform and OpenTofu.
package main

import (
	"flag"
	"fmt"
	"os"
	"runtime"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"

	"github.com/kubewright/terraform-provider-kubewright/internal/gcpause"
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
	gcpause.Resume()

	var options []tf6server.ServeOpt
	if *debug {
		options = append(options, tf6server.WithManagedDebug())
	}
	newServer := func() tfprotov6.ProviderServer { return provider.NewServer(version) }
	if err := tf6server.Serve("registry.terraform.io/kubewright/kubewright", newServer, options...); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	runtime.KeepAlive(ballast)
}
