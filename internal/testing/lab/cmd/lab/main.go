// Command lab runs a command with the programs and the cluster that it needs.
//
//	lab [-with PROGRAM,...] [-cluster none|local|kind] [-nodes N] [-hosts N] COMMAND [ARGUMENT...]
//
// The programs are put on PATH, each under its own name or as NAME=PROGRAM. The cluster lives as long as the command, which finds it in
// KUBECONFIG and KUBEWRIGHT_TEST_KUBECONFIG.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab/programs"
)

func main() {
	with := flag.String("with", "", "programs to put on PATH, separated by commas")
	cluster := flag.String("cluster", "none", "the cluster to start: none, local or kind")
	nodes := flag.Int("nodes", 3, "kubelets in a local cluster, if run as root on Linux")
	hosts := flag.Int("hosts", -1, "bare hosts to start beside a local cluster with nodes; with 0, only their network")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, strings.FieldsFunc(*with, func(r rune) bool { return r == ',' }), *cluster, *nodes, *hosts, flag.Args())
	stop()

	if exit, ok := errors.AsType[*exec.ExitError](err); ok && err.Error() == exit.Error() {
		os.Exit(max(exit.ExitCode(), 1)) // The command has said what went wrong.
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "lab:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, with []string, cluster string, nodes, hosts int, command []string) error {
	if len(command) == 0 {
		return errors.New("name a command to run")
	}
	switch cluster {
	case "none":
		return withPrograms(ctx, with, func() error { return attached(ctx, command...).Run() })
	case "local":
		options := lab.Options{Nodes: nodes}
		if !lab.CanRunNodes() {
			fmt.Fprintln(os.Stderr, "lab: nodes need root on Linux, so this cluster runs no pods")
			options.Nodes = 0
		}
		return withPrograms(ctx, append(with, options.Programs()...), func() error { return onLocal(ctx, options, hosts, command) })
	case "kind":
		if exec.CommandContext(ctx, "docker", "info").Run() != nil {
			return errors.New("kind needs a Docker engine, and `docker info` finds none")
		}
		return withPrograms(ctx, append(with, "kind"), func() error { return onKind(ctx, command) })
	default:
		return fmt.Errorf("-cluster is %q, not none, local or kind", cluster)
	}
}

// withPrograms calls next with exactly the chosen version of each program first on PATH.
func withPrograms(ctx context.Context, names []string, next func() error) error {
	aliases := map[string]string{}
	for _, name := range names {
		alias, program, renamed := strings.Cut(name, "=")
		if aliases[alias] = alias; renamed {
			aliases[alias] = program
		}
	}
	paths, err := programs.Find(ctx, slices.Sorted(maps.Values(aliases))...)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "kubewright-bin-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	for alias, program := range aliases {
		if err := os.Symlink(paths[program], filepath.Join(dir, alias)); err != nil {
			return err
		}
	}
	if err := os.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH")); err != nil {
		return err
	}
	return next()
}

// attached returns a command that uses this terminal and is given the chance to clean up.
func attached(ctx context.Context, command ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd
}

func runBeside(ctx context.Context, kubeconfig, callbackAddress string, command []string) error {
	cmd := attached(ctx, command...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+kubeconfig,
		lab.KubeconfigVariable+"="+kubeconfig, lab.CallbackVariable+"="+callbackAddress)
	return cmd.Run()
}
