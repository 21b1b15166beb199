package backup_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/backup"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/backuptest"
)

func readFile(t *testing.T, path string) []byte {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return content
}

// modes lists a folder, with hidden files.
func modes(t *testing.T, folder string) (found []string) {
	entries, err := os.ReadDir(folder)
	require.NoError(t, err)
	for _, entry := range entries {
		info, err := entry.Info()
		require.NoError(t, err)
		found = append(found, info.Mode().String())
	}
	return found
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(buffer []byte) (int, error) { return f(buffer) }

func TestWriteIsPrivateAndComplete(t *testing.T) {
	root := t.TempDir()
	path := filepath.Join(root, "new", "cluster.tar.gz")
	snapshot := backuptest.Snapshot()
	source := backuptest.Source(backuptest.Files(t), snapshot)
	source.Snapshot = io.MultiReader(source.Snapshot, readerFunc(func([]byte) (int, error) {
		require.NoFileExists(t, path)
		require.Equal(t, []string{"-rw-------"}, modes(t, filepath.Dir(path)))
		return 0, io.EOF
	}))
	_, err := backup.Write(path, source)
	require.NoError(t, err)
	require.Equal(t, []string{"drwx------"}, modes(t, root))
	require.Equal(t, []string{"-rw-------"}, modes(t, filepath.Dir(path)))

	opened, err := backup.Open(path)
	require.NoError(t, err)
	require.Equal(t, source.Metadata, opened.Metadata)
	require.Equal(t, source.Files, opened.Files)
	var copied bytes.Buffer
	require.NoError(t, opened.CopySnapshot(&copied))
	require.Equal(t, snapshot, copied.Bytes())

	_, err = backup.Write(path, backuptest.Source(source.Files, backuptest.Snapshot()))
	require.NoError(t, err)
	require.ErrorContains(t, opened.CopySnapshot(io.Discard), "was replaced while it was in use")
}

func TestWriteKeepsAGoodBackup(t *testing.T) {
	files := backuptest.Files(t)
	other := backuptest.Files(t)
	path, _ := backuptest.Write(t, files)
	good := readFile(t, path)
	swap := func(name string) func(*backup.Source) {
		return func(s *backup.Source) { s.Files[name] = other[name] }
	}
	for want, damage := range map[string]func(*backup.Source){
		"pki/ca.key is not the key of pki/ca.crt": swap("pki/ca.key"),
		"pki/etcd/ca.key is not the key":          swap("pki/etcd/ca.key"),
		"pki/front-proxy-ca.key is not the key":   swap("pki/front-proxy-ca.crt"),
		"pki/sa.key is not the key":               swap("pki/sa.pub"),
		"is the backup of another cluster":        func(s *backup.Source) { s.Files = other },
		"it has no pki/sa.key":                    func(s *backup.Source) { delete(s.Files, "pki/sa.key") },
		"ended after 100 of its 12320 bytes": func(s *backup.Source) {
			s.Snapshot = io.LimitReader(s.Snapshot, 100)
		},
		"does not match the hash": func(s *backup.Source) {
			s.Snapshot = bytes.NewReader(make([]byte, s.SnapshotSize))
		},
		"does not end with a hash": func(s *backup.Source) {
			*s = backuptest.Source(s.Files, make([]byte, 4096))
		},
		"connection lost": func(s *backup.Source) {
			s.Snapshot = io.MultiReader(s.Snapshot, iotest.ErrReader(errors.New("connection lost")))
		},
	} {
		t.Run(want, func(t *testing.T) {
			source := backuptest.Source(maps.Clone(files), backuptest.Snapshot())
			damage(&source)
			_, err := backup.Write(path, source)
			require.ErrorContains(t, err, want)
			require.Equal(t, good, readFile(t, path))
			require.Len(t, modes(t, filepath.Dir(path)), 1)
		})
	}
}

func TestWriteAmongOtherFiles(t *testing.T) {
	folder := t.TempDir()
	at := func(name string) string { return filepath.Join(folder, name) }
	for _, name := range []string{"target.tgz", ".target.tgz.partial-old", ".target.tgz.partial-new"} {
		require.NoError(t, os.WriteFile(at(name), []byte("broken"), 0o644))
	}
	require.NoError(t, os.Chtimes(at(".target.tgz.partial-old"), time.Time{}, time.Now().Add(-2*time.Hour)))
	require.NoError(t, os.Symlink("target.tgz", at("link")))
	source := backuptest.Source(backuptest.Files(t), backuptest.Snapshot())

	for _, path := range []string{folder, at("missing") + "/"} {
		_, err := backup.Write(path, source)
		require.ErrorContains(t, err, "is not a file")
	}
	_, err := backup.Write(at("link"), source)
	require.NoError(t, err)
	require.FileExists(t, at(".target.tgz.partial-new"))
	require.Equal(t, []string{"-rw-r--r--", "Lrwxrwxrwx", "-rw-------"}, modes(t, folder))
}

func TestWriteKeepsOtherFiles(t *testing.T) {
	for _, test := range []struct {
		name    string
		content []byte
		want    string
	}{
		{"terraform.tfstate", []byte(`{"version": 4}`), "it is not a .tar.gz file"},
		{"photos.tar.gz", pack(t, backup.Files{"cat.jpg": nil}), "it has no valid backup.json"},
		{"later.tar.gz", pack(t, backup.Files{"backup.json": []byte(`{"format": 2}`)}), "needs a newer version"},
	} {
		path := filepath.Join(t.TempDir(), test.name)
		require.NoError(t, os.WriteFile(path, test.content, 0o600))
		_, err := backup.Write(path, backuptest.Source(backuptest.Files(t), backuptest.Snapshot()))
		require.ErrorContains(t, err, test.name+" exists, and is not a usable backup")
		require.ErrorContains(t, err, test.want)
		require.Equal(t, string(test.content), string(readFile(t, path)))
	}
}

// pack builds an archive as `tar -cz .` does. It pins the format, so it must not use the package's own writer.
func pack(t *testing.T, files backup.Files) []byte {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipped)
	require.NoError(t, archive.WriteHeader(&tar.Header{Name: "./", Typeflag: tar.TypeDir}))
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(files))) {
		require.NoError(t, archive.WriteHeader(&tar.Header{Name: "./" + name, Size: int64(len(files[name]))}))
		_, err := archive.Write(files[name])
		require.NoError(t, err)
	}
	require.NoError(t, errors.Join(archive.Close(), zipped.Close()))
	return packed.Bytes()
}

