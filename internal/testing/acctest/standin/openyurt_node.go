package standin

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

// ServantAnnotation on a node says how the Job that converts or reverts it ends: "fails", or "hangs" for as long as
// the annotation says so. Otherwise it succeeds.
const ServantAnnotation = "standin.test/node-servant"

const (
	edgeWorkerLabel     = "openyurt.io/is-edge-worker"
	autonomyAnnotation  = "node.openyurt.io/autonomy-duration"
	conversionCondition = "YurtNodeConversionFailed"
	conversionJobLabel  = "openyurt.io/conversion-node"
	conversionJobPrefix = "node-servant-conversion-"
)

var conversionJobs = resource{Group: "batch", Version: "v1", Resource: "jobs"}

// convertNodes runs the conversion controller if a Deployment says that yurt-manager has it on. Without such a
// Deployment it is off, so that tests do not cordon the shared nodes.
func (y yurtController) convertNodes() {
	_ = y.try(func() {
		managers := y.list(deployments, "", "app.kubernetes.io/name=yurt-manager")
		if len(managers) == 0 || strings.Contains(string(encode(managers[0].Object["spec"])), "-yurtnodeconversion") {
			return
		}
		namespace := managers[0].GetNamespace()
		jobs := map[string]*live{}
		for _, job := range y.list(conversionJobs, namespace, conversionJobLabel) {
			jobs[job.GetLabels()[conversionJobLabel]] = job
		}
		y.each(nodes, func(node *live) { y.convertNode(namespace, node, jobs[node.GetName()]) })
	})
}

// convertNode takes one step. A node has one Job for both directions, which stays once it has finished, and is
// replaced only if the labels ask for the other direction.
func (y yurtController) convertNode(namespace string, node, job *live) {
	pool := node.GetLabels()[poolLabel]
	var wanted string
	switch isEdgeWorker := node.GetLabels()[edgeWorkerLabel] == "true"; {
	case pool != "" && !isEdgeWorker:
		wanted = "Convert"
	case pool == "" && isEdgeWorker:
		wanted = "Revert"
	}
	if job == nil {
		if wanted == "Revert" || (wanted == "Convert" && y.isEdgePool(pool)) {
			y.setCordon(node, true)
			y.setConversion(node, wanted+"ing", "the Job is running")
			y.createServant(namespace, node.GetName(), wanted)
		}
		return
	}
	action := stringsAt(object.Maps(podOf(job.Object), "containers")[0], "args")[0]
	switch state := readiness.Evaluate(job).State; {
	case state == readiness.Pending:
		y.runServant(job, node)
	case wanted != "" && wanted != action:
		options := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}
		must(job, y.clientFor(conversionJobs, job).Delete(y.ctx, job.GetName(), options))
	case !isConverting(node):
		return
	case state == readiness.Failed:
		y.setConversion(node, action+"Failed", "Job has reached the specified backoff limit")
	default:
		label := map[string]any{"Convert": "true"}[action]
		y.merge(nodes, node, fields{"metadata": fields{"labels": fields{edgeWorkerLabel: label}}})
		y.setCordon(node, false) // The real one does this last. Here the condition says whether anything is left to do.
		y.setConversion(y.get(nodes, "", node.GetName()), action+"ed", "it has succeeded")
	}
}

func (y yurtController) isEdgePool(name string) bool {
	pool := y.get(y.pools, "", name)
	return pool != nil && object.String(pool.Object, "spec", "type") == "Edge"
}

func (y yurtController) setCordon(node *live, isCordoned bool) {
	y.merge(nodes, node, fields{"spec": fields{"unschedulable": isCordoned}})
}

func isConverting(node *live) bool {
	return slices.ContainsFunc(object.Maps(node.Object, "status", "conditions"), func(condition fields) bool {
		return condition["type"] == conversionCondition && strings.HasSuffix(object.String(condition, "reason"), "ing")
	})
}

func (y yurtController) setConversion(node *live, reason, message string) {
	condition := fields{"type": conversionCondition, "status": "False", "reason": reason, "message": message}
	if strings.HasSuffix(reason, "Failed") {
		condition["status"] = "True"
	}
	others := slices.DeleteFunc(object.Maps(node.Object, "status", "conditions"), func(other fields) bool {
		return other["type"] == conversionCondition
	})
	y.merge(nodes, node, fields{"status": fields{"conditions": append(others, condition)}}, "status")
}

