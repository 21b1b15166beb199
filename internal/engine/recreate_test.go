package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/enginetest"
)

func TestImmutableFieldRecreatesOnlyThatObject(t *testing.T) {
	t.Parallel()
	const (
		service = "{apiVersion: v1, kind: Service, metadata: {name: x}, spec: {ports: [{port: 80}], %s}}"
		sealed  = "{apiVersion: v1, kind: ConfigMap, metadata: {name: x}, immutable: true, data: {key: %s}}"
		binding = `{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: x},
			roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %s}}`
	)
	job := func(command string) string { return acctest.Job("x", command, "suspend: true") }
	deployment := acctest.Deployment("x", 0, image)
	statefulSet := strings.Replace(deployment, "Deployment", "StatefulSet", 1) + "\n  serviceName: %s"
	for kind, change := range map[string]struct{ before, after, field string }{
		"Job":         {job("one"), job("two"), ".spec.template"},
		"Service":     {fmt.Sprintf(service, ""), fmt.Sprintf(service, "clusterIP: None"), ".spec.clusterIP"},
		"ConfigMap":   {fmt.Sprintf(sealed, "a"), fmt.Sprintf(sealed, "b"), ".data"},
		"RoleBinding": {fmt.Sprintf(binding, "view"), fmt.Sprintf(binding, "edit"), ".roleRef"},
		"Deployment":  {deployment, strings.ReplaceAll(deployment, "app: x", "app: z"), ".spec.selector"},
		"StatefulSet": {fmt.Sprintf(statefulSet, "a"), fmt.Sprintf(statefulSet, "b"), ".spec.serviceName"},
	} {
		t.Run(kind, func(t *testing.T) {
			r := enginetest.New(t)
			bystander := acctest.Secret("bystander", "1")
			r.Apply(change.before, bystander)
			uid := r.UID(kind + "/x")
			bystanderUID := r.UID("Secret/bystander")

			r.Apply(change.after, bystander).
				Has("/$NS/x will be deleted and recreated, because these fields are immutable: " + change.field)
			require.NotEqual(t, uid, r.UID(kind+"/x"))
			require.Equal(t, bystanderUID, r.UID("Secret/bystander"))
		})
	}
}

func TestTypoBesideAnImmutableChangeDeletesNothing(t *testing.T) {
	r := enginetest.New(t)
	r.Apply(acctest.Job("x", "one", "suspend: true"))
	uid := r.UID("Job/x")
	withTypo := strings.Replace(acctest.Job("x", "two", "suspend: true"), "Never", "Nevr", 1)
	r.TryApply(withTypo).FailedWith("restartPolicy: Unsupported value")
	requireIntact(t, r, "Job/x", uid)
}

func TestDeclaringADefaultRecreatesNothing(t *testing.T) {
	r := enginetest.New(t)
	r.Wait = false
	r.Apply(acctest.PVC("data", "a"))
	uid := r.UID(pvc)
	withDefault := strings.Replace(acctest.PVC("data", "a"), "spec: {", "spec: {volumeMode: Filesystem, ", 1)
	r.Apply(withDefault).Lacks("recreated")
	requireIntact(t, r, pvc, uid)
}

func TestOldServiceIsRestoredIfTheNewOneIsRejected(t *testing.T) {
	service := func(name, spec string) string {
		const format = "{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {ports: [{port: 80}], %s}}"
		return fmt.Sprintf(format, name, spec)
	}
	r := enginetest.New(t)
	r.Create(service("theirs", ""))
	r.Apply(service("ours", ""))
	address := r.Field("Service/ours", ".spec.clusterIP")

	taken := "clusterIP: " + r.Field("Service/theirs", ".spec.clusterIP")
	r.TryApply(service("ours", taken)).FailedWith("already allocated")
	require.Equal(t, address, r.Field("Service/ours", ".spec.clusterIP"))

	r.Apply(service("ours", ""))
	require.Equal(t, address, r.Field("Service/ours", ".spec.clusterIP"))
}

func TestRecreationKeepsTheFieldsOfOtherManagers(t *testing.T) {
	documents := func(label, secretType, keys string) []string {
		edit := strings.NewReplacer("replicas: 0", "paused: true", "app: web", "app: "+label)
		const secret = "{apiVersion: v1, kind: Secret, metadata: {name: s}, type: %s, stringData: {%s}}"
		return []string{edit.Replace(acctest.Deployment("web", 0, image)), fmt.Sprintf(secret, secretType, keys)}
	}
	r := enginetest.New(t)
	r.Apply(documents("one", "Opaque", "key: a, dropped: a")...)
	r.Edit(web, "{spec: {replicas: 6}}")
	r.Edit("Secret/s", "{stringData: {theirs: b}}")
	patch := r.Another()
	patch.IfExists = ownership.IfExistsPatch
	patch.Apply("{apiVersion: v1, kind: Secret, metadata: {name: s, labels: {patched: 'yes'}}}")
	uid := r.UID(web)

	r.Apply(documents("two", "example.test/other", "key: a, later: a")...)
	require.NotEqual(t, uid, r.UID(web))
	require.Equal(t, "6", r.Field(web, ".spec.replicas"))
	require.JSONEq(t, `{"key": "a", "later": "a", "theirs": "b"}`, r.Field("Secret/s", ".data"))
	require.Equal(t, "yes", r.Field("Secret/s", ".metadata.labels.patched"))

	// Each field still belongs to its own manager.
	r.Apply(documents("two", "example.test/other", "key: a")...)
	patch.Destroy()
	require.JSONEq(t, `{"key": "a", "theirs": "b"}`, r.Field("Secret/s", ".data"))
	require.Empty(t, r.Field("Secret/s", ".metadata.labels.patched"))
}
