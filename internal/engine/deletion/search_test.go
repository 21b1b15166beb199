package deletion

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/kubetest"
)

// Each object in these tests has its name as its UID.
const (
	pvc    = "PersistentVolumeClaim/n/data-db-0"
	widget = "Widget.example.com/n/widget"
	// db creates the PVC, and deletingDB deletes it too.
	db         = "StatefulSet.apps/n/db spec: {" + templates + "}"
	deletingDB = "StatefulSet.apps/n/db spec: {" + templates +
		", persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}"
	templates = "volumeClaimTemplates: [{metadata: {name: data}}]"
)

// These are fields of metadata.
const (
	ours        = "labels: {kubewright.io/owner: us}"
	theirs      = "labels: {kubewright.io/owner: them}"
	keptLabel   = "labels: {kubewright.io/keep: 'true'}"
	applied     = "managedFields: [{manager: kubewright, operation: Apply, fieldsV1: {}}]"
	hook        = "annotations: {helm.sh/hook: pre-install}"
	terminating = "deletionTimestamp: '2020-01-01T00:00:00Z'"
)

func with(id string, metadata ...string) string {
	return id + " metadata: {" + strings.Join(metadata, ", ") + "}"
}

func ownedBy(kind, name string) string {
	const format = "ownerReferences: [{apiVersion: v1, kind: %s, name: %s, uid: %[2]s, controller: true}]"
	return fmt.Sprintf(format, kind, name)
}

func withUID(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	u := kubetest.Object(t, text)
	u.SetUID(cmp.Or(u.GetUID(), types.UID(u.GetName())))
	return u
}

// clusterWith serves objects in the namespace n and in the cluster scope. It ignores selectors other than KeepLabel.
func clusterWith(t *testing.T, objects ...string) kubetest.Responses {
	t.Helper()
	group := metav1.APIGroup{Name: "example.com", Versions: []metav1.GroupVersionForDiscovery{{Version: "v1"}}}
	cluster := kubetest.Responses{
		"/apis":                metav1.APIGroupList{Groups: []metav1.APIGroup{group}},
		"/api/v1":              kubetest.Discovery("PersistentVolumeClaim", "Secret", "Pod", "Event", "Endpoints"),
		"/apis/example.com/v1": kubetest.Discovery("Widget"),
	}
	lists := map[string][]*unstructured.Unstructured{}
	keptLists := map[string][]*unstructured.Unstructured{}
	for _, text := range objects {
		u := withUID(t, text)
		api := "/api/v1"
		if group := kindOf(u).Group; group != "" {
			api = "/apis/" + group + "/v1"
		}
		plural := "/" + strings.ToLower(u.GetKind()) + "s"
		lists[plural] = append(lists[plural], u)
		if ownership.IsKept(u) {
			keptLists[plural] = append(keptLists[plural], u)
		}
		for _, path := range []string{api + plural, api + "/namespaces/n" + plural} {
			cluster[path] = kubetest.ListOf(lists[plural]...)
			cluster[path+"?labelSelector="+ownership.KeepLabel+"&limit=500"] = kubetest.ListOf(keptLists[plural]...)
			cluster[path+"/"+u.GetName()] = u
		}
	}
	return cluster
}

// cascadeOf reviews a deletion, and describes the protected objects that it would delete.
func cascadeOf(t *testing.T, gate Gate, cluster kubetest.Responses, target string) string {
	t.Helper()
	gate.Client = cluster.Client(t)
	gate.Owns = func(u *unstructured.Unstructured) bool { return ownership.OwnerOf(u) == "us" }
	review, err := gate.ReviewOne(t.Context(), withUID(t, target))
	require.NoError(t, err)
	var found []string
	classes := map[string][]object.ID{"data": review.Data, "foreign": review.Foreign, "kept": review.Kept}
	for class, ids := range classes {
		for _, id := range ids {
			found = append(found, class+" "+id.Name)
		}
	}
	if review.Unlisted {
		found = append(found, "unlisted")
	}
	for _, permission := range review.Denied {
		found = append(found, "no "+permission)
	}
	slices.Sort(found)
	return strings.Join(found, ", ")
}