// createServant creates a Job that Kubernetes' own controller leaves to runServant.
func (y yurtController) createServant(namespace, node, action string) {
	job := &live{Object: typed.ToFields(fields{
		"apiVersion": "batch/v1",
		"kind":       "Job",
		"metadata": fields{
			"namespace": namespace,
			"name":      conversionJobPrefix + node,
			"labels":    fields{conversionJobLabel: node},
		},
		"spec": fields{"managedBy": "standin.test/jobs", "template": fields{"spec": fields{
			"nodeName":      node,
			"restartPolicy": "Never",
			"containers":    []fields{{"name": "node-servant", "image": "node-servant", "args": []string{action}}},
		}}},
	})}
	must(y.clientFor(conversionJobs, job).Create(y.ctx, job, metav1.CreateOptions{}))
}

// runServant ends a Job as ServantAnnotation says. A Job that fails leaves a pod, which has no log.
func (y yurtController) runServant(job, node *live) {
	now := metav1.Now()
	isTrue := func(condition string) fields { return fields{"type": condition, "status": "True"} }
	status := fields{"startTime": now}
	switch node.GetAnnotations()[ServantAnnotation] {
	case "hangs":
		return
	case "fails":
		name := job.GetName() + "-" + hashOf(job.GetUID())[:5]
		labels := object.Map(job.Object, "spec", "template", "metadata", "labels")
		y.create(pods, job, fields{
			"apiVersion": "v1",
			"kind":       "Pod",
			"metadata":   fields{"name": name, "labels": labels},
			"spec":       podOf(job.Object),
		})
		exit := fields{"terminated": fields{"reason": "Error", "exitCode": 1}}
		failed := fields{"phase": "Failed", "containerStatuses": []fields{{"name": "node-servant", "state": exit}}}
		if pod := y.get(pods, job.GetNamespace(), name); pod != nil {
			y.setStatus(pods, pod, failed)
		}
		status["conditions"] = []fields{isTrue("FailureTarget"), isTrue("Failed")}
	default:
		status["conditions"] = []fields{isTrue("SuccessCriteriaMet"), isTrue("Complete")}
		status["completionTime"] = now
	}
	y.setStatus(conversionJobs, job, status)
}

// noteAutonomy queues a node for bindPods. Like the real controller, it reacts only if the annotation changes on an
// edge worker. The real one also reacts to new pods.
func (y yurtController) noteAutonomy(old, next *live) {
	hasChanged := old.GetAnnotations()[autonomyAnnotation] != next.GetAnnotations()[autonomyAnnotation]
	if hasChanged && next.GetLabels()[edgeWorkerLabel] == "true" {
		y.toBind.Store(next.GetName(), next.GetAnnotations()[autonomyAnnotation])
	}
}

// bindPods writes a queued node's autonomy into its pods' tolerations, or puts their own times back.
func (y yurtController) bindPods(node *live) {
	autonomy, isQueued := y.toBind.Load(node.GetName())
	if !isQueued {
		return
	}
	duration, invalid := time.ParseDuration(autonomy.(string))
	for _, u := range y.list(pods, "", "") {
		if object.String(u.Object, "spec", "nodeName") != node.GetName() {
			continue
		}
		y.edit(pods, u, func() {
			pod := as[corev1.Pod](u.Object)
			for i := range pod.Spec.Tolerations {
				bindToleration(&pod, &pod.Spec.Tolerations[i], duration, invalid == nil)
			}
			u.Object = typed.ToFields(pod)
		})
	}
	y.toBind.CompareAndDelete(node.GetName(), autonomy)
}

func bindToleration(pod *corev1.Pod, toleration *corev1.Toleration, duration time.Duration, isAutonomous bool) {
	if toleration.Key != corev1.TaintNodeNotReady && toleration.Key != corev1.TaintNodeUnreachable {
		return
	}
	taint := strings.TrimPrefix(toleration.Key, "node.kubernetes.io/")
	record := "apps.openyurt.io/original-" + taint + "-toleration-duration"
	original, unrecorded := strconv.ParseInt(pod.Annotations[record], 10, 64)
	if unrecorded != nil {
		if !isAutonomous || toleration.TolerationSeconds == nil {
			return
		}
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, record, fmt.Sprint(*toleration.TolerationSeconds))
	}
	switch {
	case !isAutonomous:
		toleration.TolerationSeconds = &original
	case duration <= 0:
		toleration.TolerationSeconds = nil
	default:
		toleration.TolerationSeconds = new(int64(duration.Seconds()))
	}
}
