package helm

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	kyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/journal"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm/rendered"
	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
)

// isHook reports whether the text is a hook's manifest. No document in a release's manifest has the hook
// annotation.
func isHook(text string) bool {
	var head unstructured.Unstructured
	return kyaml.Unmarshal([]byte(text), &head.Object) == nil && hasHookAnnotation(&head)
}

// isPodHook reports whether a hook is a Job or a Pod.
func isPodHook(text string) bool {
	var head unstructured.Unstructured
	_ = kyaml.Unmarshal([]byte(text), &head.Object) // Running the hook reports the error.
	kind := head.GroupVersionKind().GroupKind()
	return kind == object.Job || kind == object.Pod
}

func hasHookAnnotation(u *unstructured.Unstructured) bool {
	return object.Field(u.Object, "metadata", "annotations", release.HookAnnotation) != nil
}

// decodeHook parses a hook. It completes a generateName with the suffix, because server-side apply needs a name.
func decodeHook(path, text, suffix string) ([]manifest.Document, error) {
	value, err := rendered.Parse(path, text)
	if err != nil {
		return nil, err
	}
	var hook unstructured.Unstructured
	hook.Object, _ = value.(map[string]any) // Helm has read its annotations, so it is a map.
	if hook.GetName() == "" && hook.GetGenerateName() != "" {
		hook.SetName(hook.GetGenerateName() + suffix)
	}
	return manifest.FromParsedYAML(path, hook.Object)
}

// hookCoManager lets a hook replace an earlier hook of the same name, as in Helm. Unlike Helm, it does not replace an
// unrelated object or another release's hook, and it deletes data only if allow_data_loss is set.
type hookCoManager struct {
	coManager
	kinds         deletion.DataKinds
	allowDataLoss bool
	replaceable   sets.Set[types.UID]
}

// Assigns refuses an object that another resource has created since findReplaceable looked, as in a parallel apply.
func (m hookCoManager) Assigns(live *unstructured.Unstructured) bool {
	isFree := !ownership.IsResource(ownership.OwnerOf(live)) || m.replaceable.Has(live.GetUID())
	return (hasHookAnnotation(live) && isFree) || m.coManager.Assigns(live)
}

func (m hookCoManager) Keeps(u *unstructured.Unstructured) bool {
	return u.GroupVersionKind().GroupKind() == object.CRD || (m.kinds.HoldsData(u) && !m.allowDataLoss)
}

// hookRunner runs a release's hooks. Their objects are not in the inventory: as in Helm, only their own
// delete policies remove them.
type hookRunner struct {
	*operation
	// nonce gives generated names a different suffix in each SDK action.
	nonce string
	// postponed are the hooks that were in use when they were to be deleted, oldest first.
	postponed []*postponedHook
	// replaceable are the objects of earlier hooks that no other release or resource holds.
	replaceable sets.Set[types.UID]
}

// postponedHook is a volume whose deletion would hang, because a later hook's PVC or pod still uses it.
type postponedHook struct {
	text string
	// isTerminating is true if an earlier run asked for the deletion, so the object cannot be updated.
	isTerminating bool
	// hasRun is true if the hook was to be created since, so it must be created again after its deletion.
	hasRun bool
}

// declare returns the declaration of a hook. It fails if another release or resource holds the hook's object.
func (h *hookRunner) declare(ctx context.Context, text string) (engine.Declaration, error) {
	suffix := fmt.Sprintf("%x", sha256.Sum256([]byte(h.nonce+text)))[:5]
	documents, err := decodeHook("hook", text, suffix)
	if err != nil {
		return engine.Declaration{}, err
	}
	if err := h.findReplaceable(ctx, documents); err != nil {
		return engine.Declaration{}, err
	}
	policy := engine.Policy{
		CoManager: hookCoManager{
			coManager:     coManager{h.Release},
			kinds:         h.cluster.DataKinds(),
			allowDataLoss: h.Policy.AllowDataLoss,
			replaceable:   h.replaceable,
		},
		IfExists:      h.Policy.IfExists,
		AllowDataLoss: h.Policy.AllowDataLoss,
		SpareData:     !h.Policy.AllowDataLoss,
		ShowValues:    h.Policy.ShowValues,
	}
	objects := engine.Objects(documents...)
	for i, o := range objects {
		if o.Object.GroupVersionKind().GroupKind() == object.Namespace && o.Object.GetName() == h.Namespace {
			objects[i].Role = engine.Share // It exists already, and holds the history, so it is only updated.
		}
	}
	return engine.Declaration{Policy: policy, Objects: objects, Namespace: h.Namespace}, nil
}

// findReplaceable checks who holds the objects that earlier hooks have left under the documents' names.
func (h *hookRunner) findReplaceable(ctx context.Context, documents []manifest.Document) error {
	var ids []object.ID
	for _, document := range documents {
		ids = append(ids, h.locate(document.Object))
	}
	existing, err := journal.Find(ctx, h.cluster.Client(), ids...)
	if err != nil {
		return err
	}
	if h.replaceable == nil {
		h.replaceable = sets.New[types.UID]()
	}
	for _, live := range existing {
		if !hasHookAnnotation(live) || h.replaceable.Has(live.GetUID()) {
			continue
		}
		if err := h.checkHookOwnership(ctx, live); err != nil {
			return err
		}
		h.replaceable.Insert(live.GetUID())
	}
	return nil
}

// locate returns an object's ID, with the release's namespace if it names none, whatever the scope of its kind.
func (r Release) locate(u *unstructured.Unstructured) object.ID {
	id := object.IDOf(u)
	id.Namespace = cmp.Or(id.Namespace, r.Namespace)
	return id
}

