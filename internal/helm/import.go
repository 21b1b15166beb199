package helm

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
)

// List names the releases that exist in the query's namespace, or in all. Its selector is for the labels of their revisions.
func List(ctx context.Context, cluster *engine.Engine, query kube.Query) (releases []Release, err error) {
	query.LabelSelector, query.MetadataOnly = strings.TrimSuffix("owner=helm,"+query.LabelSelector, ","), true
	list, err := cluster.Client().List(ctx, secretResource, query)
	releaseOf := func(secret *unstructured.Unstructured) Release {
		return Release{Namespace: secret.GetNamespace(), Name: secret.GetLabels()["name"]}
	}
	for _, secrets := range parallel.GroupBy(list.Items, releaseOf) {
		if historyIn(secrets).exists() {
			releases = append(releases, releaseOf(secrets[0]))
		}
	}
	return releases, err
}

// look begins an operation that only reads.
func look(ctx context.Context, cluster *engine.Engine, r Release) (o *operation, err error) {
	o = &operation{Spec: Spec{Release: r}, cluster: cluster, store: openStore(ctx, cluster, r)}
	o.history, err = o.store.history()
	return o, err
}

// Import returns the state of a new resource for an existing release. It writes nothing.
func Import(ctx context.Context, cluster *engine.Engine, r Release) (Outcome, error) {
	o, err := look(ctx, cluster, r)
	if err != nil {
		return Outcome{}, err
	}
	if !o.history.exists() {
		return Outcome{}, fmt.Errorf("the release %s does not exist", r)
	}
	latest, err := o.store.load(o.history.latest())
	if err != nil {
		return Outcome{}, err
	}
	o.Outcome.Revision, o.Inventory = revisionOf(latest), inventory.Inventory{Owner: ownership.NewID(), Predecessor: o.history.owner()}
	err = o.include(ctx)
	return o.Outcome, err
}

// Moved returns the inventory of a new resource that takes a release over from another provider.
// A refresh or the apply fills it.
func Moved() inventory.Inventory {
	return inventory.Inventory{Owner: ownership.NewID(), Predecessor: helmItself, Move: &inventory.Move{}}
}

// forgottenValues warns of what a release that is taken over was given and the spec lacks: an import reads no values.
func (o *operation) forgottenValues(values map[string]any) []engine.Warning {
	if !o.history.exists() {
		return nil
	}
	installed, err := o.store.load(o.history.latest())
	if err != nil {
		return nil
	}
	if paths := pathsBeyond("", installed.Config, values); len(paths) > 0 {
		return []engine.Warning{{
			Summary: "The release has values that the configuration lacks",
			Detail:  fmt.Sprintf("The apply would reset these in %s: %s. `helm get values` shows them.", o.Release, strings.Join(paths, ", ")),
		}}
	}
	return nil
}

// forgottenObjects warns of what an adopted release has and the plan lacks: there is no state to show it missing from.
func (o *operation) forgottenObjects(ctx context.Context, plan *engine.Plan) []engine.Warning {
	if o.Inventory.Owner = ownership.NewID(); plan == nil || o.include(ctx) != nil {
		return nil
	}
	declared := plan.IDs()
	if extra := slices.DeleteFunc(o.Inventory.IDs(), func(id object.ID) bool { return slices.Contains(declared, id) }); len(extra) > 0 {
		return []engine.Warning{{
			Summary: "The release has objects that the configuration lacks",
			Detail:  fmt.Sprintf("The apply would remove these from %s: %s.", o.Release, object.Enumerate(extra)),
		}}
	}
	return nil
}

// pathsBeyond stops at the first key that is missing.
func pathsBeyond(prefix string, have, want map[string]any) (paths []string) {
	for _, key := range slices.Sorted(maps.Keys(have)) {
		haveBelow, _ := have[key].(map[string]any)
		if wanted, ok := want[key]; !ok {
			paths = append(paths, prefix+key)
		} else if wantBelow, isMap := wanted.(map[string]any); isMap {
			paths = append(paths, pathsBeyond(prefix+key+".", haveBelow, wantBelow)...)
		}
	}
	return paths
}
