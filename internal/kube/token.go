package kube

import (
	"context"
	"time"

	"k8s.io/client-go/rest"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// TokenRequest asks for a token of a service account.
type TokenRequest struct {
	Namespace         string   `json:"-"`
	Name              string   `json:"-"`
	Audiences         []string `json:"audiences,omitempty"`
	ExpirationSeconds *int64   `json:"expirationSeconds,omitempty"`
}

// RequestToken returns a new token, and when it expires: the server may choose another lifetime.
func (c *Client) RequestToken(ctx context.Context, request TokenRequest) (token string, expires time.Time, err error) {
	account := Resource{GroupVersionKind: coreV1.WithKind("ServiceAccount"), Plural: "serviceaccounts", Namespaced: true}.
		At(request.Namespace, request.Name)
	body := map[string]any{"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest", "spec": request}
	reply, err := c.write(ctx, body, func() *rest.Request { return account.address(c.rest.Post()).SubResource("token") })
	if err != nil {
		return "", time.Time{}, err
	}
	expires, err = time.Parse(time.RFC3339, object.Text(reply.Object.Object, "status", "expirationTimestamp"))
	return object.Text(reply.Object.Object, "status", "token"), expires, err
}
