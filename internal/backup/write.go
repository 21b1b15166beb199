package backup

import (
	"archive/tar"
	"compress/gzip"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mitchellh/go-homedir"
)

// Source is the content of a new backup.
type Source struct {
	Metadata
	Files Files
	// Snapshot yields etcd's database followed by its hash, which are SnapshotSize bytes together.
	Snapshot     io.Reader
	SnapshotSize int64
}

// Write saves a backup that only the current user can read. It replaces the file at the path only once the new archive
// is on the disk, and has been read back and verified.
func Write(path string, source Source) (*Backup, error) {
	path, err := resolve(path)
	if err != nil {
		return nil, err
	}
	if err := checkReplaceable(path, source.Files.CACertHash()); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	removeAbandoned(path)
	partial := filepath.Join(filepath.Dir(path), partialPrefix(path)+rand.Text())
	defer os.Remove(partial)
	if err := source.writeFile(partial); err != nil {
		return nil, err
	}
	b, err := read(partial, io.Discard)
	if err != nil {
		return nil, fmt.Errorf("the new backup is not usable: %w", err)
	}
	if err := os.Rename(partial, path); err != nil {
		return nil, err
	}
	syncFolder(filepath.Dir(path))
	b.path = path
	return b, nil
}

// resolve follows a symbolic link, which a rename would replace.
func resolve(path string) (string, error) {
	namesFolder := path == "" || os.IsPathSeparator(path[len(path)-1])
	path, err := homedir.Expand(path)
	if err != nil {
		return "", err
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); namesFolder || (err == nil && !info.Mode().IsRegular()) {
		return "", fmt.Errorf("%q is not a file. Set path to a file, such as backups/cluster.tar.gz", path)
	}
	return path, nil
}

// checkReplaceable allows an empty file, a damaged backup, and a backup of the same cluster. So a scheduled job cannot
// replace the last backup of a lost cluster with a backup of the empty cluster that took its place.
func checkReplaceable(path, caCertHash string) error {
	const advice = "Move that file away, or set another path"
	if info, _ := os.Stat(path); info == nil || info.Size() == 0 {
		return nil
	}
	existing, err := read(path, io.Discard)
	isNamedAsArchive := strings.HasSuffix(path, ".tar.gz") || strings.HasSuffix(path, ".tgz")
	switch {
	case err == nil && caCertHash != "" && existing.Files.CACertHash() != caCertHash:
		return fmt.Errorf("%s is the backup of another cluster, taken at %s. %s",
			path, existing.Created.Format(time.RFC3339), advice)
	case errors.Is(err, errNoMetadata), errors.Is(err, errNewerFormat), err != nil && !isNamedAsArchive:
		return fmt.Errorf("%s exists, and is not a usable backup: %w. %s", path, err, advice)
	default:
		return nil
	}
}

func partialPrefix(path string) string { return "." + filepath.Base(path) + ".partial-" }

// removeAbandoned deletes the partial files of killed processes. A recent one may still be in use.
func removeAbandoned(path string) {
	entries, _ := os.ReadDir(filepath.Dir(path))
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), partialPrefix(path)) {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > time.Hour {
			_ = os.Remove(filepath.Join(filepath.Dir(path), entry.Name()))
		}
	}
}

// syncFolder makes a rename durable. It ignores errors, because Windows and some file systems cannot do so.
func syncFolder(path string) {
	if folder, err := os.Open(path); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
}

func (s Source) writeFile(path string) error {
	file, err := createPrivate(path)
	if err != nil {
		return err
	}
	defer file.Close()
	zipped := gzip.NewWriter(file)
	archive := tar.NewWriter(zipped)
	if err := s.writeEntries(archive); err != nil {
		return err
	}
	return errors.Join(archive.Close(), zipped.Close(), file.Sync(), file.Close())
}

func (s Source) writeEntries(archive *tar.Writer) error {
	metadata, err := json.MarshalIndent(storedMetadata{format, s.Metadata}, "", "  ")
	if err != nil {
		return err
	}
	files := Files{metadataFile: metadata}
	maps.Copy(files, s.Files)
	begin := func(name string, size int64) error {
		return archive.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o600, ModTime: s.Created})
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := begin(name, int64(len(files[name]))); err != nil {
			return err
		}
		if _, err := archive.Write(files[name]); err != nil {
			return err
		}
	}
	if err := begin(snapshotFile, s.SnapshotSize); err != nil {
		return err
	}
	written, err := io.Copy(archive, s.Snapshot)
	if err == nil && written < s.SnapshotSize {
		return fmt.Errorf("the snapshot ended after %d of its %d bytes", written, s.SnapshotSize)
	}
	return err
}
