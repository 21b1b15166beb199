package connection

import (
	"context"
	"errors"
	"net/http"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
	"golang.org/x/oauth2/jwt"
	"k8s.io/client-go/transport"
)

// gcpAuth returns a transport wrapper that exchanges a service account key for an access token.
// It gets a new token when the current token expires or the server rejects it.
func gcpAuth(key string) (transport.WrapperFunc, error) {
	// The userinfo.email scope lets RBAC refer to the account by its email address.
	account, err := google.JWTConfigFromJSON([]byte(key),
		"https://www.googleapis.com/auth/cloud-platform", "https://www.googleapis.com/auth/userinfo.email")
	if err != nil || len(account.PrivateKey) == 0 {
		return nil, errors.New("gcp_service_account is not the JSON key of a service account: " +
			"set it to the contents of the key file, for example with file()")
	}
	tokens := transport.NewCachedTokenSource(uncachedTokenSource{account})
	return transport.ResettableTokenSourceWrapTransport(tokens), nil
}

// uncachedTokenSource requests a new token on every call. The oauth2 package's own cache would return
// a token again after the server has rejected it.
type uncachedTokenSource struct {
	account *jwt.Config
}

func (s uncachedTokenSource) Token() (*oauth2.Token, error) {
	ctx := context.WithValue(context.Background(), oauth2.HTTPClient, &http.Client{Timeout: 30 * time.Second})
	return s.account.TokenSource(ctx).Token()
}
