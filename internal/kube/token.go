package kube

import (
	"context"
	"fmt"
	"time"

	"k8s.io/client-go/rest"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// TokenRequest names a service account and holds the spec of the token to issue for it.
type TokenRequest struct {
	Namespace         string   `json:"-"`
	Name              string   `json:"-"`
	Audiences         []string `json:"audiences,omitempty"`
	ExpirationSeconds *int64   `json:"expirationSeconds,omitempty"`
}

// RequestToken returns a new service account token and its expiry time.
// The server may choose a different lifetime than the requested one.
func (c *Client) RequestToken(ctx context.Context, request TokenRequest) (token string, expires time.Time, err error) {
	account := serviceAccounts.At(request.Namespace, request.Name)
	body := map[string]any{"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest", "spec": request}
	response, err := c.write(ctx, body, func() *rest.Request {
		return account.objectRequest(c.rest.Post()).SubResource("token")
	})
	if err != nil {
		return "", time.Time{}, err
	}
	status := object.Map(response.Object.Object, "status")
	expires, err = time.Parse(time.RFC3339, object.String(status, "expirationTimestamp"))
	if err != nil {
		return "", time.Time{}, fmt.Errorf("reading the token's expiry time: %w", err)
	}
	return object.String(status, "token"), expires, nil
}
