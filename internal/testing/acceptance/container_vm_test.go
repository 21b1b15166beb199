package acceptance

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
)

// logIn runs a script in a container VM, through its first endpoint and with its host key pinned.
func logIn(t *testing.T, machine *acctest.Instance, login remote.Settings, script string) (string, error) {
	t.Helper()
	endpoint := machine.Attributes.Endpoints[0]
	login.Address, login.Port, login.HostKey = endpoint.Address, int(endpoint.Port), machine.Attributes.HostKey
	return remote.NewHost("the machine", login, nil).Run(t.Context(), remote.Command{Script: script})
}

func TestContainerVM(t *testing.T) {
	w := acctest.NewWorkspace(t)
	if os.Getenv(lab.HostsVariable) == "" {
		t.Skip("needs the lab's image of sshd: run `make test` as root on Linux")
	}
	w.Create(fmt.Sprintf("{apiVersion: v1, kind: PersistentVolume, metadata: {name: $NS}, spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], "+
		"claimRef: {namespace: $NS, name: dev-home}, hostPath: {path: %q}}}", t.TempDir()))
	declare := func(key, arguments string) {
		w.Typed("container_vm", "dev", fmt.Sprintf(`
			name                = "dev"
			namespace           = "$NS"
			image               = %q
			user                = "someone"
			ssh_authorized_keys = [%q]
			limits              = { memory = "128Mi", ephemeral_storage = "1Gi" }
			home                = { capacity = "1Gi", volume_name = "$NS" }
			service             = { type = "NodePort" }
			%s`, lab.SSHImage, key, arguments))
	}
	requireOutput := func(want string, login remote.Settings, script string) {
		t.Helper()
		login.User = "someone"
		output, err := logIn(t, w.State("dev"), login, script)
		require.NoError(t, err)
		require.Equal(t, want, output)
	}
	first, firstLine := lab.NewKey()
	declare(firstLine, "")
	w.Apply()
	hostKey := w.State("dev").Attributes.HostKey
	requireOutput("someone /home/someone\n", remote.Settings{PrivateKey: first}, "echo kept >note; echo $(id -un) $PWD")
	require.NotContains(t, w.Read("terraform.tfstate"), "PRIVATE KEY")
	_, err := logIn(t, w.State("dev"), remote.Settings{User: "root", PrivateKey: first, Password: "root", ConnectTimeout: time.Millisecond}, "true")
	require.ErrorContains(t, err, "attempted methods [none publickey]")

	pod := onlyPod(t, w)
	w.Delete(pod)
	w.AwaitGone(pod)
	requireOutput("kept\n", remote.Settings{PrivateKey: first}, "cat note; echo lost >/tmp/note")

	// Other keys cost no restart, but a password does.
	second, secondLine := lab.NewKey()
	declare(secondLine, "")
	w.Apply().Lacks("~ host_key")
	requireOutput("lost\n", remote.Settings{PrivateKey: second}, "cat /tmp/note")
	require.NotContains(t, requireGeneratedConfigPlansEmpty(t, w, "kubewright_container_vm.dev", "$NS/dev"), "overrides = {")
	declare(secondLine, "wo_version = \"1\"\npassword_wo = \"$(x) "+marker+": 1\"")
	w.Apply()
	requireNoMarker(t, "state", w.Read("terraform.tfstate"))
	requireOutput("kept\n", remote.Settings{Password: "$(x) " + marker + ": 1"}, "cat note")

	requireImportKeeps(t, w, "kubewright_container_vm.dev", "$NS/dev", "Deployment/dev", "PersistentVolumeClaim/dev-home", onlyPod(t, w))
	require.Equal(t, hostKey, w.State("dev").Attributes.HostKey)
	w.Destroy()
	require.Empty(t, w.List("PersistentVolumeClaim", ""))
}

func TestContainerVMWithoutSSHD(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.NeedsNodes()
	_, key := lab.NewKey()
	w.Typed("container_vm", "dev", fmt.Sprintf("name = \"dev\"\nnamespace = \"$NS\"\nimage = %q\nssh_authorized_keys = [%q]\ntimeouts = { create = \"20s\" }", acctest.ShellImage, key))
	w.ApplyFails().Has("The image has no sshd")
}

func TestContainerVMPlacement(t *testing.T) {
	w := acctest.NewWorkspace(t)
	w.Create("{apiVersion: v1, kind: Node, metadata: {name: $NS, labels: {kubernetes.io/hostname: $NS-host, node-role.kubernetes.io/control-plane: ''}}, spec: {taints: [{key: idle, effect: NoSchedule}]}}")
	_, key := lab.NewKey()
	w.Typed("container_vm", "dev", fmt.Sprintf(`
		name                = "dev"
		namespace           = "$NS"
		image               = "a"
		ssh_authorized_keys = [%q]
		node                = "$NS"
		replicas            = 0
		dns_servers         = ["192.0.2.53"]`, key))
	w.Apply()
	require.Equal(t, []string{"0", w.Expand(`{"kubernetes.io/hostname":"$NS-host"}`), "192.0.2.53"}, []string{
		w.Field("Deployment/dev", ".spec.replicas"), w.Field("Deployment/dev", ".spec.template.spec.nodeSelector"), w.Field("Deployment/dev", ".spec.template.spec.dnsConfig.nameservers[0]"),
	})
}
