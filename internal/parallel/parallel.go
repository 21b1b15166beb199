// Package parallel runs a function on many items concurrently.
package parallel

import (
	"errors"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

const (
	// maxWorkers is high enough to hide the latency of a distant cluster, and low enough for the API
	// server's fairness queues when Terraform runs ten resources at once.
	maxWorkers = 32
	// maxFailures stops the work early when every item is likely to fail in the same way.
	maxFailures = 10
)

// Each calls work for every item concurrently, and joins the errors in the order of the items.
// After ten failures it starts no more calls. It always waits for the calls that have started.
func Each[T any](items []T, work func(T) error) error {
	_, err := FlatMap(items, func(item T) ([]struct{}, error) { return nil, work(item) })
	return err
}

// FlatMap is like Each, and also concatenates the results in the order of the items.
// It returns the results even if some calls fail.
func FlatMap[T, R any](items []T, work func(T) ([]R, error)) ([]R, error) {
	var group errgroup.Group
	group.SetLimit(maxWorkers)
	results := make([][]R, len(items))
	errs := make([]error, len(items))
	var failures atomic.Int32
	for i, item := range items {
		group.Go(func() error {
			if failures.Load() >= maxFailures {
				return nil
			}
			result, err := work(item)
			results[i] = result
			if err != nil && failures.Add(1) <= maxFailures {
				errs[i] = err
			}
			return nil
		})
	}
	_ = group.Wait() // The group would keep only the first error, so the errors are in errs.
	return slices.Concat(results...), errors.Join(errs...)
}

// GroupBy groups items by key. Groups and their items keep the order of first appearance.
func GroupBy[T any, K comparable](items []T, keyOf func(T) K) [][]T {
	var groups [][]T
	indexes := map[K]int{}
	for _, item := range items {
		key := keyOf(item)
		index, ok := indexes[key]
		if !ok {
			index = len(groups)
			indexes[key] = index
			groups = append(groups, nil)
		}
		groups[index] = append(groups[index], item)
	}
	return groups
}