func TestOpen(t *testing.T) {
	files := backuptest.Files(t)
	files["backup.json"] = []byte(`{"format": 1, "created": "2030-01-02T03:04:05Z", "kubernetesVersion": "1.34.3"}`)
	files["snapshot.db"] = backuptest.Snapshot()
	good := pack(t, files)
	with := func(name, content string) []byte {
		changed := maps.Clone(files)
		changed[name] = []byte(content)
		if content == "" {
			delete(changed, name)
		}
		return pack(t, changed)
	}
	rotated := string(backuptest.Files(t)["pki/sa.pub"]) + string(files["pki/sa.pub"])
	badChecksum := slices.Clone(good)
	badChecksum[len(good)-6]++

	for name, test := range map[string]struct {
		content []byte
		want    string
	}{
		"packed again":     {good, ""},
		"an unknown file":  {with("pki/._ca.key", "from macOS"), ""},
		"two public keys":  {with("pki/sa.pub", rotated), ""},
		"empty":            {nil, "it is truncated"},
		"half":             {good[:len(good)/2], "it is truncated"},
		"one byte short":   {good[:len(good)-1], "it is truncated"},
		"a bad checksum":   {badChecksum, "invalid checksum"},
		"a bare snapshot":  {make([]byte, 4096), "it is not a .tar.gz file"},
		"no snapshot":      {with("snapshot.db", ""), "it has no snapshot.db"},
		"no metadata":      {with("backup.json", ""), "it has no valid backup.json"},
		"no version":       {with("backup.json", `{"format": 1}`), "no valid kubernetesVersion"},
		"a later format":   {with("backup.json", `{"format": 2}`), "needs a newer version of the provider"},
		"an oversized key": {with("pki/ca.key", strings.Repeat("a", 2<<20)), "pki/ca.key is larger than 1 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "b")
			require.NoError(t, os.WriteFile(path, test.content, 0o600))
			opened, err := backup.Open(path)
			if test.want != "" {
				require.ErrorContains(t, err, path+" is not a usable backup: ")
				require.ErrorContains(t, err, test.want)
				return
			}
			require.NoError(t, err)
			require.Equal(t, "1.34.3", opened.KubernetesVersion)
			require.Equal(t, 2030, opened.Created.Year())
		})
	}
	_, err := backup.Open(filepath.Join(t.TempDir(), "missing"))
	require.ErrorIs(t, err, os.ErrNotExist)
}

