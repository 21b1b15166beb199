package kube

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
)

const (
	// With fewer targets than these, a GET for each target is cheaper than a list.
	minTargetsForSelectorList = 3
	minTargetsForMetadataList = 8
	// maxListedPerTarget limits a metadata list, which also returns unrelated objects.
	maxListedPerTarget = 20
)

// GetMany reads the targets and returns the objects that exist. It uses list requests where they are
// allowed and cheaper. An object that a list by selector omits is looked up again by name, because it
// may only have lost its label.
func (c *Client) GetMany(ctx context.Context, targets []Target) (map[Ref]*unstructured.Unstructured, error) {
	f := fetcher{
		client: c,
		found:  map[Ref]*unstructured.Unstructured{},
		absent: map[Ref]bool{},
	}
	if err := listBatches(ctx, targets, f.listBySelector); err != nil {
		return nil, err
	}
	if err := listBatches(ctx, f.remaining(targets), f.findAbsent); err != nil {
		return nil, err
	}
	err := parallel.Each(f.remaining(targets), func(target Target) error {
		live, err := c.Get(ctx, target.Ref)
		if err != nil {
			return fmt.Errorf("reading %s: %w", target.ID(), err)
		}
		f.record(target.Ref, live)
		return nil
	})
	return f.found, err
}

// listBatches calls list for each batch of targets. A denied list is not an error, because the
// remaining targets are read one at a time afterwards.
func listBatches(ctx context.Context, targets []Target, list func(context.Context, batch) error) error {
	return forEachBatch(targets, func(b batch) error {
		err := list(ctx, b)
		if err == nil || (isListDenied(err) && !b.hasFallback) {
			return nil
		}
		return fmt.Errorf("listing %s: %w", b.resource.GroupKind(), err)
	})
}

// fetcher collects the results of concurrent reads.
type fetcher struct {
	client *Client
	mutex  sync.Mutex
	found  map[Ref]*unstructured.Unstructured
	absent map[Ref]bool
}

// record stores an object. A nil object means that it does not exist.
func (f *fetcher) record(ref Ref, live *unstructured.Unstructured) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if live == nil {
		f.absent[ref] = true
	} else {
		f.found[ref] = live
	}
}

// remaining returns the targets that have no result yet.
func (f *fetcher) remaining(targets []Target) []Target {
	return slices.DeleteFunc(slices.Clone(targets), func(t Target) bool {
		return f.found[t.Ref] != nil || f.absent[t.Ref]
	})
}

// listBySelector records the targets that match the batch's label selector.
func (f *fetcher) listBySelector(ctx context.Context, b batch) error {
	if b.selector == "" || len(b.targets) < minTargetsForSelectorList {
		return nil
	}
	list, err := f.client.List(ctx, b.resource, ListOptions{Namespace: b.namespace, LabelSelector: b.selector})
	if err != nil {
		return err
	}
	listed := list.byRef(b.resource)
	for _, target := range b.targets {
		if live := listed[target.Ref]; live != nil {
			f.record(target.Ref, live)
		}
	}
	return nil
}

// findAbsent records the targets that do not exist, using one metadata-only list.
// It records nothing if that list is too long to read in full.
func (f *fetcher) findAbsent(ctx context.Context, b batch) error {
	if len(b.targets) < minTargetsForMetadataList {
		return nil
	}
	list, err := f.client.List(ctx, b.resource, ListOptions{
		Namespace:    b.namespace,
		MetadataOnly: true,
		Limit:        maxListedPerTarget * len(b.targets),
	})
	if err != nil || list.Truncated {
		return err
	}
	listed := list.byRef(b.resource)
	for _, target := range b.targets {
		if listed[target.Ref] == nil {
			f.record(target.Ref, nil)
		}
	}
	return nil
}
