// Package containervm keeps a machine to log in to that is only a pod: any image with OpenSSH's server.
package containervm

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/expose"
)

const (
	machineLabel = "kubewright.io/container-vm"
	// passwordAnnotation has the pods replaced for a new password, which they read only as they start.
	passwordAnnotation = "kubewright.io/password-version"
	sshPort            = 22
)

//go:embed boot.sh
var bootScript string

// Machine implements typed.Reconciler.
type Machine struct {
	typed.Meta
	Image     string
	Resources corev1.ResourceRequirements
	Replicas  int64

	typed.Placement
	DNSServers []string

	User string
	Keys []string
	Sudo bool
	// Password is write-only. It is written when Version changes.
	Password, Version string

	// Home is nil for one that goes with the pod.
	Home    *Home
	Service expose.Service
}

// Facts are what Preflight finds or generates.
type Facts struct{ hostname, privateHostKey, passwordHash string }

// Status is what Observe finds.
type Status struct {
	// HostKey is the line of the public key.
	HostKey       string
	Endpoints     []expose.Endpoint
	ReadyReplicas int64
}

var _ typed.Validator = (*Machine)(nil)

// Home is an existing claim, or else the settings for one of our own.
type Home struct{ Claim, Capacity, Class, Volume string }

// Main implements typed.Reconciler.
func (m *Machine) Main() object.ID { return m.ID(object.Deployment, m.Name) }

func (m *Machine) secretID() object.ID { return m.ID(object.Secret, m.Name+"-ssh") }

func (m *Machine) homeID() object.ID { return m.ID(object.Claim, m.Name+"-home") }

func (m *Machine) podLabels() map[string]string { return map[string]string{machineLabel: m.Name} }

func (m *Machine) hasOwnHome() bool { return m.Home != nil && m.Home.Claim == "" }

// Validate implements typed.Validator.
func (m *Machine) Validate(scope *typed.Scope) error {
	switch {
	case len(m.Keys) == 0 && m.Password == "":
		return errors.New("no one could log in: set ssh_authorized_keys or password_wo")
	case m.Home != nil && m.Home.Claim == m.homeID().Name && scope.Inventory.Records[m.homeID()].HoldsData && !scope.Keep:
		return typed.Invalid("home", `%s is the machine's own, so this would delete it. To let go of it, set on_destroy = "keep" for this apply`, m.homeID())
	case m.hasOwnHome() && m.Replicas > 1:
		return typed.Invalid("home", "several replicas can share only a claim_name that allows it")
	}
	return nil
}

// Build implements typed.Reconciler.
func (m *Machine) Build(facts Facts) (typed.Desired, error) {
	desired := typed.Desired{Main: m.Main()}
	var errs []error
	add := func(document manifest.Document, err error) {
		desired.Objects, errs = append(desired.Objects, engine.Object{Document: document}), append(errs, err)
	}
	add(typed.Document(object.Secret.WithVersion("v1"), m.Namespace, m.secretID().Name, typed.Fields{
		"stringData": map[string]string{hostKeyField: facts.privateHostKey, "authorized_keys": strings.Join(m.Keys, "\n") + "\n", "password": facts.passwordHash},
	}))
	desired.Objects[0].WriteOnlyVersion = new(fmt.Sprintf("%q %q", m.Version, m.Keys))
	if m.hasOwnHome() {
		add(m.homeClaim())
	}
	add(m.Service.Document(m.Meta, m.podLabels()))
	add(m.MainDocument(appsv1.SchemeGroupVersion.WithKind("Deployment"), typed.Fields{"spec": typed.Fields{
		"replicas": m.Replicas, "selector": typed.Fields{"matchLabels": m.podLabels()},
		"strategy": typed.Fields{"type": "Recreate"}, // An old and a new pod must not share the home.
		"template": typed.Fields{
			"metadata": typed.Fields{"labels": m.podLabels(), "annotations": typed.Fields{passwordAnnotation: typed.OrNil(m.Version)}},
			"spec":     m.pod(facts),
		},
	}}))
	return desired, errors.Join(errs...)
}

func (m *Machine) homeClaim() (manifest.Document, error) {
	spec := typed.Fields{
		"accessModes": []string{"ReadWriteOnce"}, "storageClassName": typed.OrNil(m.Home.Class),
		"resources": typed.Fields{"requests": typed.Fields{"storage": m.Home.Capacity}},
	}
	if m.Home.Volume != "" { // The default class would not match that of the volume.
		spec["volumeName"], spec["storageClassName"] = m.Home.Volume, m.Home.Class
	}
	return typed.Document(typed.ClaimKind, m.Namespace, m.homeID().Name, typed.Fields{"spec": spec})
}

func (m *Machine) pod(facts Facts) corev1.PodSpec {
	home := "/home/" + m.User
	if m.User == "root" {
		home = "/root"
	}
	answers := corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(sshPort)}}
	container := corev1.Container{
		Name: "machine", Image: m.Image, Resources: m.Resources,
		Command: []string{"/bin/sh", "-c", strings.ReplaceAll(bootScript, "$", "$$")}, // The kubelet reads $( and $$ in a command.
		Env:     []corev1.EnvVar{{Name: "VM_USER", Value: m.User}, {Name: "VM_HOME", Value: home}, {Name: "VM_SUDO", Value: strconv.FormatBool(m.Sudo)}},
		Ports:   []corev1.ContainerPort{{Name: "ssh", ContainerPort: sshPort}},
		// sshd penalises an address that connects often without logging in, and the probes come from the node's.
		StartupProbe: &corev1.Probe{ProbeHandler: answers, PeriodSeconds: 1, FailureThreshold: 120}, ReadinessProbe: &corev1.Probe{ProbeHandler: answers},
		SecurityContext: &corev1.SecurityContext{
			RunAsUser: new(int64(0)), Capabilities: &corev1.Capabilities{Add: []corev1.Capability{"SYS_CHROOT", "AUDIT_WRITE"}}, // CRI-O drops these.
		},
		VolumeMounts: []corev1.VolumeMount{{Name: "ssh", MountPath: "/run/kubewright", ReadOnly: true}},
	}
	pod := corev1.PodSpec{
		Hostname: m.Name, AutomountServiceAccountToken: new(false), EnableServiceLinks: new(false), Tolerations: m.Tolerations, NodeSelector: m.Selector(facts.hostname),
		Volumes: []corev1.Volume{{Name: "ssh", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{
			SecretName: m.secretID().Name, DefaultMode: new(int32(0o400)), Items: []corev1.KeyToPath{
				{Key: hostKeyField, Path: hostKeyField}, {Key: "password", Path: "password"}, {Key: "authorized_keys", Path: "authorized_keys", Mode: new(int32(0o444))},
			},
		}}}},
	}
	if len(m.DNSServers) > 0 {
		pod.DNSPolicy, pod.DNSConfig = corev1.DNSNone, &corev1.PodDNSConfig{Nameservers: m.DNSServers}
	}
	if m.Home != nil {
		claim := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: cmp.Or(m.Home.Claim, m.homeID().Name)}
		pod.Volumes = append(pod.Volumes, corev1.Volume{Name: "home", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: claim}})
		container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: "home", MountPath: home})
	}
	pod.Containers = []corev1.Container{container}
	return pod
}
