package kubeadm

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/kubewright/terraform-provider-kubewright/internal/backup"
	"github.com/kubewright/terraform-provider-kubewright/internal/host"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// BackUp saves the cluster of a control plane to a file on this machine. It needs the host's etcd but no API server,
// and stores nothing on the host.
func BackUp(ctx context.Context, h *remote.Host, path string, warn func(message string)) (*backup.Backup, error) {
	source, etcd, err := readBackupFiles(ctx, h)
	if err != nil {
		return nil, err
	}
	server, _, _ := strings.Cut(etcd.Flag("advertise-client-urls"), ",")
	// A snapshot takes longer than the timeout of etcd_request.
	response := h.Download(ctx, remote.Command{
		Title: "taking a snapshot of etcd",
		Script: host.Prelude + etcdClient + remote.Script(
			"echo {} | etcd_request %s --request-timeout 0 create --raw /v3/maintenance/snapshot --filename -", server),
		Sudo: true,
	})
	defer response.Close()
	source.Snapshot, source.SnapshotSize, err = backup.DecodeSnapshot(response)
	if err != nil {
		return nil, fmt.Errorf("%w\n\nStart etcd on %s, or set host to another control plane", err, h.Name)
	}
	saved, err := backup.Write(path, source)
	if err != nil {
		return nil, err
	}
	// A member that is cut off still sends a snapshot, which may be the only one to be had.
	if _, err := runAsRoot(ctx, h, "checking etcd", etcdHealthScript(server)); err != nil {
		warn(fmt.Sprintf("etcd on %s is not healthy. If its other members have been working without it, the backup "+
			"lacks their changes, so take one from another control plane too: %v", h.Name, err))
	}
	return saved, nil
}

// readBackupFiles returns everything but the snapshot, and the etcd from which to take that.
func readBackupFiles(ctx context.Context, h *remote.Host) (source backup.Source, etcd backup.Component, err error) {
	facts, err := inspect(ctx, h)
	if err != nil {
		return source, etcd, err
	}
	if !facts.isCompleteControlPlane() {
		return source, etcd, fmt.Errorf("%s is not a control plane, or is only partly set up. Set host to a "+
			"running control plane", h.Name)
	}
	files, err := readFiles(ctx, h, "reading the cluster's keys", "cd /etc/kubernetes\n",
		slices.Concat(backup.KeyFiles, backup.ManifestFiles)...)
	if err != nil {
		return source, etcd, err
	}
	if files[backup.EtcdManifest] == nil {
		return source, etcd, fmt.Errorf("%s does not run etcd. A cluster with an external etcd cannot be backed up "+
			"from its control planes: run `etcdctl snapshot save` there, and copy /etc/kubernetes/pki", h.Name)
	}
	for _, name := range backup.KeyFiles {
		if files[name] == nil {
			return source, etcd, fmt.Errorf("%s has no /etc/kubernetes/%s, which a restore needs. A cluster with an "+
				"external CA or another certificatesDir cannot be backed up", h.Name, name)
		}
	}
	etcd, etcdErr := files.Component(backup.EtcdManifest)
	apiServer, apiServerErr := files.Component(backup.APIServerManifest)
	if err := errors.Join(etcdErr, apiServerErr); err != nil {
		return source, etcd, fmt.Errorf("in /etc/kubernetes on %s, %w", h.Name, err)
	}
	if err := addEncryptionConfig(ctx, h, apiServer, files); err != nil {
		return source, etcd, err
	}
	config, err := runAsAdmin(ctx, h, "reading the ClusterConfiguration", printClusterConfig+" --request-timeout 5s")
	if err == nil {
		files[backup.ClusterConfig] = []byte(config)
	}
	source.Files = files
	source.Created = time.Now().UTC().Truncate(time.Second)
	source.KubernetesVersion = cmp.Or(apiServer.Version(), facts.KubeletVersion)
	return source, etcd, nil
}

func addEncryptionConfig(ctx context.Context, h *remote.Host, apiServer backup.Component, files backup.Files) error {
	path, config, err := readEncryptionConfig(ctx, h, apiServer)
	if err != nil || path == "" {
		return err
	}
	if config == nil {
		return fmt.Errorf("%s has no %s, without which the encrypted data in a backup could not be read. "+
			"Put that file back, or set host to another control plane", h.Name, path)
	}
	files[backup.EncryptionConfig] = config
	return nil
}

// readEncryptionConfig returns the path and the content of the API server's EncryptionConfiguration on the host. The
// path is empty if the API server uses none, and the content is nil if the file is missing.
func readEncryptionConfig(ctx context.Context, h *remote.Host, apiServer backup.Component) (string, []byte, error) {
	path, err := apiServer.HostPath(backup.EncryptionFlag)
	if err != nil || path == "" {
		return "", nil, err
	}
	files, err := readFiles(ctx, h, "reading "+path, "", path)
	return path, files[path], err
}

// readFiles runs a script that prints nothing, and then reads the files that exist and are not empty. Their content
// reaches no error or log.
func readFiles(ctx context.Context, h *remote.Host, title, script string, paths ...string) (backup.Files, error) {
	script += "for file in " + remote.Quote(paths...) + `; do
	if [ -e "$file" ]; then base64 -w 0 <"$file"; fi
	echo
done`
	stream := h.Download(ctx, remote.Command{Title: title, Script: host.Prelude + script, Sudo: true})
	defer stream.Close()
	const maxOutput = 16 << 20
	output, err := io.ReadAll(io.LimitReader(stream, maxOutput))
	if err != nil {
		return nil, err
	}
	files := backup.Files{}
	rest := string(output)
	for _, path := range paths {
		line, after, found := strings.Cut(rest, "\n")
		content, err := base64.StdEncoding.DecodeString(line)
		if err != nil || !found {
			return nil, fmt.Errorf("%s on %s: %s is too large, or did not arrive whole", title, h.Name, path)
		}
		if len(content) > 0 {
			files[path] = content
		}
		rest = after
	}
	return files, nil
}
