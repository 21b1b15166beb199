package objectdata

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/tftest"
)

// secret has the text "hunter2" under key, and a value that is not UTF-8 under binary.
const secret = `{apiVersion: v1, kind: Secret, data: {key: aHVudGVyMg==, binary: /w==}, metadata: {
	name: s, namespace: default, labels: {app: shop, note: hunter2}, managedFields: [{manager: someone}]}}`

func providerBlock(t *testing.T) string {
	other := strings.Replace(secret, "name: s,", "name: a,", 1)
	return tftest.NewAPIServer(t, "uid", map[string]string{
		"/api/v1/namespaces/default/secrets/s": secret,

		"/api/v1/secrets": "{apiVersion: v1, kind: SecretList, items: [" + secret + ", " + other + "]}",

		"/api/v1/namespaces/shop/configmaps/c": "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {a: b}}",
	}).Provider()
}

func TestObjectKeepsASecretsDataInSensitiveAttributes(t *testing.T) {
	result := tftest.DataSource(t, NewObject(), providerBlock(t)).Read(`kind = "Secret", name = "s"`).Succeeded()
	require.JSONEq(t, `{"apiVersion": "v1", "kind": "Secret",
		"metadata": {"name": "s", "namespace": "default", "labels": {"app": "shop"}}}`, result.Get("object"))
	require.JSONEq(t, `{"key": "hunter2"}`, result.Get("sensitive_data"))
	require.JSONEq(t, `{"key": "aHVudGVyMg==", "binary": "/w=="}`, result.Get("sensitive_data_base64"))
	require.Equal(t, "hunter2", result.Get("sensitive_labels", "note"))
}

func TestObjectShowsOtherKindsInFull(t *testing.T) {
	result := tftest.DataSource(t, NewObject(), providerBlock(t)).
		Read(`kind = "ConfigMap", api_version = "v1", namespace = "shop", name = "c"`).
		Succeeded()
	require.Equal(t, "b", result.Get("object", "data", "a"))
	require.Equal(t, "{}", result.Get("sensitive_data"))
}

func TestObjectErrors(t *testing.T) {
	source := tftest.DataSource(t, NewObject(), providerBlock(t)+", clusters = { later = unknown }")
	for arguments, want := range map[string]string{
		`kind = "Secret"`:                            "Secret/default/absent does not exist",
		`kind = "Secret", cluster = "later"`:         "add depends_on, so that this is read during apply",
		`kind = "Widget", api_version = "v1"`:        "does not serve the kind Widget",
		`kind = "Widget", api_version = "a.test"`:    `"a.test" is not an API version of Widget`,
		`kind = "Widget.a.test", api_version = "v1"`: `"v1" is not an API version of Widget.a.test`,
	} {
		source.Read(arguments + `, name = "absent"`).FailedWith(want)
	}
}

func TestObjectsAreSortedAndHideSecretData(t *testing.T) {
	result := tftest.DataSource(t, NewObjects(), providerBlock(t)).Read(`kind = "Secret"`).Succeeded()
	require.Regexp(t, `"name":"a".*"name":"s"`, result.Get("objects"))
	require.NotRegexp(t, "hunter2|aHVudGVy", result.Get("objects"))
	require.Equal(t, "hunter2", result.Get("sensitive_data", "Secret/default/s", "key"))
}
