package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/redact"
)

// Warning is something that the user should know of an operation that goes ahead.
type Warning struct{ Summary, Detail string }

// RefusalSummary heads a plan's warning of what the same apply may yet put right.
const RefusalSummary = "As the cluster is now, the apply would fail"

// TakenSummary heads a plan's warning of what another resource owns.
const TakenSummary = "Another resource owns this, so the apply will fail unless this plan deletes it first"

const (
	adoptSummary      = "Existing objects will be adopted"
	firstWriteSummary = "This is the first write since the import, so fields that are not declared stay as they are"
	foreignSummary    = "Objects that are no longer this resource's were left alone"
	keptPodsSummary   = "StatefulSets will be recreated, and keep their pods and PVCs"
	leftCRDsSummary   = "The chart's CRDs are left as they are, as this release did not write them last"
	oldClaimsSummary  = "Existing PVCs keep their size and class, so these claim templates change only new ones. " +
		"Delete a PVC that never bound, and its pod, to have it made anew"
	undeclaredSummary    = "Objects of an earlier run are no longer declared, and were left"
	leftoversSummary     = "Undeclared fields that clash with declared ones are removed from these structures"
	patchRemainsSummary  = "Patched fields were left in place, as their objects need them"
	predecessorSummary   = "Objects with the same owner as the imported one will be taken over"
	droppedSummary       = "Objects of an earlier run are no longer declared, and were deleted unless they hold data"
	willResumeSummary    = "A create that did not finish will be resumed"
	recreateSummary      = "Objects will be recreated"
	restartSummary       = "The move will replace pods, as their template differs here"
	resumedSummary       = "Resumed objects that an earlier run left"
	serverWarningSummary = "The API server sent warnings"
	sparedSummary        = "Objects were spared for what they hold"
)

// warnings gathers lines under their summaries, so that a thousand objects make one warning.
type warnings map[string][]string

func (w *warnings) add(summary, line string) {
	if *w == nil {
		*w = warnings{}
	}
	(*w)[summary] = append((*w)[summary], line)
}

func (w warnings) list() (list []Warning) {
	const maxLines = 20
	for _, summary := range slices.Sorted(maps.Keys(w)) {
		lines := slices.Compact(slices.Sorted(slices.Values(w[summary])))
		if more := len(lines) - maxLines; more > 0 && summary != recreateSummary {
			lines = append(lines[:maxLines], fmt.Sprintf("and %d more", more))
		}
		list = append(list, Warning{summary, strings.Join(lines, "\n")})
	}
	return list
}

// objectError is an error about one object, worded for the user.
type objectError struct {
	text string
	// transport is set if no server answered. A server's own error is not kept, as its text may hold values.
	transport error
}

func (e *objectError) Error() string { return e.text }
func (e *objectError) Unwrap() error { return e.transport }

// waitError names its objects itself.
type waitError struct{ error }

// isRefusal reports whether one of our guards has stopped a change. Such an error names its objects itself.
func isRefusal(err error) bool {
	_, losesData := errors.AsType[*deletion.DataLossError](err)
	_, cannotGrow := errors.AsType[*growthError](err)
	return losesData || cannotGrow
}

// failure says which object an error is about, and hides the values in it.
func (r *run) failure(t *task, err error) error {
	_, explained := errors.AsType[*waitError](err)
	if explained || isRefusal(err) {
		return err
	}
	text := err.Error()
	switch _, fromServer := errors.AsType[*apierrors.StatusError](err); {
	case fromServer && r.ShowValues && !t.confidential:
		text = r.hide(t, text)
	case fromServer:
		text = r.hide(t, redact.Rejection(err))
	case errors.Is(err, context.DeadlineExceeded):
		text = "timed out: " + text
	case errors.Is(err, context.Canceled):
		text = "interrupted"
	}
	if t.declared != nil && strings.Contains(text, "quantities must match") {
		text = fmt.Sprintf("not a quantity such as 512Mi or 250m: %s", cmp.Or(strings.Join(object.BadQuantities(t.declared), ", "), text))
	}
	failure := &objectError{text: fmt.Sprintf("%s: %s", t.id, text)}
	if t.origin != "" {
		failure.text = fmt.Sprintf("%s (%s): %s", t.id, t.origin, text)
	}
	if transport, failed := errors.AsType[*url.Error](err); failed {
		failure.transport = transport
	}
	return failure
}

// hide takes the values of a task's object, and of all Secrets beside it, out of others' text.
func (r *run) hide(t *task, text string) string {
	var own redact.Redactor
	switch {
	case t.confidential && t.live != nil:
		own.AddConfidential(t.live)
	case t.confidential || r.ShowValues:
	case t.declared != nil:
		own.Add(t.declared)
	case t.live != nil:
		own.Add(t.live)
	}
	return own.Text(r.secrets().Text(text))
}

func (r *run) collectSecrets() *redact.Redactor {
	var secrets redact.Redactor
	for _, t := range r.tasks {
		if t.confidential && t.declared != nil {
			secrets.AddConfidential(t.declared)
		}
	}
	return &secrets
}
