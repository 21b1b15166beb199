// Command terraform-provider-kubewright serves the provider to Terraform and OpenTofu.
package main

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"os"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"

	"github.com/kubewright/terraform-provider-kubewright/internal/provider"
)

// version is set by the release build.
var version = "dev"

func main() {
	debug := flag.Bool("debug", false, "wait for a debugger and print how Terraform can attach")
	flag.Parse()
	slog.SetDefault(slog.New(provider.LogHandler{}))

	options := providerserver.ServeOpts{Address: "registry.terraform.io/kubewright/kubewright", Debug: *debug}
	if err := providerserver.Serve(context.Background(), provider.New(version), options); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
