package rendered

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

func TestAreSmall(t *testing.T) {
	dense := strings.Repeat("1,", object.MaxValues/8)
	for name, test := range map[string]struct {
		texts []string
		want  bool
	}{
		"prose":                   {[]string{"description: a && b, *.example.com, &amp; *bold*"}, true},
		"an anchor with no alias": {[]string{"a: &x 1"}, true},
		"an alias":                {[]string{"a: &x-1 [1]\nb: [*x-1, *x-1]"}, false},
		"an alias in UTF-16":      {[]string{"\xff\xfe&\x00x\x00 \x00*\x00x\x00"}, false},
		"a long text":             {[]string{strings.Repeat("a", object.MaxBytes/2)}, false},
		"one dense text":          {[]string{dense}, true},
		"several dense texts":     {[]string{dense, dense, dense, dense}, false},
	} {
		assert.Equal(t, test.want, AreSmall(test.texts...), name)
	}
}

func TestDecodeLimitsTheDepthOfASmallText(t *testing.T) {
	nested := func(levels int) string {
		return "# Source: app/templates/a.yaml\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, a: " +
			strings.Repeat("[", levels-1) + strings.Repeat("]", levels-1) + "}"
	}
	_, err := NewDecoder().Decode("the manifest", nested(object.MaxDepth))
	require.NoError(t, err)
	_, err = NewDecoder().Decode("the manifest", nested(object.MaxDepth+1))
	require.ErrorIs(t, err, object.ErrTooDeep)
	require.ErrorContains(t, err, "app/templates/a.yaml")
}