// leftItsObject reports whether a stored hook has run, and its delete policy has left its object on the cluster.
func leftItsObject(hook *release.Hook) bool {
	hasSucceeded := hook.LastRun.Phase == release.HookPhaseSucceeded
	return hasSucceeded && !slices.Contains(hook.DeletePolicies, release.HookSucceeded)
}

// declaresObject reports whether one of this release's stored hooks has the live object's kind, namespace and name.
func (r Release) declaresObject(hook *release.Hook, live *unstructured.Unstructured) bool {
	var declared unstructured.Unstructured
	if hook.Name != live.GetName() || kyaml.Unmarshal([]byte(hook.Manifest), &declared.Object) != nil {
		return false
	}
	id := r.locate(&declared)
	if live.GetNamespace() == "" {
		id.Namespace = ""
	}
	return id == object.IDOf(live)
}

// run applies a hook. If the hook is a Job or a Pod, run waits until the hook has completed.
func (h *hookRunner) run(ctx context.Context, text string) error {
	if i := slices.IndexFunc(h.postponed, func(hook *postponedHook) bool { return hook.text == text }); i >= 0 {
		h.postponed[i].hasRun = true
		if h.postponed[i].isTerminating {
			return nil
		}
	}
	declaration, err := h.declare(ctx, text)
	if err != nil || len(declaration.Objects) == 0 {
		return err
	}
	if isPodHook(text) {
		// An existing Job or Pod would not run again, so it is deleted whatever its delete policy is.
		if err := h.delete(ctx, text); err != nil {
			return err
		}
		h.keepPostponed()
		declaration.Expectations = []engine.Expectation{{Rule: readiness.Completed}}
	}
	plan, err := engine.NewPlan(declaration, inventory.Inventory{Owner: h.Inventory.Owner})
	if err != nil {
		return err
	}
	result, err := h.cluster.Apply(ctx, plan)
	// An earlier revision may have had the hook's object in its manifest. The upgrade must not prune that object.
	h.neverPrune = append(h.neverPrune, result.Inventory.IDs()...)
	if err != nil {
		return fmt.Errorf("a hook failed: %w", err)
	}
	return nil
}

// keepPostponed gives up the deletion of the volumes that are about to be used again, and so may get new data.
func (h *hookRunner) keepPostponed() {
	h.postponed = slices.DeleteFunc(h.postponed, func(hook *postponedHook) bool { return hook.hasRun })
}

// delete deletes a hook's object, or postpones that if the object is in use. It then catches up on the postponed
// deletions that have become possible.
func (h *hookRunner) delete(ctx context.Context, text string) error {
	h.postponed = slices.DeleteFunc(h.postponed, func(hook *postponedHook) bool { return hook.text == text })
	h.postponed = append(h.postponed, &postponedHook{text: text})
	var recreate []string
	// One deletion may free another, so each starts the search again.
	for i := len(h.postponed) - 1; i >= 0; i-- {
		hook := h.postponed[i]
		deleted, err := h.deleteUnlessInUse(ctx, hook)
		if err != nil {
			return err
		}
		if !deleted {
			continue
		}
		if hook.hasRun {
			recreate = append(recreate, hook.text)
		}
		h.postponed = slices.Delete(h.postponed, i, i+1)
		i = len(h.postponed)
	}
	for _, text := range slices.Backward(recreate) {
		if err := h.run(ctx, text); err != nil {
			return err
		}
	}
	return nil
}

func (h *hookRunner) deleteUnlessInUse(ctx context.Context, hook *postponedHook) (deleted bool, _ error) {
	declaration, err := h.declare(ctx, hook.text)
	if err != nil {
		return false, err
	}
	declaration.Objects = slices.DeleteFunc(declaration.Objects, func(o engine.Object) bool {
		return o.Role == engine.Share
	})
	inv, err := h.cluster.RecordAssigned(ctx, inventory.Inventory{Owner: h.Inventory.Owner}, declaration)
	if err != nil {
		return false, err
	}
	// Without allow_data_loss, volumes are kept, and so are not among these.
	volumes, err := journal.Find(ctx, h.cluster.Client(), inv.HoldingData(inv.IDs())...)
	if err != nil {
		return false, err
	}
	for _, live := range volumes {
		hook.isTerminating = object.IsTerminating(live)
		if inUse, err := deletion.InUse(ctx, h.cluster.Client(), live); inUse || err != nil {
			return false, err
		}
	}
	result, err := h.cluster.Destroy(ctx, inv, declaration.Policy)
	h.Warn(result.Warnings...)
	return true, err
}

// clockSkew allows for the difference between the clocks of the API server and of the machine that ran a hook.
const clockSkew = time.Minute

// keepEarlierHookEdits makes the plan of an imported or moved release leave the fields that the installed revision's
// hooks have edited. Nothing names a hook as a field's writer, so those fields are known by the time of their change.
func keepEarlierHookEdits(
	ctx context.Context, cluster *engine.Engine, installed *release.Release, plan *engine.Plan,
) error {
	for _, hook := range installed.Hooks {
		run := hook.LastRun
		isPost := sets.New(hook.Events...).HasAny(release.HookPostInstall, release.HookPostUpgrade)
		if !isPost || !isPodHook(hook.Manifest) || run.CompletedAt.IsZero() {
			continue
		}
		err := cluster.KeepEdits(ctx, plan, run.StartedAt.Time.Add(-clockSkew), run.CompletedAt.Time.Add(clockSkew))
		if err != nil {
			return err
		}
	}
	return nil
}
