package keepalived

import (
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const listing = `2: eth0    inet 10.0.2.15/16 brd 10.0.255.255 scope global dynamic eth0\       valid_lft 86000sec
3: eth1    inet 10.0.7.10/24 brd 10.0.7.255 scope global eth1\       valid_lft forever
3: eth1    inet 10.0.7.201/24 scope global secondary eth1\       valid_lft forever
3: eth1    inet6 2001:db8::10/64 scope global \       valid_lft forever
4: tun0    inet 198.51.100.2 peer 198.51.100.1/32 scope global tun0\       valid_lft forever
`

func locate(address string) (Instance, error) { return Locate(netip.MustParseAddr(address), listing) }

func TestLocate(t *testing.T) {
	for address, want := range map[string]Instance{
		"10.0.9.200":    {"eth0", netip.MustParsePrefix("10.0.9.200/16"), false},
		"10.0.7.200":    {"eth1", netip.MustParsePrefix("10.0.7.200/24"), false},
		"10.0.7.201":    {"eth1", netip.MustParsePrefix("10.0.7.201/24"), true},
		"2001:db8::200": {"eth1", netip.MustParsePrefix("2001:db8::200/64"), false},
	} {
		got, err := locate(address)
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
	for address, want := range map[string]string{
		"198.51.100.1": "none of the host's subnets, which are 10.0.0.0/16, 10.0.7.0/24, 2001:db8::/64",
		"10.0.2.15":    "the host's own address",
		"10.0.7.0":     "the network or broadcast address of 10.0.7.0/24",
		"10.0.7.255":   "the network or broadcast address of 10.0.7.0/24",
	} {
		_, err := locate(address)
		require.ErrorContains(t, err, want)
	}
}

func TestRouterIDsOfASubnetDiffer(t *testing.T) {
	seen := map[int]bool{routerID(netip.MustParseAddr("10.0.7.255")): true}
	for address := netip.MustParseAddr("10.0.7.1"); address.As4()[3] < 255; address = address.Next() {
		id := routerID(address)
		require.True(t, id >= 1 && id <= 255 && !seen[id], address)
		seen[id] = true
	}
	require.NotEqual(t, routerID(netip.MustParseAddr("10.0.1.200")), routerID(netip.MustParseAddr("10.0.2.200")))
}

// All control planes of a cluster must agree on these values, whichever version of the provider set each one up.
func TestWireFormatIsStable(t *testing.T) {
	for address, lines := range map[string][]string{
		"10.0.7.200":    {"virtual_router_id 218\n", "auth_pass 0a0007c8\n", "advert_int 1\n", "10.0.7.200/24\n"},
		"2001:db8::200": {"virtual_router_id 233\n", "2001:db8::200/64 preferred_lft 0\n"},
	} {
		instance, err := locate(address)
		require.NoError(t, err)
		for _, line := range lines {
			require.Contains(t, instance.config(), line)
		}
	}
}

// sandbox is a directory that stands in for a host's root, with programs that exit as the test says.
type sandbox struct {
	t    *testing.T
	root string
}

func (s sandbox) write(path, content string) {
	require.NoError(s.t, os.MkdirAll(filepath.Dir(s.root+path), 0o700))
	require.NoError(s.t, os.WriteFile(s.root+path, []byte(content), 0o700))
}

func (s sandbox) program(name, script string) { s.write("/bin/"+name, "#!/bin/sh\n"+script) }

func (s sandbox) run(script string) (output string, ok bool) {
	script = strings.NewReplacer("/etc/", s.root+"/etc/", "/run/", s.root+"/").Replace(script)
	out, err := exec.Command("sh", "-ec", "PATH="+s.root+"/bin:$PATH\n"+script).Output()
	return string(out), err == nil
}

func TestOnlyOurOwnConfigurationIsReplacedOrRemoved(t *testing.T) {
	const ours = header + "192.0.2.200\n"
	for name, test := range map[string]struct {
		config, systemctl, rpm string
		isAvailable            bool
	}{
		"none":                  {"", "false", "false", true},
		"ours, edited":          {ours + "edited", "true", "false", true},
		"theirs, stopped":       {"theirs", "false", "false", false},
		"theirs, elsewhere":     {"", "true", "false", false},
		"the package's":         {"example", "false", "true", true},
		"the package's, in use": {"example", "true", "true", false},
		"the package's, edited": {"example", "false", `echo "S.5....T.  c $3"`, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := sandbox{t, t.TempDir()}
			s.write(ConfigPath, test.config)
			s.program("systemctl", test.systemctl)
			s.program("rpm", test.rpm)
			_, isAvailable := s.run(IsAvailable)
			require.Equal(t, test.isAvailable, isAvailable)

			isOurs := strings.HasPrefix(test.config, ours)
			address, _ := s.run(PrintAddress)
			require.Equal(t, isOurs, address == "192.0.2.200\n")
			_, ok := s.run(Remove)
			require.True(t, ok)
			_, err := os.Stat(s.root + ConfigPath)
			require.Equal(t, isOurs, os.IsNotExist(err))
		})
	}
}

func TestHealthCheck(t *testing.T) {
	if _, err := exec.LookPath("flock"); err != nil {
		t.Skip("needs flock")
	}
	s := sandbox{t, t.TempDir()}
	passes := func(prelude string) bool {
		_, ok := s.run(prelude + checkScript)
		return ok
	}
	const duringInit = "exec 8>" + bootstrapLock + "\nflock 8\n"
	s.write(recordPath, "192.0.2.200")
	s.program("curl", `for url; do :; done; [ "$url" = https://192.0.2.1:6443/readyz ]`)
	require.True(t, passes(duringInit))
	require.False(t, passes(""), "without an API server")

	const manifest = "/etc/kubernetes/manifests/kube-apiserver.yaml"
	s.write(manifest, "    kubeadm.kubernetes.io/kube-apiserver.advertise-address.endpoint: 192.0.2.9:6443\n")
	require.False(t, passes(""), "with an API server that fails")
	s.write(manifest, "    kubeadm.kubernetes.io/kube-apiserver.advertise-address.endpoint: 192.0.2.1:6443\n")
	require.True(t, passes(""))
	require.NoError(t, os.Remove(s.root+recordPath))
	require.False(t, passes(""), "as a node of another cluster")
}
