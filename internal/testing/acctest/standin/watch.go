package standin

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
)

// trigger asks for another pass when anything changes that an earlier pass has read.
type trigger struct {
	fired   chan struct{}
	watched sync.Map
	// starting counts the watches that the server has not accepted yet.
	starting atomic.Int64
}

type watchKey struct {
	resource  resource
	namespace string
}

func newTrigger() *trigger { return &trigger{fired: make(chan struct{}, 1)} }

func (t *trigger) fire() {
	select {
	case t.fired <- struct{}{}:
	default:
	}
}

// watch starts to watch a resource, unless it does already. It does not wait, because the server takes seconds to
// accept the first watch of a new CRD.
func (t *trigger) watch(ctx context.Context, client dynamic.Interface, key watchKey) {
	if _, isWatched := t.watched.LoadOrStore(key, true); isWatched {
		return
	}
	t.starting.Add(1)
	go func() {
		defer t.fire() // The next pass starts the watch again.
		defer t.watched.Delete(key)
		events, err := client.Resource(key.resource).Namespace(key.namespace).Watch(ctx, metav1.ListOptions{})
		t.starting.Add(-1)
		if err != nil {
			return
		}
		t.fire() // Something may have changed since the read.
		for range events.ResultChan() {
			t.fire()
		}
	}()
}

// passInterval is the least time between passes. As with a real operator, a test sees the states in between.
const passInterval = 250 * time.Millisecond

// repeat calls pass in the background, whenever the trigger fires, until the test ends.
func (a api) repeat(t *testing.T, pass func()) {
	var running sync.WaitGroup
	running.Go(func() {
		for {
			pass()
			time.Sleep(passInterval)
			if a.trigger.starting.Load() > 0 {
				a.trigger.fire()
			}
			select {
			case <-a.trigger.fired:
			case <-a.watching.Done():
				return
			}
		}
	})
	t.Cleanup(func() {
		a.stopWatching()
		running.Wait()
	})
}
