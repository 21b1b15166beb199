package kubeadm

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kubewright/terraform-provider-kubewright/internal/backup"
	"github.com/kubewright/terraform-provider-kubewright/internal/host"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// restoreMarkerPath exists while a restore is unfinished, so that an apply without restore_from cannot turn it into an
// empty cluster. It is beside the node marker, where `kubeadm reset` deletes it.
const restoreMarkerPath = host.NodeMarkerPath + "-restore"

// restoreStarted is in the restore marker until the backup is on the host. The snapshot's digest then replaces it.
const restoreStarted = "started"

// exitIfRestoring starts a script that must not use a cluster which is only half restored. Its API server may be down,
// which would fail the plan that resumes the restore.
const (
	exitIfRestoring = "if [ -e " + restoreMarkerPath + " ] && grep -qsx state=started " + host.NodeMarkerPath +
		"; then printf " + restoringReply + "; exit; fi\n"
	restoringReply = "restoring"
)

func (f Facts) isRestoring() bool { return f.isPartial() && f.restoreMarker != "" }

func (f Facts) hasLoadedBackup() bool { return f.isRestoring() && f.restoreMarker != restoreStarted }

// openBackup returns the backup that a host which is not yet a node must load, or nil if there is nothing to load. The
// version is that of the Kubernetes to install, or "" if it is not known yet.
func (n Node) openBackup(facts Facts, version string) (*backup.Backup, error) {
	path := n.Init.RestoreFrom
	switch {
	case path == "" && facts.isRestoring() && !facts.hasLoadedBackup():
		return nil, fmt.Errorf("a restore on %s was interrupted. Set restore_from again to resume it. To create an "+
			"empty cluster instead, run `kubeadm reset` there", n.Host.Name)
	case path == "":
		return nil, nil
	case facts.isPartial() && !facts.isRestoring():
		return nil, fmt.Errorf("%s has begun to create or join a cluster, so no backup can be restored on it. "+
			"Run `kubeadm reset` there first", n.Host.Name)
	}
	source, err := backup.Open(path)
	switch {
	case facts.hasLoadedBackup() && err == nil && source.SnapshotDigest != facts.restoreMarker:
		return nil, fmt.Errorf("%s has begun to restore another backup than %s. Remove restore_from to finish "+
			"that restore, or run `kubeadm reset` there to start over", n.Host.Name, path)
	case facts.hasLoadedBackup():
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("%w. Set restore_from to a good backup. To create an empty cluster, or to destroy "+
			"this one, remove restore_from", err)
	case version != "" && minorOf(version) != minorOf(source.KubernetesVersion):
		return nil, fmt.Errorf("%s is a backup of Kubernetes %s, but %s would run %s. Restore it with the same "+
			"minor version, and upgrade afterwards", path, source.KubernetesVersion, n.Host.Name, version)
	default:
		return source, nil
	}
}

// CheckRestore fails a plan whose apply is certain to need restore_from, and to find it unusable. The version is the
// configured version of Kubernetes, or "". The host's kubeadm does not count, because the same apply may replace it.
func (n Node) CheckRestore(ctx context.Context, priorCACertHash, version string) error {
	if n.Init == nil || n.Init.RestoreFrom == "" {
		return nil
	}
	ctx = remote.WithShortConnectTimeout(ctx)
	facts, err := inspect(ctx, n.Host)
	if err != nil || facts.isComplete() {
		return nil // The host may not be running yet. The apply checks again.
	}
	if survivor, err := n.findSurvivor(ctx, facts, priorCACertHash); survivor != nil || err != nil {
		return nil
	}
	_, err = n.openBackup(facts, version)
	return err
}

// describeNewCluster says what the apply does on a host whose cluster has no control plane left. A refresh sees
// the arguments in state, so the text must hold even if restore_from has just been set or removed.
func (n Node) describeNewCluster(facts Facts) string {
	switch {
	case facts.isRestoring():
		return "resumes the restore of its cluster"
	case n.Init.RestoreFrom != "":
		return "RESTORES the cluster from init.restore_from, unless that is removed"
	default:
		return "RESTORES the cluster if init.restore_from is set, or else creates a NEW, EMPTY cluster"
	}
}

