package host

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

const registriesDir = "/etc/containerd/certs.d"

// Registry says how containerd reaches an image registry.
type Registry struct {
	// Mirrors are URLs that are tried, in order, before the registry itself.
	Mirrors []string
	// Insecure accepts any certificate, and falls back to plain HTTP.
	Insecure      bool
	CACertificate string
}

// hostsTOML does not use a TOML encoder, which would sort the tables: containerd tries them in the file's order.
func (r Registry) hostsTOML(name string) string {
	server := "https://" + name
	if name == "docker.io" {
		server = "https://registry-1.docker.io"
	}
	mirrors := slices.Clone(r.Mirrors)
	var tls string
	switch {
	case r.Insecure:
		tls = "skip_verify = true\n"
		mirrors = append(mirrors, server)
		server = "http://" + name
	case r.CACertificate != "":
		tls = "ca = \"ca.crt\"\n"
	}
	if len(mirrors) == 0 {
		mirrors = []string{server} // containerd 1.6 rejects a file without a host table.
	}

	var text strings.Builder
	fmt.Fprintf(&text, "server = %q\n%s", server, tls)
	for _, mirror := range mirrors {
		fmt.Fprintf(&text, "\n[host.%q]\ncapabilities = [\"pull\", \"resolve\"]\n%s", mirror, tls)
	}
	return text.String()
}

// registrySteps do not restart containerd, because it reads these files for each pull.
func (k Kubernetes) registrySteps() []Step {
	var steps []Step
	var dirs []string
	for _, name := range slices.Sorted(maps.Keys(k.Registries)) {
		registry := k.Registries[name]
		dir := registriesDir + "/" + name
		if registry.CACertificate != "" {
			ca := generatedFile(dir+"/ca.crt", registry.CACertificate)
			steps = append(steps, ca.step().named("CA certificate of registry "+name))
		}
		hosts := generatedFile(dir+"/hosts.toml", registry.hostsTOML(name))
		steps = append(steps, hosts.step().named("registry "+name))
		dirs = append(dirs, dir)
	}
	return append(steps, pruneRegistriesStep(dirs))
}

// pruneRegistriesStep removes the generated files of registries that are no longer configured.
func pruneRegistriesStep(keptDirs []string) Step {
	kept := []string{"''"} // A case pattern cannot be empty.
	for _, dir := range keptDirs {
		kept = append(kept, remote.Quote(dir))
	}
	forEachStale := func(action string) string {
		return `for dir in ` + registriesDir + `/*; do
	case $dir in ` + strings.Join(kept, "|") + `) continue ;; esac
	if grep -qs '^# Written by Kubewright' "$dir/hosts.toml"; then ` + action + `; fi
done`
	}
	check := forEachStale("exit 1")
	run := forEachStale(`rm -f "$dir/hosts.toml" "$dir/ca.crt"`)
	return builtInStep("stale registries removed", check, run)
}
