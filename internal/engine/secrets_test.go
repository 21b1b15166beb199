package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/enginetest"
)

func TestRejectionOfASecretHidesItsDataEvenWithShowValues(t *testing.T) {
	r := enginetest.New(t)
	r.ShowValues = true
	r.Webhook("secrets", func(u *unstructured.Unstructured) acctest.Admission {
		text := object.SecretData(u)["key"]
		if text != "hunter2" {
			return acctest.Admission{}
		}
		return acctest.Admission{Denial: "weak: " + text + " " + object.String(u.Object, "data", "key")}
	})
	r.TryApply(acctest.Secret("s", "hunter2")).FailedWith("weak: (hidden) (hidden)").Lacks("hunter2", "aHVudGVy")
}

func TestWriteOnlyObjectIsWrittenOnlyForANewVersion(t *testing.T) {
	r := enginetest.New(t)
	for _, step := range []struct{ value, version, want string }{
		{"first", "1", "first"},
		{"second", "1", "first"},
		{"second", "2", "second"},
	} {
		declaration := r.Declare(acctest.ConfigMap("c", step.value))
		declaration.Objects[0].WriteOnlyVersion = &step.version
		r.TryApplyDeclaration(declaration).Succeeded()
		require.Equal(t, step.want, r.Field("ConfigMap/c", ".data.key"))
	}
}

func TestFailedWaitNamesTheMissingKey(t *testing.T) {
	r := enginetest.New(t)
	r.SkipWithoutNodes()
	env := ", env: [{name: A, valueFrom: {secretKeyRef: {name: s, key: db-password}}}, {name: B, value: password}]"
	documents := []string{acctest.Secret("s", "hunter2"), acctest.Deployment("web", 1, image+env)}
	r.Wait = false
	r.Apply(documents...)
	awaitEvent(r, "Failed")
	r.Wait = true
	r.Timeout = 5 * time.Second
	r.TryApply(documents...).FailedWith("couldn't find key db-password in Secret $NS/s")
}

func TestRejectionKeepsNamesAndTheServersWords(t *testing.T) {
	fields := image + ", imagePullPolicy: hunter2, args: [Always, containers], " +
		"volumeMounts: [{name: cache, mountPath: /a}]"
	enginetest.New(t).TryApply(acctest.Deployment("web", 0, fields)).FailedWith(
		`containers[0].imagePullPolicy: Unsupported value (hidden): supported values: "Always", "IfNotPresent"`,
		`containers[0].volumeMounts[0].name: Not found: "cache"`,
	).Lacks("hunter2")
}

func TestRejectionHidesAValueUnderAKeyThatLooksLikeAName(t *testing.T) {
	r := enginetest.New(t)
	r.Webhook("configmaps", func(u *unstructured.Unstructured) acctest.Admission {
		if name := object.String(u.Object, "data", "name"); name != "" {
			return acctest.Admission{Denial: "refused: " + name + " " + u.GetLabels()["userName"]}
		}
		return acctest.Admission{}
	})
	r.TryApply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: c, labels: {userName: robot}},
		data: {name: hunter2}}`).FailedWith("refused: (hidden) (hidden)")
}
