package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/kubeadm"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// This file gives one node the cluster's settings, and puts its files back if a component does not return.

const (
	// undoScriptPath puts the cluster's ConfigMaps back. It exists only on the node that has changed them.
	undoScriptPath = rollbackDir + "/undo.sh"
	// newSettingsPath becomes settingsPath when the change can no longer be undone.
	newSettingsPath = rollbackDir + "/settings"
	savedFilesDir   = rollbackDir + "/files"

	kubeletConfigPath = "/var/lib/kubelet/config.yaml"
	kubeletFlagsPath  = "/var/lib/kubelet/kubeadm-flags.env"
)

// reconfiguration is what to change on a node, besides its pending components.
type reconfiguration struct {
	components []component
	// hasOwnFlags is true on the resource's own node, whose kubeletExtraArgs may have changed.
	hasOwnFlags bool
	// before and after may be nil. They run within the change, so a failure of either undoes it.
	before, after func(context.Context) error
}

func (r *rollout) reconfigure(ctx context.Context, name string, change reconfiguration) error {
	prepare := func(_ context.Context, m kubeadm.Member, n node) (*work, error) {
		if len(change.components)+len(n.pending) == 0 {
			return nil, nil
		}
		return r.reconfiguration(m, n, change), nil
	}
	return r.update(ctx, name, update{reconfiguring, prepare})
}

func (r *rollout) reconfiguration(m kubeadm.Member, n node, change reconfiguration) *work {
	change.components = componentsOf(m.IsControlPlane, m.HasEtcd, slices.Concat(n.pending, change.components))
	return &work{drains: slices.Contains(change.components, kubelet), run: func(ctx context.Context) error {
		err := r.tryReconfiguration(ctx, m, change)
		if err == nil {
			return nil
		}
		ctx, cancel := cleanupContext(ctx)
		defer cancel()
		if undoErr := r.undo(ctx, m); undoErr != nil {
			return fmt.Errorf("%w\n\nPutting its earlier files back from %s failed too: %w", err, savedFilesDir,
				undoErr)
		}
		return undoneError{fmt.Errorf("%w\n\nThe earlier files of %s were put back, and no other node is touched",
			err, m.Host.Name)}
	}}
}

func (r *rollout) tryReconfiguration(ctx context.Context, m kubeadm.Member, change reconfiguration) error {
	if change.before != nil {
		if err := change.before(ctx); err != nil {
			return err
		}
	}
	live, err := r.readSettings(ctx)
	if err != nil {
		return err
	}
	for _, c := range change.components {
		if err := r.changeComponent(ctx, m, c, live.documents, change.hasOwnFlags); err != nil {
			return err
		}
	}
	if m.IsControlPlane {
		if err := waitForControlPlane(ctx, m); err != nil {
			return err
		}
	}
	if change.after != nil {
		if err := change.after(ctx); err != nil {
			return err
		}
	}
	commit := "if [ -e " + newSettingsPath + " ]; then mv -f " + newSettingsPath + " " + settingsPath + "; fi\n"
	if _, err := m.Run(ctx, "removing the earlier files", commit+removeRollback); err != nil {
		return err
	}
	return r.patchNode(ctx, m.NodeName, nodePatch{annotations: map[string]any{pendingAnnotation: nil}})
}

// removeRollback renames the directory first, so that half of the saved files are never left.
const removeRollback = `dir=` + rollbackDir + `
rm -rf "$dir.old"
if [ -d "$dir" ]; then mv "$dir" "$dir.old"; fi
rm -rf "$dir.old"`

// saveScript copies each file that exists and has not been saved yet.
func saveScript(paths ...string) string {
	return `for path in ` + remote.Quote(paths...) + `; do
	saved=` + savedFilesDir + `$path
	if [ -e "$path" ] && [ ! -e "$saved" ]; then
		(umask 077; mkdir -p "${saved%/*}")
		cp -p "$path" ` + rollbackDir + `/copy
		mv ` + rollbackDir + `/copy "$saved"
	fi
done
`
}

func (r *rollout) changeComponent(
	ctx context.Context, m kubeadm.Member, c component, documents kubeadm.Documents, hasOwnFlags bool,
) error {
	switch c {
	case etcdCertificates:
		return reissue(ctx, m, documents, etcd, "etcd/server", "etcd/peer")
	case apiServerCertificate:
		return reissue(ctx, m, documents, apiServer, "apiserver")
	case endpoint:
		return r.moveToEndpoint(ctx, m, endpointOf(documents))
	case kubelet:
		return r.changeKubelet(ctx, m, hasOwnFlags)
	case proxy:
		if _, err := m.Run(ctx, "noting the restart of kube-proxy", writeFileScript(proxyNotePath, "")); err != nil {
			return err
		}
		return r.restartProxy(ctx, m)
	default:
		return r.changeStaticPod(ctx, m, c, documents)
	}
}

