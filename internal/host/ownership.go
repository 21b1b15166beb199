package host

import (
	"context"
	"fmt"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// NodeMark holds who set a node up, and whether that has finished. It is in a directory that
// `kubeadm reset` empties, so it never outlives what it describes.
const NodeMark = "/etc/kubernetes/pki/kubewright"

// Owner is the resource that applies a setup.
type Owner struct {
	ID string
	// IsNew is for a create, which may not take what another resource has.
	IsNew bool
	// IsImported is for the first apply after an import, which takes it.
	IsImported bool
}

func importAdvice(h *remote.Host) string {
	return fmt.Sprintf("Nothing was changed. If this resource was renamed, add a `moved` block. If its state was "+
		"lost, or the host is to change hands, `import` it with the ID %q", h.Name)
}

// checkUnowned refuses a create that would count another resource's steps as its own, or change its node.
func (s Setup) checkUnowned(ctx context.Context, h *remote.Host) error {
	for i, record := range s.records() {
		step := s.Steps[i]
		if step.Check != "" {
			continue
		}
		script := withHolder(record) + `[ "$holder" = ` + unclaimed + ` ] || echo owned`
		output, err := h.Run(ctx, step.command("reading the record of step %q", script))
		if err != nil {
			return err
		}
		if output != "" {
			return fmt.Errorf("step %q has been run on %s for another resource. %s. To run the step again, give it "+
				"another name. With create_before_destroy a replacement cannot run it again: take that setting out",
				step.Name, h.Name, importAdvice(h))
		}
	}
	return s.checkNodeUnchanged(ctx, h)
}

func (s Setup) checkNodeUnchanged(ctx context.Context, h *remote.Host) error {
	if s.Kubernetes == nil {
		return nil
	}
	isOwned, err := h.Test(ctx, remote.Command{
		Title: "reading the node's mark", Script: "grep -qsx state=done " + NodeMark, Sudo: true,
	})
	if err != nil || !isOwned {
		return err
	}
	changes, err := Setup{Kubernetes: s.Kubernetes}.Drift(ctx, h)
	if err != nil || len(changes) == 0 {
		return err
	}
	return fmt.Errorf("%s is the node of another resource, and was prepared otherwise than kubernetes says (%s). %s",
		h.Name, strings.Join(changes, "; "), importAdvice(h))
}
