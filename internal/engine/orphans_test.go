package engine_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/enginetest"
)

const roleBinding = `{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: added},
	roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}}`

func TestKilledUpdateLeavesNoOrphan(t *testing.T) {
	t.Parallel()
	original := acctest.ConfigMap("c", "1")
	// killUpdate applies the original, and then kills an update once that has created the RoleBinding.
	killUpdate := func(r *enginetest.Resource, update ...string) {
		r.Apply(original)
		r.KillAt(func(request *http.Request) bool { return strings.HasSuffix(request.URL.Path, "/added") }, update...)
		r.Await("RoleBinding/added")
	}
	for name, test := range map[string]func(*testing.T, *enginetest.Resource){
		"reverted": func(_ *testing.T, r *enginetest.Resource) {
			killUpdate(r, original, roleBinding)
			r.Apply(original).Has("$NS/added: left by an apply that was killed")
		},
		"that repeats an earlier update": func(_ *testing.T, r *enginetest.Resource) {
			r.Apply(original)
			r.Apply(original, roleBinding)
			killUpdate(r, original, roleBinding)
			r.Apply(original)
		},
		"that recreated the only other object": func(t *testing.T, r *enginetest.Resource) {
			job := func(command string) string { return acctest.Job("x", command, "suspend: true") }
			r.Apply(job("one"))
			uid := r.UID("Job/x")
			isCreate := func(request *http.Request) bool { return request.Method == http.MethodPost }
			r.KillAt(isCreate, job("two"), roleBinding)
			require.NotEqual(t, uid, r.UID("Job/x"))
			r.Apply(job("one"))
		},
		"destroyed without a refresh": func(_ *testing.T, r *enginetest.Resource) {
			killUpdate(r, original, roleBinding)
			r.Destroy()
		},
		"with too many objects to name": func(t *testing.T, r *enginetest.Resource) {
			killUpdate(r, append(configMaps(120, "1"), original, roleBinding)...)
			r.Apply(original)
			require.Len(t, r.List("ConfigMap", ownership.Label), 1)
		},
		"after every recorded object was pruned": func(_ *testing.T, r *enginetest.Resource) {
			killUpdate(r, roleBinding)
			r.Delete("ConfigMap/c")
			r.Apply(original)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := enginetest.New(t)
			test(t, r)
			require.Nil(t, r.Get("RoleBinding/added"))
		})
	}
}
