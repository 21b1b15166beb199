package containervm

import (
	"cmp"
	_ "embed"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// SSHPort is the port on which the pod's sshd listens.
const SSHPort = 22

// The environment variables that boot.sh reads.
const (
	userVariable = "VM_USER"
	homeVariable = "VM_HOME"
	sudoVariable = "VM_SUDO"
)

// The names of the pod's volumes.
const (
	secretVolume = "ssh"
	homeVolume   = "home"
)

// bootScript is the container's command. It is part of the pod template, so any edit of boot.sh, even of a
// comment, restarts every user's VM.
//
//go:embed boot.sh
var bootScript string

func (v *VM) homeDirectory() string {
	if v.User == "root" {
		return "/root"
	}
	return "/home/" + v.User
}

func (v *VM) podSpec(facts Facts) corev1.PodSpec {
	pod := corev1.PodSpec{
		Hostname:                     v.Name,
		AutomountServiceAccountToken: new(false),
		EnableServiceLinks:           new(false),
		Tolerations:                  v.Tolerations,
		NodeSelector:                 v.Selector(facts.hostname),
		Containers:                   []corev1.Container{v.container()},
		Volumes:                      v.volumes(),
	}
	if len(v.DNSServers) > 0 {
		pod.DNSPolicy = corev1.DNSNone
		pod.DNSConfig = &corev1.PodDNSConfig{Nameservers: v.DNSServers}
	}
	return pod
}

func (v *VM) container() corev1.Container {
	mounts := []corev1.VolumeMount{{Name: secretVolume, MountPath: "/run/kubewright", ReadOnly: true}}
	if v.Home != nil {
		mounts = append(mounts, corev1.VolumeMount{Name: homeVolume, MountPath: v.homeDirectory()})
	}
	connect := corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(SSHPort)}}
	return corev1.Container{
		Name:      "machine",
		Image:     v.Image,
		Resources: v.Resources,
		// The kubelet expands $(NAME) and $$ in a command, so every $ is escaped.
		Command: []string{"/bin/sh", "-c", strings.ReplaceAll(bootScript, "$", "$$")},
		Env: []corev1.EnvVar{
			{Name: userVariable, Value: v.User},
			{Name: homeVariable, Value: v.homeDirectory()},
			{Name: sudoVariable, Value: strconv.FormatBool(v.Sudo)},
		},
		Ports: []corev1.ContainerPort{{Name: "ssh", ContainerPort: SSHPort}},
		// Only the startup probe is frequent. sshd penalises an address that often connects without logging in,
		// and probes come from the node's address.
		StartupProbe:   &corev1.Probe{ProbeHandler: connect, PeriodSeconds: 1, FailureThreshold: 120},
		ReadinessProbe: &corev1.Probe{ProbeHandler: connect},
		SecurityContext: &corev1.SecurityContext{
			RunAsUser: new(int64(0)),
			// sshd needs these capabilities, and CRI-O drops them by default.
			Capabilities: &corev1.Capabilities{Add: []corev1.Capability{"SYS_CHROOT", "AUDIT_WRITE"}},
		},
		VolumeMounts: mounts,
	}
}

func (v *VM) volumes() []corev1.Volume {
	secret := &corev1.SecretVolumeSource{
		SecretName:  v.secretID().Name,
		DefaultMode: new(int32(0o400)),
		Items: []corev1.KeyToPath{
			{Key: hostKeyFile, Path: hostKeyFile},
			{Key: passwordFile, Path: passwordFile},
			{Key: authorizedKeysFile, Path: authorizedKeysFile, Mode: new(int32(0o444))},
		},
	}
	volumes := []corev1.Volume{{Name: secretVolume, VolumeSource: corev1.VolumeSource{Secret: secret}}}
	if v.Home == nil {
		return volumes
	}
	pvc := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: cmp.Or(v.Home.PVC, v.homePVCID().Name)}
	home := corev1.Volume{Name: homeVolume, VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: pvc}}
	return append(volumes, home)
}
