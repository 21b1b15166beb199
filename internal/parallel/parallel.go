// Package parallel runs the same work on many items at once.
package parallel

import (
	"errors"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

const (
	// workers is enough to hide a distant cluster's latency, and few enough for the server's
	// fairness queues when Terraform runs ten resources at once.
	workers = 32
	// maxFailures stops a fault that every item would meet from being met by every item.
	maxFailures = 10
)

// Each calls work for every item and returns the errors in the items' order. Work that has
// started is always finished, so that its result is known; after many failures no more starts.
func Each[T any](items []T, work func(T) error) error {
	var group errgroup.Group
	group.SetLimit(workers)
	errs := make([]error, len(items))
	var failures atomic.Int32
	for i, item := range items {
		group.Go(func() error {
			if failures.Load() >= maxFailures {
				return nil
			}
			if err := work(item); err != nil && failures.Add(1) <= maxFailures {
				errs[i] = err
			}
			return nil
		})
	}
	return errors.Join(append(errs, group.Wait())...)
}

// GroupBy splits items by key, keeping the order in which keys and items first appear.
func GroupBy[T any, K comparable](items []T, key func(T) K) [][]T {
	var groups [][]T
	positions := map[K]int{}
	for _, item := range items {
		position, ok := positions[key(item)]
		if !ok {
			position = len(groups)
			positions[key(item)] = position
			groups = append(groups, nil)
		}
		groups[position] = append(groups[position], item)
	}
	return groups
}
