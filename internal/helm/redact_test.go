package helm

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/chart"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

func TestRedactValues(t *testing.T) {
	spec := specOf(t, acctest.NewChart("1.0.0").With("values.yaml", "mode: standalone"))
	spec.Values = chart.Values{"mode": "standalone", "namespace": "shop", "db": map[string]any{"password": "hunter2"}}
	err := errors.New("standalone in shop with hunter2")
	require.EqualError(t, spec.redactValues(err), "standalone in shop with (hidden)")
	require.NoError(t, spec.redactValues(nil))

	spec.Policy.ShowValues = true
	require.ErrorIs(t, spec.redactValues(err), err)
}

func TestRedactSecrets(t *testing.T) {
	spec := Spec{Secrets: []any{"a+b/c=d&e", "correct-horse"}}
	for text, want := range map[string]string{
		"token a+b/c=d&e":             "token (hidden)",
		"url ?t=a%2Bb%2Fc%3Dd%26e":    "url ?t=(hidden)",
		"base64 Y29ycmVjdC1ob3JzZQ==": "base64 (hidden)",
		"unknown word correct":        "unknown word (hidden)",
	} {
		require.EqualError(t, spec.redactSecrets(errors.New(text)), want)
		require.Equal(t, want, spec.redactWarnings([]engine.Warning{{Detail: text}})[0].Detail)
	}
	unrelated := errors.New("no secret here")
	require.ErrorIs(t, spec.redactSecrets(unrelated), unrelated, "an error without secrets must keep its type")
}