// restore is a restore that has passed its checks.
type restore struct {
	host   *remote.Host
	config Documents
	// source is nil if an interrupted restore has already loaded it. The fields below are then empty too.
	source *backup.Backup
	// etcd is the member that kubeadm is going to start, and dataDir is its folder on the host.
	etcd    backup.Component
	dataDir string
	// files holds the contents to write, by their path on the host.
	files map[string][]byte
}

// prepareRestore changes nothing on the host. It returns nil if the node is to create an empty cluster.
func (n Node) prepareRestore(ctx context.Context, facts Facts, config Documents) (*restore, error) {
	source, err := n.openBackup(facts, facts.kubeadmVersion)
	if err != nil || (source == nil && !facts.hasLoadedBackup()) {
		return nil, err
	}
	r := &restore{host: n.Host, config: config, source: source}
	if source == nil {
		return r, nil
	}
	// The search for a survivor knew only the CA in state, which may have been lost. It has reported any errors.
	isInCluster := func(other Facts) bool { return other.isInCluster(source.Files.CACertHash()) }
	if survivor, _ := findControlPlane(remote.WithShortConnectTimeout(ctx), n.Others, isInCluster); survivor != nil {
		return nil, fmt.Errorf("%s was not restored, because %s is still a control plane of its cluster. Join %s to "+
			"that cluster, or run `kubeadm reset` on every control plane first",
			n.Init.RestoreFrom, survivor.Name, n.Host.Name)
	}
	if err := r.check(ctx); err != nil {
		return nil, fmt.Errorf("%s cannot be restored on %s: %w", n.Init.RestoreFrom, n.Host.Name, err)
	}
	return r, nil
}

// renderManifests puts the manifests that kubeadm is going to write in the working directory.
const renderManifests = `command -v ctr >/dev/null || { echo "A restore needs containerd's ctr." >&2; exit 1; }
export KUBEADM_INIT_DRYRUN_DIR=$scratch/dry-run
mkdir "$KUBEADM_INIT_DRYRUN_DIR" "$scratch/manifests"
kubeadm init phase control-plane all --config "$config" --dry-run >/dev/null
kubeadm init phase etcd local --config "$config" --dry-run >/dev/null
find "$KUBEADM_INIT_DRYRUN_DIR" -name '*.yaml' -exec cp {} "$scratch/manifests" ';'
cd "$scratch"
`

// check compares the backup with the control plane that the configuration describes, and completes r.
func (r *restore) check(ctx context.Context) error {
	manifests, err := readFiles(ctx, r.host, "a dry run of kubeadm init",
		withScratchDir+writeConfig(r.config)+renderManifests, backup.ManifestFiles...)
	if err != nil {
		return err
	}
	if manifests[backup.EtcdManifest] == nil {
		return errors.New("config names an external etcd, but a backup is restored to the control plane's own. " +
			"Remove etcd.external")
	}
	if err := r.source.CheckSettings(manifests); err != nil {
		return err
	}
	if r.etcd, err = manifests.Component(backup.EtcdManifest); err != nil {
		return err
	}
	if r.dataDir, err = r.etcd.HostPath("data-dir"); err != nil {
		return err
	}
	r.files = map[string][]byte{}
	for _, name := range backup.KeyFiles {
		r.files["/etc/kubernetes/"+name] = r.source.Files[name]
	}
	return r.checkEncryption(ctx, manifests)
}

// checkEncryption keeps an EncryptionConfiguration that the host already has, because another resource may manage it.
func (r *restore) checkEncryption(ctx context.Context, manifests backup.Files) error {
	saved := r.source.Files[backup.EncryptionConfig]
	apiServer, err := manifests.Component(backup.APIServerManifest)
	if err != nil || saved == nil {
		return err
	}
	path, existing, err := readEncryptionConfig(ctx, r.host, apiServer)
	if err != nil {
		return err
	}
	if existing == nil {
		r.files[path] = saved
	} else if err := r.source.CheckEncryptionKeys(existing); err != nil {
		return fmt.Errorf("%s could not decrypt it, because %w. Add the keys from %s in the backup",
			path, err, backup.EncryptionConfig)
	}
	return nil
}

