package containervm

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/bcrypt"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/kubetest"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/expose"
)

func newVM() *VM {
	return &VM{
		Meta:           typed.Meta{Namespace: "ns", Name: "dev"},
		Image:          "sshd",
		Replicas:       1,
		User:           "someone",
		AuthorizedKeys: []string{"first", "second"},
		Service:        expose.Service{Ports: []expose.Port{{Port: SSHPort}}},
	}
}

// build returns the VM's objects as the engine would send them, by kind.
func build(t *testing.T, v *VM, facts Facts) map[string]engine.Object {
	t.Helper()
	desired, err := v.Build(facts)
	require.NoError(t, err)
	objects := map[string]engine.Object{}
	for _, o := range desired.Objects {
		object.Normalize(o.Object)
		objects[o.Object.GetKind()] = o
	}
	return objects
}

func TestValidate(t *testing.T) {
	scope := &typed.Scope{}
	scope.Inventory.Records = map[object.ID]inventory.Record{newVM().homePVCID(): {HoldsData: true}}
	for want, change := range map[string]func(*VM){
		"no one could log in":                     func(v *VM) { v.AuthorizedKeys = nil },
		"switching to claim_name would delete it": func(v *VM) { v.Home = &Home{PVC: "dev-home"} },
		"several replicas cannot share":           func(v *VM) { v.Replicas = 2 },
		"node_port needs the type":                func(v *VM) { v.Service.Ports[0].NodePort = 30022 },
	} {
		v := newVM()
		v.Home = &Home{Capacity: "1Gi"}
		require.NoError(t, v.Validate(scope))
		change(v)
		require.ErrorContains(t, v.Validate(scope), want)
	}

	disowning := &VM{Meta: newVM().Meta, Password: "a", Replicas: 2, Home: &Home{PVC: "dev-home"}}
	scope.Keep = true
	require.NoError(t, disowning.Validate(scope))
}

func TestSecretChangesOnlyWithTheKeysOrTheVersion(t *testing.T) {
	v := newVM()
	secret := build(t, v, Facts{privateHostKey: "host", passwordHash: "hash"})["Secret"]
	require.Equal(t, map[string]string{"host_key": "host", "password": "hash", "authorized_keys": "first\nsecond\n"},
		object.SecretData(secret.Object))

	version := func() string { return *build(t, v, Facts{})["Secret"].WriteOnlyVersion }
	initial := version()
	require.Equal(t, *secret.WriteOnlyVersion, initial)
	v.AuthorizedKeys = []string{"first"}
	withOtherKeys := version()
	require.NotEqual(t, initial, withOtherKeys)
	v.WriteOnlyVersion = "2"
	require.NotEqual(t, withOtherKeys, version())
}

func TestHomePVC(t *testing.T) {
	for name, test := range map[string]struct {
		home  Home
		class *string
	}{
		"default class": {Home{Capacity: "1Gi"}, nil},
		"named class":   {Home{Capacity: "1Gi", StorageClass: "fast"}, new("fast")},
		"on a PV":       {Home{Capacity: "1Gi", VolumeName: "pv"}, new("")},
	} {
		v := newVM()
		v.Home = &test.home
		pvc := typed.FromFields[corev1.PersistentVolumeClaim](
			build(t, v, Facts{})["PersistentVolumeClaim"].Object.Object,
		)
		require.Equal(t, "dev-home", pvc.Name, name)
		require.Equal(t, test.class, pvc.Spec.StorageClassName, name)
		require.Equal(t, test.home.VolumeName, pvc.Spec.VolumeName, name)
	}
}

func TestHomeIsMountedAtTheUsersHomeDirectory(t *testing.T) {
	for user, want := range map[string]string{"someone": "/home/someone", "root": "/root"} {
		container := (&VM{User: user, Home: &Home{}}).container()
		require.Contains(t, container.VolumeMounts, corev1.VolumeMount{Name: homeVolume, MountPath: want})
		require.Equal(t, want, envValue(container, homeVariable))
	}
}

func TestParseDeploymentIsTheInverseOfBuild(t *testing.T) {
	want := &VM{
		Meta: typed.Meta{Namespace: "ns", Name: "dev"},
		Placement: typed.Placement{
			Node:         "node1",
			NodeSelector: map[string]string{"zone": "a"},
			Tolerations:  []corev1.Toleration{{Key: "vms", Operator: corev1.TolerationOpExists}},
		},
		Image:            "sshd",
		Resources:        corev1.ResourceRequirements{Limits: corev1.ResourceList{"memory": resource.MustParse("1Gi")}},
		Replicas:         2,
		DNSServers:       []string{"192.0.2.53"},
		User:             "someone",
		Sudo:             true,
		WriteOnlyVersion: "1",
		Home:             &Home{PVC: "shared"},
	}
	objects := build(t, want, Facts{})
	require.NotContains(t, objects, "PersistentVolumeClaim")
	got, err := parseDeployment(want.Meta, objects["Deployment"].Object)
	require.NoError(t, err)
	require.Equal(t, want, got)
}

func TestImportRejectsOtherDeployments(t *testing.T) {
	deployment := kubetest.FromYAML(t, "{metadata: {name: web}, spec: {selector: {matchLabels: {app: web}}}}")
	_, err := parseDeployment(typed.Meta{}, deployment)
	require.ErrorContains(t, err, "is not a container VM")
}

func TestHashPassword(t *testing.T) {
	hash, err := hashPassword("secret")
	require.NoError(t, err)
	require.NoError(t, bcrypt.CompareHashAndPassword([]byte(hash), []byte("secret")))

	hash, err = hashPassword("")
	require.NoError(t, err)
	require.Empty(t, hash)

	_, err = hashPassword(strings.Repeat("x", 73))
	require.ErrorIs(t, err, bcrypt.ErrPasswordTooLong)
}

func TestHostKey(t *testing.T) {
	private, err := generateHostKey()
	require.NoError(t, err)
	key := parseHostKey(private)
	require.Equal(t, private, key.private)
	require.Regexp(t, `^ssh-ed25519 \S+$`, key.public)
	require.Zero(t, parseHostKey("damaged"))
}

const terminating = "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}\n"

func TestCurrentNodeSkipsTerminatingPods(t *testing.T) {
	pods := []*unstructured.Unstructured{
		kubetest.FromYAML(t, terminating+"spec: {nodeName: a}"),
		kubetest.FromYAML(t, "spec: {nodeName: b}"),
	}
	require.Equal(t, "b", currentNode(pods))
	require.Empty(t, currentNode(pods[:1]))
}

func TestLacksSSHD(t *testing.T) {
	require.Contains(t, bootScript, fmt.Sprintf("sshd) || exit %d ", noSSHDExitCode))
	const noSSHD, killed = "{terminated: {exitCode: 71}}", "{terminated: {exitCode: 137}}"
	pod := func(container string) string { return "status: {containerStatuses: [{" + container + "}]}" }
	for text, want := range map[string]bool{
		pod("state: " + noSSHD):                            true,
		pod("state: {waiting: {}}, lastState: " + noSSHD):  true,
		pod("state: " + killed + ", lastState: " + noSSHD): false,
		pod("ready: true, lastState: " + noSSHD):           false,
		pod("state: {waiting: {}}"):                        false,
		terminating + pod("state: "+noSSHD):                false,
	} {
		require.Equal(t, want, lacksSSHD(kubetest.FromYAML(t, text)), text)
	}
}
