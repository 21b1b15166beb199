package kube

import (
	"context"
	"fmt"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
)

// Below these counts, separate requests are cheaper than one that covers them all.
const (
	worthListing     = 3
	worthRulingOut   = 8
	worthClusterWide = 4
)

// Target is an object to read or watch, with a label selector that should match it, if any.
type Target struct {
	Ref
	Selector string
}

// batches splits targets into those that one list could cover.
func batches(targets []Target) [][]Target {
	return parallel.GroupBy(targets, func(t Target) Target { return Target{Ref{Resource: t.Resource}, t.Selector} })
}

// eachScope visits a batch namespace by namespace, or all at once if it spans many and we may.
func eachScope(batch []Target, visit func(namespace string, targets []Target) error) error {
	byNamespace := parallel.GroupBy(batch, func(t Target) string { return t.Namespace })
	if len(byNamespace) >= worthClusterWide {
		if err := visit("", batch); !cannotList(err) {
			return err
		}
	}
	return parallel.Each(byNamespace, func(targets []Target) error { return visit(targets[0].Namespace, targets) })
}

// isClusterWideTry reports whether eachScope will go on namespace by namespace if this visit is not allowed.
func isClusterWideTry(namespace string, targets []Target) bool {
	return namespace != targets[0].Namespace
}

func cannotList(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsMethodNotSupported(err)
}

// Fetch returns those of the targets that exist. It lists by selector where that is allowed and
// cheaper, and never takes a miss in such a list for absence: the label may have been removed.
func (c *Client) Fetch(ctx context.Context, targets []Target) (map[Ref]*unstructured.Unstructured, error) {
	f := fetcher{client: c, found: map[Ref]*unstructured.Unstructured{}, absent: map[Ref]bool{}}
	if err := f.byListing(ctx, targets, f.listLabelled); err != nil {
		return nil, err
	}
	if err := f.byListing(ctx, f.unsettled(targets), f.ruleOut); err != nil {
		return nil, err
	}
	err := parallel.Each(f.unsettled(targets), func(target Target) error {
		live, err := c.Get(ctx, target.Ref)
		if err != nil {
			return fmt.Errorf("reading %s: %w", target.ID(), err)
		}
		f.settle(target.Ref, live)
		return nil
	})
	return f.found, err
}

type fetcher struct {
	client *Client
	mutex  sync.Mutex
	found  map[Ref]*unstructured.Unstructured
	absent map[Ref]bool
}

func (f *fetcher) settle(ref Ref, live *unstructured.Unstructured) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if live == nil {
		f.absent[ref] = true
	} else {
		f.found[ref] = live
	}
}

func (f *fetcher) unsettled(targets []Target) []Target {
	return slices.DeleteFunc(slices.Clone(targets), func(t Target) bool { return f.found[t.Ref] != nil || f.absent[t.Ref] })
}

func (f *fetcher) byListing(ctx context.Context, targets []Target, list func(context.Context, string, []Target) error) error {
	return parallel.Each(batches(targets), func(batch []Target) error {
		return eachScope(batch, func(namespace string, targets []Target) error {
			err := list(ctx, namespace, targets)
			if err == nil || (cannotList(err) && !isClusterWideTry(namespace, targets)) {
				return nil // What is not settled is read one by one.
			}
			return fmt.Errorf("listing %s: %w", targets[0].GroupKind(), err)
		})
	})
}

func (f *fetcher) listLabelled(ctx context.Context, namespace string, targets []Target) error {
	if targets[0].Selector == "" || len(targets) < worthListing {
		return nil
	}
	list, err := f.client.List(ctx, targets[0].Resource, Query{Namespace: namespace, LabelSelector: targets[0].Selector})
	listed := list.byRef(targets[0].Resource)
	for _, target := range targets {
		if live := listed[target.Ref]; live != nil {
			f.settle(target.Ref, live)
		}
	}
	return err
}

// ruleOut settles the absence of many objects with one list of names, unless that list is long.
func (f *fetcher) ruleOut(ctx context.Context, namespace string, targets []Target) error {
	if len(targets) < worthRulingOut {
		return nil
	}
	list, err := f.client.List(ctx, targets[0].Resource, Query{Namespace: namespace, MetadataOnly: true, Limit: 20 * len(targets)})
	if err != nil || list.Truncated {
		return err
	}
	listed := list.byRef(targets[0].Resource)
	for _, target := range targets {
		if listed[target.Ref] == nil {
			f.settle(target.Ref, nil)
		}
	}
	return nil
}

func (l List) byRef(resource Resource) map[Ref]*unstructured.Unstructured {
	items := make(map[Ref]*unstructured.Unstructured, len(l.Items))
	for _, item := range l.Items {
		items[resource.At(item.GetNamespace(), item.GetName())] = item
	}
	return items
}
