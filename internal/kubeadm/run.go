package kubeadm

import (
	"context"

	"github.com/kubewright/terraform-provider-kubewright/internal/host"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// run runs one of our scripts as root.
func run(ctx context.Context, h *remote.Host, title, script string, secrets ...string) (string, error) {
	return h.Run(ctx, remote.Command{Title: title, Script: host.Prelude + script, Sudo: true, Secrets: secrets})
}

// withScratch starts a script with a directory in memory that only root can read, named by $scratch.
const withScratch = `scratch=$(mktemp -d -p /run)
trap 'rm -rf "$scratch"' EXIT
`

// withConfig writes a file in $scratch, named by $config.
func withConfig(config Documents) string {
	return remote.Script(`config=$scratch/config
printf %%s %s >"$config"
`, config.String())
}

// administer runs a script on a control plane, with a kubeconfig named by $admin. That leads to the host's
// own API server, as the cluster's endpoint may be the address of another control plane that is down.
func administer(ctx context.Context, h *remote.Host, title, script string, secrets ...string) (string, error) {
	return run(ctx, h, title, withScratch+`admin=$scratch/admin.conf
manifest=/etc/kubernetes/manifests/kube-apiserver.yaml
server=$(sed -n 's/.*advertise-address.endpoint: //p' $manifest | tr -d "\"'")
sed "${server:+s|server: .*|server: https://$server|}" `+adminConf+` >"$admin"
`+script, secrets...)
}

// kubectl starts a command in a script for administer.
const kubectl = `kubectl --kubeconfig "$admin" --request-timeout 30s `
