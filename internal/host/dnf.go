package host

import (
	"fmt"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// dnf is the package manager of the RHEL family.
type dnf struct {
	// os is the ID in the host's os-release.
	os string
}

func (dnf) isInstalledScript() string { return `rpm --query --whatprovides "$name"` }

func (dnf) versionScript() string {
	return `rpm --query --queryformat '%{VERSION}\n' "$name" 2>/dev/null`
}

func (dnf) installScript() string { return `dnf install --assumeyes "$@"` }

const rpmKeyPath = "/etc/pki/rpm-gpg/RPM-GPG-KEY-kubernetes"

// kubernetesRepo pins the packages by excluding them: only a command that disables the exclusion can change them.
const kubernetesRepo = `[kubernetes]
name=Kubernetes
baseurl=%s
gpgcheck=1
gpgkey=%s
exclude=kubelet kubeadm kubectl cri-tools kubernetes-cni
`

const containerdRepo = `[kubewright-containerd]
name=containerd from Docker
baseurl=https://download.docker.com/linux/%[1]s/$releasever/$basearch/stable
gpgcheck=1
gpgkey=https://download.docker.com/linux/%[1]s/gpg
includepkgs=containerd.io
`

// dnfInstallKubernetes is a script format that takes a glob for the wanted version.
const dnfInstallKubernetes = `set --
for name in $outdated; do set -- "$@" "$name-"%s; done
unpin=--disableexcludes=kubernetes
if command -v dnf5 >/dev/null; then unpin=--setopt=disable_excludes=kubernetes; fi
dnf install --assumeyes --refresh $unpin "$@"`

func (dnf) installKubernetesScript(k Kubernetes) string {
	return remote.Script(dnfInstallKubernetes, k.versionGlob())
}

var selinuxStep = builtInStep("SELinux permissive",
	`[ "$(getenforce 2>/dev/null)" != Enforcing ]
! grep -qs '^SELINUX=enforcing' /etc/selinux/config`,
	`if [ "$(getenforce 2>/dev/null)" = Enforcing ]; then setenforce 0; fi
if [ -e /etc/selinux/config ]; then sed -i 's/^SELINUX=enforcing/SELINUX=permissive/' /etc/selinux/config; fi`)

func (d dnf) kubernetesSteps(k Kubernetes) []Step {
	steps := []Step{selinuxStep}
	url := k.repositoryURL("rpm")
	keyURL := url + "repodata/repomd.xml.key"
	if k.PackageKey != "" {
		steps = append(steps, File{Path: rpmKeyPath, Content: k.PackageKey}.step())
		keyURL = "file://" + rpmKeyPath
	}
	installContainerd := "dnf install --assumeyes containerd.io"
	// A site that has its own package repository probably cannot reach Docker's.
	if k.PackageRepository == "" {
		installContainerd = d.dockerRepository().writeScript() + "\n" + installContainerd
	}
	return append(steps,
		k.repositoryStep("/etc/yum.repos.d/kubernetes.repo", fmt.Sprintf(kubernetesRepo, url, keyURL)),
		containerdPackageStep(installContainerd),
		kubernetesPackagesStep(d, k),
	)
}

func (d dnf) dockerRepository() File {
	distribution := "centos"
	if d.os == "fedora" || d.os == "rhel" {
		distribution = d.os
	}
	return generatedFile("/etc/yum.repos.d/kubewright-containerd.repo", fmt.Sprintf(containerdRepo, distribution))
}
