package compare

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
)

// report prints the outcome of each case as soon as it is known.
type report struct {
	out            io.Writer
	verbose        bool
	passed, failed int
}

func (r *report) failure(name string, err error) {
	r.failed++
	fmt.Fprintf(r.out, "FAIL  %s\n  %s\n", name, strings.ReplaceAll(err.Error(), "\n", "\n  "))
}

func (r *report) verdict(name string, input Input, v verdict) {
	status := "ok"
	if slices.ContainsFunc(v.differences, input.isUnexpected) {
		status = "FAIL"
		r.failed++
	} else {
		r.passed++
	}
	fmt.Fprintf(r.out, "%-4s  %s: %d fields of %d objects in %d versions\n",
		status, name, v.fields, v.objects, len(input.Versions))
	reference, _ := referenceFor(input.Format)
	for _, d := range v.differences {
		fmt.Fprintf(r.out, "  %s  %s\n", filepath.Base(input.Versions[d.step]), d.field)
		fmt.Fprintf(r.out, "    %-11s %s\n    %-11s %s\n", reference+":", d.theirs, "kubewright:", d.ours)
		if reason := input.reasonFor(d); reason != "" {
			fmt.Fprintf(r.out, "    %-11s %s\n", "expected:", reason)
		}
	}
	if r.verbose {
		r.listRandom(v)
	}
}

func (r *report) listRandom(v verdict) {
	var lines []string
	for f := range v.random {
		if f.path != uidPath {
			lines = append(lines, fmt.Sprintf("  random  %s\n", f))
		}
	}
	slices.Sort(lines)
	fmt.Fprint(r.out, strings.Join(lines, ""))
}

func (r *report) finish() error {
	switch {
	case r.failed > 0:
		return fmt.Errorf("%d of %d cases failed", r.failed, r.passed+r.failed)
	case r.passed == 0:
		return errors.New("the filter matches no case")
	}
	fmt.Fprintf(r.out, "All %d cases passed.\n", r.passed)
	return nil
}

// reasonFor returns why a difference is intended, or "" if it is not.
func (input Input) reasonFor(d difference) string {
	for _, e := range input.Expected {
		if input.covers(e, d) {
			return e.Reason
		}
	}
	return ""
}

func (input Input) isUnexpected(d difference) bool { return input.reasonFor(d) == "" }
