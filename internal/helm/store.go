package helm

import (
	"context"
	"fmt"
	"strconv"

	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/helm/stored"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
)

// store reads and writes the Secrets in which Helm keeps a release's revisions.
type store struct {
	*storage.Storage
	release Release
	cluster *engine.Engine
	secrets *secretClient
	// history is the result of the last successful readHistory. The SDK's writes do not update it.
	history history
}

func newStore(ctx context.Context, cluster *engine.Engine, r Release) *store {
	secrets := &secretClient{ctx: ctx, client: cluster.Client(), namespace: r.Namespace}
	return &store{Storage: storage.Init(stored.NewDriver(secrets)), release: r, cluster: cluster, secrets: secrets}
}

// readStore returns a store whose history has been read. After an error, it is usable and its history is empty.
func readStore(ctx context.Context, cluster *engine.Engine, r Release) (*store, error) {
	s := newStore(ctx, cluster, r)
	return s, s.readHistory()
}

func (s *store) readHistory() error {
	list, err := s.cluster.Client().List(s.secrets.context(), secretResource, kube.ListOptions{
		Namespace:     s.release.Namespace,
		LabelSelector: s.historySelector(),
		MetadataOnly:  true,
	})
	if err != nil {
		return fmt.Errorf("reading the history of the release %s: %w", s.release, err)
	}
	s.history = historyOf(list.Items)
	return nil
}

// historySelector selects the Secrets that hold the release's revisions.
func (s *store) historySelector() string {
	return labels.Set{"owner": "helm", "name": s.release.Name}.String()
}

// load reads a revision's chart, values and manifest.
func (s *store) load(e entry) (*release.Release, error) {
	// Get would panic on a revision that cannot be decoded. Query skips such a revision.
	found, err := s.Query(map[string]string{"owner": "helm", "name": s.release.Name, "version": strconv.Itoa(e.number)})
	if err != nil {
		return nil, fmt.Errorf("reading revision %d of the release %s: %w", e.number, s.release, err)
	}
	if len(found) == 0 || found[0].Info == nil {
		return nil, fmt.Errorf("the Secret %s/%s does not hold a revision that Helm can read. "+
			"Restore it from a backup, or delete it", s.release.Namespace, e.secret)
	}
	return found[0], nil
}

func (s *store) loadLatest() (*release.Release, error) { return s.load(s.history.latest()) }

// latestRevision returns noRevision and nil if the history is empty or the revision cannot be read.
func (s *store) latestRevision() (Revision, *release.Release, error) {
	if len(s.history) == 0 {
		return noRevision, nil, nil
	}
	latest, err := s.loadLatest()
	if err != nil {
		return noRevision, nil, err
	}
	return revisionOf(latest), latest, nil
}

// recordLiveObjects adds the objects of the live revisions to an inventory. That finds the objects that the helm
// CLI or a killed apply created. After an error it returns the objects found so far.
func (s *store) recordLiveObjects(ctx context.Context, inv inventory.Inventory) (inventory.Inventory, error) {
	for _, e := range s.history.live() {
		revision, err := s.load(e)
		if err != nil {
			return inv, err
		}
		if inv, err = s.cluster.RecordAssigned(ctx, inv, s.release.declareNames(revision.Manifest)); err != nil {
			return inv, err
		}
	}
	return inv, nil
}

func (s *store) setLatestStatus(status release.Status, description string) error {
	revision, err := s.loadLatest()
	if err != nil {
		return err
	}
	revision.SetStatus(status, description)
	return s.Update(revision)
}

func (s *store) labelLatest(values map[string]string) error {
	patch := map[string]*string{}
	for key, value := range values {
		patch[key] = &value
	}
	return s.secrets.label(s.history.latest().secret, patch)
}

// setOwner replaces the owner label on every revision that has one. A nil owner removes the label.
func (s *store) setOwner(owner *string) error {
	for _, e := range s.history {
		if e.owner == "" {
			continue
		}
		if err := s.secrets.label(e.secret, map[string]*string{ownership.Label: owner}); err != nil {
			return err
		}
	}
	return nil
}

func (s *store) deleteHistory() error {
	for _, e := range s.history {
		if err := s.secrets.remove(e.secret); err != nil {
			return err
		}
	}
	return nil
}
