package containervm_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/enginetest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/containervm"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/expose"
)

type vmResource = enginetest.Typed[containervm.Facts, containervm.Status]

func newResource(t *testing.T, image string) (*vmResource, *containervm.VM) {
	r := &vmResource{Resource: enginetest.New(t)}
	_, key := lab.NewSSHKey()
	return r, &containervm.VM{
		Meta:           typed.Meta{Namespace: r.Namespace, Name: "dev"},
		Image:          image,
		User:           "user",
		AuthorizedKeys: []string{key},
		Service:        expose.Service{Ports: []expose.Port{{Port: containervm.SSHPort}}},
	}
}

func TestImageWithoutSSHD(t *testing.T) {
	r, vm := newResource(t, acctest.ShellImage)
	r.SkipWithoutNodes()
	vm.Replicas = 1
	r.Wait = false
	r.Apply(vm)
	r.Eventually(func() error {
		for _, pod := range r.List("Pod", "") {
			if object.String(pod.Object, "status", "phase") == "Running" {
				return nil
			}
		}
		return errors.New("the container has not started")
	})

	r.Wait = true
	r.Timeout = 4 * time.Second
	r.TryApply(vm).FailedWith("timed out", "The image has no sshd")
}

func TestStoppedVMIsPinnedByItsNodesHostname(t *testing.T) {
	r, vm := newResource(t, "a")
	// The control-plane label and the taint keep other tests off this node.
	r.Create(`
apiVersion: v1
kind: Node
metadata: {name: $NS, labels: {kubernetes.io/hostname: $NS-host, node-role.kubernetes.io/control-plane: ''}}
spec: {taints: [{key: idle, effect: NoSchedule}]}`)
	vm.Node = r.Namespace
	vm.DNSServers = []string{"192.0.2.53"}
	r.Apply(vm)

	const deployment, pod = "Deployment/dev", ".spec.template.spec"
	require.Equal(t, "0", r.Field(deployment, ".spec.replicas"))
	require.JSONEq(t, r.Expand(`{"kubernetes.io/hostname": "$NS-host"}`), r.Field(deployment, pod+".nodeSelector"))
	require.Equal(t, "192.0.2.53", r.Field(deployment, pod+".dnsConfig.nameservers[0]"))
}
