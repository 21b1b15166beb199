package helm

import (
	"context"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm/stored"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/parallel"
)

// List returns the releases in the query's namespace, or in all namespaces if it names none. The query's
// selector applies to the labels of their revisions.
func List(ctx context.Context, cluster *engine.Engine, query kube.ListOptions) (releases []Release, err error) {
	query.LabelSelector = strings.TrimSuffix("owner=helm,"+query.LabelSelector, ",")
	query.MetadataOnly = true
	list, err := cluster.Client().List(ctx, secretResource, query)
	releaseOf := func(secret *unstructured.Unstructured) Release {
		return Release{Namespace: secret.GetNamespace(), Name: secret.GetLabels()["name"]}
	}
	for _, secrets := range parallel.GroupBy(list.Items, releaseOf) {
		if historyOf(secrets).exists() {
			releases = append(releases, releaseOf(secrets[0]))
		}
	}
	return releases, err
}

// Import returns the state of a new resource for an existing release. It writes nothing.
func Import(ctx context.Context, cluster *engine.Engine, r Release) (outcome Outcome, err error) {
	s, err := readStore(ctx, cluster, r)
	if err != nil {
		return outcome, err
	}
	if !s.history.exists() {
		return outcome, fmt.Errorf("the release %s does not exist. Check its name with `helm list --all-namespaces`", r)
	}
	if outcome.Revision, _, err = s.latestRevision(); err != nil {
		return outcome, err
	}
	inv := inventory.Inventory{Owner: ownership.NewID(), Predecessor: s.history.owner()}
	outcome.Inventory, err = s.recordLiveObjects(ctx, inv)
	return outcome, err
}

// markClientSide prepares a release of Helm 4 to be taken over. Helm 4 upgrades and rolls back by the method that a
// revision records. Once the engine owns the fields, a server-side apply by Helm would fail with conflicts.
func (s *store) markClientSide() error {
	if len(s.history) == 0 || s.history.owner() != ownerHelm {
		return nil
	}
	ctx := s.secrets.context()
	secrets, err := s.secrets.List(ctx, metav1.ListOptions{LabelSelector: s.historySelector()})
	if err != nil {
		return fmt.Errorf("reading the history of the release %s: %w", s.release, err)
	}
	for _, secret := range secrets.Items {
		data := stored.ToClientSide(secret.Data["release"])
		if data == nil {
			continue
		}
		patch := map[string]any{"data": map[string][]byte{"release": data}}
		if _, err := s.secrets.client.MergePatch(ctx, s.secrets.ref(secret.Name), patch, asKubewright); err != nil {
			return fmt.Errorf("updating the Secret %s/%s: %w", secret.Namespace, secret.Name, err)
		}
	}
	return nil
}

// MovedInventory returns the inventory of a new resource that takes over a release from another provider.
// The next refresh or apply adds the objects.
func MovedInventory(valuesInState bool) inventory.Inventory {
	move := &inventory.Move{ValuesInState: valuesInState}
	return inventory.Inventory{Owner: ownership.NewID(), Predecessor: ownerHelm, Move: move}
}
