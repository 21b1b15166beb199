package acceptance

import (
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

const theSet = "StatefulSet/db"

func dataTemplate(size string) string { return acctest.ClaimTemplate("data", "$NS", size) }

// runningSet applies a StatefulSet of two pods, and returns the UIDs of those and of their PVCs.
func runningSet(w *acctest.Workspace, expands bool, more string) map[string]string {
	w.NeedsNodes()
	w.Create(fmt.Sprintf(`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: $NS},
		provisioner: kubernetes.io/no-provisioner, allowVolumeExpansion: %t}`, expands))
	for i := range 4 {
		w.Create(fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: $NS-%d},
			spec: {storageClassName: $NS, capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /never-mounted}}}`, i))
	}
	w.Blueprint("test", "", acctest.StatefulSet("db", 2, dataTemplate("1Gi"))+more)
	w.Apply()
	uids := map[string]string{}
	for _, name := range []string{"Pod/db-0", "Pod/db-1", "PersistentVolumeClaim/data-db-0", "PersistentVolumeClaim/data-db-1"} {
		uids[name] = w.UID(name)
	}
	return uids
}

func requireAllIntact(t *testing.T, w *acctest.Workspace, uids map[string]string) {
	t.Helper()
	for name, uid := range uids {
		requireIntact(t, w, name, uid)
	}
}

func TestClaimTemplates(t *testing.T) {
	const request = ".spec.resources.requests.storage"
	runAll(t, map[string]func(*testing.T, *acctest.Workspace){
		"a label keeps the pods": func(t *testing.T, w *acctest.Workspace) {
			const deletesClaims = "\n  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}"
			uids := runningSet(w, false, deletesClaims)
			w.Blueprint("test", "", acctest.StatefulSet("db", 2, acctest.ClaimTemplate("data, labels: {version: b}", "$NS", "1Gi"))+deletesClaims)
			w.Apply().Has("keep their pods and PVCs")
			requireAllIntact(t, w, uids)
			require.Equal(t, "b", w.Field(theSet, ".spec.volumeClaimTemplates[0].metadata.labels.version"))
			require.Equal(t, w.UID(theSet), w.Field("Pod/db-1", ".metadata.ownerReferences[0].uid"))
		},
		"a size grows the PVCs": func(t *testing.T, w *acctest.Workspace) {
			uids := runningSet(w, true, "")
			w.Blueprint("test", "", acctest.StatefulSet("db", 2, dataTemplate("2Gi")))
			w.Apply()
			requireAllIntact(t, w, uids)
			require.Equal(t, "2Gi", w.Field("PersistentVolumeClaim/data-db-0", request))
			require.Equal(t, "2Gi", w.Field("PersistentVolumeClaim/data-db-1", request))
		},
		"a size is refused if the class cannot expand": func(t *testing.T, w *acctest.Workspace) {
			uids := runningSet(w, false, "")
			uids[theSet] = w.UID(theSet)
			w.Blueprint("test", "", acctest.StatefulSet("db", 2, dataTemplate("2Gi")))
			w.ApplyFails().Has("PersistentVolumeClaim/$NS/data-db-0 cannot grow", "allowVolumeExpansion")
			requireAllIntact(t, w, uids)
		},
		"a new name is refused": func(t *testing.T, w *acctest.Workspace) {
			uids := runningSet(w, false, "")
			renamed := acctest.StatefulSet("db", 2, acctest.ClaimTemplate("other", "$NS", "1Gi"))
			w.Blueprint("test", "", renamed)
			w.PlanFails().Has("rename or remove the volumeClaimTemplate data of StatefulSet.apps/$NS/db", "allow_data_loss")

			w.Blueprint("test", "allow_data_loss = true", renamed)
			w.Apply()
			requireIntact(t, w, "PersistentVolumeClaim/data-db-1", uids["PersistentVolumeClaim/data-db-1"])
			require.Equal(t, "other-db-1", w.Field("Pod/db-1", `.spec.volumes[?(@.name=="other")].persistentVolumeClaim.claimName`))
		},
		"a kill between delete and create keeps others' replicas": func(t *testing.T, w *acctest.Workspace) {
			uids := runningSet(w, false, "")
			unscaled := func(template string) string {
				return strings.Replace(acctest.StatefulSet("db", 2, template), "  replicas: 2\n", "", 1)
			}
			w.Edit(theSet, "{spec: {replicas: 3}}")
			w.Edit(theSet, "{spec: {replicas: 2}}")
			w.Blueprint("test", "", unscaled(dataTemplate("1Gi")))
			w.Apply()
			proxy := w.ThroughProxy()
			w.Blueprint("test", "", unscaled(acctest.ClaimTemplate("data, labels: {version: b}", "$NS", "1Gi")))
			signalAt(w, proxy, syscall.SIGKILL, func(r *http.Request) bool { return r.Method == http.MethodDelete })
			w.AwaitGone(theSet)
			w.Apply()
			require.Equal(t, "2", w.Field(theSet, ".spec.replicas"))
			requireAllIntact(t, w, uids)
		},
	})
}

func TestRefusedServiceIsPutBack(t *testing.T) {
	const service = "{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {ports: [{port: 80}], %s}}"
	w := acctest.NewWorkspace(t)
	w.Create(fmt.Sprintf(service, "theirs", ""))
	w.Blueprint("test", "", fmt.Sprintf(service, "ours", ""))
	w.Apply()
	address := w.Field("Service/ours", ".spec.clusterIP")
	w.Blueprint("test", "", fmt.Sprintf(service, "ours", "clusterIP: "+w.Field("Service/theirs", ".spec.clusterIP")))
	w.ApplyFails().Has("already allocated")
	require.Equal(t, address, w.Field("Service/ours", ".spec.clusterIP"))

	w.Blueprint("test", "", fmt.Sprintf(service, "ours", ""))
	w.Apply()
	require.Equal(t, address, w.Field("Service/ours", ".spec.clusterIP"))
}

func TestRecreationCarriesOthersFields(t *testing.T) {
	w := acctest.NewWorkspace(t)
	declare := func(label, kind, keys string) {
		deployment := strings.NewReplacer("replicas: 0", "paused: true", "app: web", "app: "+label).Replace(acctest.Deployment("web", 0, image))
		secret := fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: s}, type: %s, stringData: {%s}}", kind, keys)
		w.Blueprint("test", "", deployment, secret)
	}
	declare("one", "Opaque", "key: a, dropped: a")
	w.Apply()
	w.Edit(web, "{spec: {replicas: 6}}")
	w.Edit("Secret/s", "{stringData: {theirs: b}}")
	w.Blueprint("patch", `if_exists = "patch"`, "{apiVersion: v1, kind: Secret, metadata: {name: s, labels: {patched: 'yes'}}}")
	w.Apply()
	uid := w.UID(web)

	declare("two", "example.test/other", "key: a, later: a")
	w.Run(0, "apply", "-auto-approve")
	require.NotEqual(t, uid, w.UID(web))
	require.Equal(t, "6", w.Field(web, ".spec.replicas"))
	require.JSONEq(t, `{"key": "a", "later": "a", "theirs": "b"}`, w.Field("Secret/s", ".data"))
	require.Equal(t, "yes", w.Field("Secret/s", ".metadata.labels.patched"))

	// Each field is still its manager's.
	declare("two", "example.test/other", "key: a")
	w.Remove("patch")
	w.Apply()
	require.JSONEq(t, `{"key": "a", "theirs": "b"}`, w.Field("Secret/s", ".data"))
	require.Empty(t, w.Field("Secret/s", ".metadata.labels.patched"))
}
