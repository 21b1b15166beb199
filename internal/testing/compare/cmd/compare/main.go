// Command compare runs the comparison with helm and kubectl. `make compare` gives it its programs.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"syscall"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/compare"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "compare:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) (err error) {
	var options compare.Options
	// The default set holds the flags of the library that generates values.
	flags := flag.NewFlagSet("compare", flag.ExitOnError)
	flags.StringVar(&options.Inputs, "inputs", "internal/testing/compare/testdata", "a folder of NAME/VERSION/")
	flags.BoolVar(&options.Verbose, "v", false, "also print the fields that were found to be random")
	seeds := flags.Int("seeds", 0, "the number of seeds for random objects")
	only := flags.String("run", "", "a regular expression that selects cases, which are named NAME or NAME/FILE")
	provider := flags.String("provider", ".build/plugin", "the folder of the provider's binary")
	work := flags.String("work", ".build/compare", "the folder in which to leave the random inputs")
	_ = flags.Parse(os.Args[1:]) // It exits on an error.

	for seed := range *seeds {
		options.Seeds = append(options.Seeds, seed+1)
	}
	options.Only, err = regexp.Compile(*only)
	if err != nil {
		return fmt.Errorf("-run: %w", err)
	}
	options.ProviderDir, err = filepath.Abs(*provider)
	if err != nil {
		return err
	}
	options.WorkDir, err = filepath.Abs(*work)
	if err != nil {
		return err
	}
	return compare.Run(ctx, options, os.Stdout)
}
