package rollout

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/kubeadm"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

func (r *rollout) renewIfDue(ctx context.Context) error {
	status, err := Inspect(ctx, r.Host)
	if err != nil || !status.needsRenewal(r.RenewBefore) {
		return err
	}
	if err := r.renew(ctx, r.self.NodeName); err != nil {
		return err
	}
	if status, err = Inspect(ctx, r.Host); err != nil || !status.isWithin(status.leaves, r.RenewBefore) {
		return err
	}
	r.warn("The new certificates of %s expire on %s, which is still within renew_certificates_before. Until you "+
		"change that argument, they are renewed in the last quarter of their life.", r.Host.Name, dateOf(status.leaves))
	record := fmt.Sprintf("%d %d", r.RenewBefore, status.leaves.Sub(status.now))
	_, err = r.self.Run(ctx, "recording the renewal", writeFileScript(renewedPath, record))
	return err
}

// renew renews a control plane's certificates, and restarts its static pods one at a time.
func (r *rollout) renew(ctx context.Context, name string) error {
	prepare := func(ctx context.Context, m kubeadm.Member, _ node) (*work, error) {
		live, err := r.readSettings(ctx)
		return &work{run: func(ctx context.Context) error {
			if err := renewFiles(ctx, m, live.documents); err != nil {
				return err
			}
			for _, pod := range staticPodsOf(m) {
				if err := restartStaticPod(ctx, m, pod, manifestOf(pod)); err != nil {
					return err
				}
			}
			return waitForControlPlane(ctx, m)
		}}, err
	}
	return r.update(ctx, name, update{renewing, prepare})
}

// renewFiles takes only the validity period and the key type from the documents. The names come from the old files.
func renewFiles(ctx context.Context, m kubeadm.Member, documents kubeadm.Documents) error {
	script := writeConfig(m, documents) + `kubeadm certs renew all --config "$config"`
	_, err := m.Run(ctx, "renewing the certificates", script)
	return err
}

// renewExpired needs no API server. etcd reads its certificates for each connection, so its quorum is back as soon as
// the files are.
func (r *rollout) renewExpired(ctx context.Context, controlPlanes []kubeadm.Member) error {
	var expired []kubeadm.Member
	hasNewKubelet := map[string]bool{}
	for _, m := range controlPlanes {
		status, err := Inspect(ctx, m.Host)
		hasNewKubelet[m.NodeName] = status.hasCAKey && status.isWithin(status.kubeletClient, 0)
		if err == nil && (status.needsRenewal(0) || hasNewKubelet[m.NodeName]) {
			expired = append(expired, m)
			err = renewOffline(ctx, m, hasNewKubelet[m.NodeName])
		}
		if err != nil {
			return err
		}
	}
	for _, m := range expired {
		if hasNewKubelet[m.NodeName] {
			// The kubelet stops no old pod until it has reached an API server. The error is ignored, because the API
			// server may answer only after the restarts below.
			_ = r.restartKubelet(ctx, m)
		}
		var restarts []restart
		for _, pod := range staticPodsOf(m) {
			started, err := beginRestart(ctx, m, pod, manifestOf(pod))
			if err != nil {
				return err
			}
			restarts = append(restarts, started)
		}
		for _, started := range restarts {
			if err := started.wait(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func renewOffline(ctx context.Context, m kubeadm.Member, isKubeletExpired bool) error {
	// The cluster's own settings cannot be read, so these certificates get kubeadm's default of a year.
	offline := kubeadm.Documents{kubeadm.ClusterKind: {"kubernetesVersion": "v" + m.APIServerVersion}}
	if err := renewFiles(ctx, m, offline); err != nil || !isKubeletExpired {
		return err
	}
	// Such a kubelet does not start, so after a reboot there is no API server to ask for a token.
	script := writeConfig(m, offline) + remote.Script(`umask 077
kubeadm kubeconfig user --config "$config" --org system:nodes --client-name %s >"$scratch/kubeconfig"
cd /var/lib/kubelet/pki
sed -n 's/.*client-.*-data: //p' "$scratch/kubeconfig" | while read -r text; do echo "$text" | base64 -d; done >renewed
mv -f renewed kubelet-client-renewed.pem
ln -sfn "$PWD/kubelet-client-renewed.pem" kubelet-client-current.pem
systemctl restart kubelet`, "system:node:"+m.NodeName)
	_, err := m.Run(ctx, "renewing the kubelet's certificate", script)
	return err
}

const bootstrapConfPath = "/etc/kubernetes/bootstrap-kubelet.conf"

// bootstrapKubeletIfExpired has the kubelet ask for a new certificate with a token, as when it joined. No key leaves
// its host that way.
func (r *rollout) bootstrapKubeletIfExpired(ctx context.Context) error {
	status, err := Inspect(ctx, r.Host)
	if err != nil || !status.isWithin(status.kubeletClient, 0) {
		return err
	}
	token, err := r.kubectl(ctx, "creating a bootstrap token",
		`kubeadm token create --kubeconfig "$admin" --ttl 10m --description Kubewright`)
	if err != nil {
		return err
	}
	token = strings.TrimSpace(token)
	defer r.revoke(ctx, token)
	_, err = r.self.Run(ctx, "bootstrapping the kubelet", remote.Script(`umask 077
view() { kubectl config view --kubeconfig /etc/kubernetes/kubelet.conf --raw --output "jsonpath=$1"; }
server=$(view '{.clusters[0].cluster.server}')
printf '{"kind": "Config", "apiVersion": "v1", "current-context": "a",
"contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
"clusters": [{"name": "a", "cluster": {"server": "%%s", "certificate-authority-data": "%%s"}}],
"users": [{"name": "a", "user": {"token": "%%s"}}]}' "$server" "$(base64 -w 0 /etc/kubernetes/pki/ca.crt)" %s >%s
systemctl restart kubelet`, token, bootstrapConfPath), token)
	if err != nil {
		return err
	}
	err = poll(ctx, componentTimeout, func() error {
		status, err := Inspect(ctx, r.Host)
		if err == nil && status.isWithin(status.kubeletClient, 0) {
			return errors.New("see `journalctl -u kubelet` there, and `kubectl get csr`")
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("the kubelet on %s got no new certificate: %w", r.Host.Name, err)
	}
	return nil
}

func (r *rollout) revoke(ctx context.Context, token string) {
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	id, _, _ := strings.Cut(token, ".")
	_, removeErr := r.self.Run(ctx, "removing the bootstrap token", "rm -f "+bootstrapConfPath)
	_, deleteErr := r.kubectl(ctx, "revoking the bootstrap token",
		remote.Script(`kubeadm token delete --kubeconfig "$admin" %s`, id))
	if err := errors.Join(removeErr, deleteErr); err != nil {
		r.warn("The bootstrap token %s stays valid for up to ten minutes: %v", id, err)
	}
}
