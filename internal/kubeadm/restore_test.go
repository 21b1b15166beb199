package kubeadm

import (
	"encoding/base64"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/backup"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/backuptest"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/sshtest"
)

const (
	encryptFlag      = "--encryption-provider-config=/etc/keys/encryption.yaml"
	encryptionConfig = "resources: [{providers: [{secretbox: {keys: [{name: one, secret: c2VjcmV0}]}}]}]"
)

// filesReply answers readFiles.
func filesReply(files backup.Files, names ...string) sshtest.Reply {
	var output strings.Builder
	for _, name := range names {
		output.WriteString(base64.StdEncoding.EncodeToString(files[name]) + "\n")
	}
	return sshtest.Reply{Output: output.String()}
}

func encryptedCluster(t *testing.T) backup.Files {
	files := backuptest.Files(t)
	files[backup.APIServerManifest] = backuptest.Manifest("kube-apiserver", encryptFlag)
	files[backup.EncryptionConfig] = []byte(encryptionConfig)
	return files
}

func TestBackUp(t *testing.T) {
	files := encryptedCluster(t)
	names := slices.Concat(backup.KeyFiles, backup.ManifestFiles)
	without := func(name string) sshtest.Reply {
		rest := maps.Clone(files)
		delete(rest, name)
		return filesReply(rest, names...)
	}
	response := backuptest.Response(backuptest.Snapshot())
	for name, test := range map[string]struct {
		command string
		reply   sshtest.Reply
		want    string
	}{
		"the API server is down": {"read config", failure("refused"), ""},
		"a worker":               {"inspect", sshtest.Reply{}, "cp is not a control plane"},
		"an external etcd":       {"read keys", without(backup.EtcdManifest), "external etcd"},
		"an external CA":         {"read keys", without("pki/ca.key"), "has no /etc/kubernetes/pki/ca.key"},
		"no encryption keys":     {"read encryption", filesReply(nil, ""), "has no /srv/keys/encryption.yaml"},
		"the keys fail halfway":  {"read keys", failure(filesReply(files, names...).Output), "keys on cp failed"},
		"etcd is down":           {"read snapshot", failure(""), "Start etcd on cp"},
		"etcd stops halfway":     {"read snapshot", failure(response[:len(response)/2]), "of etcd on cp failed"},
	} {
		t.Run(name, func(t *testing.T) {
			h := (&fakeCluster{t: t}).controlPlane("cp", 1)
			h.replies["read keys"] = filesReply(files, names...)
			h.replies["read encryption"] = filesReply(files, backup.EncryptionConfig)
			h.replies["read snapshot"] = sshtest.Reply{Output: response}
			h.replies[test.command] = test.reply
			path := filepath.Join(t.TempDir(), "b.tar.gz")
			saved, err := BackUp(t.Context(), h.Host, path, func(warning string) { t.Error(warning) })
			requireError(t, test.want, err)
			if err != nil {
				require.NoFileExists(t, path)
				require.NotRegexp(t, `[\w+/]{40}`, err.Error())
				return
			}
			require.Equal(t, files, saved.Files)
			require.Equal(t, "1.34.3", saved.KubernetesVersion)
		})
	}
}

// restoring is a bare host, and the backup that its node restores.
type restoring struct {
	*fakeCluster
	host   *fakeHost
	node   Node
	files  backup.Files
	digest string
}

func newRestoring(t *testing.T) *restoring {
	r := &restoring{fakeCluster: &fakeCluster{t: t}, files: encryptedCluster(t)}
	r.host = r.bareHost("cp", 1)
	r.host.replies["check manifests"] = filesReply(r.files, backup.ManifestFiles...)
	r.host.replies["read encryption"] = filesReply(nil, "")
	r.node = r.fakeCluster.node(r.host, Settings{IsControlPlane: true, Init: &Init{}})
	r.node.Init.RestoreFrom, r.digest = backuptest.Write(t, r.files)
	return r
}

func (r *restoring) interruptAt(restoreMarker string) {
	maps.Copy(r.host.fields, map[string]string{"owner": "earlier", "state": "started", "restore": restoreMarker})
}

func (r *restoring) addSurvivor() {
	survivor := r.controlPlane("survivor", 2)
	survivor.fields["ca"] = base64.StdEncoding.EncodeToString(r.files["pki/ca.crt"])
	r.node.Others = append(r.node.Others, survivor.Host)
}

