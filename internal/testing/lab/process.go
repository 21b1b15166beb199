package lab

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/tools/clientcmd"
)

const startTimeout = 2 * time.Minute

// daemon starts one of the cluster's programs.
func (c *Cluster) daemon(name string, args ...string) error {
	cmd := exec.Command(c.programs[name], args...)
	cmd.SysProcAttr, cmd.Env = daemonAttributes(), append(os.Environ(), c.env...)
	return c.supervise(name, cmd)
}

// await polls an API path until its reply is accepted.
func (c *Cluster) await(ctx context.Context, path string, accept func(body []byte) bool) error {
	config, err := clientcmd.BuildConfigFromFlags("", c.Kubeconfig)
	if err != nil {
		return err
	}
	config.QPS = -1
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	err = wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, startTimeout, true, func(ctx context.Context) (bool, error) {
		body, err := client.RESTClient().Get().AbsPath(path).MaxRetries(0).DoRaw(ctx)
		return err == nil && accept(body), c.failure()
	})
	if err != nil {
		return fmt.Errorf("waiting for %s: %w", path, err)
	}
	return nil
}

func anyReply([]byte) bool { return true }

// freePorts holds all its listeners at once, so that the ports differ.
func freePorts(count int) ([]string, error) {
	ports := make([]string, count)
	for i := range ports {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		ports[i] = strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	}
	return ports, nil
}
