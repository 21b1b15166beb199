package download

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

// Users paste passwords into URLs without escaping them.
func FuzzPrintable(f *testing.F) {
	for _, seed := range []string{"", "a@b", "a/b", "a#b", "a?b", "a\nb", "%zz"} {
		f.Add(seed)
	}
	endsLikeAHost := regexp.MustCompile(`^[^?#]*@[^?#]*[?#]`) // That is a valid URL of another server.
	f.Fuzz(func(t *testing.T, text string) {
		secret := "hunter2" + text + "hunter2"
		if !endsLikeAHost.MatchString(text) {
			require.Equal(t, "https://example.test/a.yaml", Printable("https://me:"+secret+"@example.test/a.yaml"))
		}
		require.Equal(t, "https://example.test/a.yaml", Printable("https://example.test/a.yaml?token="+secret))
	})
}