func TestRestoreIsRefusedBeforeAnyChange(t *testing.T) {
	for want, arrange := range map[string]func(*restoring){
		"the backup cannot be read": func(r *restoring) { r.node.Init.RestoreFrom += ".missing" },
		"it is truncated":           func(r *restoring) { _ = os.Truncate(r.node.Init.RestoreFrom, 1000) },
		"is a backup of Kubernetes 1.34.3, but cp would run v1.33.4": func(r *restoring) {
			r.host.fields["kubeadm"] = "v1.33.4"
		},
		"survivor is still a control plane":   (*restoring).addSurvivor,
		"has begun to create or join":         func(r *restoring) { r.interruptAt("") },
		"has begun to restore another backup": func(r *restoring) { r.interruptAt("0123") },
		"Set restore_from again": func(r *restoring) {
			r.interruptAt(restoreStarted)
			r.node.Init.RestoreFrom = ""
		},
		"encrypts data at rest": func(r *restoring) {
			r.host.replies["check manifests"] = filesReply(backuptest.Files(t), backup.ManifestFiles...)
		},
		`lacks the secretbox key "one"`: func(r *restoring) {
			r.host.replies["read encryption"] = filesReply(backup.Files{"f": []byte("resources: []")}, "f")
		},
		"external etcd": func(r *restoring) {
			delete(r.files, backup.EtcdManifest)
			r.host.replies["check manifests"] = filesReply(r.files, backup.ManifestFiles...)
		},
	} {
		t.Run(want, func(t *testing.T) {
			r := newRestoring(t)
			arrange(r)
			_, err := r.node.Apply(t.Context(), Prior{})
			require.ErrorContains(t, err, want)
			r.requireChanges()
		})
	}
}

func TestRestoreResumes(t *testing.T) {
	afterLoad := []string{"cp: init", "cp: delete stale pods", "cp: finish restore", "cp: write marker"}
	for name, test := range map[string]struct {
		arrange func(*restoring)
		first   []string
	}{
		"from the start":   {func(*restoring) {}, []string{"cp: preflight", "cp: load backup"}},
		"during the load":  {func(r *restoring) { r.interruptAt(restoreStarted) }, []string{"cp: load backup"}},
		"after the load":   {func(r *restoring) { r.interruptAt(r.digest) }, nil},
		"without the path": {func(r *restoring) { r.interruptAt(r.digest); r.node.Init.RestoreFrom = "" }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRestoring(t)
			test.arrange(r)
			r.host.hooks["delete stale pods"] = func() { require.Equal(t, "started", r.host.fields["state"]) }
			_, err := r.node.Apply(t.Context(), Prior{})
			require.NoError(t, err)
			r.requireChanges(slices.Concat(test.first, afterLoad)...)
			if test.first != nil {
				require.Regexp(t, regexp.QuoteMeta(`-m 600 "$scratch/file" /srv/keys/encryption.yaml`),
					r.host.scripts["load backup"])
			}
		})
	}
}

func TestRunningNodesAreNotSilent(t *testing.T) {
	h := (&fakeCluster{t: t}).controlPlane("cp", 1)
	h.replies["list readiness"] = sshtest.Reply{Output: "cp=True\nrunning=True\ndown=Unknown\n"}
	h.replies["list leases"] = sshtest.Reply{Output: "running=1\n"}
	h.onRetry("list leases", func() { h.replies["list leases"] = sshtest.Reply{Output: "running=2\n"} })
	silent, err := findSilentNodes(t.Context(), h.Host, "cp")
	require.NoError(t, err)
	require.Empty(t, silent)
}

func TestPlanOfARestore(t *testing.T) {
	r := newRestoring(t)
	known := Identity{MachineID: "machine-cp", CACertHash: r.files.CACertHash()}
	check := func(version string) error { return r.node.CheckRestore(t.Context(), known.CACertHash, version) }
	drift := func() string {
		_, lines, err := r.node.Drift(t.Context(), known)
		require.NoError(t, err)
		return strings.Join(lines, "\n")
	}
	require.NoError(t, check("1.34"))
	require.ErrorContains(t, check("1.35"), "Restore it with the same minor version")
	require.Contains(t, drift(), "cp: not a node, so the apply RESTORES the cluster from init.restore_from")

	r.node.Init.RestoreFrom += ".missing"
	require.ErrorIs(t, check(""), os.ErrNotExist)
	r.addSurvivor()
	require.NoError(t, check(""), "the host joins the survivor")
	r.node.Others = nil
	r.host.becomeNode(true)
	require.NoError(t, check(""), "the cluster is running")

	r.interruptAt(r.digest)
	known.OwnerID = "earlier"
	require.NoError(t, check(""), "the backup is on the host")
	require.Equal(t, "cp: not a node, so the apply resumes the restore of its cluster", drift())
	r.requireChanges()
}
