package postrender

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"go.yaml.in/yaml/v2"
	"helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/helm/rendered"
	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/redact"
)

// Program is a post-renderer: it reads a manifest from its standard input, and prints the manifest to use instead.
// The SDK's own runner cannot be canceled, has no limits, and repeats the program's messages unredacted.
type Program struct {
	// Path is looked up in PATH unless it has a separator.
	Path string   `json:"binary_path"`
	Args []string `json:"args,omitempty"`
}

const (
	programTimeout = 5 * time.Minute
	// maxMessage is the number of characters that an error shows of the program's standard error.
	maxMessage = 2000
)

var errTooSlow = fmt.Errorf("its run time is %w of %.0f minutes", object.ErrLimit, programTimeout.Minutes())

func (p *Program) run(ctx context.Context, input string, secrets func() []string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, programTimeout, errTooSlow)
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stdout := &limitedBuffer{stop: stop}
	stderr := &limitedBuffer{stop: stop}

	cmd := exec.CommandContext(ctx, filepath.FromSlash(p.Path), p.Args...)
	cmd.Stdin = strings.NewReader(input)
	cmd.Stdout = stdout
	cmd.Stderr = stderr
	cmd.WaitDelay = 5 * time.Second // A script's own child may keep the pipes open after the script was killed.
	err := cmd.Run()
	switch {
	case ctx.Err() != nil:
		return "", fmt.Errorf("%s was stopped: %w", p.Path, context.Cause(ctx))
	case err != nil && cmd.ProcessState == nil:
		return "", fmt.Errorf("%s cannot be started: %w. Check binary_path", p.Path, errors.Unwrap(err))
	case err != nil:
		message := p.redactor(input, secrets()).Redact(stderr.content.String())
		return "", fmt.Errorf("%s failed (%w): %.*s", p.Path, err, maxMessage, strings.TrimSpace(message))
	}
	output := stdout.content.String()
	if err := checkOutput(input, output); err != nil {
		return "", fmt.Errorf("the output of %s: %w", p.Path, err)
	}
	return output, nil
}

// redactor hides the arguments too, because a provider cannot see which of them are sensitive.
func (p *Program) redactor(input string, secrets []string) *redact.Redactor {
	var r redact.Redactor
	for _, value := range secrets {
		r.AddValue(value)
	}
	for _, argument := range p.Args {
		_, value, _ := strings.Cut(argument, "=")
		r.AddValue(argument)
		r.AddValue(value)
	}
	objects, _ := rendered.Objects(input) // Helm has parsed it already.
	for _, content := range objects {
		if content["kind"] == object.Secret.Kind {
			r.AddSensitiveObject(&unstructured.Unstructured{Object: content})
		}
	}
	return &r
}

func checkOutput(input, output string) error {
	if !utf8.ValidString(output) { // The parser would read only the first document of UTF-16.
		return errors.New("it is not UTF-8 text. Make the program print UTF-8")
	}
	var budget manifest.Budget
	documents, _ := rendered.Split(output) // Objects reports the error.
	for _, document := range documents {
		if err := budget.Check("its YAML", []byte(document)); err != nil {
			return err
		}
		if hasUnseparatedValues(document) {
			return errors.New("some of its objects are not separated by a line of ---, so the release would lose " +
				"them. Print YAML documents with LF or CRLF line endings")
		}
	}
	objects, err := rendered.Objects(output)
	if err != nil {
		return fmt.Errorf("%w. Print messages to standard error", err)
	}
	if len(objects) == 0 {
		if given, _ := rendered.Objects(input); len(given) > 0 {
			return errors.New("it has no objects, so the release would lose all of its own. " +
				"The program must print the whole manifest")
		}
	}
	for _, content := range objects {
		if _, isHook := hookAnnotations(content)[release.HookAnnotation]; isHook {
			return fmt.Errorf("%s/%s has the annotation %s, but a post-renderer cannot add a hook. Remove it",
				object.String(content, "kind"), object.String(content, "metadata", "name"), release.HookAnnotation)
		}
	}
	return nil
}

// hasUnseparatedValues reports whether anything follows a document's first value, as in a stream of JSON objects.
// Kubernetes would silently ignore it. This uses the same version of the parser, to accept the same texts.
func hasUnseparatedValues(document string) bool {
	decoder := yaml.NewDecoder(strings.NewReader(document))
	return decoder.Decode(new(any)) == nil && !errors.Is(decoder.Decode(new(any)), io.EOF)
}

// limitedBuffer stops the program once it has printed too much.
type limitedBuffer struct {
	content bytes.Buffer
	stop    context.CancelCauseFunc
}

func (b *limitedBuffer) Write(data []byte) (int, error) {
	if b.content.Len()+len(data) > object.MaxBytes {
		err := fmt.Errorf("its output is %w", object.ErrTooLarge)
		b.stop(err)
		return 0, err
	}
	return b.content.Write(data)
}