// proxyNotePath says that undo must restart kube-proxy, which has no files on the host.
const proxyNotePath = rollbackDir + "/kube-proxy"

// reissue replaces certificates, because kubeadm's renewal would keep their names. It saves the manifest of the pod
// that uses them, so that undo restarts it.
func reissue(ctx context.Context, m kubeadm.Member, documents kubeadm.Documents, pod component, names ...string) error {
	script := []string{writeConfig(m, documents), saveScript(manifestOf(pod))}
	for _, name := range names {
		files := []string{"/etc/kubernetes/pki/" + name + ".crt", "/etc/kubernetes/pki/" + name + ".key"}
		script = append(script, saveScript(files...), "rm -f "+remote.Quote(files...),
			remote.Script(`kubeadm init phase certs %s --config "$config"`, strings.ReplaceAll(name, "/", "-")))
	}
	_, err := m.Run(ctx, "issuing the certificates of "+string(pod), strings.Join(script, "\n"))
	return err
}

// changeStaticPod has kubeadm write the manifest elsewhere, so that the pod restarts only once.
func (r *rollout) changeStaticPod(
	ctx context.Context, m kubeadm.Member, pod component, documents kubeadm.Documents,
) error {
	phase := "control-plane " + strings.TrimPrefix(string(pod), "kube-")
	if pod == etcd {
		phase = "etcd local"
	}
	generated := rollbackDir + "/generated.yaml"
	patches, err := r.findPatches(ctx, m)
	if err != nil {
		return err
	}
	documents = maps.Clone(documents)
	documents[kubeadm.InitKind] = map[string]any{"patches": map[string]any{"directory": patches}}
	script := writeConfig(m, documents) + saveScript(manifestOf(pod)) +
		`KUBEADM_INIT_DRYRUN_DIR=$scratch kubeadm init phase ` + phase +
		` --config "$config" --dry-run >/dev/null
` + remote.Script(`cp "$(find "$scratch" -name %s)" %s`, string(pod)+".yaml", generated)
	if _, err := m.Run(ctx, "writing the manifest of "+string(pod), script); err != nil {
		return err
	}
	return restartStaticPod(ctx, m, pod, generated)
}

func (r *rollout) changeKubelet(ctx context.Context, m kubeadm.Member, hasOwnFlags bool) error {
	flags, err := m.Run(ctx, "saving the kubelet's files",
		saveScript(kubeletConfigPath, kubeletFlagsPath)+"cat "+kubeletFlagsPath)
	if err != nil {
		return err
	}
	if hasOwnFlags {
		extraArgs := func(s kubeadm.Settings) []map[string]any {
			return object.Maps(s.NodeDocument(), "nodeRegistration", "kubeletExtraArgs")
		}
		flags = withFlagChanges(flags, extraArgs(r.Before), extraArgs(r.Settings))
		if _, err := m.Run(ctx, "writing the kubelet's flags", writeFileScript(kubeletFlagsPath, flags)); err != nil {
			return err
		}
	}
	if err := r.runUpgrade(ctx, m, "node", "phase", "kubelet-config"); err != nil {
		return err
	}
	return r.restartKubelet(ctx, m)
}

// moveToEndpoint leaves a kubelet that uses its own host's API server, as that of a control plane may.
func (r *rollout) moveToEndpoint(ctx context.Context, m kubeadm.Member, endpoint string) error {
	files := []string{"/etc/kubernetes/kubelet.conf", "/etc/kubernetes/admin.conf", "/etc/kubernetes/super-admin.conf"}
	check := remote.Script("kubectl --kubeconfig %s --server %s --request-timeout 5s get --raw /readyz",
		files[0], "https://"+endpoint)
	err := poll(ctx, downTimeout, func() error {
		_, err := m.Run(ctx, "reaching the API server at "+endpoint, check)
		return err
	})
	if err != nil {
		return err
	}
	script := saveScript(append(files, yurthubUnitPath)...) +
		remote.Script("endpoint=%s own=%s\n", endpoint, m.LocalEndpoint) +
		`for file in ` + remote.Quote(files...) + `; do
	[ -e "$file" ] || continue
	if [ "${file##*/}" = kubelet.conf ] && [ -n "$own" ] && grep -qF "https://$own" "$file"; then continue; fi
	sed -i "s|server: https://.*|server: https://$endpoint|" "$file"
done`
	if _, err := m.Run(ctx, "changing the endpoint", script); err != nil {
		return err
	}
	if err := moveYurthubToEndpoint(ctx, m, endpoint); err != nil {
		return err
	}
	return r.restartKubelet(ctx, m)
}

