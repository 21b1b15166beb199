package engine_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/enginetest"
)

func TestCreateUpdatePruneAndDestroy(t *testing.T) {
	r := enginetest.New(t)
	r.Apply(acctest.ConfigMap("a", "1"), acctest.ConfigMap("b", "1"))
	require.Equal(t, r.Inventory.Owner, r.Get("ConfigMap/a").GetLabels()[ownership.Label])

	r.Apply(acctest.ConfigMap("a", "2"))
	require.Equal(t, "2", r.Field("ConfigMap/a", ".data.key"))
	require.Nil(t, r.Get("ConfigMap/b"))

	r.Destroy()
	require.Nil(t, r.Get("ConfigMap/a"))
}
