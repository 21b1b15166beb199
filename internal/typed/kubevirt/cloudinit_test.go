package kubevirt

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

func TestGeneratedUserData(t *testing.T) {
	for want, c := range map[string]CloudInit{
		"{ssh_pwauth: false}": {},
		"{user: {name: 'no'}, ssh_pwauth: false, ssh_authorized_keys: ['key a: #b']}": {
			User:           "no",
			AuthorizedKeys: []string{"key a: #b"},
		},
		"{password: 'a: 1', ssh_pwauth: true, chpasswd: {expire: false}}": {Password: "a: 1"},
	} {
		require.YAMLEq(t, want, c.userData())
		require.True(t, strings.HasPrefix(c.userData(), "#cloud-config\n"))
	}
}

func TestCustomUserDataIsUsedAsItIs(t *testing.T) {
	require.Equal(t, "#!/bin/sh", CloudInit{UserData: "#!/bin/sh"}.userData())
	require.Equal(t, "#!/bin/sh", CloudInit{WriteOnlyUserData: "#!/bin/sh"}.userData())
}

func TestRevisionDependsOnlyOnValuesThatAreNotWriteOnly(t *testing.T) {
	empty := CloudInit{}.revision()
	require.Equal(t, empty, CloudInit{Password: "a", WriteOnlyUserData: "b"}.revision())
	for _, c := range []CloudInit{
		{WriteOnlyVersion: "a"}, {User: "a"}, {UserData: "a"}, {NetworkData: "a"}, {AuthorizedKeys: []string{"a"}},
	} {
		require.NotEqual(t, empty, c.revision(), c)
	}
}

func TestCloudInitVolumeRefersToTheSecret(t *testing.T) {
	for networkData, want := range map[string]string{
		"":           "{secretRef: {name: vm-cloud-init}}",
		"version: 2": "{secretRef: {name: vm-cloud-init}, networkDataSecretRef: {name: vm-cloud-init}}",
	} {
		v := newVM()
		v.CloudInit = &CloudInit{NetworkData: networkData}
		objects := build(t, v, Facts{})
		require.Contains(t, objects, "Secret/vm-cloud-init")
		requireYAML(t, "[{name: cloudinit, cloudInitNoCloud: "+want+"}]",
			object.Field(objects["VirtualMachine/vm"].Object, "spec", "template", "spec", "volumes"))
	}
}

func TestImportReadsOnlyCloudInitThatHoldsNoSecret(t *testing.T) {
	public := &CloudInit{User: "someone", AuthorizedKeys: []string{"key"}, NetworkData: "version: 2"}
	data := map[string]string{"userdata": public.userData(), "networkdata": "version: 2"}
	require.Equal(t, public, parseCloudInit(data))
	for _, userData := range []string{CloudInit{Password: "a"}.userData(), "#cloud-config\nruncmd: [a]", "a: ["} {
		require.Nil(t, parseCloudInit(map[string]string{"userdata": userData}), userData)
	}
}
