package openyurt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/operator"
	"github.com/kubewright/terraform-provider-kubewright/internal/redact"
)

// Survey implements operator.Design.
func (w *Workload) Survey(ctx context.Context, site *operator.Site) error {
	if err := w.findKind(ctx, site); err != nil {
		return err
	}
	document, flaw, err := w.document()
	if err := cmp.Or(err, flaw); err != nil {
		return err
	}
	if w.version == newShape {
		return w.checkStatefulSets(ctx, site)
	}
	live, err := site.Get(ctx, w.Main())
	if err != nil || (live != nil && site.IfExists.Shares()) {
		return err
	}
	changed := changedPools(live, document.Object)
	for _, name := range changed {
		reason := fmt.Sprintf("The tolerations and node selector term of %s cannot change in a %s, so its workload is deleted and made anew", name, w.Kind)
		if w.Template.makesClaims() && !site.AllowDataLoss {
			return operator.LosesData("pools", "%s, with new and empty claims", reason)
		}
		site.Warn("A pool's workload will be recreated", "%s.", reason)
	}
	return w.rehearse(ctx, site, document.Object, len(changed) > 0)
}

// findKind goes by what has a controller. An upgrade leaves the older CRDs behind.
func (w *Workload) findKind(ctx context.Context, site *operator.Site) error {
	type versioned struct{ name, version string }
	kinds := []versioned{{YurtAppSet, newShape}, {UnitedDeployment, oldShape}, {YurtAppDaemon, oldShape}, {YurtAppSet, oldShape}}
	if found, err := manager(ctx, site); err != nil {
		return err
	} else if found != nil { // Only its predecessor has a controller for UnitedDeployment.
		kinds = slices.DeleteFunc(kinds, func(kind versioned) bool { return kind.name == UnitedDeployment })
	}
	for _, kind := range kinds {
		if (w.Kind != "" && w.Kind != kind.name) || !w.Suits(kind.name) || (kind.name == YurtAppSet && kind.version == oldShape && w.PoolSelector != nil) {
			continue
		}
		candidate := schema.GroupVersionKind{Group: group, Version: kind.version, Kind: kind.name}
		if served, err := site.Serves(ctx, candidate); err != nil {
			return err
		} else if served {
			site.Prefer(candidate)
			w.Kind, w.version = kind.name, kind.version
			return w.checkController(ctx, site)
		}
	}
	if installed, err := site.Serves(ctx, poolKind.WithVersion(oldShape)); installed && w.Kind != "" {
		return operator.NotYet("this release of OpenYurt has no %s for these settings. Name another in kind, which keeps its last value", w.Kind)
	} else if err != nil {
		return err
	}
	return operator.NotInstalled("OpenYurt", "UnitedDeployment or YurtAppSet")
}

func (w *Workload) checkController(ctx context.Context, site *operator.Site) error {
	newest, err := site.Serves(ctx, poolKind.WithVersion(string(converting)))
	if newest && w.Kind != YurtAppSet {
		return fmt.Errorf(`OpenYurt 1.7 has no controller for %s. Set kind = "YurtAppSet"`, w.Kind)
	}
	return err
}

func (w *Workload) checkStatefulSets(ctx context.Context, site *operator.Site) error {
	if w.Template.Kind != object.StatefulSet {
		return nil
	}
	found, err := manager(ctx, site)
	image, _, _ := strings.Cut(object.Text(found, "image"), "@")
	for _, broken := range []string{"1.6.1", "1.7.0"} {
		if strings.HasSuffix(image, ":v"+broken) {
			return fmt.Errorf("yurt-manager %s panics on a YurtAppSet of StatefulSets. Use deployment_spec, or a later release", broken)
		}
	}
	return err
}

const mendAdvice = "the CRD makes the API server drop the content of a pool's patch, which images also needs. " +
	"Give the CRD's spec.topology.pools.items.patch `x-kubernetes-preserve-unknown-fields: true`, as the openyurt module does"

// rehearse tries the object as a new one, as the old releases drop parts of it without a word.
// Any other refusal is for the write to report, unless workloads would be deleted before that.
func (w *Workload) rehearse(ctx context.Context, site *operator.Site, declared *unstructured.Unstructured, deletes bool) error {
	resource, err := site.Client().Resolve(ctx, declared.GroupVersionKind())
	if err != nil {
		return err
	}
	trial := declared.DeepCopy()
	object.Normalize(trial)
	stateful := w.Template.Kind == object.StatefulSet
	if stateful {
		ctx = kube.WithPatience(ctx, kube.None) // A webhook that panics looks like one that is starting.
	}
	reply, err := site.Client().Create(ctx, resource.At(w.Namespace, ""), withGeneratedName(trial), kube.WriteOptions{Manager: engine.FieldManager, DryRun: true})
	switch {
	case err == nil:
		return checkKept(trial, reply.Object)
	case stateful && kube.IsWebhookDown(err):
		return operator.NotYet("the webhook does not answer. That of yurt-app-manager 0.6 panics on every StatefulSet: "+
			"use deployment_spec, or OpenYurt's own manager. The server says: %w", err)
	case strings.Contains(err.Error(), "unknown field") && strings.Contains(err.Error(), "].patch."):
		return errors.New(mendAdvice)
	case deletes:
		return fmt.Errorf("nothing was changed, as %s would be refused: %s", w.Main(), site.Hide(declared, redact.Rejection(err)))
	default:
		return nil
	}
}

func withGeneratedName(u *unstructured.Unstructured) operator.Fields {
	u.SetGenerateName(u.GetName())
	u.SetName("")
	return u.Object
}

// checkKept returns an error if the server has stored less of the spec than it was sent.
func checkKept(sent, stored *unstructured.Unstructured) error {
	switch lost := lostFields(".spec", sent.Object["spec"], stored.Object["spec"]); {
	case len(lost) == 0 || sent.GroupVersionKind().Version == newShape:
		return nil
	case strings.Contains(lost[0], "].patch"):
		return errors.New(mendAdvice)
	default:
		return fmt.Errorf("this release knows only older Kubernetes fields, and drops %s", strings.Join(lost, ", "))
	}
}

// lostFields passes over empty values, which a webhook's Go types leave out.
func lostFields(path string, sent, stored any) (lost []string) {
	switch sent := sent.(type) {
	case operator.Fields:
		fields, _ := stored.(operator.Fields)
		for _, key := range slices.Sorted(maps.Keys(sent)) {
			lost = append(lost, lostFields(path+object.KeyPath(key), sent[key], fields[key])...)
		}
	case []any:
		items, _ := stored.([]any)
		for i, item := range sent {
			if i < len(items) {
				lost = append(lost, lostFields(fmt.Sprintf("%s[%d]", path, i), item, items[i])...)
			} else if stored == nil {
				return []string{path}
			}
		}
	default:
		if stored == nil && sent != nil && !reflect.ValueOf(sent).IsZero() {
			return []string{path}
		}
	}
	return lost
}

// changedPools names the pools whose immutable fields differ. The live object may be nil.
func changedPools(live, declared *unstructured.Unstructured) (names []string) {
	if live == nil {
		return nil
	}
	for _, old := range object.Maps(live.Object, "spec", "topology", "pools") {
		for _, pool := range object.Maps(declared.Object, "spec", "topology", "pools") {
			if pool["name"] == old["name"] && (!reflect.DeepEqual(pool["nodeSelectorTerm"], old["nodeSelectorTerm"]) || !reflect.DeepEqual(pool["tolerations"], old["tolerations"])) {
				names = append(names, object.Text(pool, "name"))
			}
		}
	}
	return names
}