func TestContentsOfANamespace(t *testing.T) {
	const (
		secret = "Secret/n/secret"
		owner  = "Secret/n/owner"
	)
	dependentPVC := with(pvc, ownedBy("Secret", "owner"))
	for name, test := range map[string]struct {
		objects []string
		want    string
	}{
		"a built-in object without an owner": {[]string{secret}, ""},
		"our object":                         {[]string{with(secret, ours)}, ""},
		"another resource's object":          {[]string{with(secret, theirs)}, "foreign secret"},
		"that object, terminating":           {[]string{with(secret, theirs, terminating)}, ""},
		"a kept object":                      {[]string{with(secret, keptLabel)}, "kept secret"},
		"a release's history":                {[]string{with(secret, "labels: {owner: helm}")}, "foreign secret"},
		"a hook":                             {[]string{with(secret, theirs, hook), with(widget, hook)}, ""},
		"an event":                           {[]string{with("Event/n/event", theirs)}, ""},
		"labels that a controller copied":    {[]string{with(secret, theirs, ownedBy("Pod", "a"))}, ""},
		"labels copied to Endpoints":         {[]string{with("Endpoints/n/a", theirs)}, ""},
		"a custom object without an owner":   {[]string{widget}, "foreign widget"},
		"a custom dependent":                 {[]string{with(widget, ownedBy("Pod", "a"))}, ""},
		"an applied dependent": {
			[]string{with(secret, theirs, applied, ownedBy("Pod", "a"))},
			"foreign secret",
		},
		"a release's object": {
			[]string{with(secret, "annotations: {meta.helm.sh/release-name: a}")},
			"foreign secret",
		},

		"our PVC":                       {[]string{with(pvc, ours)}, "data data-db-0"},
		"a PVC without an owner":        {[]string{pvc}, "foreign data-db-0"},
		"a hook's PVC":                  {[]string{with(pvc, hook)}, "foreign data-db-0"},
		"an ephemeral volume":           {[]string{with(pvc, ownedBy("Pod", "pod")), "Pod/n/pod"}, ""},
		"a PVC of our object":           {[]string{dependentPVC, with(owner, ours)}, "data data-db-0"},
		"a PVC of an unowned object":    {[]string{dependentPVC, owner}, "foreign data-db-0"},
		"a PVC of a deleted object":     {[]string{dependentPVC}, ""},
		"a PVC of a terminating object": {[]string{dependentPVC, with(owner, terminating)}, ""},
		"a PVC of a replaced object":    {[]string{dependentPVC, with(owner, "uid: new")}, ""},
		"a PVC whose ancestor is gone":  {[]string{dependentPVC, with(owner, ownedBy("Secret", "gone"))}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := clusterWith(t, test.objects...)
			require.Equal(t, test.want, cascadeOf(t, Gate{Intent: Destroy}, cluster, "Namespace/n"))
		})
	}
}

func TestContainersDependOnTheGate(t *testing.T) {
	const crd = "CustomResourceDefinition.apiextensions.k8s.io/a spec: {group: example.com, names: {kind: Widget}}"
	staying := []object.ID{
		{Kind: "Pod", Namespace: "n", Name: "inside"},
		{Group: "example.com", Kind: "Widget", Namespace: "m", Name: "outside"},
	}
	deleted := PVCTemplatesOf(kubetest.Object(t, db))
	for name, test := range map[string]struct {
		gate    Gate
		target  string
		objects []string
		want    string
	}{
		"a pruned Namespace is data": {Gate{Intent: Prune}, "Namespace/n", nil, "data n"},
		"a declared object in it":    {Gate{Intent: Destroy, Staying: staying}, "Namespace/n", nil, "kept inside"},
		"the objects of a CRD":       {Gate{Intent: Destroy}, crd, []string{widget, pvc}, "foreign widget"},
		"a declared object of a CRD": {Gate{Intent: Destroy, Staying: staying}, crd, nil, "kept outside"},
		"a PVC of a deleted StatefulSet": {
			Gate{Intent: Destroy, Templates: deleted},
			"Namespace/n",
			[]string{pvc},
			"data data-db-0",
		},
	} {
		require.Equal(t, test.want, cascadeOf(t, test.gate, clusterWith(t, test.objects...), test.target), name)
	}
}

