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
			require.Equal(t, "https://example.test/a.yaml", RedactURL("https://me:"+secret+"@example.test/a.yaml"))
		}
		require.Equal(t, "https://example.test/a.yaml", RedactURL("https://example.test/a.yaml?token="+secret))
	})
}

func TestPrintable(t *testing.T) {
	for location, want := range map[string]string{
		"dir/a?b#c@d.yaml":                  "dir/a?b#c@d.yaml",
		"https://example.test:8443/a#part":  "https://example.test:8443/a",
		"oci://me:hunter2@example.test/app": "oci://example.test/app",
	} {
		require.Equal(t, want, RedactURL(location))
	}
}

func TestScrub(t *testing.T) {
	message := `cannot read 'https://example.test/a?token=hunter2' or /tmp/https:/me:hun'ter2@example.test/b`
	require.Equal(t, `cannot read 'https://example.test/a' or /tmp/https:/example.test/b`, RedactURLs(message))
}

func TestIsURL(t *testing.T) {
	require.True(t, IsURL("http://example.test"))
	require.True(t, IsURL("HTTPS://example.test"))
	require.False(t, IsURL("oci://example.test"))
	require.False(t, IsURL("https/a.yaml"))
}
