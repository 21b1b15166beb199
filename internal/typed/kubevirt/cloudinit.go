package kubevirt

import (
	"cmp"
	"crypto/sha256"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	virtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

const (
	cloudInitDisk = "cloudinit"
	// cloudInitAnnotation tells an instance that was started with other data. KubeVirt does not look into Secrets.
	cloudInitAnnotation = "kubewright.io/cloud-init"
)

// CloudInit always goes through a Secret: inline, it would be capped at 2 KiB and readable with the VM.
type CloudInit struct {
	User                  string
	Keys                  []string
	UserData, NetworkData string
	// Password and SecretUserData are write-only. They are written when Version changes.
	Password, SecretUserData, Version string
}

// revision is short, so that it tells changes apart but confirms no guess at the data.
func (c CloudInit) revision() string {
	return fmt.Sprintf("%.4x", sha256.Sum256(fmt.Appendf(nil, "%q", append([]string{c.Version, c.User, c.UserData, c.NetworkData}, c.Keys...))))
}

// userData sets up the image's default user, who keeps the distribution's groups and sudo.
func (c CloudInit) userData() string {
	if raw := cmp.Or(c.SecretUserData, c.UserData); raw != "" {
		return raw
	}
	config := typed.Fields{"ssh_pwauth": c.Password != ""}
	if c.User != "" {
		config["user"] = typed.Fields{"name": c.User}
	}
	if len(c.Keys) > 0 {
		config["ssh_authorized_keys"] = c.Keys
	}
	if c.Password != "" {
		config["password"], config["chpasswd"] = c.Password, typed.Fields{"expire": false}
	}
	text, _ := yaml.Marshal(config) // Strings always encode.
	return "#cloud-config\n" + string(text)
}

func (v *VM) secretName() string { return v.Name + "-cloud-init" }

func (v *VM) cloudInitSecret() (manifest.Document, error) {
	c := v.CloudInit
	if raw := c.UserData != "" || c.SecretUserData != ""; (raw && (c.User != "" || len(c.Keys) > 0 || c.Password != "")) || (c.UserData != "" && c.SecretUserData != "") {
		return manifest.Document{}, typed.Invalid("cloud_init", "user_data or user_data_wo is the whole of it, so it excludes the other, user, ssh_authorized_keys and password_wo")
	}
	return typed.Document(corev1.SchemeGroupVersion.WithKind("Secret"), v.Namespace, v.secretName(),
		typed.Fields{"stringData": typed.Fields{"userdata": c.userData(), "networkdata": typed.OrNil(c.NetworkData)}})
}

func (v *VM) cloudInitSource() virtv1.VolumeSource {
	secret := &corev1.LocalObjectReference{Name: v.secretName()}
	source := &virtv1.CloudInitNoCloudSource{UserDataSecretRef: secret}
	if v.CloudInit.NetworkData != "" {
		source.NetworkDataSecretRef = secret
	}
	return virtv1.VolumeSource{CloudInitNoCloud: source}
}