func TestDependents(t *testing.T) {
	orphaning := Gate{Options: Options{Propagation: metav1.DeletePropagationOrphan}}
	operators := Gate{Kinds: DataKinds{Installations: []schema.GroupKind{{Group: "example.com", Kind: "Widget"}}}}
	direct := with(pvc, ownedBy("Widget", "widget"))
	indirect := []string{with(pvc, ownedBy("Secret", "between")), with("Secret/n/between", ownedBy("Widget", "widget"))}
	keptSecret := []string{with("Secret/n/secret", keptLabel, applied, ownedBy("Widget", "widget"))}
	foreign := []string{with("Secret/n/secret", theirs, applied, ownedBy("Widget", "widget"))}
	for name, test := range map[string]struct {
		gate    Gate
		target  string
		objects []string
		want    string
	}{
		"a PVC itself":                    {Gate{}, pvc, []string{pvc}, "data data-db-0"},
		"an operator's installation":      {operators, widget, nil, "data widget"},
		"a StatefulSet that keeps PVCs":   {Gate{}, db, []string{pvc}, ""},
		"a StatefulSet that deletes them": {Gate{}, deletingDB, nil, "data db"},
		"unless they are orphaned":        {orphaning, deletingDB, nil, ""},
		"an owned PVC":                    {Gate{}, widget, []string{direct}, "data data-db-0"},
		"an orphaned PVC":                 {orphaning, widget, []string{direct}, ""},
		"a PVC two levels down":           {Gate{Intent: Destroy}, widget, indirect, "data data-db-0"},
		"a PVC of another object":         {Gate{}, "Secret/n/other", indirect[:1], ""},
		"a foreign object, in a prune":    {Gate{}, widget, foreign, "foreign secret"},
		"a foreign object, in a cleanup":  {Gate{Intent: CleanUp}, widget, foreign, "foreign secret"},
		"a kept object, in a destroy":     {Gate{Intent: Destroy}, widget, keptSecret, "kept secret"},
		"a foreign object, in a destroy":  {Gate{Intent: Destroy}, widget, foreign, ""},
	} {
		require.Equal(t, test.want, cascadeOf(t, test.gate, clusterWith(t, test.objects...), test.target), name)
	}
}

// tenant is a cluster-scoped custom object.
const tenant = "Tenant.example.com/tenant"

func TestOwnedNamespacesAndCRDs(t *testing.T) {
	const (
		crd     = "CustomResourceDefinition.apiextensions.k8s.io/crd"
		crdSpec = ", spec: {group: example.com, names: {kind: Widget}}"
	)
	byTenant := ownedBy("Tenant", "tenant")
	namespace := with("Namespace/n", byTenant)
	ownedCRD := with(crd, byTenant) + crdSpec
	destroy := Gate{Intent: Destroy}
	for name, test := range map[string]struct {
		gate    Gate
		target  string
		objects []string
		want    string
	}{
		"an empty Namespace, in a prune":   {Gate{}, tenant, []string{namespace}, "data n"},
		"an empty Namespace, in a destroy": {destroy, tenant, []string{namespace, "Secret/n/a"}, ""},
		"our PVC in it":                    {destroy, tenant, []string{namespace, with(pvc, ours)}, "data data-db-0"},
		"another's PVC in it":              {destroy, tenant, []string{namespace, pvc}, "foreign data-db-0"},
		"a Namespace of another tenant":    {Gate{}, "Tenant.example.com/other", []string{ownedCRD, namespace}, ""},
		"the objects of a CRD":             {destroy, tenant, []string{ownedCRD, widget}, "foreign widget"},
		"a PersistentVolume": {
			Gate{}, tenant, []string{with("PersistentVolume/pv", byTenant)}, "data pv",
		},
		"another resource's Namespace": {
			destroy, tenant, []string{with("Namespace/n", byTenant, theirs, applied)}, "foreign n",
		},
		"a Namespace that is still declared": {
			Gate{Intent: Destroy, Staying: target}, tenant, []string{namespace}, "kept n",
		},
		"a Namespace of a Namespace": {
			destroy, "Namespace/parent", []string{with("Namespace/n", ownedBy("Namespace", "parent")), pvc},
			"foreign data-db-0",
		},
		"a PVC of an object of a CRD": {
			destroy, tenant,
			[]string{ownedCRD, with(widget, byTenant), with(pvc, ownedBy("Widget", "widget"))},
			"data data-db-0",
		},
		"a reference that Kubernetes ignores": {
			Gate{}, tenant, []string{with("Namespace/n", ownedBy("Secret", "a")), with("Secret/n/a", byTenant)}, "",
		},
	} {
		require.Equal(t, test.want, cascadeOf(t, test.gate, clusterWith(t, test.objects...), test.target), name)
	}
}

