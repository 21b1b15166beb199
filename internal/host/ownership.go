package host

import (
	"context"
	"fmt"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// NodeMarkerPath is the file that records which resource set a node up, and whether that has finished. It is in
// a directory that `kubeadm reset` empties, so it never outlives the node.
const NodeMarkerPath = "/etc/kubernetes/pki/kubewright"

// Owner is the Terraform resource that applies a setup.
type Owner struct {
	ID string
	// IsNew is true during a create, which must not take over the steps or node of another resource.
	IsNew bool
	// IsImported is true during the first apply after an import, which takes over the steps and node of any resource.
	IsImported bool
}

func importAdvice(h *remote.Host) string {
	return fmt.Sprintf("Nothing was changed. If this resource was renamed, add a `moved` block. If its state was "+
		"lost, or it should take the host over, `import` it with the ID %q", h.Name)
}

// checkUnowned rejects a create that would skip steps because another resource ran them, or that would reconfigure
// another resource's node.
func (s Setup) checkUnowned(ctx context.Context, h *remote.Host) error {
	for _, r := range s.records() {
		owned, err := r.isOwned(ctx, h)
		if err != nil {
			return err
		}
		if owned {
			return fmt.Errorf("step %q has been run on %s for another resource. %s. To run the step again, give it "+
				"another name. With create_before_destroy, a replacement cannot run it again, so remove that setting",
				r.step.Name, h.Name, importAdvice(h))
		}
	}
	return s.checkNodeUnchanged(ctx, h)
}

func (s Setup) checkNodeUnchanged(ctx context.Context, h *remote.Host) error {
	if s.Kubernetes == nil {
		return nil
	}
	owned, err := h.Test(ctx, remote.Command{
		Title:  "reading the node marker",
		Script: "grep -qsx state=done " + NodeMarkerPath,
		Sudo:   true,
	})
	if err != nil || !owned {
		return err
	}
	changes, err := Setup{Kubernetes: s.Kubernetes}.Drift(ctx, h)
	if err != nil || len(changes) == 0 {
		return err
	}
	return fmt.Errorf("%s is the node of another resource, and does not match the kubernetes argument (%s). %s",
		h.Name, strings.Join(changes, "; "), importAdvice(h))
}
