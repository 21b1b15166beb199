package rollout

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/kubeadm"
)

const day = 24 * time.Hour

var now = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

// expiring returns a line of status.sh for a certificate that expires in so many days.
func expiring(key string, days time.Duration) string {
	private := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: now.Add(days * day)}
	der, err := x509.CreateCertificate(nil, template, template, private.Public(), private)
	if err != nil {
		panic(err)
	}
	text := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	return fmt.Sprintf("%s=%s\n", key, base64.StdEncoding.EncodeToString(text))
}

func TestCertificatesExpireIsTheEarliest(t *testing.T) {
	output := expiring("leaf apiserver", 9) + expiring("leaf etcd/peer", 3) + expiring("ca ca", 99) + "leaf absent=\n"
	assert.Equal(t, now.Add(3*day), parseStatus("h", output, now).CertificatesExpire())
	for days, want := range map[time.Duration]time.Duration{1: 3, -1: -1} {
		withKubelet := output + expiring("kubelet client", days)
		assert.Equal(t, now.Add(want*day), parseStatus("h", withKubelet, now).CertificatesExpire())
	}
	assert.Equal(t, now.Add(day), parseStatus("h", expiring("kubelet client", 1), now).CertificatesExpire())
	assert.Zero(t, parseStatus("h", "", now).CertificatesExpire())
}

func TestDriftAndWarnings(t *testing.T) {
	const hasKey = "has_ca_key=true\n"
	renewed := fmt.Sprintf("%srenewed=%d %d\n", hasKey, 400*day, 360*day)
	for name, test := range map[string]struct {
		output         string
		renewBefore    time.Duration
		drift, warning string
	}{
		"far off":       {output: hasKey + expiring("leaf a", 91), renewBefore: 90 * day},
		"due":           {hasKey + expiring("leaf a", 89), 90 * day, "expire on 2030-03-31, so the apply renews", ""},
		"not asked for": {hasKey + expiring("leaf a", 89), 0, "", "set renew_certificates_before"},
		"expired":       {hasKey + expiring("leaf a", -1), 0, "expired on 2029-12-31", ""},
		"long window":   {output: renewed + expiring("leaf a", 91), renewBefore: 400 * day},
		"long and due":  {renewed + expiring("leaf a", 89), 400 * day, "so the apply renews", ""},
		"another long":  {renewed + expiring("leaf a", 91), 401 * day, "so the apply renews", ""},
		"external CA":   {expiring("leaf a", 1), 90 * day, "", "have the CA renew them"},
		"a CA":          {hasKey + expiring("ca ca", 1), 90 * day, "", "rotate it by hand"},
		"a kubelet":     {output: expiring("kubelet client", 1), renewBefore: 90 * day},
		"dead kubelet":  {expiring("kubelet client", -1), 0, "its kubelet's certificate expired", ""},
		"interrupted":   {"has_rollback=true", 0, "a change of settings did not finish", ""},
		"staged":        {"kubeadm=v1.34.3\nkubelet=Kubernetes v1.33.4", 0, "", "but still runs 1.33.4"},
	} {
		status := parseStatus("h", test.output, now)
		for want, lines := range map[*string][]string{
			&test.drift:   status.Drift(kubeadm.Settings{}, nil, test.renewBefore),
			&test.warning: status.Warnings(test.renewBefore, 90*day),
		} {
			if *want == "" {
				assert.Empty(t, lines, name)
			} else {
				assert.Contains(t, strings.Join(lines, "\n"), *want, name)
			}
		}
	}
}

func TestUnfinishedWorkIsDrift(t *testing.T) {
	settings := kubeadm.Settings{Init: &kubeadm.Init{}, Config: documents(t, inInit("patches: {directory: /a}"))}
	annotations := map[string]string{stepAnnotation: "kubelet", pendingAnnotation: "etcd"}
	require.Equal(t, []string{
		"h: its update (kubelet) did not finish",
		"h: it does not have the cluster's settings yet (etcd)",
		"h: a change of settings did not finish",
		"h: its files were written without the patches in its config",
	}, parseStatus("h", "has_settings=true\npatches=\n", now).Drift(settings, annotations, 0))
	require.Empty(t, parseStatus("h", "", now).Drift(settings, nil, 0), "a node of the last release has no records")
}

func TestCheckCanRun(t *testing.T) {
	for _, test := range []struct{ output, version, config, want string }{
		{"cgroup_v1=true", "1.34", "", ""},
		{"cgroup_v1=true", "1.35", "", "First boot the host with cgroup v2"},
		{"cgroup_v1=true", "1.35.1", inKubelet("failCgroupV1: false"), ""},
		{"containerd=1.6.20~ds1", "1.37", "", ""},
		{"containerd=v1.7.24", "1.38", "", "First install containerd 2"},
		{"containerd=v2.2.0", "1.38", "", ""},
	} {
		err := parseStatus("h", test.output, now).CheckCanRun(test.version, documents(t, test.config))
		if test.want == "" {
			assert.NoError(t, err, "%v", test)
		} else {
			assert.ErrorContains(t, err, test.want)
		}
	}
}
