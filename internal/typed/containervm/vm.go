// Package containervm manages a container VM: a pod that users log in to over SSH, as they would to a virtual
// machine. It runs any image that has the OpenSSH server.
package containervm

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/expose"
)

const (
	// vmLabel holds the VM's name on its pods.
	vmLabel = "kubewright.io/container-vm"
	// passwordAnnotation holds VM.WriteOnlyVersion on the pod template. A new password then replaces the pods,
	// which read the password only when they start.
	passwordAnnotation = "kubewright.io/password-version"
)

// The keys of the VM's Secret. They are also the file names that boot.sh reads.
const (
	// hostKeyFile is the only copy of the private host key.
	hostKeyFile        = "host_key"
	passwordFile       = "password"
	authorizedKeysFile = "authorized_keys"
)

// VM is the spec of a container VM. It implements typed.Reconciler.
type VM struct {
	typed.Meta
	typed.Placement

	Image      string
	Resources  corev1.ResourceRequirements
	Replicas   int64
	DNSServers []string

	User           string
	AuthorizedKeys []string
	Sudo           bool
	// Password is write-only. WriteOnlyVersion must change for a new password to take effect.
	Password         string
	WriteOnlyVersion string

	// Home is nil if the home directory is lost with the pod.
	Home    *Home
	Service expose.Service
}

// Home is the storage of the user's home directory.
type Home struct {
	// PVC is the name of an existing PVC. If it is empty, the other fields describe a PVC to create.
	PVC string

	Capacity     string
	StorageClass string
	VolumeName   string
}

var _ typed.Validator = (*VM)(nil)

// Main implements typed.Reconciler.
func (v *VM) Main() object.ID { return v.ID(object.Deployment, v.Name) }

func (v *VM) secretID() object.ID { return v.ID(object.Secret, v.Name+"-ssh") }

// homePVCID names the PVC that the resource creates if managesHomePVC is true.
func (v *VM) homePVCID() object.ID { return v.ID(object.PVC, v.Name+"-home") }

func (v *VM) managesHomePVC() bool { return v.Home != nil && v.Home.PVC == "" }

func (v *VM) podLabels() map[string]string { return map[string]string{vmLabel: v.Name} }

// Validate implements typed.Validator.
func (v *VM) Validate(scope *typed.Scope) error {
	return errors.Join(v.validateLogin(), v.validateHome(scope), v.Service.Validate())
}

func (v *VM) validateLogin() error {
	if len(v.AuthorizedKeys) == 0 && v.Password == "" {
		return errors.New("no one could log in, because the VM has no key and no password. " +
			"Set ssh_authorized_keys or password_wo")
	}
	return nil
}

func (v *VM) validateHome(scope *typed.Scope) error {
	if v.Home == nil {
		return nil
	}
	id := v.homePVCID()
	switch {
	case v.Home.PVC == id.Name && scope.Inventory.Records[id].HoldsData && !scope.Keep:
		return typed.InvalidArgument("home", "this resource created %s, so switching to claim_name would delete it. "+
			`To disown the PVC instead, set on_destroy = "keep" for this apply`, id)
	case v.managesHomePVC() && v.Replicas > 1:
		return typed.InvalidArgument("home", "several replicas cannot share a ReadWriteOnce PVC. "+
			"Set claim_name to a PVC that they can share, or use one replica")
	}
	return nil
}

// Build implements typed.Reconciler.
func (v *VM) Build(facts Facts) (typed.Desired, error) {
	desired := typed.Desired{Main: v.Main()}
	var errs []error
	add := func(o engine.Object, err error) {
		desired.Objects = append(desired.Objects, o)
		errs = append(errs, err)
	}
	add(v.secret(facts))
	if v.managesHomePVC() {
		add(v.homePVC())
	}
	add(v.Service.Build(v.Meta, v.podLabels()))
	add(v.deployment(facts))
	return desired, errors.Join(errs...)
}

// secret is write-only, because it holds the private host key and a password hash with a new salt on every run.
func (v *VM) secret(facts Facts) (engine.Object, error) {
	document, err := typed.BuildObject(object.Secret.WithVersion("v1"), v.Namespace, v.secretID().Name, typed.Fields{
		"stringData": map[string]string{
			hostKeyFile:        facts.privateHostKey,
			authorizedKeysFile: strings.Join(v.AuthorizedKeys, "\n") + "\n",
			passwordFile:       facts.passwordHash,
		},
	})
	version := fmt.Sprintf("%q %q", v.WriteOnlyVersion, v.AuthorizedKeys)
	return engine.Object{Document: document, WriteOnlyVersion: &version}, err
}

func (v *VM) homePVC() (engine.Object, error) {
	spec := typed.Fields{
		"accessModes":      []string{"ReadWriteOnce"},
		"storageClassName": typed.NilIfZero(v.Home.StorageClass),
		"resources":        typed.Fields{"requests": typed.Fields{"storage": v.Home.Capacity}},
	}
	if v.Home.VolumeName != "" {
		spec["volumeName"] = v.Home.VolumeName
		spec["storageClassName"] = v.Home.StorageClass // Send "" too, because the default class would not match the PV.
	}
	document, err := typed.BuildObject(typed.PVCKind, v.Namespace, v.homePVCID().Name, typed.Fields{"spec": spec})
	return engine.Object{Document: document}, err
}

func (v *VM) deployment(facts Facts) (engine.Object, error) {
	metadata := typed.Fields{
		"labels":      v.podLabels(),
		"annotations": typed.Fields{passwordAnnotation: typed.NilIfZero(v.WriteOnlyVersion)},
	}
	document, err := v.BuildMain(object.Deployment.WithVersion("v1"), typed.Fields{"spec": typed.Fields{
		"replicas": v.Replicas,
		"selector": typed.Fields{"matchLabels": v.podLabels()},
		"strategy": typed.Fields{"type": "Recreate"}, // An old and a new pod must not share the home directory.
		"template": typed.Fields{"metadata": metadata, "spec": v.podSpec(facts)},
	}})
	return engine.Object{Document: document}, err
}

// Destroy implements typed.Reconciler. The order does not matter, because a PVC's finalizer waits for its pods.
func (v *VM) Destroy(ctx context.Context, scope *typed.Scope) error { return scope.Remove(ctx) }
