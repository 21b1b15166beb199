// Command lab runs a command with the programs and the cluster that it needs.
//
//	lab [-with PROGRAM,...] [-cluster none|local|kind|hosts] [-nodes N] [-hosts N] [-image NAME] COMMAND [ARGUMENT...]
//
// Each program is put on PATH, under its own name or under an alias given as ALIAS=PROGRAM. The cluster
// lives as long as the command, which finds it through KUBECONFIG and KUBEWRIGHT_TEST_KUBECONFIG. With
// -cluster hosts there are only the test hosts, for a command that makes a cluster of its own.
package main

import (
	"cmp"
	"context"
	"crypto/sha256"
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

// config holds the command line.
type config struct {
	programs []string
	cluster  string
	nodes    int
	image    string
	// hosts is negative if the hosts' network is not wanted.
	hosts   int
	command []string
}

func parseFlags() config {
	var c config
	with := flag.String("with", "", "programs to put on PATH, separated by commas")
	flag.StringVar(&c.cluster, "cluster", "none", "what to start: none, local, kind or hosts")
	flag.IntVar(&c.nodes, "nodes", 3, "kubelets in a local cluster, if run as root on Linux")
	flag.IntVar(&c.hosts, "hosts", -1, "test hosts to start, as root on Linux; 0 starts only their network")
	flag.StringVar(&c.image, "image", "", "node image for kind, instead of its default")
	flag.Parse()
	c.programs = strings.FieldsFunc(*with, func(r rune) bool { return r == ',' })
	c.command = flag.Args()
	return c
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, parseFlags())
	stop()
	if err == nil {
		return
	}
	// If only the command failed, it has already printed why.
	exit, ok := errors.AsType[*exec.ExitError](err)
	if ok && err.Error() == exit.Error() {
		os.Exit(max(exit.ExitCode(), 1))
	}
	fmt.Fprintln(os.Stderr, "lab:", err)
	os.Exit(1)
}

func run(ctx context.Context, c config) error {
	if len(c.command) == 0 {
		return errors.New("no command given: name one after the flags")
	}
	switch c.cluster {
	case "none":
		return withPrograms(ctx, c.programs, func() error { return foreground(ctx, c.command...).Run() })
	case "local":
		options := lab.Options{Nodes: c.nodes}
		if !lab.CanRunNodes() {
			fmt.Fprintln(os.Stderr, "lab: nodes need root on Linux, so this cluster runs no pods")
			options.Nodes = 0
		}
		return withPrograms(ctx, append(c.programs, options.Programs()...), func() error {
			return runOnLocal(ctx, options, c.hosts, c.command)
		})
	case "kind":
		if exec.CommandContext(ctx, "docker", "info").Run() != nil {
			return errors.New("kind needs Docker, but `docker info` failed: start Docker or use -cluster local")
		}
		return withPrograms(ctx, append(c.programs, "kind"), func() error {
			return runOnKind(ctx, c.image, c.command)
		})
	case "hosts":
		if !lab.CanRunNodes() {
			return errors.New("test hosts need root on Linux")
		}
		return withPrograms(ctx, append(c.programs, "ip"), func() error { return runOnHosts(ctx, c.hosts, c.command) })
	default:
		return fmt.Errorf("unknown -cluster %q: use none, local, kind or hosts", c.cluster)
	}
}

// withPrograms puts the catalog's version of each program first on PATH, and calls next.
func withPrograms(ctx context.Context, names []string, next func() error) error {
	aliases := map[string]string{}
	for _, name := range names {
		alias, program, _ := strings.Cut(name, "=")
		aliases[alias] = cmp.Or(program, alias)
	}
	paths, err := programs.Find(ctx, slices.Sorted(maps.Values(aliases))...)
	if err != nil {
		return err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	// PATH is part of the key of Go's test cache, so it changes only if the programs do.
	digest := sha256.Sum256(fmt.Append(nil, aliases, paths))
	dir := filepath.Join(cache, "kubewright", fmt.Sprintf("path-%.8x", digest))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for alias, program := range aliases {
		if err := os.Symlink(paths[program], filepath.Join(dir, alias)); err != nil && !errors.Is(err, os.ErrExist) {
			return err
		}
	}
	if err := os.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH")); err != nil {
		return err
	}
	return next()
}

// foreground returns a command that uses this terminal. It is cancelled with SIGTERM, so it can clean up.
func foreground(ctx context.Context, command ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Stdin = os.Stdin
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd
}

func runWithCluster(ctx context.Context, kubeconfig, callbackAddress string, command []string) error {
	cmd := foreground(ctx, command...)
	cmd.Env = append(os.Environ(),
		"KUBECONFIG="+kubeconfig,
		lab.KubeconfigVariable+"="+kubeconfig,
		lab.CallbackVariable+"="+callbackAddress,
		lab.ThrowAwayVariable+"=1",
	)
	return cmd.Run()
}
