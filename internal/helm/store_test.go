package helm

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/release"
	helmtime "helm.sh/helm/v3/pkg/time"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/heartbeat"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

var shopWeb = Release{Namespace: "shop", Name: "web"}

// storedRevision returns the Secret of a revision of shop/web that has no objects. The owner may be empty.
func storedRevision(t *testing.T, number int, owner string, info release.Info) corev1.Secret {
	t.Helper()
	data, err := json.Marshal(release.Release{
		Version: number,
		Info:    &info,
		Chart:   &helmchart.Chart{Metadata: &helmchart.Metadata{Name: "app", Version: "1.0.0"}},
		Config:  map[string]any{"replicas": 2},
	})
	require.NoError(t, err)
	secret := corev1.Secret{Data: map[string][]byte{"release": []byte(base64.StdEncoding.EncodeToString(data))}}
	secret.APIVersion = "v1"
	secret.Kind = "Secret"
	secret.Namespace = "shop"
	secret.Name = fmt.Sprint("sh.helm.release.v1.web.v", number)
	secret.ResourceVersion = "1"
	secret.Labels = map[string]string{
		"owner":         "helm",
		"name":          "web",
		"version":       strconv.Itoa(number),
		statusLabel:     info.Status.String(),
		ownership.Label: owner,
		sourceLabel:     sourceHash(owner, "digest", number),
	}
	return secret
}

// clusterWith returns an engine for a server that can only list these Secrets.
func clusterWith(t *testing.T, secrets ...corev1.Secret) *engine.Engine {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		selector, _ := labels.Parse(r.URL.Query().Get("labelSelector"))
		items := []corev1.Secret{}
		for _, secret := range secrets {
			if selector.Matches(labels.Set(secret.Labels)) {
				items = append(items, secret)
			}
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]any{"apiVersion": "v1", "kind": "SecretList", "items": items})
	}))
	t.Cleanup(server.Close)
	client, err := kube.NewClient(&rest.Config{Host: server.URL})
	require.NoError(t, err)
	return engine.New(client, engine.Operators{})
}

var deployed = release.Info{Status: release.StatusDeployed}

func TestWaitUntilIdle(t *testing.T) {
	now := helmtime.Now()
	longAgo := now.Add(-time.Hour)
	for name, test := range map[string]struct {
		info         release.Info
		hasHeartbeat bool
		want         string
	}{
		"no operation":   {info: deployed},
		"an old upgrade": {info: release.Info{Status: release.StatusPendingUpgrade, LastDeployed: longAgo}},
		"a new upgrade": {
			info: release.Info{Status: release.StatusPendingUpgrade, LastDeployed: now},
			want: "an apply takes over once the revision is 5m0s old",
		},
		"a new uninstall of an old revision": {
			info: release.Info{Status: release.StatusUninstalling, LastDeployed: longAgo, Deleted: now},
			want: "revision 1 has been uninstalling since",
		},
		"an old upgrade with a heartbeat": {
			info:         release.Info{Status: release.StatusPendingUpgrade, LastDeployed: longAgo},
			hasHeartbeat: true,
			want:         "an apply with a timeout of more than 12s takes over",
		},
	} {
		secret := storedRevision(t, 1, "", test.info)
		if test.hasHeartbeat {
			secret.Annotations = map[string]string{heartbeat.Annotation: heartbeat.Timestamp()}
		}
		ctx, cancel := context.WithCancel(t.Context())
		cancel() // The history is read once, and then the wait ends.
		err := newStore(ctx, clusterWith(t, secret), shopWeb).waitUntilIdle(ctx)
		if test.want == "" {
			require.NoError(t, err, name)
		} else {
			require.ErrorContains(t, err, test.want, name)
		}
	}
}

