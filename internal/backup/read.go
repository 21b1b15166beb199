package backup

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"

	"github.com/mitchellh/go-homedir"
)

// maxFileSize limits every file but the snapshot, because they are held in memory.
const maxFileSize = 1 << 20

// These say that an archive is whole, but not one of ours.
var (
	errNoMetadata  = errors.New("it has no valid " + metadataFile)
	errNewerFormat = errors.New("needs a newer version of the provider")
)

// Open reads and verifies a whole backup.
func Open(path string) (*Backup, error) {
	path, err := homedir.Expand(path)
	if err != nil {
		return nil, err
	}
	b, err := read(path, io.Discard)
	if _, ok := errors.AsType[*os.PathError](err); ok {
		return nil, fmt.Errorf("the backup cannot be read: %w", err)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not a usable backup: %w", path, err)
	}
	return b, nil
}

// CopySnapshot writes the snapshot, with its hash, as etcdutl reads it.
func (b *Backup) CopySnapshot(w io.Writer) error {
	again, err := read(b.path, w)
	if err != nil {
		return fmt.Errorf("copying the snapshot in %s: %w", b.path, err)
	}
	if again.SnapshotDigest != b.SnapshotDigest {
		return fmt.Errorf("%s was replaced while it was in use. Apply again", b.path)
	}
	return nil
}

func read(path string, snapshot io.Writer) (*Backup, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	b := &Backup{Files: Files{}, path: path}
	err = b.readArchive(file, snapshot)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, errors.New("it is truncated")
	}
	if err != nil {
		return nil, err
	}
	b.Size, err = file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	return b, b.verify()
}

// readArchive accepts files in any order and skips unknown ones, so that an archive can be unpacked and packed again.
func (b *Backup) readArchive(file io.Reader, snapshot io.Writer) error {
	unzipped, err := gzip.NewReader(file)
	if errors.Is(err, gzip.ErrHeader) {
		return errors.New("it is not a .tar.gz file")
	}
	if err != nil {
		return err
	}
	archive := tar.NewReader(unzipped)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			_, err := io.Copy(io.Discard, unzipped) // gzip's checksum comes after the end of the archive.
			return err
		}
		if err != nil {
			return err
		}
		name := path.Clean(header.Name)
		switch {
		case name == snapshotFile:
			b.SnapshotDigest, err = verifySnapshot(io.TeeReader(archive, snapshot), header.Size)
		case !slices.Contains(knownFiles, name):
		case header.Size > maxFileSize:
			err = fmt.Errorf("its %s is larger than 1 MiB", name)
		default:
			b.Files[name], err = io.ReadAll(archive)
		}
		if err != nil {
			return err
		}
	}
}

// verifySnapshot checks the SHA-256 that etcd appends to its database, and returns it.
func verifySnapshot(snapshot io.Reader, size int64) (string, error) {
	const sectorSize = 512 // The size of the database is a multiple of this.
	if size < sectorSize || size%sectorSize != sha256.Size {
		return "", errors.New("its snapshot does not end with a hash")
	}
	hash := sha256.New()
	if _, err := io.CopyN(hash, snapshot, size-sha256.Size); err != nil {
		return "", err
	}
	recorded, err := io.ReadAll(snapshot)
	if err != nil {
		return "", err
	}
	if !bytes.Equal(recorded, hash.Sum(nil)) {
		return "", errors.New("its snapshot does not match the hash that etcd gave it")
	}
	return hex.EncodeToString(recorded), nil
}

func (b *Backup) verify() error {
	var stored storedMetadata
	err := json.Unmarshal(b.Files[metadataFile], &stored)
	switch {
	case stored.Format > format:
		return fmt.Errorf("it has the format %d, which %w", stored.Format, errNewerFormat)
	case err != nil || stored.Format < 1:
		return errNoMetadata
	case b.SnapshotDigest == "":
		return fmt.Errorf("it has no %s", snapshotFile)
	}
	b.Metadata = stored.Metadata
	delete(b.Files, metadataFile)
	return errors.Join(b.Metadata.verify(), b.Files.verify())
}
