package lab

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// HostsVariable names the directory that PrepareHosts returns. It is set only where the hosts' network exists.
const HostsVariable = "KUBEWRIGHT_TEST_HOSTS"

const (
	hostsBridge  = "hosts"
	hostsNetwork = "10.201.0."
	// HostsGateway is the address at which a host reaches this machine.
	HostsGateway = hostsNetwork + "1"
	// VirtualIP is in the hosts' subnet. No host gets this address, or any above it.
	VirtualIP = hostsNetwork + "200"
)

//go:embed host.sh
var hostScript string

// Host is a Debian system with systemd and sshd. It runs in namespaces, on this machine's kernel.
type Host struct {
	Name, Address string
	// PrivateKey logs in as HostUser or as root.
	PrivateKey string
	// HostKey is the host's public Ed25519 key. The host also has keys of two other types.
	HostKey string

	*processGroup
	pid int
}

// StartHost boots a host from the directory that PrepareHosts returns, and waits until sshd accepts
// connections. The files map absolute paths to contents, and are in place before the host boots.
func StartHost(ctx context.Context, hostFiles string, files map[string]string) (*Host, error) {
	group, err := newProcessGroup(ctx, "ip")
	if err != nil {
		return nil, err
	}
	h := &Host{processGroup: group}
	if err := h.start(ctx, hostFiles, files); err != nil {
		return nil, errors.Join(fmt.Errorf("starting a host: %w", err), h.Stop())
	}
	return h, nil
}

func (h *Host) start(ctx context.Context, hostFiles string, files map[string]string) (err error) {
	if err := h.allocateAddress(ctx); err != nil {
		return err
	}
	if err := h.writeBootFiles(files); err != nil {
		return err
	}
	group := cgroup(filepath.Base(h.dir))
	h.onStop(group.remove)
	if err := group.create(); err != nil {
		return err
	}
	if err := group.scaleCPUWeight(hostCPUWeight); err != nil {
		return err
	}
	env := []string{"ADDRESS=" + h.Address, "GATEWAY=" + HostsGateway, "ROOT=" + filepath.Join(hostFiles, "root")}
	h.pid, err = h.bootInNamespaces(h.Name, hostScript, env, func(pid int) error {
		if err := group.add(pid); err != nil {
			return err
		}
		return h.ip(ctx, fmt.Sprintf("link set %s-peer netns %d name eth0", h.Name, pid))
	})
	if err != nil {
		return err
	}
	// The kernel would delete the link too, but only some time after the host has stopped. This frees the address.
	h.onStop(func() error {
		_ = h.ip(context.WithoutCancel(ctx), "link delete "+h.Name) // It is gone if the host has crashed.
		return nil
	})
	return h.poll(ctx, h.acceptsLogins)
}

func (h *Host) acceptsLogins(ctx context.Context) bool {
	if !exists(h.Path("/run/sshd.pid")) || exists(h.Path("/run/nologin")) {
		return false
	}
	dialer := net.Dialer{Timeout: time.Second}
	conn, err := dialer.DialContext(ctx, "tcp", h.Address+":22")
	return err == nil && conn.Close() == nil
}

// allocateAddress takes the first free address. Creating the link that is named after an address
// locks that address against other processes.
func (h *Host) allocateAddress(ctx context.Context) (err error) {
	// An address always gets the same MAC address, so that a stale ARP entry stays correct.
	const addLink = "link add %[1]s up master %[2]s type veth peer name %[1]s-peer address 02:00:00:00:00:%02[3]x"
	for number := 10; number < 200; number++ {
		h.Name = "host" + strconv.Itoa(number)
		h.Address = hostsNetwork + strconv.Itoa(number)
		err = h.ip(ctx, fmt.Sprintf(addLink, h.Name, hostsBridge, number))
		if err == nil || !strings.Contains(err.Error(), "File exists") {
			break
		}
	}
	return err
}

// writeBootFiles stages the files that host.sh copies into the root file system.
func (h *Host) writeBootFiles(overrides map[string]string) error {
	var authorizedKey, privateHostKey string
	h.PrivateKey, authorizedKey = NewSSHKey()
	privateHostKey, h.HostKey = NewSSHKey()
	environment := strings.Join(goRuntimeEnv(), " ")
	files := map[string]string{
		"/etc/hostname":                       h.Name,
		"/etc/hosts":                          "127.0.0.1 localhost\n" + h.Address + " " + h.Name + "\n",
		"/etc/ssh/authorized_keys":            authorizedKey,
		"/etc/ssh/ssh_host_ed25519_key":       privateHostKey,
		"/etc/ssh/ssh_host_ed25519_key.pub":   h.HostKey,
		"/etc/ssh/sshd_config.d/lab.conf":     "AuthorizedKeysFile /etc/ssh/authorized_keys\n",
		"/etc/dpkg/dpkg.cfg.d/lab":            "force-unsafe-io\n",
		"/etc/systemd/system.conf.d/lab.conf": "[Manager]\nDefaultEnvironment=" + environment + "\n",
	}
	maps.Copy(files, overrides)
	for path, content := range files {
		mode := os.FileMode(0o644)
		if strings.HasSuffix(path, "_key") {
			mode = 0o600
		}
		staged := h.path("files", path)
		if err := os.MkdirAll(filepath.Dir(staged), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(staged, []byte(content), mode); err != nil {
			return err
		}
	}
	return nil
}

// Path translates a path on the host to a path on this machine.
func (h *Host) Path(path string) string { return fmt.Sprintf("/proc/%d/root%s", h.pid, path) }

// Shell runs a script on the host as root, without SSH, and returns its combined output.
func (h *Host) Shell(ctx context.Context, script string) (string, error) {
	cmd := exec.CommandContext(ctx, "nsenter", "--target", strconv.Itoa(h.pid),
		"--mount", "--uts", "--ipc", "--net", "--pid", "sh", "-ec", script)
	cmd.Env = []string{"PATH=/usr/local/bin:/usr/bin:/usr/sbin", "KUBECONFIG=/etc/kubernetes/admin.conf", "HOME=/root"}
	output, err := cmd.CombinedOutput()
	return string(output), err
}

// SetLink connects the host to the network, or disconnects it.
func (h *Host) SetLink(ctx context.Context, connected bool) error {
	if connected {
		return h.ip(ctx, "link set "+h.Name+" master "+hostsBridge)
	}
	return h.ip(ctx, "link set "+h.Name+" nomaster")
}