func TestDecodeSnapshot(t *testing.T) {
	snapshot := backuptest.Snapshot()
	response := backuptest.Response(snapshot)
	decoded, size, err := backup.DecodeSnapshot(strings.NewReader(response))
	require.NoError(t, err)
	require.EqualValues(t, len(snapshot), size)
	require.NoError(t, iotest.TestReader(decoded, snapshot))

	first, _, _ := strings.Cut(response, "\n")
	for _, test := range []struct{ response, want string }{
		{"", "etcd sent no snapshot"},
		{"<html>", "etcd's response is truncated or malformed"},
		{response[:len(response)/2], "etcd's response is truncated or malformed"},
		{first + `{"error": {"message": "stopped"}}`, "etcd stopped sending the snapshot: stopped"},
	} {
		decoded, _, err := backup.DecodeSnapshot(strings.NewReader(test.response))
		if err == nil {
			_, err = io.ReadAll(decoded)
		}
		require.EqualError(t, err, test.want)
	}
}

func TestComponent(t *testing.T) {
	hostPath := func(flags ...string) (string, error) {
		component, err := backup.Files{"m": backuptest.Manifest("api", flags...)}.Component("m")
		require.NoError(t, err)
		require.Equal(t, "1.34.3", component.Version())
		return component.HostPath("file")
	}
	for want, flags := range map[string][]string{
		"":                 {"--file-reload=true"},
		"/srv/keys":        {"--file=/etc/keys"},
		"/srv/keys/a/b.c":  {"--file", "/etc/keys/a/b.c"},
		"/srv/keys/second": {"--file=/etc/keys/first", "--file=/etc/keys/second"},
	} {
		path, err := hostPath(flags...)
		require.NoError(t, err)
		require.Equal(t, want, path)
	}
	_, err := hostPath("--file=/etc/keys2/a")
	require.EqualError(t, err, "api has --file=/etc/keys2/a, which is not mounted from the host")
}

func TestCheckSettings(t *testing.T) {
	const encrypt = "--encryption-provider-config=/etc/keys/e.yaml"
	for _, test := range []struct{ before, after, want string }{
		{"--service-cluster-ip-range=a", "--service-cluster-ip-range=a --v=2", ""},
		{"--service-cluster-ip-range=a", "--service-cluster-ip-range=b", "Set init.service_cidr as it was"},
		{"--service-account-issuer=a", "--service-account-issuer=b --service-account-issuer=a", ""},
		{"--service-account-issuer=a", "--service-account-issuer=b", `has the service-account-issuer "a"`},
		{"", encrypt, ""},
		{encrypt, encrypt, ""},
		{encrypt, "", "set encryption-provider-config to /etc/keys/e.yaml"},
	} {
		withFlags := func(flags string) backup.Files {
			return backup.Files{
				backup.APIServerManifest:         backuptest.Manifest("api", strings.Fields(flags)...),
				backup.ControllerManagerManifest: backuptest.Manifest("controllers"),
				backup.EncryptionConfig:          []byte("{}"),
			}
		}
		err := (&backup.Backup{Files: withFlags(test.before)}).CheckSettings(withFlags(test.after))
		if test.want == "" {
			require.NoError(t, err, test)
		} else {
			require.ErrorContains(t, err, test.want)
		}
	}
}

func TestCheckEncryptionKeys(t *testing.T) {
	config := func(keys string) []byte {
		return []byte("resources: [{providers: [{aescbc: {keys: [" + keys + "]}}, {identity: {}}]}]")
	}
	b := backup.Backup{Files: backup.Files{backup.EncryptionConfig: config("{name: old, secret: a}")}}
	require.NoError(t, b.CheckEncryptionKeys(config("{name: new, secret: b}, {name: old, secret: a}")))
	require.EqualError(t, b.CheckEncryptionKeys(config("{name: old, secret: b}")),
		`it lacks the aescbc key "old" of the backup's cluster`)
	require.EqualError(t, b.CheckEncryptionKeys(config("secret")),
		"it or the backup's copy is not an EncryptionConfiguration")
}