// execute loads the backup, and runs `kubeadm init` over it. The node stays partial until the last step, so that the
// next apply resumes from any point.
func (r *restore) execute(ctx context.Context, run kubeadmRun) error {
	if r.source != nil {
		if err := r.load(ctx, run); err != nil {
			return err
		}
		run.cleanup = ""
	}
	finalState := run.finalState
	run.resume = true // The preflight checks would now reject etcd's data.
	run.finalState = stateStarted
	if err := run.execute(ctx, "init", r.config); err != nil {
		return err
	}
	if err := clearStaleStatus(ctx, r.host); err != nil {
		return fmt.Errorf("%w\n\nThe next apply resumes the restore", err)
	}
	_, err := runAsRoot(ctx, r.host, "finishing the restore",
		lockNode+run.marker.script(finalState)+"rm -f "+restoreMarkerPath)
	return err
}

// checkNoEtcd refuses to overwrite an existing etcd, and must run after lockNode. Only a resumed restore may find data,
// which is then its own.
const checkNoEtcd = `if [ -e /etc/kubernetes/manifests/etcd.yaml ] || { [ -e "$data/member" ] && ! $resume; }; then
	echo "This host already has an etcd in $data. To discard it, run kubeadm reset." >&2
	exit 1
fi
mark_restore() { mkdir -p "${record%/*}" && echo "$1" >"$record.new" && sync && mv -f "$record.new" "$record"; }
`

// loadSnapshot turns its input into etcd's data, in a container of etcd's image. Some images of etcd 3.5 lack etcdutl,
// but their etcdctl has the same command. The revision is raised beyond any that the lost cluster can have reached, and
// marked as compacted, so that every watcher lists again.
const loadSnapshot = `staging=$data/kubewright-restore
trap 'rm -rf "$scratch" "$staging"' EXIT
rm -rf "$staging" "$data/member"
mkdir -p "$staging"
chmod 700 "$data" "$staging"
cat >"$staging/snapshot.db"
if [ "$(head -c -32 "$staging/snapshot.db" | sha256sum)" != "$digest  -" ]; then
	echo "The snapshot did not arrive whole." >&2
	exit 1
fi
find_image() { ctr --namespace k8s.io images list --quiet | grep -Fx -m 1 -e "$image" -e "docker.io/$image"; }
find_image >/dev/null || kubeadm config images pull --config "$config"
image=$(find_image) || { echo "containerd does not have etcd's image." >&2; exit 1; }
in_image() {
	ctr --namespace k8s.io run --rm --mount "type=bind,src=$staging,dst=/restore,options=rbind:rw" \
		"$image" "kubewright-$1-$$" "$@"
}
tool=etcdctl
if in_image etcdutl version >/dev/null 2>&1; then tool=etcdutl; fi
in_image $tool snapshot restore /restore/snapshot.db --data-dir /restore/data --name "$name" \
	--initial-cluster "$name=$peer" --initial-advertise-peer-urls "$peer" \
	--initial-cluster-token "$(cat /proc/sys/kernel/random/uuid)" --bump-revision 1000000000 --mark-compacted
mv "$staging/data/member" "$data/member"
`

// load puts the keys and etcd's data on the host. The restore marker is written before the node marker, so that a
// partial node never lacks it.
func (r *restore) load(ctx context.Context, run kubeadmRun) error {
	if err := run.preflight(ctx, "init", r.config); err != nil {
		return err
	}
	if err := run.prepareHost(ctx); err != nil { // Only a bare host is cleaned up, so this cannot wait for a resume.
		return err
	}
	script := host.Prelude + lockNode + withScratchDir + writeConfig(r.config) +
		remote.Script("record=%s data=%s resume=%s digest=%s image=%s name=%s peer=%s\n",
			restoreMarkerPath, r.dataDir, strconv.FormatBool(run.resume), r.source.SnapshotDigest,
			r.etcd.Image, r.etcd.Flag("name"), r.etcd.Flag("initial-advertise-peer-urls")) +
		checkNoEtcd + "mark_restore " + restoreStarted + "\n" + run.marker.script(stateStarted) +
		loadSnapshot + writeFiles(r.files) + `mark_restore "$digest"`
	command := remote.Command{Title: "loading the backup", Script: script, Sudo: true}
	if err := r.host.Upload(ctx, command, r.source.CopySnapshot); err != nil {
		return fmt.Errorf("%w\n\nThe next apply resumes the restore", err)
	}
	return nil
}

// writeFiles returns a script that gives certificates and keys the modes that kubeadm gives them.
func writeFiles(files map[string][]byte) string {
	var script strings.Builder
	for _, path := range slices.Sorted(maps.Keys(files)) {
		mode := "600"
		if strings.HasSuffix(path, ".crt") {
			mode = "644"
		}
		script.WriteString(remote.Script(`printf %%s %s | base64 -d >"$scratch/file"
install -D -m %s "$scratch/file" %s
`, base64.StdEncoding.EncodeToString(files[path]), mode, path))
	}
	return script.String()
}

