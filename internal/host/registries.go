package host

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

const registriesDir = "/etc/containerd/certs.d"

// Registry is how containerd reaches an image registry.
type Registry struct {
	// Mirrors are URLs that are tried first, in order.
	Mirrors []string
	// Insecure accepts any certificate, and plain HTTP.
	Insecure      bool
	CACertificate string
}

// hostsFile is written by hand, as containerd tries the tables in their order.
func (r Registry) hostsFile(name string) string {
	trust, server, mirrors := "", "https://"+name, r.Mirrors
	if name == "docker.io" {
		server = "https://registry-1.docker.io"
	}
	if r.CACertificate != "" {
		trust = "ca = \"ca.crt\"\n"
	}
	if r.Insecure {
		trust, mirrors, server = "skip_verify = true\n", append(slices.Clone(mirrors), server), "http://"+name
	}
	var text strings.Builder
	fmt.Fprintf(&text, "server = %q\n%s", server, trust)
	if len(mirrors) == 0 {
		mirrors = []string{server} // containerd 1.6 rejects a file without a table.
	}
	for _, mirror := range mirrors {
		fmt.Fprintf(&text, "\n[host.%q]\ncapabilities = [\"pull\", \"resolve\"]\n%s", mirror, trust)
	}
	return text.String()
}

// registrySteps restart nothing, as containerd reads these files for each pull.
func (k Kubernetes) registrySteps() (steps []Step) {
	kept := remote.Words("")
	for _, name := range slices.Sorted(maps.Keys(k.Registries)) {
		registry, dir := k.Registries[name], registriesDir+"/"+name
		if registry.CACertificate != "" {
			steps = append(steps, ourFile("authority of registry "+name, dir+"/ca.crt", registry.CACertificate))
		}
		steps, kept = append(steps, ourFile("registry "+name, dir+"/hosts.toml", registry.hostsFile(name))), kept+"|"+remote.Words(dir)
	}
	eachFormer := func(action string) string {
		return `for dir in ` + registriesDir + `/*; do
	case $dir in ` + kept + `) continue ;; esac
	if grep -qs '^# Written by Kubewright' "$dir/hosts.toml"; then ` + action + `; fi
done`
	}
	return append(steps, rootStep("former registries removed", eachFormer("exit 1"), eachFormer(`rm -f "$dir/hosts.toml" "$dir/ca.crt"`)))
}
