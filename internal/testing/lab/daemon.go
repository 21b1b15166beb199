package lab

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strconv"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// goRuntimeEnv makes a daemon spend memory to save CPU, which limits the speed of the tests. It also passes on this
// process's limit of threads.
func goRuntimeEnv() []string { return []string{"GOGC=400", "GOMAXPROCS=" + os.Getenv("GOMAXPROCS")} }

// startDaemon starts a control plane component.
func (c *Cluster) startDaemon(name string, args ...string) error {
	cmd := exec.Command(c.programs[name], args...)
	cmd.SysProcAttr = daemonAttributes()
	cmd.Env = append(os.Environ(), goRuntimeEnv()...)
	return c.supervise(name, cmd)
}

// waitFor polls an API path until the request succeeds and accept returns true for the response.
func (c *Cluster) waitFor(ctx context.Context, path string, accept func(body []byte) bool) error {
	config, err := clientcmd.BuildConfigFromFlags("", c.Kubeconfig)
	if err != nil {
		return err
	}
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return err
	}
	err = c.poll(ctx, func(ctx context.Context) bool {
		body, ok := get(ctx, client, config.Host+path)
		return ok && accept(body)
	})
	if err != nil {
		return fmt.Errorf("waiting for %s: %w", path, err)
	}
	return nil
}

func anyBody([]byte) bool { return true }

func get(ctx context.Context, client *http.Client, url string) (body []byte, ok bool) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, false
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, false
	}
	defer response.Body.Close()
	body, err = io.ReadAll(response.Body)
	return body, err == nil && response.StatusCode == http.StatusOK
}

// freePorts returns distinct unused ports. It keeps every listener open until it has found them all.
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
