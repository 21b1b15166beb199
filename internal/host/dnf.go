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

func (dnf) installScript() string { return useProxy + `dnf install --assumeyes "$@"` }

// loadBridgeFilterScript installs the package that has the module from release 10 on. Each kernel has its own, so it
// also installs it for a newer kernel that waits for a reboot.
func (dnf) loadBridgeFilterScript() string {
	return useProxy + `if ! modprobe br_netfilter; then
	running=$(uname -r)
	dnf install --assumeyes "kernel-modules-extra-$running" || {
		echo "br_netfilter needs kernel-modules-extra for the running kernel, $running." \
			"If the repositories no longer have that version, update the kernel and reboot." >&2
		exit 1
	}
	for kernel in $(rpm --query --queryformat '%{VERSION}-%{RELEASE}.%{ARCH}\n' kernel-core | grep '^[0-9]'); do
		[ "$kernel" = "$running" ] || dnf install --assumeyes "kernel-modules-extra-$kernel" || true
	done
	modprobe br_netfilter
fi`
}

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
`

// dnfInstallWithCurrentKey installs $@. rpm keeps the first copy of a key that it imported, even if the repository has
// since extended the key's life. So if a signature is rejected, this removes the Kubernetes repository's key, which dnf
// then imports again.
const dnfInstallWithCurrentKey = `attempt() {
	status=0
	log=$(dnf install --assumeyes --refresh $unpin "$@" 2>&1) || status=$?
	echo "$log"
}
has_bad_signature() {
	[ "$status" != 0 ] && echo "$log" | grep -Eiq 'GPG check FAILED|PGP check|signature verification failed'
}
kubernetes_keys() {
	rpm --query --queryformat '%{NAME}-%{VERSION}-%{RELEASE} %{SUMMARY}\n' gpg-pubkey |
		sed -n 's/ .*isv:kubernetes.*//p'
	echo "$log" | sed -En 's/.*(repomd.xml.key|KEY-kubernetes) \(0x([0-9A-F]+)\) is already.*/gpg-pubkey-\2/p' |
		tr A-F a-f
}
attempt "$@"
if has_bad_signature; then
	for key in $(kubernetes_keys); do rpm --erase --allmatches "$key" || true; done
	attempt "$@"
fi
if has_bad_signature; then echo "` + badKeyAdvice + `"; fi
[ "$status" = 0 ]`

func (dnf) installKubernetesScript(k Kubernetes) string {
	return useProxy + remote.Script(dnfInstallKubernetes, k.versionGlob()) + dnfInstallWithCurrentKey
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
	installContainerd := useProxy + "dnf install --assumeyes containerd.io"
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
