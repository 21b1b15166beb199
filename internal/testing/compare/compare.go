// Package compare installs and upgrades charts and manifests with Kubewright and with helm or kubectl,
// and reports each live field that differs. It also holds each upgrade's plan to what the apply did.
// `make compare` runs it: see docs/guides/fidelity.md.
package compare

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

// Options says what to compare. The programs terraform, helm and kubectl must be on PATH.
type Options struct {
	// Inputs is a folder for ReadInputs.
	Inputs string
	// Seeds adds a chart and a set of manifests of random objects for each seed.
	Seeds []int
	// Only selects cases by name. A case is named NAME, or NAME/FILE for a values file.
	Only *regexp.Regexp
	// ProviderDir is the absolute path of the folder that holds the provider's binary.
	ProviderDir string
	// WorkDir is the absolute path of a folder in which to leave the random inputs.
	WorkDir string
	// Verbose also prints the fields that were found to be random.
	Verbose bool
}

// maxReferenceRuns bounds the search for evidence that a field is random. Each run after the first is made only if
// differences are left. Two mostly suffice, but draws can agree by chance.
const maxReferenceRuns = 4

type comparison struct {
	Options
	server *server
	report *report
}

// Run prints the outcome of each case, and returns an error unless all were compared and are the same.
func Run(ctx context.Context, options Options, out io.Writer) (err error) {
	inputs, err := ReadInputs(options.Inputs)
	if err != nil {
		return err
	}
	c := comparison{Options: options, server: &server{}, report: &report{out: out, verbose: options.Verbose}}
	defer func() { err = errors.Join(err, c.server.stop()) }()
	if err := c.server.start(ctx); err != nil {
		return err
	}
	for _, input := range inputs {
		if err := c.compareInput(ctx, input); err != nil {
			return err
		}
	}
	for _, seed := range options.Seeds {
		for _, format := range []Format{Chart, Manifests} {
			if err := c.compareRandom(ctx, format, seed); err != nil {
				return err
			}
		}
	}
	return c.report.finish()
}

func (c *comparison) compareRandom(ctx context.Context, format Format, seed int) error {
	name := fmt.Sprintf("random-%s-%d", format, seed)
	if !c.Only.MatchString(name) {
		return nil
	}
	if err := c.server.reset(ctx); err != nil {
		return err
	}
	input, err := writeRandomInput(ctx, c.server, filepath.Join(c.WorkDir, name), format, seed)
	if err != nil {
		return fmt.Errorf("generating %s: %w", name, err)
	}
	return c.compareInput(ctx, input)
}

// compareInput runs an input's cases: one with a chart's defaults, and one for each values file.
func (c *comparison) compareInput(ctx context.Context, input Input) error {
	unseen := slices.Clone(input.Expected)
	complete := true
	for _, values := range append([]string{""}, input.Values...) {
		name := path.Join(input.Name, values)
		if !c.Only.MatchString(name) {
			complete = false
			continue
		}
		v, err := c.compareCase(ctx, input, stepsOf(input, values))
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			complete = false
			c.report.failure(name, err)
			continue
		}
		c.report.verdict(name, input, v)
		for _, d := range v.differences {
			unseen = slices.DeleteFunc(unseen, func(e Expectation) bool { return input.covers(e, d) })
		}
	}
	if complete && len(unseen) > 0 {
		f := field{unseen[0].Object, unseen[0].Path}
		err := fmt.Errorf("%s does not differ as its entry says: correct or remove the entry", f)
		c.report.failure(input.Name+"/expected.yaml", err)
	}
	return nil
}

// stepsOf returns a step for each version. A version that lacks the values file gets its defaults.
func stepsOf(input Input, values string) []step {
	steps := make([]step, len(input.Versions))
	for i, dir := range input.Versions {
		steps[i] = step{Name: input.Name, Format: input.Format, Dir: dir, Last: i == len(steps)-1}
		if values != "" {
			steps[i].Values = existing(dir, "ci", values)
		}
	}
	return steps
}

// compareCase runs Kubewright between the first two runs of the reference tool. A value that comes from the clock
// then differs between those two whenever Kubewright's differs from both.
func (c *comparison) compareCase(ctx context.Context, input Input, steps []step) (verdict, error) {
	_, reference := referenceFor(input.Format)
	first, err := c.record(ctx, reference, input, steps)
	if err != nil {
		return verdict{}, fmt.Errorf("nothing to compare with: %w", err)
	}
	ours, err := c.record(ctx, kubewright, input, steps)
	if err != nil {
		return verdict{}, err
	}
	theirs := []run{first}
	for {
		v := judge(ours, theirs)
		if len(theirs) == maxReferenceRuns || !slices.ContainsFunc(v.differences, input.isUnexpected) {
			return v, nil
		}
		again, err := c.record(ctx, reference, input, steps)
		if err != nil {
			return verdict{}, fmt.Errorf("nothing to compare with: %w", err)
		}
		theirs = append(theirs, again)
	}
}

func referenceFor(format Format) (name string, apply tool) {
	if format == Chart {
		return "helm", helm
	}
	return "kubectl", kubectl
}

// record runs the steps with one tool on an empty server.
func (c *comparison) record(ctx context.Context, apply tool, input Input, steps []step) (run, error) {
	if err := c.server.reset(ctx); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "kubewright-compare-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	w := &workspace{dir: dir, server: c.server, providerDir: c.ProviderDir}
	if input.Setup != "" {
		if _, err := w.kubectlApply(ctx, "--filename", input.Setup); err != nil {
			return nil, err
		}
	}
	var result run
	for _, s := range steps {
		if len(result) > 0 {
			// A timestamp in a template must change with each upgrade, however fast the tool is.
			time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
		}
		if err := apply(ctx, w, s); err != nil {
			return nil, fmt.Errorf("version %s: %w", filepath.Base(s.Dir), err)
		}
		objects, err := c.server.objects(ctx)
		if err != nil {
			return nil, err
		}
		state := snapshot{}
		for _, live := range objects {
			state.add(live.Unstructured)
		}
		result = append(result, state)
	}
	return result, nil
}
