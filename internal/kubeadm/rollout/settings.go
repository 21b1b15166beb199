package rollout

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubewright/terraform-provider-kubewright/internal/kubeadm"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// The node with init changes the cluster's settings, which kubeadm keeps in ConfigMaps. It tries them on its own host
// first. Only then does it mark the other Nodes as pending, and update them.

// settingsKeys says where each kind of document is stored: the name of a ConfigMap in kube-system, and its key.
var settingsKeys = map[string][2]string{
	kubeadm.ClusterKind: {"kubeadm-config", "ClusterConfiguration"},
	kubeadm.KubeletKind: {"kubelet-config", "kubelet"},
	kubeadm.ProxyKind:   {"kube-proxy", "config.conf"},
}

// liveSettings is the cluster's ConfigMaps, and the documents in them.
type liveSettings struct {
	configMaps []corev1.ConfigMap
	documents  kubeadm.Documents
}

func (c *cluster) readSettings(ctx context.Context) (liveSettings, error) {
	output, err := c.kubectl(ctx, "reading the cluster's settings", "kubectl get configmaps "+
		"kubeadm-config kubelet-config kube-proxy --namespace kube-system --ignore-not-found --output json")
	if err != nil {
		return liveSettings{}, err
	}
	var list corev1.ConfigMapList
	err = json.Unmarshal([]byte(output), &list)
	live := liveSettings{configMaps: list.Items, documents: kubeadm.Documents{}}
	for kind, key := range settingsKeys {
		for _, configMap := range list.Items {
			if configMap.Name == key[0] {
				documents, parseErr := kubeadm.ParseConfig(configMap.Data[key[1]])
				live.documents[kind] = documents[kind]
				err = errors.Join(err, parseErr)
			}
		}
	}
	if err != nil {
		return live, fmt.Errorf("decoding the cluster's settings in the ConfigMaps of kube-system: %w", err)
	}
	return live, nil
}

func (r *rollout) changeClusterSettings(ctx context.Context) error {
	before := r.Before.ClusterDocuments()
	after := r.ClusterDocuments()
	if r.Init == nil {
		return r.warnOfIgnoredSettings(ctx, before, after)
	}
	if err := r.once("undo", func() error { return r.undoInterrupted(ctx, r.self.NodeName) }); err != nil {
		return err
	}
	recorded, err := r.self.Run(ctx, "reading the last settings", "cat "+settingsPath+" 2>/dev/null || true")
	if err == nil && recorded != "" {
		before, err = kubeadm.ParseConfig(recorded)
	}
	if err != nil || (recorded == "" && len(changedInDocuments(before, after)) == 0) {
		return err
	}
	// Every API server must have the new endpoint in its certificate before any client moves.
	withOldEndpoint := withChanges(after, endpointOnly(after), endpointOnly(before))
	if err := r.rollOutSettings(ctx, before, withOldEndpoint, endpointOf(after)); err != nil {
		return err
	}
	if err := r.rollOutSettings(ctx, withOldEndpoint, after, endpointOf(after)); err != nil {
		return err
	}
	_, err = r.self.Run(ctx, "ending the change of settings", "rm -f "+settingsPath)
	return err
}

func endpointOnly(d kubeadm.Documents) kubeadm.Documents {
	const field = "controlPlaneEndpoint"
	return kubeadm.Documents{kubeadm.ClusterKind: {field: d[kubeadm.ClusterKind][field]}}
}

// withSANFor returns documents whose API server certificates are also valid for an endpoint, as they are for their own.
func withSANFor(documents kubeadm.Documents, endpoint string) kubeadm.Documents {
	name, _, _ := net.SplitHostPort(endpoint)
	names, _ := object.Field(documents[kubeadm.ClusterKind], "apiServer", "certSANs").([]any)
	if name == "" || endpoint == endpointOf(documents) || slices.Contains(names, any(name)) {
		return documents
	}
	apiServer := map[string]any{"certSANs": append(slices.Clone(names), name)}
	return withChanges(documents, nil, kubeadm.Documents{kubeadm.ClusterKind: {"apiServer": apiServer}})
}

