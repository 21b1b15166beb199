package typed

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/wait"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/redact"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// Scope gives a Reconciler the cluster, the resource's policy and the resource's inventory for one operation.
type Scope struct {
	*engine.Engine
	engine.Policy
	// Ignore is the user's ignore_fields.
	Ignore []engine.Ignore
	// Prior is the inventory from before the operation.
	Prior inventory.Inventory
	// Inventory is the current inventory. It equals Prior until the objects are applied.
	Inventory inventory.Inventory
	// Planning is true during a plan or an import, when nothing may be written or waited for.
	Planning bool
	// Warnings are shown to the user when the operation ends.
	Warnings []engine.Warning
	// Observations are what Observe has found that the next plan needs. Each becomes its object's Record.Observation.
	Observations map[object.ID]string
	// Hosts looks up a host in the provider's configuration.
	Hosts func(name string) (*remote.Host, error)
	// OnProgress, if set, shows a message to the user at once. Only actions can do that.
	OnProgress func(message string)

	// preferredVersions maps a schema.GroupKind to the API version in which it is read.
	preferredVersions sync.Map
	// seenInPlan maps a kube.Ref to the result of reading it while Planning is true.
	seenInPlan sync.Map
}

// RecordObservations replaces the observations in an inventory's records with the scope's.
func (s *Scope) RecordObservations(inv inventory.Inventory) {
	for id, record := range inv.Records {
		record.Observation = s.Observations[id]
		inv.Records[id] = record
	}
}

// IsBorrowed reports whether if_exists makes the resource only use or patch a live object, instead of owning it. It
// is false for nil, and for an object that the resource created.
func (s *Scope) IsBorrowed(live *unstructured.Unstructured) bool {
	if live == nil || !s.IfExists.Shares() {
		return false
	}
	return !s.Inventory.Owns(live) || s.Inventory.Records[object.IDOf(live)].Imported
}

// WillDelete reports whether a destroy would delete a live object, which may be nil.
func (s *Scope) WillDelete(live *unstructured.Unstructured) bool {
	return live != nil && !s.Keep && s.Inventory.Owns(live)
}

// LeavesDependents reports whether delete_options stops the garbage collector from deleting what an object owns.
func (s *Scope) LeavesDependents() bool {
	return s.DeleteOptions.Propagation == metav1.DeletePropagationOrphan
}

// Warn adds a warning for the user, unless the same warning has been added already.
func (s *Scope) Warn(summary, format string, args ...any) {
	warning := engine.Warning{Summary: summary, Detail: fmt.Sprintf(format, args...)}
	if !slices.Contains(s.Warnings, warning) {
		s.Warnings = append(s.Warnings, warning)
	}
}

// Progressf tells the user what an action is doing.
func (s *Scope) Progressf(format string, args ...any) {
	if s.OnProgress != nil {
		s.OnProgress(fmt.Sprintf(format, args...))
	}
}

// Redact removes an object's values from a controller's message, unless the policy shows values.
func (s *Scope) Redact(live *unstructured.Unstructured, message string) string {
	var redactor redact.Redactor
	if !s.ShowValues {
		redactor.Add(live)
	}
	return redactor.Redact(message)
}

// RetryNotYet retries attempt while it returns a NotYet error, for up to wait.DependencyTimeout. It does not
// retry during a plan.
func (s *Scope) RetryNotYet(ctx context.Context, attempt func() error) error {
	return retryWhile(ctx, func(err error) bool { return IsNotYet(err) && !s.Planning }, attempt)
}

// retryWhile does not use client-go's retry.OnError, which counts attempts instead of time and cannot be canceled.
func retryWhile(ctx context.Context, isRetriable func(error) bool, attempt func() error) error {
	budgetFor := func(err error) time.Duration {
		if isRetriable(err) {
			return wait.DependencyTimeout
		}
		return 0
	}
	return kube.Retry(ctx, budgetFor, attempt)
}
