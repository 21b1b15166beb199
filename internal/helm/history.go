package helm

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage"
	"helm.sh/helm/v3/pkg/storage/driver"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/heartbeat"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
)

// The labels on a revision's Secret, beside ownership.Label.
const (
	statusLabel = "status"
	// sourceLabel says which inputs made the revision. Helm copies labels to the next revision, so
	// the hash covers the number too. Like the other marks, it must stay readable by later releases.
	sourceLabel = "kubewright.io/source"
	// createLabel holds the number of the revision that a resource's create made.
	createLabel = "kubewright.io/create"
)

// sourceMark puts letters around the hash, as a label's value must begin and end with one or a digit.
func sourceMark(owner, digest string, number int) string {
	return "h" + drift.Hash(owner, fmt.Sprint(digest, " ", number)) + "h"
}

// store is a release's history on a cluster.
type store struct {
	*storage.Storage
	Release Release
	secrets *secrets
}

// openStore returns a store that must be closed if it is written to.
func openStore(ctx context.Context, cluster *engine.Engine, r Release) *store {
	s := &secrets{operation: ctx, client: cluster.Client(), namespace: r.Namespace}
	return &store{Storage: storage.Init(driver.NewSecrets(s)), Release: r, secrets: s}
}

func (s *store) close() { s.secrets.heart.stop() }

// entry is what a revision's labels say, which is read without its content.
type entry struct {
	secret, resourceVersion string
	number                  int
	status, owner, source   string
	// beat is the last heartbeat, if the operation is one of ours.
	beat     string
	isCreate bool
}

func (e entry) is(status release.Status) bool { return e.status == status.String() }

// isFrom reports whether a resource made the revision from the inputs with this digest.
func (e entry) isFrom(owner, digest string) bool {
	return e.source == sourceMark(owner, digest, e.number)
}

// history holds a release's revisions, oldest first.
type history []entry

func (s *store) history() (history, error) {
	selector := labels.Set{"owner": "helm", "name": s.Release.Name}.String()
	list, err := s.secrets.client.List(s.secrets.context(), secretResource,
		kube.Query{Namespace: s.Release.Namespace, LabelSelector: selector, MetadataOnly: true})
	if err != nil {
		return nil, fmt.Errorf("reading the history of the release %s: %w", s.Release, err)
	}
	return historyIn(list.Items), nil
}

func historyIn(secrets []*unstructured.Unstructured) (h history) {
	for _, secret := range secrets {
		marks := secret.GetLabels()
		number, _ := strconv.Atoi(marks["version"])
		h = append(h, entry{
			secret: secret.GetName(), resourceVersion: secret.GetResourceVersion(), number: number,
			status: marks[statusLabel], owner: marks[ownership.Label], source: marks[sourceLabel],
			beat: secret.GetAnnotations()[heartbeat.Annotation], isCreate: marks[createLabel] == marks["version"],
		})
	}
	slices.SortFunc(h, func(a, b entry) int { return a.number - b.number })
	return h
}

func (s *store) load(e entry) (*release.Release, error) {
	// A query, unlike a get, passes over a revision that it cannot decode instead of panicking.
	found, err := s.Query(map[string]string{"owner": "helm", "name": s.Release.Name, "version": strconv.Itoa(e.number)})
	if err != nil {
		return nil, fmt.Errorf("reading revision %d of the release %s: %w", e.number, s.Release, err)
	}
	if len(found) == 0 || found[0].Info == nil {
		return nil, fmt.Errorf("the Secret %s/%s does not hold a revision that Helm can read", s.Release.Namespace, e.secret)
	}
	return found[0], nil
}

func (s *store) setStatus(e entry, status release.Status, description string) error {
	revision, err := s.load(e)
	if err != nil {
		return err
	}
	revision.SetStatus(status, description)
	return s.Update(revision)
}

// disown gives the history to ownership.Nobody, or to no resource at all if heir is nil.
func (s *store) disown(h history, heir *string) error {
	for _, e := range h {
		if e.owner != "" {
			if err := s.secrets.label(e.secret, map[string]*string{ownership.Label: heir}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *store) purge(h history) error {
	for _, e := range h {
		if err := s.secrets.remove(e.secret); err != nil {
			return err
		}
	}
	return nil
}

// latest is the zero entry if there is none.
func (h history) latest() entry {
	if len(h) == 0 {
		return entry{}
	}
	return h[len(h)-1]
}

func (h history) exists() bool { return len(h) > 0 && !h.latest().is(release.StatusUninstalled) }

// sinceSuccess returns the last revision that was deployed and those after it, or nil if there is none.
func (h history) sinceSuccess() history {
	for _, status := range []release.Status{release.StatusDeployed, release.StatusSuperseded} {
		for i, e := range slices.Backward(h) {
			if e.is(status) && h.exists() {
				return h[i:]
			}
		}
	}
	return nil
}

// wasDeployed counts an unfinished uninstall, which overwrites the status of the last revision.
func (h history) wasDeployed() bool {
	return h.sinceSuccess() != nil || h.latest().is(release.StatusUninstalling)
}

// live returns the revisions whose objects may be on the cluster.
func (h history) live() history {
	if since := h.sinceSuccess(); since != nil || !h.exists() {
		return since
	}
	return h
}

// helmItself is the owner of a release that no resource has marked.
const helmItself = "helm"

// owner looks beyond the latest revision, which lacks our labels if an older CLI made it.
func (h history) owner() string {
	for _, e := range slices.Backward(h) {
		if e.owner != "" {
			return e.owner
		}
	}
	return helmItself
}
