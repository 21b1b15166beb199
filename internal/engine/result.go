package engine

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Result is the outcome of an operation, whether or not it succeeded.
type Result struct {
	Inventory inventory.Inventory
	Live      Snapshot
	Warnings  []Warning
	// SkipTaint is true if an apply created a volume or adopted an object. A failed create must then save
	// no state, because Terraform would taint the resource and later delete those objects.
	SkipTaint bool
}

// Snapshot holds live objects under their names in the inventory.
type Snapshot map[object.ID]*unstructured.Unstructured

// Add accumulates the result of a later step of the same operation.
func (r *Result) Add(next Result) {
	r.Inventory = next.Inventory
	r.Live = next.Live
	r.SkipTaint = r.SkipTaint || next.SkipTaint
	r.Warn(next.Warnings...)
}

// Warn adds warnings to the result, and skips duplicates.
func (r *Result) Warn(warnings ...Warning) {
	for _, warning := range warnings {
		if !slices.Contains(r.Warnings, warning) {
			r.Warnings = append(r.Warnings, warning)
		}
	}
}

// NoStateError tells the user what a failed create has left on the cluster without saving state.
func NoStateError(left string) error {
	return fmt.Errorf("no state was saved, so that the next apply resumes this create instead of deleting its "+
		"objects. Until then, a destroy does not find %s", left)
}

// Warning is something that the user should know about an operation that goes ahead.
type Warning struct{ Summary, Detail string }

// About adds a name to the summary. Terraform shows only one of the warnings that have the same summary.
func (w Warning) About(name string) Warning {
	w.Summary += " (" + name + ")"
	return w
}

// The summaries of warnings that other packages give too.
const (
	// WouldFailSummary is for a failure that an earlier resource of the same apply may still prevent.
	WouldFailSummary = "As the cluster is now, the apply would fail"
	// TakenSummary is for an object that another resource owns.
	TakenSummary = "Another resource owns this, so the apply will fail unless this plan deletes it first"
	// UnprunedSummary is for the objects that a failed apply has yet to prune.
	UnprunedSummary = "Objects that are no longer declared stay until an apply succeeds. " +
		"If one is in the way of its replacement, delete it and apply again"
)

// The summaries of a plan's warnings.
const (
	adoptSummary            = "Existing objects will be adopted"
	firstWriteSummary       = "This is the first apply since the import, so undeclared fields stay as they are"
	keptPodsSummary         = "StatefulSets will be recreated, and keep their pods and PVCs"
	outdatedSummary         = "An earlier version of the provider left objects different from their manifests"
	predecessorSummary      = "Objects with the same owner as the imported one will be taken over"
	recreateSummary         = "Objects will be recreated"
	removeUndeclaredSummary = "Fields that were added by hand will be removed"
	restartSummary          = "The first apply will replace pods, because their live template differs in these fields"
	overwriteSummary        = "The first apply will change these live fields"
	willResumeSummary       = "A create that did not finish will be resumed"
)

// The summaries of the warnings of an apply or a destroy. A plan may give them too.
const (
	conflictsSummary     = "Undeclared fields that conflict with declared ones are removed from these paths"
	directivesSummary    = "As in Helm 3, an update does not change the parts that are marked with $patch"
	droppedSummary       = "Objects of an earlier run are no longer declared, and were deleted unless they hold data"
	keptReplicasSummary  = "Undeclared replicas were left as they are, because listing autoscalers is forbidden"
	leftCRDsSummary      = "The chart's CRDs are left as they are, because this release did not write them last"
	notOwnedSummary      = "Objects that this resource no longer owns were left alone"
	patchRemainsSummary  = "Patched fields were left in place, because their objects are invalid without them"
	resumedSummary       = "Resumed objects that an earlier run left"
	serverWarningSummary = "The API server sent warnings"
	sparedSummary        = "Objects were not deleted because of what they hold"
	undeclaredSummary    = "Objects of an earlier run are no longer declared, and were left"
	oldPVCsSummary       = "Existing PVCs keep their size and class, so these volumeClaimTemplates affect only " +
		"new PVCs. To recreate a PVC that never bound, delete it and its pod"
)

// warningLines groups lines by summary, so that a thousand objects give one warning.
type warningLines map[string][]warningLine

type warningLine struct {
	text string
	// subject is set in a plan. The summary then names it, because Terraform shows only one of the warnings that have
	// the same summary.
	subject *object.ID
}

const maxWarningLines = 20

func (w warningLines) warnings() (warnings []Warning) {
	for _, summary := range slices.Sorted(maps.Keys(w)) {
		slices.SortFunc(w[summary], func(a, b warningLine) int { return strings.Compare(a.text, b.text) })
		var lines []string
		for _, line := range w[summary] {
			lines = append(lines, line.text)
		}
		lines = slices.Compact(lines)
		warning := Warning{Summary: summary}
		if first := w[summary][0].subject; first != nil && len(lines) > 1 {
			warning = warning.About(first.String() + " and others")
		} else if first != nil {
			warning = warning.About(first.String())
		}
		if more := len(lines) - maxWarningLines; more > 0 {
			lines = append(lines[:maxWarningLines], fmt.Sprintf("and %d more", more))
		}
		warning.Detail = strings.Join(lines, "\n")
		warnings = append(warnings, warning)
	}
	return warnings
}
