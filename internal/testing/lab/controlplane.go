package lab

import (
	"context"
	"net"
	"slices"
)

const serviceCIDR = "10.96.0.0/16"

var standaloneFlags = []string{
	"--disable-admission-plugins",
	"MutatingAdmissionWebhook,ValidatingAdmissionWebhook,ValidatingAdmissionPolicy," +
		"ServiceAccount,StorageObjectInUseProtection",
	"--enable-garbage-collector=false",
	"--enable-aggregator-routing",
}

func (c *Cluster) startAPIServer(ctx context.Context, address string, standalone bool) error {
	ports, err := freePorts(3)
	if err != nil {
		return err
	}
	apiPort := ports[0]
	etcdURL := "http://127.0.0.1:" + ports[1]
	if err := c.writeCredentials(address, apiPort); err != nil {
		return err
	}
	err = c.startDaemon("etcd",
		"--data-dir", c.path("etcd"),
		"--unsafe-no-fsync",
		"--listen-client-urls", etcdURL,
		"--advertise-client-urls", etcdURL,
		"--listen-peer-urls", "http://127.0.0.1:"+ports[2],
	)
	if err != nil {
		return err
	}
	c.apiServerArgs = c.apiServerFlags(address, apiPort, etcdURL)
	if standalone {
		c.apiServerArgs = append(c.apiServerArgs, standaloneFlags...)
	}
	return c.runAPIServer(ctx)
}

func (c *Cluster) apiServerFlags(address, port, etcdURL string) []string {
	flags := []string{
		"--etcd-servers", etcdURL,
		"--bind-address", address,
		"--advertise-address", address,
		"--secure-port", port,
		"--tls-cert-file", c.path("server.crt"),
		"--tls-private-key-file", c.path("server.key"),
		"--client-ca-file", c.path("ca.crt"),
		"--token-auth-file", c.path("tokens.csv"),
		"--authorization-mode", "RBAC",
		"--service-account-key-file", c.path("ca.key"),
		"--service-account-signing-key-file", c.path("ca.key"),
		"--service-account-issuer", "https://kubernetes.default.svc",
		"--service-cluster-ip-range", serviceCIDR,
		"--allow-privileged",
		"--kubelet-preferred-address-types", "InternalIP",
	}
	if net.ParseIP(address).IsLoopback() {
		// A loopback address is not valid in an Endpoints object.
		flags = append(flags, "--endpoint-reconciler-type", "none")
	}
	return flags
}

// RestartAPIServer kills the API server, as a crash would, and waits until a new process is ready.
func (c *Cluster) RestartAPIServer(ctx context.Context) error {
	c.kill["kube-apiserver"]()
	return c.runAPIServer(ctx)
}

func (c *Cluster) runAPIServer(ctx context.Context) error {
	if err := c.startDaemon("kube-apiserver", c.apiServerArgs...); err != nil {
		return err
	}
	if err := c.waitFor(ctx, "/readyz", anyBody); err != nil {
		return err
	}
	return c.waitFor(ctx, "/api/v1/namespaces/default", anyBody)
}

func (c *Cluster) startControllers(ctx context.Context) error {
	common := []string{"--kubeconfig", c.Kubeconfig, "--leader-elect=false", "--secure-port", "0"}
	managerFlags := slices.Concat(common, []string{
		"--service-account-private-key-file", c.path("ca.key"),
		"--root-ca-file", c.path("server.crt"),
		"--cluster-signing-cert-file", c.path("ca.crt"),
		"--cluster-signing-key-file", c.path("ca.key"),
		"--flex-volume-plugin-dir", c.path("flexvolume"),
		"--kube-api-qps", "200",
		"--kube-api-burst", "400",
	})
	if err := c.startDaemon("kube-controller-manager", managerFlags...); err != nil {
		return err
	}
	if err := c.startDaemon("kube-scheduler", common...); err != nil {
		return err
	}
	return c.waitFor(ctx, "/api/v1/namespaces/default/serviceaccounts/default", anyBody)
}
