package containervm

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/crypto/bcrypt"
	"golang.org/x/crypto/ssh"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/expose"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/operator"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
)

// hostKeyField of the Secret is the only place that has the private key.
const hostKeyField = "host_key"

// readHostKey returns nothing if the Secret has no key.
func (m *Machine) readHostKey(ctx context.Context, site *operator.Site) (private, public string, err error) {
	secret, err := site.Get(ctx, m.secretID())
	if secret == nil {
		return "", "", err
	}
	private = object.SecretData(secret)[hostKeyField]
	if signer, err := ssh.ParsePrivateKey([]byte(private)); err == nil {
		return private, strings.TrimSpace(string(ssh.MarshalAuthorizedKey(signer.PublicKey()))), nil
	}
	return "", "", nil
}

// Survey implements operator.Design. It makes a host key only if there is none.
func (m *Machine) Survey(ctx context.Context, site *operator.Site) (err error) {
	if m.Password != "" { // Hashed here, as not every image has a program for that.
		hash, err := bcrypt.GenerateFromPassword([]byte(m.Password), bcrypt.DefaultCost)
		if err != nil {
			return operator.Invalid("password_wo", "%w", err)
		}
		m.passwordHash = string(hash)
	}
	if m.privateHostKey, _, err = m.readHostKey(ctx, site); err != nil || m.privateHostKey != "" {
		return err
	}
	_, key, keyErr := ed25519.GenerateKey(nil)
	block, blockErr := ssh.MarshalPrivateKey(key, "")
	if err := errors.Join(keyErr, blockErr); err != nil {
		return err
	}
	m.privateHostKey = string(pem.EncodeToMemory(block))
	return nil
}

func (m *Machine) pods(ctx context.Context, site *operator.Site) ([]*unstructured.Unstructured, error) {
	return site.List(ctx, object.Pod, kube.Query{Namespace: m.Namespace, LabelSelector: machineLabel + "=" + m.Name, FieldSelector: "status.phase=Running"})
}

// settle touches the running pods, so that the kubelet gives them new keys at once and not within a minute.
func (m *Machine) settle(ctx context.Context, site *operator.Site, secret *unstructured.Unstructured) error {
	if m.hasOwnHome() && m.Home.Volume != "" {
		if err := site.Rebind(ctx, object.ID{Kind: "PersistentVolume", Name: m.Home.Volume}, m.homeID()); err != nil {
			return err
		}
	}
	pods, _ := m.pods(ctx, site)
	_ = parallel.Each(operator.IDsOf(pods), func(id object.ID) error { // Without this it only takes longer.
		return site.Edit(ctx, id, func(*unstructured.Unstructured) operator.Fields {
			return operator.Fields{"metadata": operator.Fields{"annotations": operator.Fields{"kubewright.io/keys": secret.GetResourceVersion()}}}
		})
	})
	if !site.Wait {
		return nil
	}
	err := site.Await(ctx, readiness.Of, m.Main())
	switch {
	case err == nil:
		return m.Service.Await(ctx, site, m.Meta)
	case strings.Contains(err.Error(), "exit code 71"):
		return fmt.Errorf("%w\n\nThe image has no sshd", err)
	default:
		return fmt.Errorf("%w%s", err, site.Explain(ctx, m.homeID())) // A pod says only that some claim is unbound.
	}
}

// Inspect implements operator.Design.
func (m *Machine) Inspect(ctx context.Context, site *operator.Site, main *unstructured.Unstructured) (drift []string, err error) {
	if main != nil {
		m.ReadyReplicas = object.Integer(main.Object, "status", "readyReplicas")
	}
	var node string
	pods, podsErr := operator.IfAllowed(m.pods(ctx, site))
	for _, pod := range pods {
		if pod.GetDeletionTimestamp() == nil {
			node = cmp.Or(node, object.Text(pod.Object, "spec", "nodeName"))
		}
	}
	var keyErr, endpointsErr error
	_, m.HostKey, keyErr = m.readHostKey(ctx, site)
	m.Endpoints, endpointsErr = expose.Endpoints(ctx, site, m.Meta, node)
	return nil, errors.Join(podsErr, keyErr, endpointsErr)
}

// Destroy implements operator.Design. The home's claim waits for the pods by itself.
func (m *Machine) Destroy(ctx context.Context, site *operator.Site) error { return site.Remove(ctx) }
