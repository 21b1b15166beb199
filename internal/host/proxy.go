package host

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// Proxy is an HTTP proxy for packages and images.
//
// Its variables go into a file that only the package scripts and containerd read. In the host's own environment they
// would also reach kubeadm, which copies them into the static pods and kube-proxy, where other users can read them.
type Proxy struct {
	URL string
	// NoProxy adds to clusterTraffic.
	NoProxy []string
}

const (
	proxyVariablesPath = "/etc/kubewright/proxy.env"
	proxyDropInPath    = "/etc/systemd/system/containerd.service.d/kubewright-proxy.conf"

	// useProxy starts each script that downloads something.
	useProxy = "if [ -e " + proxyVariablesPath + " ]; then set -a; . " + proxyVariablesPath + "; set +a; fi\n"
	// restartContainerdIfProxied leaves the restart to containerd's own step, so that it happens only once.
	restartContainerdIfProxied = "if [ -e " + proxyDropInPath + " ]; then touch " + restartPendingPath + "; fi\n"
)

// privateNetworks are the IPv4 ranges that are not routed on the internet.
var privateNetworks = []string{"10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10"}

// clusterTraffic never uses the proxy. It matters because CNI plugins inherit containerd's environment, and call the
// API server. A setup does not know the cluster's ranges, but they are private as a rule.
var clusterTraffic = slices.Concat(
	[]string{"localhost", "127.0.0.1", "::1", ".svc", ".cluster.local", "169.254.0.0/16", "fc00::/7"},
	privateNetworks,
)

// CheckProxyURL returns an error that does not repeat the URL, which may hold a password.
func CheckProxyURL(text string) error {
	text = strings.TrimSpace(text)
	parsed, err := url.Parse(text)
	if err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.Hostname() == "" ||
		strings.Trim(parsed.Path, "/") != "" || strings.ContainsAny(text, "'?#") || strings.Count(text, "@") > 1 {
		return errors.New("it must be a URL such as http://proxy.example.com:3128. " +
			"Encode a user name and password in it with urlencode()")
	}
	return nil
}

// secrets returns the URL's credentials as they are written, and the password as programs decode it.
func (p *Proxy) secrets() []string {
	if p == nil {
		return nil
	}
	secrets := credentialsIn(p.URL)
	for _, secret := range secrets {
		if decoded, err := url.PathUnescape(secret); err == nil && decoded != secret {
			secrets = append(secrets, decoded)
		}
	}
	return secrets
}

// variablesStep writes a file that both sh and systemd can read. Neither expands anything between single quotes.
func (p *Proxy) variablesStep() Step {
	var content strings.Builder
	noProxy := strings.Join(slices.Concat(clusterTraffic, p.NoProxy), ",")
	for _, variable := range [][2]string{{"http_proxy", p.URL}, {"https_proxy", p.URL}, {"no_proxy", noProxy}} {
		content.WriteString(variable[0] + "='" + variable[1] + "'\n")
		content.WriteString(strings.ToUpper(variable[0]) + "='" + variable[1] + "'\n")
	}
	file := generatedFile(proxyVariablesPath, content.String())
	file.Mode = "600"
	step := file.step().named("proxy")
	step.Run = restartContainerdIfProxied + step.Run
	return step
}

// containerdProxyStep uses EnvironmentFile, because systemd shows the values of Environment to every user.
func containerdProxyStep() Step {
	step := generatedFile(proxyDropInPath, "[Service]\nEnvironmentFile=-"+proxyVariablesPath+"\n").step()
	step.Run = "touch " + restartPendingPath + "\n" + step.Run
	return step.named("containerd proxy")
}

// converge applies a setup's steps, and takes a new proxy away again if they fail. A failed apply saves no state, so if
// the user then dropped the proxy from the configuration, nothing would remove it.
func (p *Proxy) converge(ctx context.Context, h *remote.Host, steps []Step) error {
	if p == nil {
		return Converge(ctx, h, steps...)
	}
	remove := removeProxyStep()
	_, isNew, err := remove.check(ctx, h)
	if err != nil {
		return err
	}
	err = Converge(ctx, h, steps...)
	if err != nil && isNew {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
		defer cancel()
		_, _, _ = remove.Apply(ctx, h) // The step's failure is the error to report.
	}
	return err
}

func removeProxyStep() Step {
	return builtInStep("proxy removed",
		"test ! -e "+proxyVariablesPath+"\ntest ! -e "+proxyDropInPath,
		restartContainerdIfProxied+"rm -f "+proxyVariablesPath+" "+proxyDropInPath)
}
