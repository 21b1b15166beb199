// Package simulate renders a chart for a plan. The result depends only on the input, because Terraform's two plans for
// one change must agree: the cluster's answers come from state, and random values, times and Secrets are stand-ins.
//
// There are two variants of every stand-in. Whatever differs between the two renders is known only after apply.
package simulate

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/release"

	"github.com/kubewright/terraform-provider-kubewright/internal/memo"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/worker"
)

// Input is everything that a render depends on.
type Input struct {
	Files           []*loader.BufferedFile
	Values          map[string]any
	Name, Namespace string
	Revision        int
	IsUpgrade       bool

	Answers
	// CRDVersions are what the chart's own CRDs add to .Capabilities.APIVersions.
	CRDVersions []string
	Variant     Variant
	// Optimistic assumes that the cluster has every API and object for which there is no answer.
	Optimistic bool
	// WithNotes also renders NOTES.txt, where many charts check their values.
	WithNotes bool
	// Lenient renders as much as it can. It ignores fail and required, skips templates that fail otherwise, and looks
	// nothing up. The manifest then includes the hooks, and may have invalid documents.
	Lenient bool

	// Cache may be nil.
	Cache *Cache `cbor:"-"`
}

// Cache holds the outputs of earlier renders.
type Cache = memo.Table[Input, Output]

// Variant selects one of the two sets of stand-ins.
type Variant int

// The values of Variant.
const (
	First Variant = iota
	Second
)

// pick returns the value for the variant.
func pick[T any](v Variant, first, second T) T {
	if v == First {
		return first
	}
	return second
}

// Output is the result of a render, which may have failed.
type Output struct {
	Manifest string
	Hooks    []*release.Hook
	// Error is the chart's error. It must not be shown, because it may quote any value.
	Error string

	// Asked lists the lookups, and Unanswered those for which the input had no answer.
	Asked, Unanswered []Query
	// UsedStandIns is true if the other variant may render something else.
	UsedStandIns bool
	// Lacked is true if the chart asked for an API or an object that was not there.
	Lacked bool
}

// job runs in a child process, which limits its memory and lets it replace the template functions.
var job = worker.NewJob("simulate", renderInChild)

func init() { job.ServeIfChild() }

// Timeout stops an endless loop that allocates no memory. It allows for many lookups over a slow link.
const Timeout = 5 * time.Minute

// ErrTooSlow is the error of a render that has reached Timeout.
var ErrTooSlow = fmt.Errorf("its render time is %w of %.0f minutes", object.ErrLimit, Timeout.Minutes())

// Render renders a chart. Its error is only for a render that could not be carried out. The output's hooks must not be
// modified.
func Render(ctx context.Context, in Input) (Output, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, Timeout, ErrTooSlow)
	defer cancel()
	cache := in.Cache
	in.Cache = nil
	if in.Lenient {
		in.Lookups = nil
	}
	return cache.Do(in, func() (Output, error) { return job.Call(ctx, in, nil) })
}

// Ask renders a chart with real answers. It adds to the input's answers until the chart asks nothing new, because one
// answer may lead to another lookup.
func Ask(ctx context.Context, in *Input, fetch func([]Query) []Lookup) (Output, error) {
	const maxRounds = 5
	tried := likelyQueries(*in)
	if len(tried) > 0 {
		in.Lookups = append(in.Lookups, fetch(tried)...)
	}
	for round := 1; ; round++ {
		out, err := Render(ctx, *in)
		open := slices.DeleteFunc(slices.Clone(out.Unanswered), func(q Query) bool { return slices.Contains(tried, q) })
		if err != nil || len(open) == 0 || round == maxRounds {
			return out, err
		}
		tried = append(tried, open...)
		in.Lookups = append(in.Lookups, fetch(open)...)
	}
}

// likelyQueries returns the lookups of an earlier render with the same values, except those that the input answers.
// Answering them first saves a render.
func likelyQueries(in Input) []Query {
	earlier, _ := in.Cache.Find(func(other Input) bool {
		return other.Variant == in.Variant && !other.Optimistic && !other.Lenient &&
			reflect.DeepEqual(other.Values, in.Values)
	})
	return slices.DeleteFunc(slices.Clone(earlier.Asked), func(query Query) bool {
		return slices.ContainsFunc(in.Lookups, func(lookup Lookup) bool { return lookup.Query == query })
	})
}
