package rollout

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kubeadm"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// componentTimeout is how long a component may take to come back, as in kubeadm.
const componentTimeout = 4 * time.Minute

const (
	manifestsDir = "/etc/kubernetes/manifests/"
	// restartAnnotation gets a new value to restart a static pod, and shows on its mirror pod which manifest runs.
	restartAnnotation = "kubewright.io/restart"
)

func manifestOf(pod component) string { return manifestsDir + string(pod) + ".yaml" }

// restart is the start of a static pod from a manifest that was just installed.
type restart struct {
	kubeadm.Member
	pod component
	id  string
}

// beginRestart installs a manifest, which may be the pod's current one. The kubelet ignores a file whose name starts
// with a dot, so it never sees half of one.
func beginRestart(ctx context.Context, m kubeadm.Member, pod component, source string) (restart, error) {
	r := restart{m, pod, ownership.NewID()}
	_, err := m.Run(ctx, "restarting "+string(pod), remote.Script(`umask 077
kubectl annotate --kubeconfig /dev/null --local --overwrite --output yaml --filename %s %s >%s
mv -f %[3]s %s`, source, restartAnnotation+"="+r.id, manifestsDir+".kubewright", manifestOf(pod)))
	return r, err
}

// crashLoop prints the end of the log of a static pod that has crashed three times since its manifest was written.
// It works without an API server, which may be that pod.
const crashLoop = `for dir in $(find /var/log/pods -maxdepth 1 -name "kube-system_$pod-*" -newer "$manifest"); do
	if [ -e "$dir/$pod/3.log" ]; then cat "$dir/$pod/"[23].log | tail -n 8 | cut -d ' ' -f 4- | cut -c -300; fi
done
`

func (r restart) wait(ctx context.Context) error {
	const state = `jsonpath={.metadata.annotations.kubewright\.io/restart} ` +
		`{.status.conditions[?(@.type=="Ready")].status}`
	script := remote.Script("pod=%s manifest=%s\n", string(r.pod), manifestOf(r.pod)) + crashLoop +
		remote.Script("echo state=$(kubectl get pod %s --namespace kube-system --request-timeout 5s --output %s)",
			string(r.pod)+"-"+r.NodeName, state)
	err := poll(ctx, componentTimeout, func() error {
		output, err := r.RunAsAdmin(ctx, "waiting for "+string(r.pod), script)
		log, state, _ := strings.Cut("\n"+output, "\nstate=")
		switch {
		case err != nil || strings.TrimSpace(state) == r.id+" True":
			return err
		case log != "":
			return finalError{fmt.Errorf("it keeps crashing:\n%s", log)}
		default:
			return errors.New("its pod has not become ready. See `journalctl -u kubelet` and /var/log/pods there")
		}
	})
	if err != nil {
		return fmt.Errorf("%s on %s did not come back: %w", r.pod, r.Host.Name, err)
	}
	return nil
}

func restartStaticPod(ctx context.Context, m kubeadm.Member, pod component, source string) error {
	r, err := beginRestart(ctx, m, pod, source)
	if err != nil {
		return err
	}
	return r.wait(ctx)
}

// kubeletStaysUp fails, and prints the kubelet's last errors, if the kubelet is no longer the process in $pid.
const kubeletStaysUp = `[ "$pid" != 0 ] && [ "$(systemctl show --property MainPID --value kubelet)" = "$pid" ] || {
	journalctl --unit kubelet --lines 200 --output cat | grep -E '^[EF][0-9]{4}' | tail -n 3 | cut -c -600
	exit 1
}`

// restartKubelet waits for the new kubelet to renew its Lease, because the Node stays Ready for a while without one.
func (c *cluster) restartKubelet(ctx context.Context, m kubeadm.Member) error {
	if err := c.restartKubeletAndWait(ctx, m); err != nil {
		return fmt.Errorf("the kubelet on %s did not come back: %w", m.Host.Name, err)
	}
	return nil
}

func (c *cluster) restartKubeletAndWait(ctx context.Context, m kubeadm.Member) error {
	pid, err := m.Run(ctx, "restarting the kubelet", `systemctl daemon-reload
systemctl restart kubelet
systemctl show --property MainPID --value kubelet`)
	if err != nil {
		return err
	}
	// The second renewal comes ten seconds after the first, by when a kubelet with bad settings has exited.
	renewals := map[string]bool{}
	return poll(ctx, componentTimeout, func() error {
		_, err := m.Run(ctx, "checking the kubelet", remote.Script("pid=%s\n", strings.TrimSpace(pid))+kubeletStaysUp)
		if err != nil {
			return finalError{err}
		}
		renewal, err := c.kubectl(ctx, "reading the kubelet's Lease", remote.Script(
			"kubectl get lease %s --namespace kube-node-lease --output 'jsonpath={.spec.renewTime}'", m.NodeName))
		if err != nil {
			return err
		}
		renewals[renewal] = true
		if len(renewals) < 3 {
			return errors.New("it does not reach the API server. See `journalctl -u kubelet` there")
		}
		n, err := c.readNode(ctx, m.NodeName)
		if err == nil && (!n.isReady || n.kubeletVersion != m.KubeletVersion) {
			return errors.New("its Node is not Ready. See `kubectl describe node " + m.NodeName + "`")
		}
		return err
	})
}

// restartProxy replaces a node's kube-proxy pod, if it has one. Its rules stay in force meanwhile.
func (c *cluster) restartProxy(ctx context.Context, m kubeadm.Member) error {
	pods := remote.Script("pods --namespace kube-system --selector k8s-app=kube-proxy --field-selector %s",
		"spec.nodeName="+m.NodeName)
	deleted, err := c.kubectl(ctx, "restarting kube-proxy", "kubectl delete "+pods+" --output name")
	if err != nil || deleted == "" {
		return err
	}
	// kube-proxy has no readiness probe, so it counts as ready even just before it crashes.
	const settleTime = 8 * time.Second
	var readySince time.Time
	err = poll(ctx, componentTimeout, func() error {
		output, err := c.kubectl(ctx, "waiting for kube-proxy", "kubectl get "+pods+
			` --output 'jsonpath={range .items[*].status.containerStatuses[*]}{.ready} {.restartCount}{end}'`)
		ready, restarts, _ := strings.Cut(output, " ")
		switch {
		case err != nil:
			return err
		case restarts != "" && restarts != "0":
			log, _ := c.kubectl(ctx, "reading kube-proxy's log",
				"kubectl logs --namespace kube-system --tail 5 $(kubectl get "+pods+" --output name)")
			return finalError{fmt.Errorf("it crashed:\n\n%s", log)}
		case ready != "true":
			readySince = time.Time{}
		case readySince.IsZero():
			readySince = time.Now()
		case time.Since(readySince) > settleTime:
			return nil
		}
		return errors.New("its pod has not become ready")
	})
	if err != nil {
		return fmt.Errorf("kube-proxy on %s did not come back: %w", m.Host.Name, err)
	}
	return nil
}
