package programs

import (
	"context"
	"debug/elf"
	"os"
	"os/exec"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"
)

type program struct {
	source source
	// usable checks a candidate, such as for its version. If it is nil, any candidate is usable.
	usable func(ctx context.Context, path string) bool
}

const (
	etcdVersion = "v3.6.17"
	// Neither Debian nor conda-forge has containerd 2.
	containerd2Commands = "github.com/containerd/containerd/v2/cmd/"
	containerd2Version  = "v2.2.10"
)

var (
	kubernetesServer = ofClusterVersion("kubernetes-server")
	kubernetesNode   = ofClusterVersion("kubernetes-node")
)

var catalog = map[string]program{
	// Write-only arguments need 1.11 of either CLI.
	"terraform": {conda("terraform"), atLeast("1.11", "version")},
	"tofu":      {conda("opentofu"), atLeast("1.11", "version")},
	"kubectl":   {conda("kubernetes-client=" + newestKubernetes), atLeast("1.33", "version", "--client")},
	"helm":      {conda("kubernetes-helm=3"), atLeast("3.14", "version")},
	"helm-4":    {aliased{conda("kubernetes-helm=4"), "helm"}, atLeast("4.0", "version")},
	"jq":        {source: conda("jq")},
	"pgrep":     {source: debian("procps")},
	"kind":      {source: goModule{"sigs.k8s.io/kind", "v0.30.0"}},

	"terraform-provider-kubernetes": {source: condaProvider{"kubernetes", "3.1.0"}},
	"terraform-provider-kubectl":    {source: condaProvider{"kubectl", "2.1.3"}},
	"terraform-provider-helm-2":     {source: condaProvider{"helm", "2.17.0"}},
	// Queries and actions need 1.14.
	"terraform-1.15":          {source: aliased{conda("terraform=1.15"), "terraform"}},
	"terraform-provider-helm": {source: condaProvider{"helm", "3.1.2"}},

	// Debian and conda-forge ship etcd 3.4, which lacks the watch progress notifications that Kubernetes needs.
	"etcd":                    {goModule{"go.etcd.io/etcd/server/v3", etcdVersion}, atLeast("3.5.13", "--version")},
	"kube-apiserver":          kubernetesServer,
	"kube-controller-manager": kubernetesServer,
	"kube-scheduler":          kubernetesServer,

	"kubelet":    kubernetesNode,
	"kube-proxy": kubernetesNode,
	"host-local": {source: conda("cni-plugins")},
	"containerd": {source: debian("containerd")},
	"ctr":        {source: debian("containerd")},
	"iptables":   {source: debian("iptables")},
	"ip":         {source: debian("iproute2")},
	"busybox":    {debian("busybox-static"), staticallyLinked},

	"containerd-2":      {source: goModule{containerd2Commands + "containerd", containerd2Version}},
	"containerd-shim-2": {source: goModule{containerd2Commands + "containerd-shim-runc-v2", containerd2Version}},
	"ctr-2":             {source: goModule{containerd2Commands + "ctr", containerd2Version}},

	"etcdctl":        {source: goModule{"go.etcd.io/etcd/etcdctl/v3", etcdVersion}},
	"etcdutl":        {source: goModule{"go.etcd.io/etcd/etcdutl/v3", etcdVersion}},
	"debootstrap":    {source: debian("debootstrap")},
	"apt-ftparchive": {source: debian("apt-utils")},
	"gpg":            {source: debian("gnupg")},

	"golangci-lint": {conda("golangci-lint=2.12"), succeedsWith("formatters", "--help")}, // added in version 2
	"tfplugindocs":  {source: goModule{"github.com/hashicorp/terraform-plugin-docs/cmd/tfplugindocs", "v0.25.0"}},
	"actionlint":    {source: conda("actionlint")},
	"goreleaser":    {source: conda("goreleaser=2.11")},
}

// lookUp also knows the programs of each Kubernetes release, by names such as kubeadm-1.33.
func lookUp(name string) (program, bool) {
	if match := releasedProgram.FindStringSubmatch(name); match != nil {
		command, release := match[1], match[2]
		if command == "kubectl" {
			return program{source: aliased{conda("kubernetes-client=" + release), command}}, true
		}
		return program{source: aliased{conda("kubernetes-server=" + release), command}}, true
	}
	p, ok := catalog[name]
	return p, ok
}

var releasedProgram = regexp.MustCompile(`^(kube[a-z-]+)-(1\.\d+)$`)

var versionNumber = regexp.MustCompile(`\d+\.\d+\.\d+`)

// atLeast accepts a program that prints this version or a later one when it is run with args.
func atLeast(minimum string, args ...string) func(context.Context, string) bool {
	return func(ctx context.Context, path string) bool {
		cmd := exec.CommandContext(ctx, path, args...)
		cmd.Env = append(os.Environ(), "CHECKPOINT_DISABLE=1")
		out, err := cmd.Output()
		if err != nil {
			return false
		}
		found, err := version.ParseGeneric(string(versionNumber.Find(out)))
		return err == nil && found.AtLeast(version.MustParseGeneric(minimum))
	}
}

// succeedsWith accepts a program that succeeds when it is run with args.
func succeedsWith(args ...string) func(context.Context, string) bool {
	return func(ctx context.Context, path string) bool {
		return exec.CommandContext(ctx, path, args...).Run() == nil
	}
}

// staticallyLinked reports whether the program runs in an image without libraries.
func staticallyLinked(_ context.Context, path string) bool {
	file, err := elf.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return !slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
}
