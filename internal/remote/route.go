package remote

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote/sshconfig"
)

// maxJumps is far more than any network needs, so a longer chain is a loop.
const maxJumps = 8

// route says how to connect to a host: its settings, completed from its ssh_config.
type route struct {
	Settings
	identityFiles []string
	// At most one of jumpHost and proxyCommand is set.
	jumpHost     *Host
	proxyCommand string
}

// findRoute reads the host's ssh_config, if it names one. The caller must hold h.connecting.
func (h *Host) findRoute() (route, error) {
	r := route{Settings: h.settings, jumpHost: h.jumpHost}
	alias := strings.TrimSpace(r.Address)
	if r.SSHConfig == "" || alias == "" {
		return r, nil
	}
	if name, port, err := net.SplitHostPort(alias); err == nil {
		alias = name
		if r.Port, err = strconv.Atoi(port); err != nil {
			return route{}, errors.New("the port in its address is not a number")
		}
	}
	found, err := sshconfig.Resolve(r.SSHConfig, strings.Trim(alias, "[]"), sshconfig.Explicit{
		User:     r.User,
		Port:     r.Port,
		HasKey:   h.jumpDepth == 0 && (r.PrivateKey != "" || r.PrivateKeyPath != ""),
		HasProxy: h.jumpHost != nil,
	})
	if err != nil {
		return route{}, fmt.Errorf("ssh_config: %w", err)
	}
	r.Address = net.JoinHostPort(found.HostName, strconv.Itoa(found.Port))
	r.User = found.User
	r.identityFiles = found.IdentityFiles
	r.proxyCommand = found.ProxyCommand
	if len(found.ProxyJump) == 0 {
		return r, nil
	}
	if h.jumpDepth >= maxJumps {
		return route{}, errors.New("ssh_config: ProxyJump forms a loop. " +
			"Give the jump host ProxyJump none in an earlier Host block")
	}
	// Keeping the jump hosts keeps their connections, while this host boots.
	if !slices.Equal(found.ProxyJump, h.proxyJump) {
		h.proxyJump = found.ProxyJump
		h.lastJump = h.newJumpHosts(found.ProxyJump)
	}
	r.jumpHost = h.lastJump
	return r, nil
}

// newJumpHosts returns the last host of a chain. The hosts have their own blocks in the same ssh_config. They may use
// this host's key, but never get its passwords.
func (h *Host) newJumpHosts(jumps []sshconfig.Jump) (last *Host) {
	for _, jump := range jumps {
		last = NewHost(jump.Alias, Settings{
			Address:          jump.Alias,
			Port:             jump.Port,
			User:             jump.User,
			SSHConfig:        h.settings.SSHConfig,
			PrivateKey:       h.settings.PrivateKey,
			PrivateKeyPath:   h.settings.PrivateKeyPath,
			Passphrase:       h.settings.Passphrase,
			Certificate:      h.settings.Certificate,
			Agent:            h.settings.Agent,
			KnownHostsPath:   h.settings.KnownHostsPath,
			AcceptNewHostKey: h.settings.AcceptNewHostKey,
		}, last)
		last.jumpDepth = h.jumpDepth + 1
	}
	return last
}