// warnOfIgnoredSettings is for a node that joins. As in kubeadm, it gets these settings from the cluster.
func (r *rollout) warnOfIgnoredSettings(ctx context.Context, before, after kubeadm.Documents) error {
	if len(changedInDocuments(before, after)) == 0 {
		return nil
	}
	live, err := r.readSettings(ctx)
	set := changedInDocuments(nil, after)
	ignored := changedInDocuments(live.documents, withChanges(live.documents, before, after))
	ignored = slices.DeleteFunc(ignored, func(path string) bool { return !slices.Contains(set, path) })
	if err == nil && len(ignored) > 0 {
		r.warn("The config of %s changes %s, which a node gets from its cluster. Make that change in the config of "+
			"the node with init.", r.Host.Name, strings.Join(ignored, ", "))
	}
	return err
}

func (r *rollout) rollOutSettings(ctx context.Context, before, after kubeadm.Documents, finalEndpoint string) error {
	prepare := func(ctx context.Context, m kubeadm.Member, n node) (*work, error) {
		live, err := r.readSettings(ctx)
		if err != nil {
			return nil, err
		}
		next := withChanges(live.documents, before, after)
		if endpointOf(next) == endpointOf(live.documents) { // kubeadm init adds the port, as in a restore.
			next = withChanges(next, endpointOnly(next), endpointOnly(live.documents))
		}
		next = withSANFor(next, finalEndpoint)
		paths := changedInDocuments(live.documents, next)
		components, err := componentsFor(paths)
		if err != nil || len(paths) == 0 {
			return nil, err
		}
		if err := validate(ctx, m, next); err != nil {
			return nil, err
		}
		return r.reconfiguration(m, n, reconfiguration{
			components: components,
			before: func(ctx context.Context) error {
				return r.upload(ctx, m, live, next, paths)
			},
			after: func(ctx context.Context) error {
				return r.markOthersPending(ctx, components, after)
			},
		}), nil
	}
	if err := r.update(ctx, r.self.NodeName, update{reconfiguring, prepare}); err != nil {
		return err
	}
	return r.updatePending(ctx, func(node) bool { return true })
}

// validate also rejects an unknown field of the kubelet or kube-proxy, of which kubeadm only warns.
func validate(ctx context.Context, m kubeadm.Member, documents kubeadm.Documents) error {
	_, err := m.Run(ctx, "checking the new settings", writeConfig(m, documents)+
		`output=$(kubeadm config validate --config "$config" 2>&1) || { echo "$output"; exit 1; }
if echo "$output" | grep 'strict decoding error'; then exit 1; fi`)
	return err
}

// writeConfig returns a script that writes the documents to $config, with what kubeadm must know about a control plane.
func writeConfig(m kubeadm.Member, documents kubeadm.Documents) string {
	address, port, _ := net.SplitHostPort(m.LocalEndpoint)
	bindPort, _ := strconv.Atoi(port) // If it is zero, kubeadm uses its default.
	init := map[string]any{
		"nodeRegistration": map[string]any{"name": m.NodeName, "criSocket": "unix:///CRI_SOCKET"},
		"localAPIEndpoint": map[string]any{"advertiseAddress": address, "bindPort": bindPort},
	}
	maps.Copy(init, documents[kubeadm.InitKind])
	documents = maps.Clone(documents)
	documents[kubeadm.InitKind] = init
	// Without a socket, kubeadm would fail on a host that has two container runtimes.
	return remote.Script(`config=$scratch/config dir=/var/lib/kubelet
socket=$(grep -hos 'unix://[^" ]*' $dir/instance-config.yaml $dir/kubeadm-flags.env $dir/config.yaml | head -n 1)
printf %%s %s | sed "s|unix:///CRI_SOCKET|$socket|" >"$config"
`, documents.String())
}

var serverLine = regexp.MustCompile(`(?m)(server: https://).*$`)

// upload first saves a script that puts the ConfigMaps back.
func (r *rollout) upload(ctx context.Context, m kubeadm.Member, live liveSettings, next kubeadm.Documents,
	paths []string,
) error {
	changes := func(prefixes ...string) bool {
		return slices.ContainsFunc(paths, func(path string) bool {
			return slices.ContainsFunc(prefixes, func(prefix string) bool { return object.IsWithin(path, prefix) })
		})
	}
	run := func(phase string) string {
		return "kubeadm init phase " + phase + ` --config "$config" --kubeconfig "$admin"` + "\n"
	}
	script := writeConfig(m, next) + run("upload-config kubeadm")
	if changes(kubeadm.KubeletKind) {
		script += run("upload-config kubelet")
	}
	if changes(kubeadm.ProxyKind, endpointPath) && next[kubeadm.ProxyKind] != nil {
		script += run("addon kube-proxy")
	}
	var undo strings.Builder
	for _, configMap := range live.configMaps {
		undo.WriteString(setDataScript(configMap.Namespace, configMap.Name, configMap.Data))
	}
	if changes(endpointPath) {
		info, err := r.kubectl(ctx, "reading cluster-info",
			`kubectl get configmap cluster-info --namespace kube-public --output 'jsonpath={.data.kubeconfig}'`)
		if err != nil {
			return err
		}
		moved := serverLine.ReplaceAllString(info, "${1}"+endpointOf(next))
		script += setDataScript("kube-public", "cluster-info", map[string]string{"kubeconfig": moved})
		undo.WriteString(setDataScript("kube-public", "cluster-info", map[string]string{"kubeconfig": info}))
	}
	save := writeFileScript(undoScriptPath, undo.String())
	if _, err := m.Run(ctx, "saving the cluster's settings", save); err != nil {
		return err
	}
	_, err := m.RunAsAdmin(ctx, "uploading the new settings", script)
	return err
}

