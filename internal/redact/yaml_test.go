package redact

import (
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

func TestYAMLError(t *testing.T) {
	for text, cause := range map[string]string{
		"a: *hunter2":                 "unknown anchor",
		"a: {{hunter2}}":              "invalid map key",
		"~: hunter2":                  "unsupported map key",
		`a: !!int "hunter2\nhunter2"`: "cannot decode !!str",
		"a: &hunter2 [*hunter2]":      "an anchor contains itself",
	} {
		_, err := yaml.YAMLToJSON([]byte(text))
		require.ErrorContains(t, err, "hunter2")
		require.Contains(t, YAMLError(err.Error()), cause+": a value may need quotes")
		require.NotContains(t, YAMLError(err.Error()), "hunter2")
	}
}
