package kubevirt

import (
	"cmp"
	"crypto/sha256"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	virtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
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

func (v *VM) cloudInitSource() virtv1.VolumeSource {
	secret := &corev1.LocalObjectReference{Name: v.secretID().Name}
	source := &virtv1.CloudInitNoCloudSource{UserDataSecretRef: secret}
	if v.CloudInit.NetworkData != "" {
		source.NetworkDataSecretRef = secret
	}
	return virtv1.VolumeSource{CloudInitNoCloud: source}
}
