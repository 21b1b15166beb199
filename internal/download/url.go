package download

import (
	"regexp"
	"strings"
)

var (
	urlScheme = regexp.MustCompile(`(?i)^https?://`)
	// urlInText matches a URL in a message, even if path cleaning has turned :// into :/ or the password has quotes.
	urlInText = regexp.MustCompile(`(?i)(https?|oci|ssh):/(?:[^\s/]*@|[^\s'"])+`)
	// urlSecrets matches a URL's credentials, and its query, which often holds a token. The first branch
	// matches a password with an unescaped ? or #. Unlike a port, such a password is not all digits.
	urlSecrets = regexp.MustCompile(`(?s)(:/+)(?:[^/?#@:\[]*:\d*[^\d/?#@][^?#@]*[?#].*|[^?#]*)@|[?#].*`)
)

// IsURL reports whether a location is an HTTP or HTTPS URL rather than a path.
func IsURL(location string) bool { return urlScheme.MatchString(location) }

// RedactURL removes the credentials and query from a URL of any scheme. A path is returned unchanged.
func RedactURL(location string) string {
	if strings.Contains(location, "://") {
		return withoutSecrets(location)
	}
	return location
}

// RedactURLs removes the credentials and query from every URL in a message.
func RedactURLs(text string) string { return urlInText.ReplaceAllStringFunc(text, withoutSecrets) }

func withoutSecrets(address string) string { return urlSecrets.ReplaceAllString(address, "$1") }
