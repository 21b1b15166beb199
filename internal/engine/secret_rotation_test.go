package engine_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/enginetest"
)

func TestRotatedSecretLeavesNoCopy(t *testing.T) {
	t.Parallel()
	const metadata = `s, annotations: {team: shop, backup: "was old-password",
  kubectl.kubernetes.io/last-applied-configuration: '{"stringData": {"key": "older-password"}}'}`
	for _, ifExists := range []ownership.IfExists{ownership.IfExistsAdopt, ownership.IfExistsPatch} {
		t.Run(string(ifExists), func(t *testing.T) {
			r := enginetest.New(t)
			r.Create(acctest.Secret(metadata, "old-password"))
			r.IfExists = ifExists
			r.Apply(acctest.Secret("s", "rotated"))
			require.NotContains(t, r.Field("Secret/s", ".metadata"), "password")
			require.Equal(t, "shop", r.Field("Secret/s", ".metadata.annotations.team"))
		})
	}
}
