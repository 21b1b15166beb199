package rollout

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/kubeadm"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// cluster is what the resources of one apply share about a cluster.
type cluster struct {
	caCertHash string
	hosts      []*remote.Host
	turns      *turns
	lease      lease

	mutex sync.Mutex
	// members is nil until it is needed. Its versions may be outdated.
	members []kubeadm.Member

	// reconnected is when all clients will have noticed the last restart of a control plane.
	reconnected time.Time

	// vms are those that the first refresh of a node found.
	vms     []VM
	listVMs sync.Once
	// drained has a key for each node whose drain has begun.
	drained sync.Map

	// results has a function for each call of once.
	results sync.Map
}

// clusters is keyed by the hash of the CA. A provider's process serves one apply.
var clusters sync.Map

func clusterOf(caCertHash string, n kubeadm.Node) *cluster {
	hosts := append([]*remote.Host{n.Host}, n.Others...)
	c, _ := clusters.LoadOrStore(caCertHash, &cluster{caCertHash: caCertHash, hosts: hosts, turns: newTurns()})
	return c.(*cluster)
}

// once runs work for the first resource that asks for it, and gives all others the same result.
func (c *cluster) once(name string, work func() error) error {
	result, _ := c.results.LoadOrStore(name, sync.OnceValue(work))
	return result.(func() error)()
}

// knownMembers returns the nodes among the provider's hosts. It looks for them again only if one that is needed may
// have joined since.
func (c *cluster) knownMembers(ctx context.Context, isNeeded func(kubeadm.Member) bool) []kubeadm.Member {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !slices.ContainsFunc(c.members, isNeeded) {
		c.members = kubeadm.FindMembers(ctx, c.hosts, c.caCertHash)
	}
	return slices.DeleteFunc(slices.Clone(c.members), func(m kubeadm.Member) bool { return !isNeeded(m) })
}

func (c *cluster) controlPlanes(ctx context.Context) []kubeadm.Member {
	return c.knownMembers(ctx, func(m kubeadm.Member) bool { return m.IsControlPlane })
}

func (c *cluster) find(ctx context.Context, nodeName string) (_ kubeadm.Member, found bool) {
	members := c.knownMembers(ctx, func(m kubeadm.Member) bool { return m.NodeName == nodeName })
	if len(members) == 0 {
		return kubeadm.Member{}, false
	}
	return members[0], true
}

// member returns a node as it is now.
func (c *cluster) member(ctx context.Context, nodeName string) (kubeadm.Member, error) {
	m, found := c.find(ctx, nodeName)
	if !found {
		return m, fmt.Errorf("the node %s is none of the provider's hosts that answer. Make it reachable, and list it "+
			"in hosts. If it was lost or reset, remove its resource for this apply, and add it again afterwards",
			nodeName)
	}
	return kubeadm.InspectMember(ctx, m.Host, m.Identity)
}

// apiTimeout allows for the restart of a cluster's only API server, or its only etcd.
const apiTimeout = 3 * time.Minute

var errNoAPIServer = errors.New("no API server of the cluster is ready")

// kubectl runs a script that uses kubectl on a control plane whose API server is ready. It waits for there to be one.
func (c *cluster) kubectl(ctx context.Context, title, script string) (output string, err error) {
	if len(c.controlPlanes(ctx)) == 0 {
		return "", errors.New("none of the provider's hosts that answer is a control plane of this cluster")
	}
	budgetFor := func(err error) time.Duration {
		if errors.Is(err, errNoAPIServer) {
			return apiTimeout
		}
		return 0
	}
	err = kube.Retry(ctx, budgetFor, func() (err error) {
		output, err = c.tryKubectl(ctx, title, script)
		return err
	})
	return output, err
}

// notReadyCode is EX_TEMPFAIL.
const notReadyCode = 75

func (c *cluster) tryKubectl(ctx context.Context, title, script string) (string, error) {
	// A script that fails because its API server has gone down meanwhile is tried again, too.
	script = fmt.Sprintf(`is_ready() { kubectl get --raw /readyz --request-timeout 5s >/dev/null 2>&1; }
is_ready || exit %[1]d
set +e
(set -e; %[2]s
)
code=$?
[ $code = 0 ] || is_ready || exit %[1]d
exit $code`, notReadyCode, script)
	errs := []error{errNoAPIServer}
	for _, m := range c.controlPlanes(ctx) {
		output, err := m.RunAsAdmin(remote.WithShortConnectTimeout(ctx), title, script)
		exit, hasExited := errors.AsType[*remote.ExitError](err)
		switch {
		case err == nil, hasExited && exit.Code != notReadyCode:
			return output, err
		case !hasExited:
			errs = append(errs, err)
		}
	}
	return "", errors.Join(errs...)
}

// reconnectTime is how long client-go may take to notice a dead connection. One to a virtual IP is not closed when the
// address moves.
const reconnectTime = 45 * time.Second

func (c *cluster) noteControlPlaneRestart() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.reconnected = time.Now().Add(reconnectTime)
}

// waitForClients delays a drain until clients have reconnected after a control plane's restart. A kube-proxy whose
// watch is dead would go on sending to the evicted pods.
func (c *cluster) waitForClients(ctx context.Context) {
	c.mutex.Lock()
	remaining := time.Until(c.reconnected)
	c.mutex.Unlock()
	select {
	case <-ctx.Done():
	case <-time.After(remaining):
	}
}

const pollInterval = 2 * time.Second

// finalError ends a poll at once.
type finalError struct{ error }

// poll repeats a check until it succeeds. After the timeout, it returns the check's last error.
func poll(ctx context.Context, timeout time.Duration, check func() error) error {
	deadline := time.Now().Add(timeout)
	for {
		err := check()
		if final, ok := errors.AsType[finalError](err); ok {
			return final.error
		}
		if err == nil || time.Now().After(deadline) {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(pollInterval):
		}
	}
}

// cleanupContext is for putting things back, which must also happen after an interrupt or a timeout.
func cleanupContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), 2*componentTimeout)
}
