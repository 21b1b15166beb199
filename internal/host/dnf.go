package host

import (
	"fmt"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

type dnf struct{}

func (dnf) has() string { return `rpm --query --whatprovides "$name"` }

func (dnf) install() string { return `dnf install --assumeyes "$@"` }

func (dnf) versionOf() string {
	return `rpm --query --queryformat '%{VERSION}\n' "$name" 2>/dev/null`
}

const (
	rpmKeyPath = "/etc/pki/rpm-gpg/RPM-GPG-KEY-kubernetes"
	// The exclusion pins the packages: only a command that lifts it can change them.
	kubernetesRepo = `[kubernetes]
name=Kubernetes
baseurl=%s
gpgcheck=1
gpgkey=%s
exclude=kubelet kubeadm kubectl cri-tools kubernetes-cni
`
	containerdRepo = `[kubewright-containerd]
name=containerd from Docker
baseurl=https://download.docker.com/linux/%[1]s/$releasever/$basearch/stable
gpgcheck=1
gpgkey=https://download.docker.com/linux/%[1]s/gpg
includepkgs=containerd.io
`
)

var selinuxStep = rootStep("SELinux permissive",
	`[ "$(getenforce 2>/dev/null)" != Enforcing ]
! grep -qs '^SELINUX=enforcing' /etc/selinux/config`,
	`if [ "$(getenforce 2>/dev/null)" = Enforcing ]; then setenforce 0; fi
if [ -e /etc/selinux/config ]; then sed -i 's/^SELINUX=enforcing/SELINUX=permissive/' /etc/selinux/config; fi`)

func (d dnf) kubernetes(k Kubernetes) []Step {
	url := k.repositoryURL("rpm")
	steps, key := []Step{selinuxStep}, url+"repodata/repomd.xml.key"
	if k.PackageKey != "" {
		steps, key = append(steps, File{Path: rpmKeyPath, Content: k.PackageKey}.step()), "file://"+rpmKeyPath
	}
	containerd := "dnf install --assumeyes containerd.io"
	if k.PackageRepository == "" { // A site with its own repository has no way to Docker's.
		flavour := "centos"
		if k.os == "fedora" || k.os == "rhel" {
			flavour = k.os
		}
		containerd = ourFile("", "/etc/yum.repos.d/kubewright-containerd.repo", fmt.Sprintf(containerdRepo, flavour)).Run + "\n" + containerd
	}
	return append(steps,
		k.repositoryStep("/etc/yum.repos.d/kubernetes.repo", fmt.Sprintf(kubernetesRepo, url, key)),
		rootStep("containerd package", hasContainerd, containerd),
		rootStep("kubernetes packages", outdated(d, k)+noneOutdated, outdated(d, k)+remote.Script(`set --
for name in $outdated; do set -- "$@" "$name-"%s; done
if command -v dnf5 >/dev/null; then unpin=--setopt=disable_excludes=kubernetes; else unpin=--disableexcludes=kubernetes; fi
dnf install --assumeyes --refresh $unpin "$@"`, k.versionGlob())))
}
