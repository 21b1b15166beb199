package kubevirt

import (
	"cmp"
	"crypto/sha256"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	virtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/kubevirt/macaddress"
)

const (
	cloudInitDisk = "cloudinit"
	// cloudInitAnnotation holds a hash of the cloud-init data. It is set on the VM's template, so each
	// VirtualMachineInstance has it too. It reveals an instance that was started with older data. KubeVirt does not
	// notice such an instance, because it does not compare Secrets.
	cloudInitAnnotation = "kubewright.io/cloud-init"
)

// CloudInit is the guest's cloud-init configuration. It is always stored in a Secret, because inline data is
// limited to 2 KiB and is readable by anyone who can read the VM.
type CloudInit struct {
	// User, AuthorizedKeys and Password generate the user data.
	User           string
	AuthorizedKeys []string
	Password       string

	// UserData or WriteOnlyUserData replaces the generated user data.
	UserData          string
	WriteOnlyUserData string

	NetworkData string

	// WriteOnlyVersion must change for a new Password or WriteOnlyUserData to be written.
	WriteOnlyVersion string
}

func (c CloudInit) validate() error {
	generated := c.User != "" || len(c.AuthorizedKeys) > 0 || c.Password != ""
	switch {
	case c.UserData != "" && c.WriteOnlyUserData != "":
		return typed.InvalidArgument("cloud_init", "set only one of user_data and user_data_wo")
	case generated && (c.UserData != "" || c.WriteOnlyUserData != ""):
		return typed.InvalidArgument("cloud_init", "user_data and user_data_wo replace the whole user data, so they "+
			"cannot be combined with user, ssh_authorized_keys or password_wo. Move those settings into the user data")
	}
	return nil
}

// revision is a hash of the settings that are not write-only. It is long enough to detect a change, but too
// short to confirm a guess at the data. It is stored in annotations, so its inputs and format must not change.
func (c CloudInit) revision() string {
	inputs := append([]string{c.WriteOnlyVersion, c.User, c.UserData, c.NetworkData}, c.AuthorizedKeys...)
	return fmt.Sprintf("%.4x", sha256.Sum256(fmt.Appendf(nil, "%q", inputs)))
}

// userData returns the user's own user data, or else generates it. The generated data configures the image's
// default user instead of adding a user, so that the distribution's groups and sudo rules still apply.
func (c CloudInit) userData() string {
	if custom := cmp.Or(c.WriteOnlyUserData, c.UserData); custom != "" {
		return custom
	}
	config := typed.Fields{"ssh_pwauth": c.Password != ""}
	if c.User != "" {
		config["user"] = typed.Fields{"name": c.User}
	}
	if len(c.AuthorizedKeys) > 0 {
		config["ssh_authorized_keys"] = c.AuthorizedKeys
	}
	if c.Password != "" {
		config["password"] = c.Password
		config["chpasswd"] = typed.Fields{"expire": false}
	}
	text, _ := yaml.Marshal(config) // Strings and booleans always encode.
	return "#cloud-config\n" + string(text)
}

func (v *VM) secretID() object.ID { return v.ID(object.Secret, v.Name+"-cloud-init") }

func (v *VM) cloudInitSecret() (engine.Object, error) {
	data := typed.Fields{"userdata": v.CloudInit.userData(), "networkdata": typed.NilIfZero(v.CloudInit.NetworkData)}
	kind := object.Secret.WithVersion("v1")
	document, err := typed.BuildObject(kind, v.Namespace, v.secretID().Name, typed.Fields{"stringData": data})
	return engine.Object{Document: document, WriteOnlyVersion: new(v.CloudInit.revision())}, err
}

// cloudInitSource takes the result of defaultNetworkData, which is short and holds no secret.
func (v *VM) cloudInitSource(networkData string) virtv1.VolumeSource {
	secret := &corev1.LocalObjectReference{Name: v.secretID().Name}
	source := &virtv1.CloudInitNoCloudSource{UserDataSecretRef: secret, NetworkData: networkData}
	if v.CloudInit.NetworkData != "" {
		source.NetworkDataSecretRef = secret
	}
	return virtv1.VolumeSource{CloudInitNoCloud: source}
}

// networkDataByName is like cloud-init's own default, DHCP on the first interface, but does not match by MAC address.
// Netplan finds the interface by the pattern. Other renderers go by the key, which is the name in their cloud images.
const networkDataByName = `version: 2
ethernets:
  eth0:
    match: {name: %q}
    dhcp4: true
`

// defaultNetworkData returns network data for a guest whose first interface cannot have a fixed MAC address, unless
// the user has supplied some. cloud-init reads it only at the first boot, so for an existing VM without it, this
// warns instead.
func (v *VM) defaultNetworkData(scope *typed.Scope, declared, vm *unstructured.Unstructured) string {
	interfaces := macaddress.Interfaces(declared)
	if v.CloudInit == nil || v.CloudInit.NetworkData != "" || len(interfaces) == 0 {
		return ""
	}
	if vm != nil {
		volume := object.FindByName(object.Maps(templateSpec(vm), "volumes"), cloudInitDisk)
		if data := object.String(volume, "cloudInitNoCloud", "networkData"); isDefaultNetworkData(data) {
			return data
		}
	}
	if !macaddress.IsBridgedToPod(declared, interfaces[0]) || interfaces[0]["macAddress"] != nil {
		return ""
	}
	switch {
	case vm == nil && len(interfaces) == 1:
		return fmt.Sprintf(networkDataByName, anyInterface)
	case vm == nil:
		return fmt.Sprintf(networkDataByName, firstInterface)
	case v.hasPersistentDisk():
		scope.Warn(fmt.Sprintf("The VM %s may lose its network at a restart", v.Name),
			"The interface %s of %s is bridged to the pod network, so its MAC address changes at every start, and "+
				"cloud-init has tied the guest's network configuration to the first. Set the binding to "+
				`"masquerade" while the VM runs. Or make the guest match the interface by name, and put that `+
				"configuration in network_data too.", interfaces[0]["name"], v.Main())
	}
	return ""
}

// The patterns for networkDataByName.
const (
	anyInterface   = "e*"
	firstInterface = "enp1s0"
)

func isDefaultNetworkData(data string) bool {
	return data == fmt.Sprintf(networkDataByName, anyInterface) ||
		data == fmt.Sprintf(networkDataByName, firstInterface)
}
