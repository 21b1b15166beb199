package machine

import (
	"encoding/json"
	"testing"

	fwattr "github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/expose"
)

const publicKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"

func requireJSON(t *testing.T, want string, value any) {
	t.Helper()
	got, err := json.Marshal(value)
	require.NoError(t, err)
	require.JSONEq(t, want, string(got))
}

func TestValidators(t *testing.T) {
	for name, test := range map[string]struct {
		check          attr.StringCheck
		valid, invalid []string
		want           string
	}{
		"VM name":    {isVMName, []string{"a", "vm-1"}, []string{"1vm", "vm-", "a.b"}, "up to 63"},
		"user name":  {IsUserName, []string{"root", "_a-1"}, []string{"", "Root", "a:b"}, "up to 32"},
		"password":   {IsPassword, []string{"a b", "a\r\n"}, []string{"", "a\nb"}, "one line"},
		"public key": {checkPublicKey, []string{publicKey, "\ufeff" + publicKey + "\r\n"}, []string{"id.pub"}, ".pub"},
	} {
		t.Run(name, func(t *testing.T) {
			for _, text := range test.valid {
				require.NoError(t, test.check(text), text)
			}
			for _, text := range test.invalid {
				require.ErrorContains(t, test.check(text), test.want, text)
			}
		})
	}
}

func TestReadAuthorizedKeys(t *testing.T) {
	list := attr.FromStrings("\ufeff"+publicKey+" a: #b\r\n", "# team\n\nfirst\r\n  second  \n")
	require.Equal(t, []string{publicKey + " a: #b", "first", "second"}, ReadAuthorizedKeys(list))
	require.Nil(t, ReadAuthorizedKeys(types.ListNull(types.StringType)))
}

func TestWriteOnlyAttributeStaysOutOfStateAndPlans(t *testing.T) {
	attribute := WriteOnlyAttribute("A password.")
	require.True(t, attribute.IsWriteOnly())
	require.True(t, attribute.IsSensitive())
}

func TestPlacementRoundTrip(t *testing.T) {
	want := typed.Placement{
		Node:         "node1",
		NodeSelector: map[string]string{"zone": "a"},
		Tolerations:  []corev1.Toleration{{Key: "vms", Operator: corev1.TolerationOpExists}},
	}
	attributes := Schema("A VM.", "Deployment", map[string]schema.Attribute{}).Attributes
	arguments := PlacementArguments(want)
	value := func(name string) fwattr.Value {
		value, err := attr.ConvertTo(t.Context(), attributes[name].GetType(), arguments[name])
		require.NoError(t, err)
		return value
	}
	m := Model{
		Node:         value("node").(types.String),
		NodeSelector: value("node_selector").(types.Map),
		Tolerations:  value("tolerations").(types.List),
	}
	got, err := m.Placement(t.Context())
	require.NoError(t, err)
	require.Equal(t, want, got)
}

func TestServiceRoundTrip(t *testing.T) {
	m := ServiceModel{
		Type:        types.StringValue("NodePort"),
		ExternalIPs: attr.FromStrings("192.0.2.7"),
		Annotations: attr.FromStringMap(map[string]string{"a": "b"}),
	}
	service := m.WithPorts(expose.Port{Port: 22})
	require.Equal(t, []expose.Port{{Port: 22}}, service.Ports)
	requireJSON(t, `{"type": "NodePort", "external_ips": ["192.0.2.7"], "annotations": {"a": "b"}, "port": 22}`,
		ServiceArguments(service, attr.Arguments{"port": 22}))
}

func TestEndpointsValue(t *testing.T) {
	value := EndpointsValue([]expose.Endpoint{{Name: "ssh", Address: "192.0.2.7", Port: 22}})
	require.Equal(t, `[{"address":"192.0.2.7","name":"ssh","port":22}]`, value.String())
	require.True(t, endpointsAttribute().GetType().Equal(value.Type(t.Context())))
	require.False(t, EndpointsValue(nil).IsNull())
}