func TestRefreshOfTheHistory(t *testing.T) {
	first := storedRevision(t, 1, "us", deployed)
	failed := storedRevision(t, 2, "us", release.Info{Status: release.StatusFailed})
	for name, test := range map[string]struct {
		secrets  []corev1.Secret
		drift    []drift.Finding
		outdated *Revision
	}{
		"current": {secrets: []corev1.Secret{first}},
		"missing": {drift: []drift.Finding{{Problem: "release shop/web: missing"}}, outdated: &noRevision},
		"failed": {
			secrets:  []corev1.Secret{first, failed},
			drift:    []drift.Finding{{Problem: "release shop/web: revision 2 is failed"}},
			outdated: &Revision{Number: 2, Status: "failed", Chart: "app", Version: "1.0.0"},
		},
	} {
		cluster := clusterWith(t, test.secrets...)
		spec := Spec{Release: shopWeb, Digest: "digest"}
		result, err := Refresh(t.Context(), cluster, spec, inventory.Inventory{Owner: "us"})
		require.NoError(t, err, name)
		require.Equal(t, test.drift, result.Drift, name)
		require.Equal(t, test.outdated, result.Outdated, name)
	}
}

func TestImportAndList(t *testing.T) {
	cluster := clusterWith(t, storedRevision(t, 3, "them", deployed))
	outcome, err := Import(t.Context(), cluster, shopWeb)
	require.NoError(t, err)
	require.Equal(t, Revision{Number: 3, Status: "deployed", Chart: "app", Version: "1.0.0"}, outcome.Revision)
	require.Equal(t, "them", outcome.Inventory.Predecessor)
	releases, err := List(t.Context(), cluster, kube.ListOptions{})
	require.NoError(t, err)
	require.Equal(t, []Release{shopWeb}, releases)

	cluster = clusterWith(t, storedRevision(t, 3, "", release.Info{Status: release.StatusUninstalled}))
	_, err = Import(t.Context(), cluster, shopWeb)
	require.ErrorContains(t, err, "the release shop/web does not exist")
	releases, err = List(t.Context(), cluster, kube.ListOptions{})
	require.NoError(t, err)
	require.Empty(t, releases)
}

func TestCorruptRevisionIsNamed(t *testing.T) {
	secret := storedRevision(t, 1, "", deployed)
	secret.Data["release"] = []byte("corrupt")
	_, err := Import(t.Context(), clusterWith(t, secret), shopWeb)
	require.ErrorContains(t, err, "the Secret shop/sh.helm.release.v1.web.v1 does not hold a revision")
}

func TestWarningsAboutTheInstalledRelease(t *testing.T) {
	owner := ownership.NewID()
	s, err := readStore(t.Context(), clusterWith(t, storedRevision(t, 1, owner, deployed)), shopWeb)
	require.NoError(t, err)
	require.Empty(t, s.warnOfOtherValues(map[string]any{"replicas": 2}))
	require.Contains(t, s.warnOfOtherValues(map[string]any{"replicas": 3})[0].Detail, "would change these")
	require.Contains(t, s.warnOfOtherValues(nil)[0].Detail, "would reset these in shop/web: replicas.")

	warnings, err := s.previewOwner()
	require.NoError(t, err)
	want := engine.Warning{Summary: engine.TakenSummary, Detail: "The release shop/web has the id " + owner}
	require.Equal(t, []engine.Warning{want}, warnings)
}

func TestReleaseCannotBeDeclaredTwice(t *testing.T) {
	cluster := clusterWith(t, storedRevision(t, 1, "", deployed))
	spec := specOf(t, acctest.NewChart("1.0.0"))
	for _, want := range []string{"already exists", "another resource in this configuration declares the release"} {
		outcome, _, err := Apply(t.Context(), time.Minute, cluster, spec, Prior{})
		require.ErrorContains(t, err, want)
		require.Nil(t, outcome)
	}
}

func TestUninstallLeavesAnotherOwnersRelease(t *testing.T) {
	cluster := clusterWith(t, storedRevision(t, 1, "them", deployed))
	warnings, err := Uninstall(t.Context(), cluster, Spec{Release: shopWeb}, inventory.Inventory{Owner: "us"})
	require.NoError(t, err)
	require.Contains(t, warnings[0].Summary, "no longer owns was left alone")
}

func TestUpgradeAfterAFailedInstallRunsThePostInstallHooks(t *testing.T) {
	preInstall := &release.Hook{Events: []release.HookEvent{release.HookPreInstall}}
	postInstall := &release.Hook{Events: []release.HookEvent{release.HookPostInstall}}
	runOnUpgradeToo([]*release.Hook{preInstall, postInstall})
	require.Equal(t, []release.HookEvent{release.HookPreInstall}, preInstall.Events)
	require.Equal(t, []release.HookEvent{release.HookPostInstall, release.HookPostUpgrade}, postInstall.Events)
}
