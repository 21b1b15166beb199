// Package enginetest drives the engine with Go calls on a real API server. It stands in for Terraform's
// commands and state, so a test costs milliseconds and not the seconds of a CLI run.
package enginetest

import (
	"cmp"
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/operators"
)

// Resource is one Terraform resource and its state. Each command gets a new engine, as it does in Terraform.
type Resource struct {
	*acctest.Cluster
	// Policy, Ignore and Expectations are the resource's arguments. A test may change them between commands.
	engine.Policy
	Ignore       []engine.Ignore
	Expectations []engine.Expectation
	Timeout      time.Duration

	// Inventory is the resource's state. It is the zero value while the resource is not in state.
	Inventory inventory.Inventory
	// Credentials are what commands connect with.
	Credentials *rest.Config
	// Context is the parent context of commands. Cancel it to simulate Ctrl-C.
	Context context.Context

	t *testing.T
}

// New returns a resource in a new namespace of the shared cluster. The test runs in parallel with the others.
func New(t *testing.T) *Resource {
	t.Helper()
	t.Parallel()
	return On(t, acctest.SharedCluster(t))
}

// On returns a resource with the provider's default arguments.
func On(t *testing.T, cluster *acctest.Cluster) *Resource {
	r := &Resource{
		Cluster:     cluster,
		Policy:      engine.Policy{IfExists: ownership.IfExistsFail, Wait: true},
		Timeout:     2 * time.Minute,
		Credentials: cluster.Config,
		Context:     t.Context(),
		t:           t,
	}
	t.Cleanup(r.deleteClusterScoped)
	return r
}

// deleteClusterScoped deletes the objects that the deletion of the test's namespace would leave behind.
func (r *Resource) deleteClusterScoped() {
	for id, record := range r.Inventory.Records {
		if !record.Namespaced && record.Mode == inventory.Owned {
			r.Delete(id.String())
		}
	}
}

// Another returns a second resource in the same namespace, as in another state.
func (r *Resource) Another() *Resource { return On(r.t, r.Cluster) }

// ThroughProxy sends the requests of later commands through a proxy that records them and can inject faults.
func (r *Resource) ThroughProxy() *acctest.Proxy {
	proxy := r.NewProxy()
	r.Credentials = &rest.Config{Host: proxy.URL, TLSClientConfig: rest.TLSClientConfig{CAData: []byte(proxy.CA)}}
	return proxy
}

// Engine returns the engine for one command.
func (r *Resource) Engine() *engine.Engine {
	r.t.Helper()
	client, err := kube.NewClient(rest.CopyConfig(r.Credentials))
	require.NoError(r.t, err)
	return engine.New(client, operators.Known)
}

// Declare returns the declaration of YAML documents, in which $NS stands for the test's namespace.
func (r *Resource) Declare(documents ...string) engine.Declaration {
	r.t.Helper()
	declaration := engine.Declaration{
		Policy:       r.Policy,
		Namespace:    r.Namespace,
		Ignore:       r.Ignore,
		Expectations: r.Expectations,
	}
	if len(documents) > 0 {
		parsed, err := manifest.FromYAML("test.yaml", r.Expand(strings.Join(documents, "\n---\n")), nil)
		require.NoError(r.t, err)
		declaration.Objects = engine.Objects(parsed...)
	}
	return declaration
}

// Save stores an inventory as private state would, so that fields that are not encoded are lost.
func (r *Resource) Save(inv inventory.Inventory) {
	r.t.Helper()
	stored, err := inv.Encode()
	require.NoError(r.t, err)
	r.Inventory, err = inventory.Decode(inv.Owner, stored)
	require.NoError(r.t, err)
}

// SaveApplied stores the inventory that an apply returned, unless a failed create must save no state.
func (r *Resource) SaveApplied(inv inventory.Inventory) {
	r.t.Helper()
	if r.Inventory.Owner != "" || !inv.Unfinished || len(inv.Records) > 0 {
		r.Save(inv)
	}
}

// Refresh updates the state, and reports the drift.
func (r *Resource) Refresh() Report {
	r.t.Helper()
	report := r.NewReport()
	r.refresh(r.Engine(), &report)
	return report.Succeeded()
}

func (r *Resource) refresh(e *engine.Engine, report *Report) {
	if r.Inventory.Owner == "" {
		return
	}
	var result engine.Result
	result, report.Drift, report.Err = e.Refresh(r.Context, r.Inventory, r.Policy)
	if report.Err == nil {
		r.SaveRefreshed(result.Inventory, report.Drift)
	}
}

// SaveRefreshed stores the result of a refresh.
func (r *Resource) SaveRefreshed(inv inventory.Inventory, findings []drift.Finding) {
	r.t.Helper()
	inv.Drifted = drift.Objects(findings)
	r.Save(inv)
}

// TryPlan refreshes and plans the documents.
func (r *Resource) TryPlan(documents ...string) Report {
	r.t.Helper()
	report := r.NewReport()
	r.plan(r.Engine(), documents, &report)
	return report
}