// undo puts back what an unfinished reconfiguration has replaced. It may be repeated.
func (c *cluster) undo(ctx context.Context, m kubeadm.Member) error {
	output, err := m.Run(ctx, "putting the earlier files back", `[ -d `+rollbackDir+` ] || exit 0
find `+rollbackDir+` -type f
[ -d `+savedFilesDir+` ] || exit 0
cd `+savedFilesDir+`
find . -type f ! -path '.`+manifestsDir+`*' | while read -r path; do cp -p "$path" "/$path"; done`)
	if err != nil || output == "" {
		return err
	}
	files := strings.Fields(output)
	isSaved := func(path string) bool { return slices.Contains(files, savedFilesDir+path) }
	// All of them start before any is waited for, because each may need another.
	var waits []func(context.Context) error
	for _, pod := range staticPods {
		if isSaved(manifestOf(pod)) {
			started, err := beginRestart(ctx, m, pod, savedFilesDir+manifestOf(pod))
			if err != nil {
				return err
			}
			waits = append(waits, started.wait)
		}
	}
	if isSaved(yurthubUnitPath) {
		err = restartYurthub(ctx, m)
	}
	if isSaved(kubeletConfigPath) || isSaved("/etc/kubernetes/kubelet.conf") {
		err = errors.Join(err, c.restartKubelet(ctx, m))
	}
	for _, wait := range waits {
		err = errors.Join(err, wait(ctx))
	}
	if slices.Contains(files, undoScriptPath) {
		err = errors.Join(err, c.undoUpload(ctx, m, slices.Contains(files, proxyNotePath)))
	}
	if err == nil {
		_, err = m.Run(ctx, "removing the earlier files", removeRollback)
	}
	return err
}

func (c *cluster) undoUpload(ctx context.Context, m kubeadm.Member, restartsProxy bool) error {
	script, err := m.Run(ctx, "reading the cluster's earlier settings", "cat "+undoScriptPath)
	if err == nil {
		_, err = c.kubectl(ctx, "putting the cluster's earlier settings back", script)
	}
	if err == nil && restartsProxy {
		err = c.restartProxy(ctx, m)
	}
	return err
}

// undoInterrupted undoes the reconfiguration that a killed apply left. The settings may have been edited since.
func (r *rollout) undoInterrupted(ctx context.Context, name string) error {
	prepare := func(ctx context.Context, m kubeadm.Member, n node) (*work, error) {
		status, err := Inspect(ctx, m.Host)
		if !status.hasRollback && n.step != reconfiguring {
			return nil, err
		}
		return &work{run: func(ctx context.Context) error { return r.undo(ctx, m) }}, err
	}
	return r.update(ctx, name, update{reconfiguring, prepare})
}

// undoIfNoAPIServer undoes a killed apply's change that has broken the cluster's only API server. It needs no Lease,
// because no other apply can work without an API server.
func (r *rollout) undoIfNoAPIServer(ctx context.Context, controlPlanes []kubeadm.Member) error {
	for _, m := range controlPlanes {
		status, err := Inspect(ctx, m.Host)
		if err != nil {
			return err
		}
		if !status.hasRollback {
			continue
		}
		err = poll(ctx, downTimeout, func() error {
			_, err := r.tryKubectl(ctx, "looking for an API server", "true")
			return err
		})
		if errors.Is(err, errNoAPIServer) {
			return r.undo(ctx, m)
		}
	}
	return nil
}

// recordPatches stores the node's directory of patches on its host. kubeadm does not store it, and another resource
// needs it to update this node.
func (r *rollout) recordPatches(ctx context.Context, status Status) error {
	directory := patchesOf(r.NodeDocument())
	if directory == "" || status.patches != nil {
		return nil
	}
	_, err := r.self.Run(ctx, "recording the directory of patches", writeFileScript(patchesPath, directory))
	return err
}

// findPatches returns a node's directory of patches, or "", and records it. For another node that has no record it is a
// guess, which that node's refresh checks.
func (r *rollout) findPatches(ctx context.Context, m kubeadm.Member) (string, error) {
	own := patchesOf(r.NodeDocument())
	script := remote.Script("record=%s patches=%s\n", patchesPath, own)
	if m.NodeName != r.self.NodeName || own == "" {
		script += remote.Script(`patches=%s
if [ -e "$record" ]; then patches=$(cat "$record"); elif [ ! -d "$patches" ]; then patches=; fi
`, cmp.Or(patchesOf(r.Config[kubeadm.JoinKind]), own))
	}
	return m.Run(ctx, "looking for kubeadm's patches", script+`printf %s "$patches" | tee "$record"`)
}