// clearStaleStatus corrects what the snapshot says about hosts that have since been wiped, so that they can join. It
// keeps their Nodes, and with them their labels and pod CIDRs.
func clearStaleStatus(ctx context.Context, h *remote.Host) error {
	facts, err := inspect(ctx, h)
	if err != nil {
		return err
	}
	// kubeadm looks for etcd's members in the control planes' mirror pods. kube-proxy reads the endpoint only once.
	script := remote.Script(kubectl+`delete pods --namespace kube-system --selector tier=control-plane --force \
	--field-selector %s
`+kubectl+"delete pods --namespace kube-system --selector k8s-app=kube-proxy --wait=false",
		"spec.nodeName!="+facts.NodeName)
	err = retry(ctx, time.Minute, func() error {
		_, err := runAsAdmin(ctx, h, "deleting the pods of the lost control planes", script)
		return err
	})
	if err != nil {
		return err
	}
	silent, err := findSilentNodes(ctx, h, facts.NodeName)
	if err != nil {
		return err
	}
	for _, name := range silent { // kubeadm does not join under the name of a Ready Node.
		if err := setNodeNotReady(ctx, h, name); err != nil {
			return err
		}
	}
	return nil
}

// reconnectTimeout allows a running kubelet two renewals of its Lease.
const reconnectTimeout = 25 * time.Second

var errSilent = errors.New("some kubelets have not renewed their Leases")

// findSilentNodes returns the other Nodes that count as Ready although their kubelets do not run. To mark a running
// node as not ready would take its pods out of their Services.
func findSilentNodes(ctx context.Context, h *remote.Host, self string) (silent []string, _ error) {
	list := func(resource, field string) (map[string]string, error) {
		output, err := runAsAdmin(ctx, h, "listing the "+resource, kubectl+remote.Script(
			"get %s --namespace kube-node-lease --output %s",
			resource, `jsonpath={range .items[*]}{.metadata.name}={`+field+`}{"\n"}{end}`))
		return host.ParseFields(output), err
	}
	ready, readyErr := list("nodes", `.status.conditions[?(@.type=="Ready")].status`)
	first, firstErr := list("leases", ".spec.renewTime")
	if err := errors.Join(readyErr, firstErr); err != nil {
		return nil, err
	}
	silent = slices.DeleteFunc(slices.Sorted(maps.Keys(ready)), func(name string) bool {
		return name == self || ready[name] != "True"
	})
	err := retry(ctx, reconnectTimeout, func() error {
		latest, err := list("leases", ".spec.renewTime")
		if err != nil {
			return err
		}
		silent = slices.DeleteFunc(silent, func(name string) bool { return latest[name] != first[name] })
		if len(silent) > 0 {
			return errSilent
		}
		return nil
	})
	if errors.Is(err, errSilent) {
		return silent, ctx.Err()
	}
	return nil, err
}

// followEndpoint reconnects a worker that outlived its control planes, if the cluster was restored at another endpoint.
// It changes the kubelet's server only if that one fails and the new one accepts the kubelet's credentials.
func (n Node) followEndpoint(ctx context.Context, facts Facts, prior Prior) error {
	if facts.isControlPlane || n.ControlPlane == nil || prior.NoDrift {
		return nil
	}
	controlPlane, err := inspectControlPlane(ctx, n.ControlPlane)
	if err != nil {
		return err
	}
	_, err = runAsRoot(ctx, n.Host, "pointing the kubelet at the cluster's endpoint", remote.Script(
		`kubeconfig=/etc/kubernetes/kubelet.conf server=https://%s
reaches() { kubectl --kubeconfig $kubeconfig --request-timeout 10s "$@" get --raw /api >/dev/null 2>&1; }
if grep -qF "server: $server" $kubeconfig || reaches || ! reaches --server "$server"; then exit 0; fi
kubectl --kubeconfig $kubeconfig config set-cluster --server "$server" \
	"$(kubectl --kubeconfig $kubeconfig config view --minify --output 'jsonpath={.clusters[0].name}')"
systemctl restart kubelet`, controlPlane.clusterEndpoint))
	return err
}