// endpointOf returns host:port.
func endpointOf(documents kubeadm.Documents) string {
	endpoint := object.String(documents[kubeadm.ClusterKind], "controlPlaneEndpoint")
	if _, _, err := net.SplitHostPort(endpoint); err == nil {
		return endpoint
	}
	return net.JoinHostPort(strings.Trim(endpoint, "[]"), "6443")
}

func setDataScript(namespace, name string, data map[string]string) string {
	patch, _ := json.Marshal(map[string]any{"data": data}) // Strings always encode.
	return remote.Script("kubectl patch configmap %s --namespace %s --type merge --patch %s\n",
		name, namespace, string(patch))
}

func writeFileScript(path, content string) string {
	return remote.Script(`path=%s
mkdir -p "${path%%/*}"
(umask 077; printf %%s %s >"$path.new")
mv -f "$path.new" "$path"
`, path, content)
}

// markOthersPending commits the cluster to its new settings.
func (r *rollout) markOthersPending(ctx context.Context, components []component, documents kubeadm.Documents) error {
	nodes, err := r.listNodes(ctx)
	if err != nil {
		return err
	}
	var script strings.Builder
	for _, n := range nodes {
		hasEtcd := n.isControlPlane && r.self.HasEtcd
		pending := componentsOf(n.isControlPlane, hasEtcd, slices.Concat(n.pending, components))
		if n.name != r.self.NodeName && len(pending) > 0 {
			patch := nodePatch{annotations: map[string]any{pendingAnnotation: joinComponents(pending)}}
			script.WriteString(patch.script(n.name))
		}
	}
	if _, err := r.kubectl(ctx, "marking the other Nodes", script.String()+"true"); err != nil {
		return err
	}
	_, err = r.self.Run(ctx, "recording the new settings", writeFileScript(newSettingsPath, documents.String()))
	return err
}

// updatePending gives the selected nodes the cluster's settings, control planes first.
func (r *rollout) updatePending(ctx context.Context, isSelected func(node) bool) error {
	nodes, err := r.listNodes(ctx)
	if err != nil {
		return err
	}
	var workers errgroup.Group
	workers.SetLimit(r.MaxUnavailable)
	for _, n := range nodes {
		if len(n.pending) == 0 || !isSelected(n) {
			continue
		}
		_, isKnown := r.find(ctx, n.name)
		switch {
		case n.isControlPlane:
			if err := r.reconfigure(ctx, n.name, reconfiguration{}); err != nil {
				return err
			}
		case isKnown:
			workers.Go(func() error { return r.reconfigure(ctx, n.name, reconfiguration{}) })
		default:
			r.warn("The node %s is none of the provider's hosts that answer, so it does not have the new settings "+
				"yet. It gets them in the next apply of its own resource.", n.name)
		}
	}
	return workers.Wait()
}

// catchUp gives this node the cluster's settings if it lacks them, and the changes to its own.
func (r *rollout) catchUp(ctx context.Context) error {
	if err := r.updatePending(ctx, func(n node) bool { return n.isControlPlane }); err != nil {
		return err
	}
	components, err := componentsFor(changedInNodeDocument(r.Before, r.Settings))
	if err != nil {
		return err
	}
	status, err := Inspect(ctx, r.Host)
	if err != nil {
		return err
	}
	if status.lacksPatches(r.Settings) {
		components = slices.Concat(components, staticPods, []component{kubelet})
	}
	return r.reconfigure(ctx, r.self.NodeName, reconfiguration{components: components, hasOwnFlags: true})
}
