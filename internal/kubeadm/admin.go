package kubeadm

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

const adminConfPath = "/etc/kubernetes/admin.conf"

// ErrNoCluster says that a host is not a control plane.
var ErrNoCluster = errors.New("has no " + adminConfPath)

// Admin holds the address and credentials in a control plane's admin.conf. The certificates and key are PEM.
type Admin struct {
	Server            string
	CACertificate     []byte
	ClientCertificate []byte
	ClientKey         []byte
}

// ReadAdmin reads the server and the embedded credentials from a control plane's admin.conf. It ignores all other
// fields, because a credential plugin or a file path would let the host run a program or read a file on this machine.
func ReadAdmin(ctx context.Context, h *remote.Host) (Admin, error) {
	script := exitIfRestoring + "if [ -e " + adminConfPath + " ]; then cat " + adminConfPath + "; fi"
	text, err := runAsRoot(ctx, h, "reading "+adminConfPath, script)
	if err != nil {
		return Admin{}, err
	}
	if text == "" {
		return Admin{}, fmt.Errorf("%s %w, so it is not a control plane", h.Name, ErrNoCluster)
	}
	if text == restoringReply {
		return Admin{}, fmt.Errorf("%s %w that works until its restore has finished", h.Name, ErrNoCluster)
	}
	admin, ok := parseAdmin(text)
	if !ok {
		return Admin{}, fmt.Errorf("%s on %s is not a kubeconfig with an embedded client certificate. "+
			"Restore it with `kubeadm init phase kubeconfig admin`", adminConfPath, h.Name)
	}
	return admin, nil
}

// parseAdmin returns no error, because the parser's error may quote the private key.
func parseAdmin(text string) (Admin, bool) {
	config, err := clientcmd.Load([]byte(text))
	if err != nil {
		return Admin{}, false
	}
	current := config.Contexts[config.CurrentContext]
	if current == nil {
		return Admin{}, false
	}
	cluster := config.Clusters[current.Cluster]
	user := config.AuthInfos[current.AuthInfo]
	if cluster == nil || user == nil || len(user.ClientKeyData) == 0 {
		return Admin{}, false
	}
	return Admin{
		Server:            cluster.Server,
		CACertificate:     cluster.CertificateAuthorityData,
		ClientCertificate: user.ClientCertificateData,
		ClientKey:         user.ClientKeyData,
	}, true
}

// Kubeconfig returns a kubeconfig file whose only cluster, user and context all have the given name.
func (a Admin) Kubeconfig(name string) ([]byte, error) {
	cluster := &api.Cluster{Server: a.Server, CertificateAuthorityData: a.CACertificate}
	user := &api.AuthInfo{ClientCertificateData: a.ClientCertificate, ClientKeyData: a.ClientKey}
	return clientcmd.Write(api.Config{
		Clusters:       map[string]*api.Cluster{name: cluster},
		AuthInfos:      map[string]*api.AuthInfo{name: user},
		Contexts:       map[string]*api.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
}
