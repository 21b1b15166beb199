// Package memo remembers the results of slow functions whose inputs cannot be map keys.
package memo

import (
	"reflect"
	"slices"
	"sync"
)

// Table holds a few results by their inputs, which it compares deeply. Neither may be modified once it is in the table.
// The zero value is empty, and a nil Table remembers nothing.
type Table[In, Out any] struct {
	mutex   sync.Mutex
	entries []entry[In, Out]
}

type entry[In, Out any] struct {
	in  In
	out Out
}

// Get returns the result that was last put for the input.
func (t *Table[In, Out]) Get(in In) (out Out, found bool) {
	return t.Find(func(earlier In) bool { return reflect.DeepEqual(earlier, in) })
}

// Find returns the result that was last put for an input that matches.
func (t *Table[In, Out]) Find(matches func(In) bool) (out Out, found bool) {
	if t == nil {
		return out, false
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for _, e := range slices.Backward(t.entries) {
		if matches(e.in) {
			return e.out, true
		}
	}
	return out, false
}

// Put remembers a result.
func (t *Table[In, Out]) Put(in In, out Out) {
	if t == nil {
		return
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.entries = append(t.entries, entry[In, Out]{in, out})
}

// Do returns the remembered result, or else computes it. It does not remember a failure.
func (t *Table[In, Out]) Do(in In, compute func() (Out, error)) (Out, error) {
	if out, found := t.Get(in); found {
		return out, nil
	}
	out, err := compute()
	if err == nil {
		t.Put(in, out)
	}
	return out, err
}
