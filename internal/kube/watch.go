package kube

import (
	"context"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
)

const (
	// resync bounds the wait for something that changed beside the object, or on a dead link.
	resync = 15 * time.Second
	// pollInterval is the pace where watching is not allowed, or the watch keeps breaking.
	pollInterval = time.Second
)

// Check judges a version of an object, which is nil if the object does not exist.
// It is called for several objects at once, but never for the same one.
type Check func(ctx context.Context, ref Ref, live *unstructured.Unstructured) (done bool, err error)

// Until watches the targets until check is done with each. The first error ends all the watches.
func (c *Client) Until(ctx context.Context, targets []Target, check Check) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	err := parallel.Each(batches(targets), func(batch []Target) error {
		return eachScope(batch, func(namespace string, targets []Target) error {
			err := c.newWatcher(namespace, targets, check).run(ctx)
			if err != nil && (!isClusterWideTry(namespace, targets) || !cannotList(err)) {
				fail(err)
			}
			return err
		})
	})
	if err != nil {
		return context.Cause(ctx)
	}
	return nil
}

// watcher follows the objects that one list covers.
type watcher struct {
	client   *Client
	resource Resource
	query    Query
	check    Check
	pending  map[Ref]Target
	mayPoll  bool
}

func (c *Client) newWatcher(namespace string, targets []Target, check Check) *watcher {
	first := targets[0]
	w := &watcher{
		client: c, resource: first.Resource, check: check, pending: map[Ref]Target{},
		query: Query{Namespace: namespace, LabelSelector: first.Selector}, mayPoll: !isClusterWideTry(namespace, targets),
	}
	if len(targets) == 1 {
		w.query.LabelSelector, w.query.FieldSelector = "", fields.OneTermEqualSelector("metadata.name", first.Name).String()
	}
	for _, target := range targets {
		w.pending[target.Ref] = target
	}
	return w
}

func (w *watcher) run(ctx context.Context) error {
	for {
		pause := time.After(pollInterval)
		if err := w.round(ctx); err != nil || len(w.pending) == 0 {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-pause:
		}
	}
}

// round reads the present state, then follows changes for as long as the watch lasts.
func (w *watcher) round(ctx context.Context) error {
	list, err := w.client.List(ctx, w.resource, w.query)
	current, watchable := list.byRef(w.resource), err == nil
	if (err == nil && w.query.LabelSelector != "") || (cannotList(err) && w.mayPoll) { // An object may only have lost its label.
		var unlisted map[Ref]*unstructured.Unstructured
		unlisted, err = w.client.Fetch(ctx, w.beyond(current))
		maps.Copy(current, unlisted)
		watchable = watchable && len(unlisted) == 0
	}
	if err != nil {
		return err
	}
	for ref := range w.pending {
		if err := w.see(ctx, ref, current[ref]); err != nil {
			return err
		}
	}
	if !watchable || len(w.pending) == 0 {
		return nil
	}
	return w.follow(ctx, list.ResourceVersion)
}

// beyond returns the pending targets that a list lacks.
func (w *watcher) beyond(listed map[Ref]*unstructured.Unstructured) []Target {
	return slices.DeleteFunc(slices.Collect(maps.Values(w.pending)), func(t Target) bool { return listed[t.Ref] != nil })
}

// follow returns no error for a watch that fails or expires: the next round lists again.
func (w *watcher) follow(ctx context.Context, resourceVersion string) error {
	watchCtx, cancel := context.WithTimeout(ctx, resync)
	defer cancel()
	stream, _ := w.query.on(w.resource.collection(w.client.rest.Get(), w.query.Namespace)).
		Param("watch", "true").Param("resourceVersion", resourceVersion).Watch(watchCtx)
	if stream == nil {
		return nil
	}
	defer stream.Stop()
	for event := range stream.ResultChan() {
		live, ok := event.Object.(*unstructured.Unstructured)
		if !ok || event.Type == watch.Error {
			break
		}
		ref := w.resource.At(live.GetNamespace(), live.GetName())
		if event.Type == watch.Deleted {
			if _, pending := w.pending[ref]; pending && w.query.LabelSelector != "" && live.GetDeletionTimestamp() == nil {
				break // Losing the label looks the same, and the next round tells which it was.
			}
			live = nil
		}
		if err := w.see(ctx, ref, live); err != nil || len(w.pending) == 0 {
			return err
		}
	}
	return nil
}

func (w *watcher) see(ctx context.Context, ref Ref, live *unstructured.Unstructured) error {
	if _, pending := w.pending[ref]; !pending {
		return nil
	}
	done, err := w.check(ctx, ref, live)
	if done {
		delete(w.pending, ref)
	}
	return err
}

// FinalState returns an object as it was when it was deleted, by replaying its changes since a
// version. It is nil if the server no longer has those, or we may not watch.
func (c *Client) FinalState(ctx context.Context, ref Ref, since string) *unstructured.Unstructured {
	ctx, cancel := context.WithTimeout(ctx, resync)
	defer cancel()
	query := Query{FieldSelector: fields.OneTermEqualSelector("metadata.name", ref.Name).String()}
	var final *unstructured.Unstructured
	_ = c.Persist(ctx, func(ctx context.Context) error { // Without an answer there is nothing to return.
		request := query.on(ref.collection(c.rest.Get(), ref.Namespace))
		stream, err := request.Param("watch", "true").Param("resourceVersion", since).Watch(ctx)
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
