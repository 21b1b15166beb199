package helm

import (
	"fmt"
	"slices"
	"strconv"

	"helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/heartbeat"
)

// The labels on a revision's Secret, in addition to ownership.Label. Later provider versions must be able to
// read them.
const (
	statusLabel = "status"
	// sourceLabel is a hash of the revision's inputs. Helm copies labels to the next revision, so the hash
	// includes the revision's number.
	sourceLabel = "kubewright.io/source"
	// createLabel is the number of the revision that the resource's first apply created.
	createLabel = "kubewright.io/create"
)

// sourceHash returns the value of sourceLabel. A label value must start and end with a letter or digit.
func sourceHash(owner, digest string, number int) string {
	return "h" + drift.Hash(owner, fmt.Sprint(digest, " ", number)) + "h"
}

// entry is the metadata of a revision's Secret, which is much cheaper to read than the revision.
type entry struct {
	secret, resourceVersion string
	number                  int
	status, owner, source   string
	// heartbeat is empty unless this provider has an operation in progress on the revision.
	heartbeat string
	// isCreate is true if a resource's first apply created the revision.
	isCreate bool
}

func (e entry) is(status release.Status) bool { return e.status == status.String() }

// history lists a release's revisions, oldest first.
type history []entry

func historyOf(secrets []*unstructured.Unstructured) (h history) {
	for _, secret := range secrets {
		labels := secret.GetLabels()
		number, _ := strconv.Atoi(labels["version"])
		h = append(h, entry{
			secret:          secret.GetName(),
			resourceVersion: secret.GetResourceVersion(),
			number:          number,
			status:          labels[statusLabel],
			owner:           labels[ownership.Label],
			source:          labels[sourceLabel],
			heartbeat:       secret.GetAnnotations()[heartbeat.Annotation],
			isCreate:        labels[createLabel] == labels["version"],
		})
	}
	slices.SortFunc(h, func(a, b entry) int { return a.number - b.number })
	return h
}

// latest returns the zero entry if the history is empty.
func (h history) latest() entry {
	if len(h) == 0 {
		return entry{}
	}
	return h[len(h)-1]
}

// exists reports whether the release is installed. It is false after `helm uninstall --keep-history`.
func (h history) exists() bool { return len(h) > 0 && !h.latest().is(release.StatusUninstalled) }

// isCurrent reports whether the owner has deployed the latest revision from the inputs with this digest.
func (h history) isCurrent(owner, digest string) bool {
	latest := h.latest()
	return latest.is(release.StatusDeployed) && latest.source == sourceHash(owner, digest, latest.number)
}

// isForeign reports whether the latest revision is deployed, and not yet the owner's.
func (h history) isForeign(owner string) bool {
	return h.latest().is(release.StatusDeployed) && h.owner() != owner
}

// sinceLastDeployed returns the last revision that was deployed and all later ones. It returns nil if the
// release does not exist or has no such revision.
func (h history) sinceLastDeployed() history {
	if !h.exists() {
		return nil
	}
	for _, status := range []release.Status{release.StatusDeployed, release.StatusSuperseded} {
		for i, e := range slices.Backward(h) {
			if e.is(status) {
				return h[i:]
			}
		}
	}
	return nil
}

// wasDeployed reports whether the release exists and has had a deployed revision. It is also true after an
// unfinished uninstall, which overwrites the latest revision's status.
func (h history) wasDeployed() bool {
	return h.sinceLastDeployed() != nil || h.latest().is(release.StatusUninstalling)
}

// live returns the revisions whose objects may be on the cluster.
func (h history) live() history {
	if since := h.sinceLastDeployed(); since != nil || !h.exists() {
		return since
	}
	return h
}

// ownerHelm is the owner of a release that no resource has labelled.
const ownerHelm = "helm"

// owner returns the newest owner label. An older helm CLI does not copy labels to the revisions that it creates.
func (h history) owner() string {
	for _, e := range slices.Backward(h) {
		if e.owner != "" {
			return e.owner
		}
	}
	return ownerHelm
}
