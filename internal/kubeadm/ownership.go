package kubeadm

import "fmt"

// action is the way in which an apply treats a host.
type action int

const (
	reject action = iota
	// install runs kubeadm, or resumes an interrupted run.
	install
	// adopt accepts an existing node without running kubeadm.
	adopt
)

// decide chooses the action of an apply. It returns an error exactly if the action is reject.
func decide(hostName string, facts Facts, prior Prior) (action, error) {
	switch {
	case prior.isCreate() && facts.isOwned():
		return reject, fmt.Errorf("%s is the node %s of another resource (id %s), so nothing was changed. "+
			"If this resource was renamed, add a `moved` block. If its state was lost, or it should take the node "+
			"over, `import` it with the ID %[1]q. With create_before_destroy, a node cannot be replaced on the "+
			"same host, so remove that setting", hostName, facts.NodeName, facts.OwnerID)
	case !prior.isCreate() && !facts.isBare() && !facts.isSameNode(prior.Identity):
		return reject, fmt.Errorf("%s is no longer the node in state: it is %s. Nothing was changed. "+
			"Check the host's address. To accept the node as it is, `terraform state rm` this resource and import it",
			hostName, facts.describeStranger(prior.Identity))
	case facts.isComplete():
		return adopt, nil
	case prior.NoDrift:
		return reject, fmt.Errorf("%s is no longer a node, and the plan did not show that kubeadm would run. "+
			"Nothing was changed. Plan again, with a refresh", hostName)
	default:
		return install, nil
	}
}

// mayReset reports whether the host is still the node that the resource set up. If it is not, the result includes
// either a warning, which lets the destroy go on, or an error.
func mayReset(hostName string, facts Facts, known Identity) (ok bool, warning string, err error) {
	switch {
	case facts.isBare() && facts.isAnotherMachine(known):
		return false, fmt.Sprintf("%s was not reset, because it is not the machine that was set up. Unless that "+
			"machine was rebuilt, the node %s still runs elsewhere: run `kubeadm reset` there.",
			hostName, known.NodeName), nil
	case facts.isBare():
		return false, hostName + " was no longer a node, so it was not reset.", nil
	case facts.isAnotherMachine(known):
		return false, "", fmt.Errorf("%s was not reset, because it is not the machine that was set up: it is the "+
			"node %s. Check the host's address. If the node %s is permanently lost, set gone = true on the host",
			hostName, facts.NodeName, known.NodeName)
	case facts.OwnerID != known.OwnerID:
		return false, hostName + " was not reset, because it is not a node that this resource set up.", nil
	default:
		return true, "", nil
	}
}
