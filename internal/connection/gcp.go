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

// gcpLogin exchanges a service account's key for a token, and again whenever that token is about
// to expire or is refused.
func gcpLogin(key string) (transport.WrapperFunc, error) {
	// With the second scope, RBAC can name the account by its address.
	account, err := google.JWTConfigFromJSON([]byte(key),
		"https://www.googleapis.com/auth/cloud-platform", "https://www.googleapis.com/auth/userinfo.email")
	if err != nil || len(account.PrivateKey) == 0 {
		return nil, errors.New("gcp_service_account is not the JSON key of a service account")
	}
	return transport.ResettableTokenSourceWrapTransport(transport.NewCachedTokenSource(freshTokens{account})), nil
}

// freshTokens has no cache of its own, which would hand a refused token out again.
type freshTokens struct{ account *jwt.Config }

func (f freshTokens) Token() (*oauth2.Token, error) {
	ctx := context.WithValue(context.Background(), oauth2.HTTPClient, &http.Client{Timeout: 30 * time.Second})
	return f.account.TokenSource(ctx).Token()
}
