package rollout

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

const (
	leaseName = "kubewright-rollout"
	// leaseDuration is how long the Lease must stay unchanged before it counts as left by a killed apply.
	leaseDuration = 45 * time.Second
	renewInterval = 8 * time.Second
)

// lease keeps two applies from changing a cluster's nodes at once. All resources of one apply hold it together.
type lease struct {
	mutex   sync.Mutex
	holders int
	stop    func()
	isLost  atomic.Bool
}

func (c *cluster) holdLease(ctx context.Context, timeout time.Duration) (release func(), _ error) {
	c.lease.mutex.Lock()
	defer c.lease.mutex.Unlock()
	if c.lease.holders == 0 {
		identity := ownership.NewID()
		if err := c.acquireLease(ctx, identity, timeout); err != nil {
			return nil, err
		}
		c.lease.stop = c.keepLease(ctx, identity)
	}
	c.lease.holders++
	return func() {
		c.lease.mutex.Lock()
		defer c.lease.mutex.Unlock()
		c.lease.holders--
		if c.lease.holders == 0 {
			c.lease.stop()
		}
	}, nil
}

var errLeaseHeld = errors.New("another apply is changing this cluster's nodes, and holds the Lease " +
	"kube-system/" + leaseName + ". Apply again when it has ended")

// acquireLease compares no clocks: it watches whether the Lease is still being renewed.
func (c *cluster) acquireLease(ctx context.Context, identity string, timeout time.Duration) error {
	var seenVersion string
	var seenSince time.Time
	return poll(ctx, timeout, func() error {
		started := time.Now()
		output, err := c.kubectl(ctx, "reading the Lease", "kubectl get lease --namespace kube-system "+leaseName+
			` --ignore-not-found --output 'jsonpath={.metadata.resourceVersion} {.spec.holderIdentity}'`)
		if err != nil {
			return finalError{err}
		}
		version, holder, _ := strings.Cut(output, " ")
		// If the read was slow, the API server was probably down for the holder too.
		if version != seenVersion || time.Since(started) > renewInterval {
			seenVersion = version
			seenSince = time.Now()
		}
		if holder != "" && holder != identity && time.Since(seenSince) < leaseDuration {
			return errLeaseHeld
		}
		verb := "replace"
		if version == "" {
			verb = "create"
		}
		script := remote.Script("printf %%s %s | kubectl %s --validate=false --filename -",
			leaseJSON(identity, version), verb)
		_, err = c.kubectl(ctx, "taking the Lease", script)
		if err != nil && !isLostRace(err) {
			return finalError{err}
		}
		return err
	})
}

// isLostRace reports whether kubectl failed because someone else wrote the object first.
func isLostRace(err error) bool {
	return strings.Contains(err.Error(), "(Conflict)") || strings.Contains(err.Error(), "(AlreadyExists)")
}

func leaseJSON(identity, resourceVersion string) string {
	text, _ := json.Marshal(coordinationv1.Lease{ // It always encodes.
		TypeMeta:   metav1.TypeMeta{APIVersion: "coordination.k8s.io/v1", Kind: "Lease"},
		ObjectMeta: metav1.ObjectMeta{Namespace: "kube-system", Name: leaseName, ResourceVersion: resourceVersion},
		Spec: coordinationv1.LeaseSpec{
			HolderIdentity:       &identity,
			LeaseDurationSeconds: new(int32(leaseDuration.Seconds())),
			RenewTime:            new(metav1.NowMicro()),
		},
	})
	return string(text)
}

// keepLease renews the Lease until stop is called, which gives it up. A renewal may fail while an API server restarts.
func (c *cluster) keepLease(ctx context.Context, identity string) (stop func()) {
	ctx = context.WithoutCancel(ctx)
	update := func(field, value string) {
		ctx, cancel := context.WithTimeout(ctx, leaseDuration)
		defer cancel()
		patch := fmt.Sprintf(`[{"op": "test", "path": "/spec/holderIdentity", "value": %q},
			{"op": "replace", "path": "/spec/%s", "value": %q}]`, identity, field, value)
		holder, err := c.tryKubectl(ctx, "updating the Lease", remote.Script(`set -- lease %s --namespace kube-system
kubectl patch "$@" --type json --patch %s >/dev/null || kubectl get "$@" --output 'jsonpath={.spec.holderIdentity}'`,
			leaseName, patch))
		if err == nil && holder != "" && holder != identity {
			c.lease.isLost.Store(true)
		}
	}
	stopping := make(chan struct{})
	var renewals sync.WaitGroup
	renewals.Go(func() {
		for {
			select {
			case <-stopping:
				update("holderIdentity", "")
				return
			case <-time.After(renewInterval):
				update("renewTime", time.Now().UTC().Format(metav1.RFC3339Micro))
			}
		}
	})
	return func() {
		close(stopping)
		renewals.Wait()
	}
}
