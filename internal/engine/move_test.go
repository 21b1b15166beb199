package engine_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/enginetest"
)

// moveFromOtherProvider gives the resource the state that a moved block would.
func moveFromOtherProvider(r *enginetest.Resource, name, uid string) {
	r.Save(inventory.FromMove(r.Ref(name).ID(), uid, []string{acctest.ExternalManager}, r.Engine().DataKinds()))
}

func TestMoveTakesOverTheOtherProvidersFields(t *testing.T) {
	r := enginetest.New(t)
	declared := acctest.Deployment("web", 0, image)
	r.Create(strings.Replace(declared, "{name: web}", "{name: web, labels: {dropped: a}}", 1))
	uid := r.UID(web)
	moveFromOtherProvider(r, web, uid)

	r.TryPlan(strings.ReplaceAll(declared, "app: web", "app: other")).
		FailedWith("a move never recreates an object", ".spec.selector")
	r.TryPlan(acctest.Deployment("web", 0, "image: other")).Succeeded().
		Has("The first apply will replace pods", ".image")
	r.TryApply(declared).Succeeded().Lacks("will replace pods")
	requireIntact(t, r, web, uid)
	require.NotContains(t, r.Get(web).GetLabels(), "dropped")
}

func TestMovedObjectIsNotCreatedOnAClusterThatLacksIt(t *testing.T) {
	r := enginetest.New(t)
	moveFromOtherProvider(r, "ConfigMap/c", "")
	r.TryApplyDeclaration(r.Declare(acctest.ConfigMap("c", "1"))).FailedWith(inventory.ErrMovedNotFound.Error())
	require.Nil(t, r.Get("ConfigMap/c"))
}
