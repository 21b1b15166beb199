package kubeadm

import (
	"fmt"

	"github.com/kubewright/terraform-provider-kubewright/internal/host"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// markState says how far a node's owner has got. A mark with any other value counts as done.
type markState string

const (
	// stateStarted: kubeadm has begun, and may have been cut short.
	stateStarted markState = "started"
	// stateInstalled: kubeadm has finished, but the create has not, so no Terraform state has the node.
	stateInstalled markState = "installed"
	// stateDone: a Terraform state has the node.
	stateDone markState = "done"
	// stateKept: its resource was destroyed, and left it running.
	stateKept markState = "kept"
)

// lockNode waits for an earlier kubeadm that may still run, and holds the lock until the script ends.
const lockNode = "exec 9>/run/kubewright-kubeadm\nflock 9\n"

// claim is a resource's right to write a host's mark.
type claim struct {
	owner string
	// previous is the owner that the host was found with.
	previous string
	// imported allows taking the node from a previous owner that has finished.
	imported bool
}

// write returns a script, for after lockNode, that fails if another resource has got in between.
func (c claim) write(state markState) string {
	finished := `grep -qsx state=done "$mark"`
	if c.imported {
		finished = "false"
	}
	return remote.Script(`mark=%s owner=%s previous=%s state=%s holder=
if [ -e "$mark" ]; then holder=$(sed -n 's/^owner=//p' "$mark"); fi
if [ "$holder" != "$owner" ] && { [ "$holder" != "$previous" ] || `+finished+`; }; then
	echo "Another resource has taken this node meanwhile. Declare it in one place only." >&2
	exit 1
fi
mkdir -p "${mark%%/*}"
printf 'owner=%%s\nstate=%%s\n' "$owner" "$state" >"$mark.new"
mv -f "$mark.new" "$mark"
`, host.NodeMarkerPath, c.owner, c.previous, string(state))
}

// action is what an apply does with a host.
type action int

const (
	refuse action = iota
	// setUp runs kubeadm, or resumes it.
	setUp
	// accept takes a node as it is.
	accept
)

// decide is the rule of ownership. Its error goes with refuse.
func decide(hostName string, found Found, known Known) (action, error) {
	isBare := !found.isNode && !found.unfinished()
	switch {
	case known.isCreate() && found.isOwned():
		return refuse, fmt.Errorf("%s is the node %s of another resource (id %s), so nothing was changed. "+
			"If this resource was renamed, add a `moved` block. If its state was lost, or the node is to change "+
			"hands, `import` it with the ID %[1]q. With create_before_destroy a node cannot be replaced on its "+
			"own host: take that setting out", hostName, found.Name, found.Owner)
	case !known.isCreate() && !isBare && !found.is(known.Identity):
		return refuse, fmt.Errorf("%s is not the node that it was, but %s, so nothing was changed. "+
			"Check its address. To accept it as it is, use `terraform state rm` on this resource and import it",
			hostName, found.unlike(known.Identity))
	case !isBare && !found.unfinished():
		return accept, nil
	case known.Intact:
		return refuse, fmt.Errorf("%s is no longer a node, which the plan did not know. "+
			"Nothing was changed: plan again, with a refresh", hostName)
	default:
		return setUp, nil
	}
}
