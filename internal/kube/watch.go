package kube

import (
	"context"
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

const (
	// resyncPeriod limits each watch. Listing again recovers from a dead connection, and reruns checks
	// that depend on other objects.
	resyncPeriod = 15 * time.Second
	// pollInterval is the time between lists when watching is forbidden or the watch keeps failing.
	pollInterval = time.Second
)

// CheckFunc reports whether the wait for an object is over. The object is nil if it does not exist.
// Calls for different objects may be concurrent, but calls for the same object never are.
type CheckFunc func(ctx context.Context, ref Ref, live *unstructured.Unstructured) (done bool, err error)

// WaitUntil watches the targets until check returns true for each of them. It polls if watching is forbidden.
// The first error stops all the watches.
func (c *Client) WaitUntil(ctx context.Context, targets []Target, check CheckFunc) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	err := forEachBatch(targets, func(b batch) error {
		err := wait.PollUntilContextCancel(ctx, pollInterval, true, c.newWatcher(b, check).listAndWatch)
		willFallBack := b.hasFallback && isListDenied(err)
		if err != nil && !willFallBack {
			cancel(err)
		}
		return err
	})
	if err != nil {
		return context.Cause(ctx)
	}
	return nil
}

// watcher waits for the targets of one batch.
type watcher struct {
	client  *Client
	batch   batch
	query   ListOptions
	check   CheckFunc
	pending map[Ref]Target
}

func (c *Client) newWatcher(b batch, check CheckFunc) *watcher {
	query := ListOptions{Namespace: b.namespace, LabelSelector: b.selector}
	if len(b.targets) == 1 {
		query = queryByName(b.targets[0].Ref)
	}
	pending := make(map[Ref]Target, len(b.targets))
	for _, target := range b.targets {
		pending[target.Ref] = target
	}
	return &watcher{client: c, batch: b, query: query, check: check, pending: pending}
}

func queryByName(ref Ref) ListOptions {
	return ListOptions{
		Namespace:     ref.Namespace,
		FieldSelector: fields.OneTermEqualSelector("metadata.name", ref.Name).String(),
	}
}

// listAndWatch checks the current state of the pending targets, and then each change until the watch ends.
func (w *watcher) listAndWatch(ctx context.Context) (done bool, err error) {
	current, err := w.readPending(ctx)
	if err != nil {
		return false, err
	}
	for ref := range w.pending {
		if err := w.observe(ctx, ref, current.objects[ref]); err != nil {
			return false, err
		}
	}
	if current.watchable && len(w.pending) > 0 {
		err = w.watch(ctx, current.resourceVersion)
	}
	return len(w.pending) == 0, err
}

// snapshot is the state of a watcher's targets at one time.
type snapshot struct {
	objects         map[Ref]*unstructured.Unstructured
	resourceVersion string
	// watchable means that a watch from resourceVersion would report the changes of every pending target.
	watchable bool
}

func (w *watcher) readPending(ctx context.Context) (snapshot, error) {
	list, err := w.client.List(ctx, w.batch.resource, w.query)
	if err != nil && (!isListDenied(err) || w.batch.hasFallback) {
		return snapshot{}, err
	}
	current := snapshot{
		objects:         list.byRef(w.batch.resource),
		resourceVersion: list.ResourceVersion,
		watchable:       err == nil,
	}
	if current.watchable && w.query.LabelSelector == "" {
		return current, nil
	}

	// The list was denied, or it may have omitted objects that only lost their label.
	var missing []Target
	for ref, target := range w.pending {
		if current.objects[ref] == nil {
			missing = append(missing, target)
		}
	}
	unlisted, err := w.client.GetMany(ctx, missing)
	if len(unlisted) > 0 {
		maps.Copy(current.objects, unlisted)
		current.watchable = false
	}
	return current, err
}

// watch checks each change after resourceVersion. A watch that fails or expires is not an error,
// because the caller lists again.
func (w *watcher) watch(ctx context.Context, resourceVersion string) error {
	watchCtx, cancel := context.WithTimeout(ctx, resyncPeriod)
	defer cancel()
	stream, err := w.client.startWatch(watchCtx, w.batch.resource, w.query, resourceVersion)
	if err != nil {
		return nil
	}
	defer stream.Stop()
	for event := range stream.ResultChan() {
		live, ok := event.Object.(*unstructured.Unstructured)
		if !ok || event.Type == watch.Error {
			return nil
		}
		ref := w.batch.resource.At(live.GetNamespace(), live.GetName())
		if _, ok := w.pending[ref]; !ok {
			continue
		}
		if event.Type == watch.Deleted {
			if w.query.LabelSelector != "" && !object.IsTerminating(live) {
				return nil // Removing the label sends the same event. The next list shows which happened.
			}
			live = nil
		}
		err := w.observe(ctx, ref, live)
		if err != nil || len(w.pending) == 0 {
			return err
		}
	}
	return nil
}

// observe runs the check on a pending target, and stops tracking the target if it is done.
func (w *watcher) observe(ctx context.Context, ref Ref, live *unstructured.Unstructured) error {
	done, err := w.check(ctx, ref, live)
	if done {
		delete(w.pending, ref)
	}
	return err
}

func (c *Client) startWatch(
	ctx context.Context, resource Resource, query ListOptions, resourceVersion string,
) (watch.Interface, error) {
	return c.listRequest(resource, query).Param("watch", "true").Param("resourceVersion", resourceVersion).Watch(ctx)
}

// FinalState returns a deleted object as it was at deletion, by replaying its events after a resource
// version. It returns nil if the server no longer has those events or watching is forbidden.
func (c *Client) FinalState(ctx context.Context, ref Ref, since string) *unstructured.Unstructured {
	ctx, cancel := context.WithTimeout(ctx, resyncPeriod)
	defer cancel()
	var final *unstructured.Unstructured
	_ = c.RetryRequest(ctx, func(ctx context.Context) error { // Any failure means that the state is unknown.
		stream, err := c.startWatch(ctx, ref.Resource, queryByName(ref), since)
		if err != nil {
			return err
		}
		defer stream.Stop()
		for event := range stream.ResultChan() {
			if event.Type == watch.Deleted {
				final, _ = event.Object.(*unstructured.Unstructured)
				break
			}
		}
		return nil
	})
	return final
}
