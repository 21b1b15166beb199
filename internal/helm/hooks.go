package helm

import (
	"context"
	"crypto/sha256"
	"fmt"

	"helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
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

func hasHookAnnotation(u *unstructured.Unstructured) bool {
	return object.Field(u.Object, "metadata", "annotations", release.HookAnnotation) != nil
}

// decodeHook parses a hook. It completes a generateName with the suffix, because server-side apply needs a name.
func decodeHook(path, text, suffix string) ([]manifest.Document, error) {
	var hook unstructured.Unstructured
	if kyaml.Unmarshal([]byte(text), &hook.Object) != nil {
		return nil, invalidYAMLError(path)
	}
	if hook.GetName() == "" && hook.GetGenerateName() != "" {
		hook.SetName(hook.GetGenerateName() + suffix)
	}
	return manifest.FromValue(path, dedupeEnv(hook.Object))
}

// hookCoManager lets a hook replace an earlier hook of the same name, as in Helm. Unlike Helm, it does not
// replace an unrelated object, and it deletes data only if allow_data_loss is set.
type hookCoManager struct {
	coManager
	kinds         deletion.DataKinds
	allowDataLoss bool
}

func (m hookCoManager) Assigns(live *unstructured.Unstructured) bool {
	return hasHookAnnotation(live) || m.coManager.Assigns(live)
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
}

func (h hookRunner) declare(text string) (engine.Declaration, error) {
	suffix := fmt.Sprintf("%x", sha256.Sum256([]byte(h.nonce+text)))[:5]
	documents, err := decodeHook("hook", text, suffix)
	policy := engine.Policy{
		CoManager: hookCoManager{
			coManager:     coManager{h.Release},
			kinds:         h.cluster.DataKinds(),
			allowDataLoss: h.Policy.AllowDataLoss,
		},
		IfExists:      h.Policy.IfExists,
		AllowDataLoss: h.Policy.AllowDataLoss,
		SpareData:     !h.Policy.AllowDataLoss,
		ShowValues:    h.Policy.ShowValues,
	}
	return engine.Declaration{Policy: policy, Objects: engine.Objects(documents...), Namespace: h.Namespace}, err
}

// run applies a hook. If the hook is a Job or a Pod, run waits until the hook has completed.
func (h hookRunner) run(ctx context.Context, text string) error {
	declaration, err := h.declare(text)
	if err != nil || len(declaration.Objects) == 0 {
		return err
	}
	kind := declaration.Objects[0].Object.GroupVersionKind().GroupKind()
	if kind == object.Job || kind == object.Pod {
		// An existing Job or Pod would not run again, so it is deleted whatever its delete policy is.
		if err := h.delete(ctx, text); err != nil {
			return err
		}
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

func (h hookRunner) delete(ctx context.Context, text string) error {
	declaration, err := h.declare(text)
	if err != nil {
		return err
	}
	inv, err := h.cluster.RecordAssigned(ctx, inventory.Inventory{Owner: h.Inventory.Owner}, declaration)
	if err != nil {
		return err
	}
	result, err := h.cluster.Destroy(ctx, inv, declaration.Policy)
	h.Warn(result.Warnings...)
	return err
}
