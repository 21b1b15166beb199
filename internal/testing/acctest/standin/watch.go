package standin

import (
	"context"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
)

// trigger asks for another pass when anything changes that an earlier pass has read.
type trigger struct {
	fired   chan struct{}
	watched sync.Map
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

// watch starts to watch a resource, unless it does already. Call it before a read, so that no later change is missed.
func (t *trigger) watch(ctx context.Context, client dynamic.Interface, key watchKey) {
	if _, isWatched := t.watched.LoadOrStore(key, true); isWatched {
		return
	}
	events, err := client.Resource(key.resource).Namespace(key.namespace).Watch(ctx, metav1.ListOptions{})
	go func() {
		defer t.fire() // The next pass starts the watch again.
		defer t.watched.Delete(key)
		if err != nil {
			return
		}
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
