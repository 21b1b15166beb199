package rollout

import (
	"context"
	"fmt"
	"sync"

	"golang.org/x/sync/semaphore"
)

// turns lets the nodes of a cluster take turns, in the order in which they ask. After one has failed, none gets a turn.
type turns struct {
	weights *semaphore.Weighted

	mutex sync.Mutex
	// failed is the name of the first node that has failed.
	failed string
	// active has the nodes that may be down because of their turns.
	active map[string]bool
}

const totalWeight = 1 << 30

func newTurns() *turns {
	return &turns{weights: semaphore.NewWeighted(totalWeight), active: map[string]bool{}}
}

// take runs a node's work once it can be one of at most atOnce.
func (t *turns) take(ctx context.Context, nodeName string, atOnce int, work func() error) error {
	weight := int64(totalWeight / atOnce)
	if err := t.weights.Acquire(ctx, weight); err != nil {
		return fmt.Errorf("waiting for the turn of %s: %w", nodeName, err)
	}
	defer t.weights.Release(weight)
	if err := t.checkNoneFailed(nodeName); err != nil {
		return err
	}
	err := work()
	t.mutex.Lock()
	defer t.mutex.Unlock()
	delete(t.active, nodeName)
	if err != nil && t.failed == "" {
		t.failed = nodeName
	}
	return err
}

func (t *turns) checkNoneFailed(nodeName string) error {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.failed == "" {
		return nil
	}
	return fmt.Errorf("%s was left as it is, because the update of %s failed. Fix that, and apply again",
		nodeName, t.failed)
}

// activate counts a node as down, unless that would make more than maxUnavailable. It returns the other nodes that are
// down without a turn, and whether waiting for a turn to end may help.
func (t *turns) activate(nodeName string, nodes []node, maxUnavailable int) (ok bool, down []string, isBusy bool) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	isDownAlready := false
	for _, n := range nodes {
		switch {
		case !n.isUnavailable() || t.active[n.name]:
		case n.name == nodeName:
			isDownAlready = true
		default:
			down = append(down, n.name)
		}
	}
	isBusy = len(t.active) > 0
	ok = isDownAlready || len(down)+len(t.active) < maxUnavailable
	if ok {
		t.active[nodeName] = true
	}
	return ok, down, isBusy
}