func TestBuiltInObjectsNeedOnlyAListOfPVCs(t *testing.T) {
	cluster := clusterWith(t)
	for _, path := range []string{"/apis", "/api/v1/namespaces", "/api/v1/persistentvolumes"} {
		cluster[path] = http.StatusInternalServerError
	}
	for _, target := range []string{"ConfigMap/n/a", "ClusterRole.rbac.authorization.k8s.io/a"} {
		require.Empty(t, cascadeOf(t, Gate{}, cluster, target), target)
	}
}

func TestDeniedSearchForDependents(t *testing.T) {
	const pvcs = "namespaces/n/persistentvolumeclaims"
	for name, test := range map[string]struct {
		intent               Intent
		target, denied, want string
	}{
		"a prune":           {Prune, widget, pvcs, "no list on persistentvolumeclaims"},
		"a cleanup":         {CleanUp, widget, pvcs, "no list on persistentvolumeclaims"},
		"a destroy":         {Destroy, widget, pvcs, ""},
		"a built-in object": {Prune, "ConfigMap/n/a", pvcs, ""},
		"Namespaces":        {Prune, tenant, "namespaces", "no list on namespaces"},
		"a PVC's owner":     {Prune, widget, "namespaces/n/secrets/owner", "no get on Secret"},
	} {
		cluster := clusterWith(t, with(pvc, ownedBy("Secret", "owner")))
		cluster["/api/v1/"+test.denied] = http.StatusForbidden
		require.Equal(t, test.want, cascadeOf(t, Gate{Intent: test.intent}, cluster, test.target), name)
	}
}

func TestDeniedReadsCountAsProtectedObjects(t *testing.T) {
	cluster := clusterWith(t, with(pvc, ownedBy("Secret", "owner")))
	cluster["/api/v1/namespaces/n/secrets"] = http.StatusForbidden
	cluster["/api/v1/namespaces/n/secrets/owner"] = http.StatusForbidden
	require.Equal(t, "foreign data-db-0, unlisted", cascadeOf(t, Gate{Intent: Destroy}, cluster, "Namespace/n"))
}

func TestFailedReadFailsTheReview(t *testing.T) {
	for _, path := range []string{"persistentvolumeclaims", "secrets/owner"} {
		cluster := clusterWith(t, with(pvc, ownedBy("Secret", "owner")))
		cluster["/api/v1/namespaces/n/"+path] = http.StatusInternalServerError
		gate := Gate{Client: cluster.Client(t)}
		for _, target := range []string{"Namespace/n", "Pod/n/a"} {
			_, err := gate.ReviewOne(kube.WithRetryPolicy(t.Context(), kube.NoRetry), withUID(t, target))
			require.ErrorContains(t, err, "checking what else a deletion would delete", path)
		}
	}
}

func TestCreatesVolumes(t *testing.T) {
	kinds := DataKinds{Volumes: []schema.GroupKind{{Group: "example.com", Kind: "Widget"}}}
	for text, want := range map[string]struct{ createsVolumes, holdsData bool }{
		pvc:           {true, true},
		widget:        {true, true},
		db:            {true, false},
		deletingDB:    {true, true},
		"Namespace/n": {false, true},
		"Secret/n/a":  {false, false},
	} {
		require.Equal(t, want.createsVolumes, kinds.CreatesVolumes(kubetest.Object(t, text)), text)
		require.Equal(t, want.holdsData, kinds.HoldsData(kubetest.Object(t, text)), text)
	}
}
