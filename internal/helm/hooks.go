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

// isHook tells a hook from a release's manifest, none of whose documents has the annotation.
func isHook(text string) bool {
	var head unstructured.Unstructured
	return kyaml.Unmarshal([]byte(text), &head.Object) == nil && hasHookAnnotation(&head)
}

func hasHookAnnotation(u *unstructured.Unstructured) bool {
	return object.Field(u.Object, "metadata", "annotations", release.HookAnnotation) != nil
}

// decodeHook names a hook that asks for a generated name, which server-side apply cannot give.
func decodeHook(path, text, suffix string) ([]manifest.Document, error) {
	var hook unstructured.Unstructured
	if kyaml.Unmarshal([]byte(text), &hook.Object) != nil {
		return nil, fmt.Errorf("%s: it does not render to valid YAML", path)
	}
	if hook.GetName() == "" && hook.GetGenerateName() != "" {
		hook.SetName(hook.GetGenerateName() + suffix)
	}
	return manifest.FromValue(path, withoutRepeatedEnv(hook.Object))
}

// hookPartner is Helm's way with hooks: one replaces its namesake from any earlier run. Unlike
// Helm, it replaces no stranger, and it deletes no data unasked.
type hookPartner struct {
	partner
	kinds         deletion.DataKinds
	allowDataLoss bool
}

func (p hookPartner) Assigns(live *unstructured.Unstructured) bool {
	return hasHookAnnotation(live) || p.partner.Assigns(live)
}

func (p hookPartner) Keeps(u *unstructured.Unstructured) bool {
	return u.GroupVersionKind().GroupKind() == object.CRD || (p.kinds.HoldsData(u) && !p.allowDataLoss)
}

// hooks runs a release's hooks. Their objects are in no inventory: as in Helm, only their own
// delete policies remove them.
type hooks struct {
	*operation
	// nonce differs for each operation.
	nonce string
}

func (h hooks) declare(text string) (engine.Declaration, error) {
	documents, err := decodeHook("hook", text, fmt.Sprintf("%x", sha256.Sum256([]byte(h.nonce+text)))[:5])
	policy := engine.Policy{
		CoManager:     hookPartner{partner{h.Release}, h.cluster.DataKinds(), h.Policy.AllowDataLoss},
		IfExists:      h.Policy.IfExists,
		AllowDataLoss: h.Policy.AllowDataLoss,
		SpareData:     !h.Policy.AllowDataLoss,
		ShowValues:    h.Policy.ShowValues,
	}
	return engine.Declaration{Policy: policy, Objects: engine.Objects(documents...), Namespace: h.Namespace}, err
}

func (h hooks) run(ctx context.Context, text string) error {
	declaration, err := h.declare(text)
	if err != nil || len(declaration.Objects) == 0 {
		return err
	}
	if kind := declaration.Objects[0].Object.GroupVersionKind().GroupKind(); kind == object.Job || kind == object.Pod {
		// Whatever its delete policy, one that an earlier run left would not run again.
		if err := h.remove(ctx, text); err != nil {
			return err
		}
		declaration.Expectations = []engine.Expectation{{Rule: readiness.Finished}}
	}
	plan, err := engine.NewPlan(declaration, inventory.Inventory{Owner: h.Inventory.Owner})
	if err != nil {
		return err
	}
	result, err := h.cluster.Apply(ctx, plan)
	h.hookObjects = append(h.hookObjects, result.Inventory.IDs()...)
	if err != nil {
		return fmt.Errorf("a hook failed: %w", err)
	}
	return nil
}

func (h hooks) remove(ctx context.Context, text string) error {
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
