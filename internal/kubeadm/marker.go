package kubeadm

import (
	"context"

	"github.com/kubewright/terraform-provider-kubewright/internal/host"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// markerState is the progress that the node marker, the file at host.NodeMarkerPath, records beside the owner's ID.
// An unknown value counts as stateDone.
type markerState string

const (
	// stateStarted means that kubeadm is running or was interrupted.
	stateStarted markerState = "started"
	// stateInstalled means that kubeadm has finished but the create has not, so the node is in no Terraform state.
	stateInstalled markerState = "installed"
	// stateDone means that the node is in a Terraform state.
	stateDone markerState = "done"
	// stateKept means that the resource was destroyed and left the node running.
	stateKept markerState = "kept"
	// stateHandedOver means that the resource was destroyed by an apply that also creates another one for the node.
	stateHandedOver markerState = "handed-over"
)

// lockNode starts a script by waiting for any kubeadm that an earlier apply left running. The script holds the lock
// until it ends.
const lockNode = "exec 9>/run/kubewright-kubeadm\nflock 9\n"

// markerWriter writes the node marker with a compare-and-swap on its owner.
type markerWriter struct {
	owner string
	// previousOwner is the owner that the marker had when the host was inspected.
	previousOwner string
	// imported allows a takeover even if the previous owner has finished.
	imported bool
}

// script returns a script that writes the marker, or fails if another resource has taken the node since the host was
// inspected. The script must run after lockNode.
func (w markerWriter) script(state markerState) string {
	previousHasFinished := `grep -qsx state=done "$marker"`
	if w.imported {
		previousHasFinished = "false"
	}
	return remote.Script(`marker=%s owner=%s previous=%s state=%s current=
if [ -e "$marker" ]; then current=$(sed -n 's/^owner=//p' "$marker"); fi
if [ "$current" != "$owner" ] && { [ "$current" != "$previous" ] || `+previousHasFinished+`; }; then
	echo "Another resource took this node during the apply. Declare the node in only one configuration." >&2
	exit 1
fi
mkdir -p "${marker%%/*}"
printf 'owner=%%s\nstate=%%s\n' "$owner" "$state" >"$marker.new"
mv -f "$marker.new" "$marker"
`, host.NodeMarkerPath, w.owner, w.previousOwner, string(state))
}

func (w markerWriter) write(ctx context.Context, h *remote.Host, state markerState) error {
	_, err := runAsRoot(ctx, h, "writing the node marker", lockNode+w.script(state))
	return err
}

// finish records that the node is in Terraform state. A node that another tool set up gets no marker, so that it is
// never reset.
func (w markerWriter) finish(ctx context.Context, h *remote.Host, facts Facts) error {
	upToDate := facts.OwnerID == w.owner && facts.state == stateDone
	if facts.OwnerID == "" || upToDate {
		return nil
	}
	return w.write(ctx, h, stateDone)
}
