package rollout

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/kubeadm"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// The kubelet of a node that OpenYurt has converted reaches the API server through the host's service yurthub.

const (
	yurthubUnitPath = "/etc/systemd/system/yurthub.service.d/10-yurthub.conf"
	// yurthubFlags is the text that OpenYurt adds to the kubelet's flags. Its revert removes exactly this, spaces
	// included, and would otherwise leave a kubelet whose kubeconfig is gone.
	yurthubFlags = " --kubeconfig=/var/lib/openyurt/kubelet.conf --bootstrap-kubeconfig= "
)

// keepRevertible restores the exact text of yurthubFlags. Call it after any rewrite of the kubelet's flags, because
// kubeadm sorts them and formatKubeletFlags drops the extra spaces.
func keepRevertible(ctx context.Context, m kubeadm.Member) error {
	_, err := editFile(ctx, m, kubeletFlagsPath, withYurthubFlagsLast)
	return err
}

func withYurthubFlagsLast(file string) string {
	added := strings.Fields(yurthubFlags)
	flags := parseKubeletFlags(file)
	if strings.Contains(file, yurthubFlags) || !slices.Contains(flags, added[0]) {
		return file
	}
	flags = slices.DeleteFunc(flags, func(flag string) bool { return slices.Contains(added, flag) })
	return formatKubeletFlags(append(flags, yurthubFlags))
}

// moveYurthubToEndpoint does nothing on a node that has no YurtHub.
func moveYurthubToEndpoint(ctx context.Context, m kubeadm.Member, endpoint string) error {
	isChanged, err := editFile(ctx, m, yurthubUnitPath, func(unit string) string { return withServer(unit, endpoint) })
	if !isChanged {
		return err
	}
	return restartYurthub(ctx, m)
}

var yurthubServer = regexp.MustCompile(`--server-addr=\S+`)

func withServer(unit, endpoint string) string {
	return yurthubServer.ReplaceAllLiteralString(unit, "--server-addr=https://"+endpoint)
}

func restartYurthub(ctx context.Context, m kubeadm.Member) error {
	_, err := m.Run(ctx, "restarting YurtHub", "systemctl daemon-reload\nsystemctl restart yurthub")
	return err
}

// editFile takes a missing file to be empty, and writes nothing if the edit changes nothing.
func editFile(ctx context.Context, m kubeadm.Member, path string, edit func(string) string) (isChanged bool, _ error) {
	before, err := m.Run(ctx, "reading "+path, remote.Script("[ ! -e %[1]s ] || cat %[1]s", path))
	after := edit(before)
	if err != nil || after == before {
		return false, err
	}
	_, err = m.Run(ctx, "writing "+path, writeFileScript(path, after))
	return err == nil, err
}
