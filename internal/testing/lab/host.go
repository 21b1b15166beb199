package lab

import (
	"context"
	"crypto/ed25519"
	_ "embed"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"
	"k8s.io/apimachinery/pkg/util/wait"
)

// HostsVariable names the directory from PrepareHosts. It is set only where the hosts' network exists.
const HostsVariable = "KUBEWRIGHT_TEST_HOSTS"

const (
	hostsBridge  = "hosts"
	hostsNetwork = "10.201.0."
	// HostsGateway is where a host reaches this machine.
	HostsGateway = hostsNetwork + "1"
)

//go:embed host.sh
var hostScript string

// Host is a Debian with systemd and sshd, made of namespaces. It shares the machine's kernel.
type Host struct {
	Name, Address string
	// PrivateKey logs in as HostUser or root, and HostKey is the line of one of the host's three.
	PrivateKey, HostKey string

	*group
	pid int
}

// StartHost returns once sshd answers. The files, by their paths, are there when it boots.
func StartHost(ctx context.Context, from string, files map[string]string) (*Host, error) {
	g, err := newGroup(ctx, "ip")
	if err != nil {
		return nil, err
	}
	h := &Host{group: g}
	if err := h.start(ctx, from, files); err != nil {
		return nil, errors.Join(fmt.Errorf("starting a host: %w", err), h.Stop())
	}
	return h, nil
}

func (h *Host) start(ctx context.Context, from string, files map[string]string) error {
	if err := h.takeAddress(ctx); err != nil {
		return err
	}
	if err := h.writeSettings(files); err != nil {
		return err
	}
	cgroup := filepath.Base(h.dir)
	h.onStop(func() error { return removeCgroup(cgroup) })
	if err := createCgroup(cgroup); err != nil {
		return err
	}

	cmd := exec.Command("sh", "-c", hostScript)
	cmd.Dir, cmd.SysProcAttr = h.dir, nodeAttributes()
	cmd.Env = append(variablesFor(h.programs),
		"PATH="+os.Getenv("PATH")+":/usr/sbin", "NAME="+h.Name, "ADDRESS="+h.Address, "GATEWAY="+HostsGateway, "ROOT="+filepath.Join(from, "root"))
	linked, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := h.supervise(h.Name, cmd); err != nil {
		return err
	}
	h.pid = cmd.Process.Pid
	err = errors.Join(joinCgroup(cgroup, h.pid), h.ip(ctx, fmt.Sprintf("link set %s-peer netns %d name eth0", h.Name, h.pid)))
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintln(linked); err != nil {
		return err
	}
	return wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, startTimeout, true, func(context.Context) (bool, error) {
		_, err := os.Stat(h.Path("/run/sshd.pid"))
		_, booting := os.Stat(h.Path("/run/nologin"))
		return err == nil && booting != nil && h.answers(), h.failure()
	})
}

func (h *Host) answers() bool {
	conn, err := net.DialTimeout("tcp", h.Address+":22", time.Second)
	return err == nil && conn.Close() == nil
}

// takeAddress goes by the names of the links, which no two processes can both create.
func (h *Host) takeAddress(ctx context.Context) (err error) {
	for number := 10; number < 250; number++ {
		h.Name, h.Address = "host"+strconv.Itoa(number), hostsNetwork+strconv.Itoa(number)
		// An address keeps its MAC address, so that no neighbour's cache misleads it.
		err = h.ip(ctx, fmt.Sprintf("link add %[1]s up master %[2]s type veth peer name %[1]s-peer address 02:00:00:00:00:%02[3]x", h.Name, hostsBridge, number))
		if err == nil || !strings.Contains(err.Error(), "File exists") {
			break
		}
	}
	return err
}

func (h *Host) writeSettings(files map[string]string) error {
	var hostKey, userKey string
	h.PrivateKey, userKey = NewKey()
	hostKey, h.HostKey = NewKey()
	all := map[string]string{
		"/etc/hostname": h.Name, "/etc/hosts": "127.0.0.1 localhost\n" + h.Address + " " + h.Name + "\n", "/etc/ssh/authorized_keys": userKey,
		"/etc/ssh/ssh_host_ed25519_key": hostKey, "/etc/ssh/ssh_host_ed25519_key.pub": h.HostKey,
		"/etc/ssh/sshd_config.d/lab.conf": "AuthorizedKeysFile /etc/ssh/authorized_keys\n",
	}
	var errs []error
	for _, files := range []map[string]string{all, files} {
		for path, content := range files {
			mode := os.FileMode(0o644)
			if strings.HasSuffix(path, "_key") {
				mode = 0o600
			}
			errs = append(errs, os.MkdirAll(filepath.Dir(h.path("files", path)), 0o755), os.WriteFile(h.path("files", path), []byte(content), mode))
		}
	}
	return errors.Join(errs...)
}

// NewKey returns the text of a private key, and the line of its public one.
func NewKey() (private, public string) {
	_, key, _ := ed25519.GenerateKey(nil) // None of these fails for a key just made.
	block, _ := ssh.MarshalPrivateKey(key, "")
	signer, _ := ssh.NewSignerFromKey(key)
	return string(pem.EncodeToMemory(block)), string(ssh.MarshalAuthorizedKey(signer.PublicKey()))
}

// Path returns where this machine sees a file of the host.
func (h *Host) Path(path string) string { return fmt.Sprintf("/proc/%d/root%s", h.pid, path) }

// Shell runs a script there as root, without SSH.
func (h *Host) Shell(ctx context.Context, script string) (string, error) {
	cmd := exec.CommandContext(ctx, "nsenter", "--target", strconv.Itoa(h.pid), "--mount", "--uts", "--ipc", "--net", "--pid", "sh", "-ec", script)
	cmd.Env = []string{"PATH=/usr/local/bin:/usr/bin:/usr/sbin", "KUBECONFIG=/etc/kubernetes/admin.conf", "HOME=/root"}
	output, err := cmd.CombinedOutput()
	return string(output), err
}

// SetLink plugs the host's cable in, or pulls it.
func (h *Host) SetLink(ctx context.Context, plugged bool) error {
	if plugged {
		return h.ip(ctx, "link set "+h.Name+" master "+hostsBridge)
	}
	return h.ip(ctx, "link set "+h.Name+" nomaster")
}
