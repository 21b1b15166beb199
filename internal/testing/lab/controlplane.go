package lab

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"net"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

const serviceRange = "10.96.0.0/16"

func (c *Cluster) startAPIServer(ctx context.Context, address string) error {
	ports, err := freePorts(3)
	if err != nil {
		return err
	}
	apiPort, etcdURL, peerURL := ports[0], "http://127.0.0.1:"+ports[1], "http://127.0.0.1:"+ports[2]
	if err := c.writeCredentials(address, apiPort); err != nil {
		return err
	}
	err = c.daemon("etcd", "--data-dir", c.path("etcd"), "--unsafe-no-fsync",
		"--listen-client-urls", etcdURL, "--advertise-client-urls", etcdURL, "--listen-peer-urls", peerURL)
	if err != nil {
		return err
	}
	c.apiServerArgs = []string{
		"--etcd-servers", etcdURL, "--bind-address", address, "--advertise-address", address, "--secure-port", apiPort,
		"--tls-cert-file", c.path("server.crt"), "--tls-private-key-file", c.path("server.key"),
		"--client-ca-file", c.path("ca.crt"), "--token-auth-file", c.path("tokens.csv"), "--authorization-mode", "RBAC",
		"--service-account-key-file", c.path("ca.key"), "--service-account-signing-key-file", c.path("ca.key"),
		"--service-account-issuer", "https://kubernetes.default.svc", "--service-cluster-ip-range", serviceRange,
		"--allow-privileged", "--kubelet-preferred-address-types", "InternalIP",
	}
	if net.ParseIP(address).IsLoopback() {
		c.apiServerArgs = append(c.apiServerArgs, "--endpoint-reconciler-type", "none") // Endpoints refuse a loopback address.
	}
	return c.runAPIServer(ctx)
}

// RestartAPIServer kills it, as a crash would, and returns once a new one is ready.
func (c *Cluster) RestartAPIServer(ctx context.Context) error {
	c.kill["kube-apiserver"]()
	return c.runAPIServer(ctx)
}

func (c *Cluster) runAPIServer(ctx context.Context) error {
	if err := c.daemon("kube-apiserver", c.apiServerArgs...); err != nil {
		return err
	}
	if err := c.await(ctx, "/readyz", anyReply); err != nil {
		return err
	}
	return c.await(ctx, "/api/v1/namespaces/default", anyReply)
}

func (c *Cluster) startControllers(ctx context.Context) error {
	common := []string{"--kubeconfig", c.Kubeconfig, "--leader-elect=false", "--secure-port", "0"}
	err := c.daemon("kube-controller-manager", append([]string{
		"--service-account-private-key-file", c.path("ca.key"), "--root-ca-file", c.path("server.crt"),
		"--cluster-signing-cert-file", c.path("ca.crt"), "--cluster-signing-key-file", c.path("ca.key"),
		"--flex-volume-plugin-dir", c.path("flexvolume"), "--kube-api-qps", "200", "--kube-api-burst", "400",
	}, common...)...)
	if err != nil {
		return err
	}
	if err := c.daemon("kube-scheduler", common...); err != nil {
		return err
	}
	return c.await(ctx, "/api/v1/namespaces/default/serviceaccounts/default", anyReply)
}

// writeCredentials makes the serving certificate, one key that signs both client certificates
// and service account tokens, and the administrator's token and kubeconfig.
func (c *Cluster) writeCredentials(address, port string) error {
	serverCert, serverKey, err := cert.GenerateSelfSignedCertKey(address,
		[]net.IP{net.IPv4(10, 96, 0, 1)}, []string{"kubernetes.default.svc"})
	if err != nil {
		return err
	}
	caCert, caKey, err := newAuthority()
	if err != nil {
		return err
	}
	token := rand.Text()
	kubeconfig, err := clientcmd.Write(api.Config{
		Clusters: map[string]*api.Cluster{
			"lab": {Server: "https://" + net.JoinHostPort(address, port), CertificateAuthorityData: serverCert},
		},
		AuthInfos:      map[string]*api.AuthInfo{"admin": {Token: token}},
		Contexts:       map[string]*api.Context{"lab": {Cluster: "lab", AuthInfo: "admin"}},
		CurrentContext: "lab",
	})
	if err != nil {
		return err
	}
	return c.writeFiles(map[string]string{
		"server.crt": string(serverCert), "server.key": string(serverKey),
		"ca.crt": string(caCert), "ca.key": string(caKey),
		"tokens.csv": token + ",admin,1,system:masters\n",
		"kubeconfig": string(kubeconfig),
	})
}

func newAuthority() (certPEM, keyPEM []byte, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	authority, err := cert.NewSelfSignedCACert(cert.Config{CommonName: "kubewright-lab"}, key)
	if err != nil {
		return nil, nil, err
	}
	if certPEM, err = cert.EncodeCertificates(authority); err != nil {
		return nil, nil, err
	}
	keyPEM, err = keyutil.MarshalPrivateKeyToPEM(key)
	return certPEM, keyPEM, err
}
