package openyurt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/explain"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

const (
	// maxExplained is how many nodes an error explains. The others are only named.
	maxExplained = 3
	logLines     = 10
)

// conversionJobs maps a node's name to the Job that converts or reverts it.
type conversionJobs map[string]*unstructured.Unstructured

func listConversionJobs(ctx context.Context, scope *typed.Scope) (conversionJobs, error) {
	list, err := scope.List(ctx, object.Job, kube.ListOptions{LabelSelector: conversionJobLabel})
	jobs := conversionJobs{}
	for _, job := range list {
		if !object.IsTerminating(job) {
			jobs[job.GetLabels()[conversionJobLabel]] = job
		}
	}
	return jobs, err
}

func (jobs conversionJobs) hasFailedOn(node string) bool {
	return jobs[node] != nil && readiness.Evaluate(jobs[node]).State == readiness.Failed
}

// explainConversions returns the error for the conversions that have failed or not finished, or nil if there are none.
func explainConversions(ctx context.Context, scope *typed.Scope, unfinished []*progress) error {
	if len(unfinished) == 0 {
		return nil
	}
	brief, cancel := typed.ExplainContext(ctx)
	defer cancel()
	jobs, jobsErr := listConversionJobs(brief, scope)
	explained := unfinished[:min(len(unfinished), maxExplained)]
	paragraphs, _ := parallel.FlatMap(explained, func(p *progress) ([]string, error) {
		lines := append([]string{p.headline(ctx)}, p.describeNode()...)
		job := jobs[p.node.GetName()]
		switch {
		case jobsErr != nil:
			lines = append(lines, fmt.Sprintf("its Job cannot be read: %v", jobsErr))
		case job == nil:
			lines = append(lines, "it has no Job. Is yurt-manager running, and what does its log say?")
		default:
			lines = append(lines, describeJob(brief, scope, job)...)
		}
		return []string{strings.Join(append(lines, p.advice(job)...), "\n  ")}, nil
	})
	var others []object.ID
	for _, p := range unfinished[len(explained):] {
		others = append(others, object.IDOf(p.node))
	}
	if len(others) > 0 {
		paragraphs = append(paragraphs, "These have failed or not finished either: "+object.JoinIDs(others))
	}
	return explain.Final(errors.New(strings.Join(paragraphs, "\n")))
}

func (p *progress) headline(ctx context.Context) string {
	if p.state() == readiness.Failed {
		return fmt.Sprintf("OpenYurt failed to %s %s:", p.verb, object.IDOf(p.node))
	}
	return fmt.Sprintf("%s waiting for OpenYurt to %s %s:", explain.StopReason(ctx), p.verb, object.IDOf(p.node))
}

func (p *progress) describeNode() (lines []string) {
	if c := conditionOf(p.node); p.isDue(p.node) && !isInProgress(p.node) && p.state() != readiness.Failed {
		lines = append(lines, "it has not started")
	} else {
		lines = append(lines, fmt.Sprintf("condition %s is %s (%s): %s", c.Type, c.Status, c.Reason, c.Message))
	}
	if len(readiness.TrueConditions(p.node, "Ready")) == 0 {
		lines = append(lines, "the node is not ready")
	}
	return lines
}

// describeJob gives the problems of a Job's pods, and the end of the log that is most likely to show the cause.
// The log is safe to show, because OpenYurt gives the pod no Secret and none of the user's values.
func describeJob(ctx context.Context, scope *typed.Scope, job *unstructured.Unstructured) []string {
	lines := []string{"see " + object.IDOf(job).String()}
	lines = append(lines, explain.NotReady(ctx, scope.Client(), job)...)
	pod := mostTellingPod(explain.Pods(ctx, scope.Client(), job))
	if pod == nil {
		return lines
	}
	log, err := scope.Client().TailLog(ctx, kube.Pods.At(pod.GetNamespace(), pod.GetName()), logLines)
	if err != nil {
		return append(lines, fmt.Sprintf("the log of pod %s cannot be read: %v", pod.GetName(), err))
	}
	if log = strings.TrimSpace(log); log != "" {
		lines = append(lines, fmt.Sprintf("the log of pod %s ends with:", pod.GetName()))
	}
	for line := range strings.Lines(log) {
		lines = append(lines, "  "+strings.TrimRight(line, "\r\n"))
	}
	return lines
}

// mostTellingPod returns the newest pod that has failed, or else one that is running, or else nil.
func mostTellingPod(pods []*unstructured.Unstructured) *unstructured.Unstructured {
	for _, phase := range []string{"Failed", "Running"} {
		found := filter(pods, func(pod *unstructured.Unstructured) bool {
			return object.String(pod.Object, "status", "phase") == phase
		})
		if len(found) > 0 {
			return slices.MaxFunc(found, func(a, b *unstructured.Unstructured) int {
				return a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time)
			})
		}
	}
	return nil
}

// advice says what state the node is left in, and what to do. The job may be nil.
func (p *progress) advice(job *unstructured.Unstructured) (lines []string) {
	name := p.node.GetName()
	if p.state() == readiness.Failed {
		retry := fmt.Sprintf("kubectl delete job --all-namespaces -l %s=%s", conversionJobLabel, name)
		if job != nil {
			retry = fmt.Sprintf("kubectl delete job -n %s %s", job.GetNamespace(), job.GetName())
		}
		lines = append(lines, "The node stays cordoned. Fix the cause, run `"+retry+"` to make OpenYurt try again, "+
			"and then repeat this command.")
	} else if isCordoned(p.node) {
		lines = append(lines, "The node stays cordoned until OpenYurt has finished. Repeat this command to wait again.")
	}
	if p.node.GetLabels()[leavingLabel] != "" {
		lines = append(lines, fmt.Sprintf("If the host is gone for good, run `kubectl delete node %s`.", name))
	}
	return lines
}
