package host

import (
	"bytes"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/clearsign"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
)

// proxiedSite is a proxy that asks for a password. It is the only way to packages.test, which is the lab's repository
// with another signature, and to images.test, which is the lab's registry.
type proxiedSite struct {
	url string
	// validKey and expiredKey are the same key with different dates.
	validKey, expiredKey string
	servesExpiredKey     atomic.Bool
	inRelease            []byte
}

func startProxiedSite(t *testing.T, machine *acctest.Host) *proxiedSite {
	site := &proxiedSite{}
	site.sign(t, machine.Run("curl --silent "+lab.PackageRepository+"InRelease")+"\n")
	server := httptest.NewUnstartedServer(site)
	require.NoError(t, server.Listener.Close())
	var err error
	server.Listener, err = net.Listen("tcp", lab.HostsGateway+":0")
	require.NoError(t, err)
	server.Start()
	t.Cleanup(server.Close)
	site.url = strings.Replace(server.URL, "://", "://me:se%24cret@", 1)
	return site
}

func (s *proxiedSite) sign(t *testing.T, inRelease string) {
	config := &packet.Config{
		Algorithm: packet.PubKeyAlgoEdDSA,
		Time:      func() time.Time { return time.Now().Add(-48 * time.Hour) },
	}
	entity, err := openpgp.NewEntity("test", "", "", config)
	require.NoError(t, err)
	write := func(open func(io.Writer) (io.WriteCloser, error), fill func(io.Writer) error) []byte {
		var text bytes.Buffer
		w, err := open(&text)
		require.NoError(t, err)
		require.NoError(t, fill(w))
		require.NoError(t, w.Close())
		return append(text.Bytes(), '\n')
	}
	release, _ := clearsign.Decode([]byte(inRelease))
	s.inRelease = write(
		func(w io.Writer) (io.WriteCloser, error) { return clearsign.Encode(w, entity.PrivateKey, config) },
		func(w io.Writer) error { _, err := w.Write(release.Plaintext); return err })

	armored := func(w io.Writer) (io.WriteCloser, error) { return armor.Encode(w, openpgp.PublicKeyType, nil) }
	s.validKey = string(write(armored, entity.Serialize))
	entity.PrimaryIdentity().SelfSignature.KeyLifetimeSecs = new(uint32(3600))
	require.NoError(t, entity.SerializePrivate(io.Discard, config)) // This signs the new date.
	s.expiredKey = string(write(armored, entity.Serialize))
}

func (s *proxiedSite) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r.Header.Set("Authorization", r.Header.Get("Proxy-Authorization"))
	_, password, _ := r.BasicAuth()
	r.Header.Del("Authorization")
	target := map[string]string{"packages.test": lab.PackageRepository, "images.test": "http://" + lab.ImageRegistry}
	switch {
	case password != "se$cret":
		w.WriteHeader(http.StatusProxyAuthRequired)
	case target[r.Host] == "":
		w.WriteHeader(http.StatusBadGateway)
	case r.URL.Path == "/InRelease":
		_, _ = w.Write(s.inRelease)
	case r.URL.Path == "/Release.key" && s.servesExpiredKey.Load():
		_, _ = io.WriteString(w, s.expiredKey)
	case r.URL.Path == "/Release.key":
		_, _ = io.WriteString(w, s.validKey)
	default:
		upstream, _ := url.Parse(target[r.Host])
		httputil.NewSingleHostReverseProxy(upstream).ServeHTTP(w, r)
	}
}

func TestProxyAndExpiringKey(t *testing.T) {
	machine, h := startHost(t, nil)
	site := startProxiedSite(t, machine)
	setup := Setup{Proxy: &Proxy{URL: site.url, NoProxy: []string{"mirror.test"}}, Kubernetes: labKubernetes()}
	setup.Kubernetes.PackageRepository = "http://packages.test"
	setup.Kubernetes.Registries["site.test"] = Registry{Mirrors: []string{"http://images.test"}}

	site.servesExpiredKey.Store(true)
	requireApplyFails(t, h, setup, "EXPKEYSIG", "set package_key to the key of a supported release")
	require.NoFileExists(t, machine.Path(proxyVariablesPath))
	site.servesExpiredKey.Store(false)
	requireApplies(t, h, setup)

	// A key that expires later is no drift, and is renewed when the host next needs it.
	expireKey := remote.Script("printf %%s %s >%s", site.expiredKey, aptKeyPath)
	machine.Run(expireKey)
	requireDrift(t, h, setup)
	setup.Packages = []string{"tree"}
	requireApplies(t, h, setup)
	require.Equal(t, strings.TrimSpace(site.validKey), machine.Run("cat "+aptKeyPath))

	// A key that the user has pinned is never replaced, and apt's older lists are not used instead.
	pinned := *setup.Kubernetes
	pinned.PackageKey = site.expiredKey
	machine.Run("dpkg --remove --force-hold kubectl")
	requireApplyFails(t, h, Setup{Kubernetes: &pinned}, `step "kubernetes packages"`, "If package_key is set already")
	require.Equal(t, strings.TrimSpace(site.expiredKey), machine.Run("cat "+aptKeyPath))
	requireApplies(t, h, setup)

	const containerdsEnvironment = `tr '\0' '\n' </proc/"$(systemctl show -P MainPID containerd)"/environ`
	machine.Run(`kubeadm config images pull --image-repository site.test \
		--kubernetes-version "$(kubeadm version -o short)" 2>&1 | grep -m 1 Pulled`)
	require.Regexp(t, `NO_PROXY=localhost,.*,10.0.0.0/8,.*,mirror.test`, machine.Run(containerdsEnvironment))
	require.Empty(t, machine.Run(`runuser -u tester -- sh -c 'systemctl show containerd; grep -rs cret@ /etc /var/log' |
		grep cret@ || true`))
	output, err := h.Run(t.Context(), remote.Command{Script: "env", Sudo: true})
	require.NoError(t, err)
	require.NotContains(t, strings.ToLower(output), "proxy", "kubeadm would copy it into the static pods")

	setup.Proxy = nil
	requireDrift(t, h, setup)
	setup.HadProxy = true
	requireApplies(t, h, setup)
	require.NotContains(t, machine.Run(containerdsEnvironment), "PROXY")
}