func (r *Resource) plan(e *engine.Engine, documents []string, report *Report) {
	r.refresh(e, report)
	if report.Err != nil {
		return
	}
	report.Plan, report.Err = engine.NewPlan(r.Declare(documents...), r.Inventory)
	if report.Err != nil {
		return
	}
	report.Warnings, report.Err = e.Preview(r.Context, report.Plan)
	report.Warnings = append(report.Warnings, e.CheckIgnores(r.Context, report.Plan, r.Ignore)...)
	changes, err := report.Plan.Changes()
	report.Changes = &changes
	report.Err = cmp.Or(report.Err, err)
}

// TryApply refreshes, plans and applies the documents. The report has the warnings of both plan and apply.
func (r *Resource) TryApply(documents ...string) Report {
	r.t.Helper()
	report := r.NewReport()
	r.plan(r.Engine(), documents, &report)
	if report.Err != nil {
		return report
	}
	return r.TryApplyPlanned(report, documents...)
}

// TryApplyPlanned applies a saved plan. The report has the warnings of both plan and apply.
func (r *Resource) TryApplyPlanned(plan Report, documents ...string) Report {
	r.t.Helper()
	declaration := r.Declare(documents...)
	if r.Inventory.Owner != "" {
		declaration.Approved = plan.Changes
	}
	applied := r.TryApplyDeclaration(declaration)
	plan.Warnings = append(plan.Warnings, applied.Warnings...)
	plan.Err = applied.Err
	return plan
}

// TryApplyDeclaration applies without a refresh or a preview.
func (r *Resource) TryApplyDeclaration(declaration engine.Declaration) Report {
	r.t.Helper()
	report := r.NewReport()
	report.Plan, report.Err = engine.NewPlan(declaration, r.Inventory)
	if report.Err != nil {
		return report
	}
	ctx, cancel := context.WithTimeout(r.Context, r.Timeout)
	defer cancel()
	result, err := r.Engine().Apply(ctx, report.Plan)
	r.SaveApplied(result.Inventory)
	report.Warnings = result.Warnings
	report.Err = err
	return report
}

// Apply must succeed, and the plan after it must be empty.
func (r *Resource) Apply(documents ...string) Report {
	r.t.Helper()
	report := r.TryApply(documents...).Succeeded()
	applied := r.Inventory
	r.PlanIsEmpty(documents...)
	require.Equal(r.t, applied, r.Inventory, "plan -refresh-only would not be quiet")
	return report
}

// PlanIsEmpty fails the test if there is drift, or the documents differ from those last applied.
func (r *Resource) PlanIsEmpty(documents ...string) {
	r.t.Helper()
	report := r.TryPlan(documents...).Succeeded()
	require.Empty(r.t, report.Drift)
	report.Plans()
	require.False(r.t, slices.ContainsFunc(report.Plan.IDs(), report.Plan.IsChanged), "a manifest has changed")
}

// TryDestroy previews and destroys. The report has the warnings of both.
func (r *Resource) TryDestroy() Report {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.Context, r.Timeout)
	defer cancel()
	e := r.Engine()
	defer e.Siblings().BeginDestroy()()
	report := r.NewReport()
	report.Warnings = e.PreviewDestroy(ctx, r.Inventory, r.Policy)
	inv, err := e.FindOrphans(ctx, r.Inventory)
	if err == nil {
		var result engine.Result
		result, err = e.Destroy(ctx, inv, r.Policy)
		report.Warnings = append(report.Warnings, result.Warnings...)
	}
	if err == nil {
		r.Inventory = inventory.Inventory{}
	}
	report.Err = err
	return report
}

// Destroy must succeed.
func (r *Resource) Destroy() Report {
	r.t.Helper()
	return r.TryDestroy().Succeeded()
}

// KillAt simulates an apply that is killed right after the first write that matches. The server handles
// that write, no later request reaches it, and no state is saved.
func (r *Resource) KillAt(matches func(*http.Request) bool, documents ...string) {
	r.t.Helper()
	killed := *r
	ctx, kill := context.WithCancel(r.Context)
	defer kill()
	killed.Context = ctx
	killed.ThroughProxy().Intercept(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		switch {
		case ctx.Err() != nil:
			acctest.WriteAPIError(w, http.StatusBadRequest)
		case acctest.IsWrite(request) && matches(request):
			next.ServeHTTP(httptest.NewRecorder(), request)
			kill()
			acctest.WriteAPIError(w, http.StatusBadRequest)
		default:
			next.ServeHTTP(w, request)
		}
	})
	report := killed.TryApply(documents...)
	require.Error(r.t, ctx.Err(), "no write matched:\n%s", report)
}

// StartApply runs TryApply in the background. The returned function waits for the report.
func (r *Resource) StartApply(documents ...string) (wait func() Report) {
	done := make(chan Report, 1)
	go func() {
		defer close(done)
		done <- r.TryApply(documents...)
	}()
	return func() Report {
		r.t.Helper()
		report, finished := <-done
		require.True(r.t, finished, "the apply stopped the test")
		return report
	}
}
