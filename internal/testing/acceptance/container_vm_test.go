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

// logIn runs a script in a container VM. It connects to the first endpoint, and verifies the host key.
func logIn(t *testing.T, vm *acctest.Instance, login remote.Settings, script string) (string, error) {
	t.Helper()
	endpoint := vm.Attributes.Endpoints[0]
	login.Address = endpoint.Address
	login.Port = int(endpoint.Port)
	login.HostKey = vm.Attributes.HostKey
	return remote.NewHost("the VM", login, nil).Run(t.Context(), remote.Command{Script: script})
}

// devHomePV is reserved for the home directory of the VM "dev". It takes a path, and the node that has it.
const devHomePV = `
apiVersion: v1
kind: PersistentVolume
metadata: {name: $NS}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  claimRef: {namespace: $NS, name: dev-home}
  hostPath: {path: %q}
  nodeAffinity:
    required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [%s]}]}]}`

func writeDevVM(w *acctest.Workspace, publicKey, arguments string) {
	w.WriteResource("container_vm", "dev", fmt.Sprintf(`
		name                = "dev"
		namespace           = "$NS"
		image               = %q
		user                = "someone"
		ssh_authorized_keys = [%q]
		limits              = { memory = "128Mi", ephemeral_storage = "1Gi" }
		home                = { capacity = "1Gi", volume_name = "$NS" }
		service             = { type = "NodePort" }
		%s`, lab.SSHImage, publicKey, arguments))
}

func runInDevVM(t *testing.T, w *acctest.Workspace, login remote.Settings, script string) string {
	t.Helper()
	login.User = "someone"
	output, err := logIn(t, w.State("dev"), login, script)
	require.NoError(t, err)
	return output
}

func TestContainerVM(t *testing.T) {
	const address = "kubewright_container_vm.dev"
	w := acctest.NewWorkspace(t)
	if os.Getenv(lab.HostsVariable) == "" {
		t.Skip("needs the lab's sshd image: run `make test` as root on Linux")
	}
	w.Create(fmt.Sprintf(devHomePV, t.TempDir(), w.Nodes()[0]))
	privateKey, publicKey := lab.NewSSHKey()
	login := remote.Settings{PrivateKey: privateKey}
	writeDevVM(w, publicKey, "")
	w.Apply()
	hostKey := w.State("dev").Attributes.HostKey
	require.Equal(t, "someone /home/someone\n", runInDevVM(t, w, login, "echo kept >note; echo $(id -un) $PWD"))
	require.NotContains(t, w.Read("terraform.tfstate"), "PRIVATE KEY")
	asRoot := remote.Settings{User: "root", PrivateKey: privateKey, Password: "root", ConnectTimeout: time.Millisecond}
	_, err := logIn(t, w.State("dev"), asRoot, "true")
	require.ErrorContains(t, err, "attempted methods [none publickey]")

	// The home directory and the host key outlive the pod.
	pod := onlyPod(t, w)
	w.Delete(pod)
	w.AwaitGone(pod)
	require.Equal(t, "kept\n", runInDevVM(t, w, login, "cat note; echo same pod >/tmp/note"))

	// New keys do not replace the pod, but a new password does.
	login.PrivateKey, publicKey = lab.NewSSHKey()
	writeDevVM(w, publicKey, "")
	w.Apply().Lacks("~ host_key")
	require.Equal(t, "same pod\n", runInDevVM(t, w, login, "cat /tmp/note"))
	require.NotContains(t, requireGeneratedConfigPlansEmpty(t, w, address, "$NS/dev"), "overrides = {")
	password := "$(x) " + marker + ": 1"
	writeDevVM(w, publicKey, fmt.Sprintf("wo_version = \"1\"\npassword_wo = %q", password))
	w.Apply()
	requireNoMarker(t, "state", w.Read("terraform.tfstate"))
	require.Equal(t, "kept\n", runInDevVM(t, w, remote.Settings{Password: password}, "cat note"))

	requireImportKeeps(t, w, address, "$NS/dev", "Deployment/dev", "PersistentVolumeClaim/dev-home", onlyPod(t, w))
	require.Equal(t, hostKey, w.State("dev").Attributes.HostKey)
	w.Destroy()
	require.Empty(t, w.List("PersistentVolumeClaim", ""))
}
