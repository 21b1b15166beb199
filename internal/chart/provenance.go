package chart

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/clearsign"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"
	"helm.sh/helm/v3/pkg/provenance"
	"sigs.k8s.io/yaml"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// provenanceSuffix turns the name of an archive into the name of its provenance file.
const provenanceSuffix = ".prov"

// archive is a packed chart that has not been loaded yet.
type archive struct {
	data []byte
	// name is the file name under which the archive must have been signed, so that one signed chart cannot be
	// passed off as another. It is empty if the reference pins the content with a digest.
	name string
	// provenance is empty if the chart has no provenance file, or if the reference does not ask to verify it.
	provenance []byte
}

// archiveName returns the file name under which `helm package` signs a chart. The chart's name may follow a path.
func archiveName(chart, version string) string { return path.Base(chart) + "-" + version + ".tgz" }

// load verifies the archive if the reference asks for that, and only then unpacks it.
func (a archive) load(ref Reference) (*Chart, error) {
	if ref.Verify {
		keys, err := readKeyring(ref.Keyring)
		if err != nil {
			return nil, err
		}
		if err := a.verify(keys); err != nil {
			return nil, fmt.Errorf("it cannot be verified: %w", err)
		}
	}
	return fromArchive(a.data)
}

// verify makes the checks of `helm verify`. It does not use the SDK's verifier, which reads only files on disk.
func (a archive) verify(keys openpgp.EntityList) error {
	if len(a.provenance) == 0 {
		return errors.New("it has no provenance file. Ask its publisher to sign it, or remove verify")
	}
	message, err := signedMessage(a.provenance, keys)
	if err != nil {
		return err
	}
	// The message is two YAML documents: the chart's metadata, and the checksums.
	_, checksums, _ := bytes.Cut(message, []byte("\n...\n"))
	var signed provenance.SumCollection
	if err := yaml.Unmarshal(checksums, &signed); err != nil || len(signed.Files) == 0 {
		return errors.New("its provenance file lists no checksum. Ask its publisher to sign it again")
	}
	if a.name != "" && signed.Files[a.name] == "" {
		return fmt.Errorf("its provenance file is not for %s. The archive was renamed or replaced after it was "+
			"signed: get it from its publisher again", a.name)
	}
	checksum := fmt.Sprintf("sha256:%x", sha256.Sum256(a.data))
	for name, signedChecksum := range signed.Files {
		if signedChecksum == checksum && (name == a.name || a.name == "") {
			return nil
		}
	}
	return fmt.Errorf("its checksum, %s, is not the one that was signed. The archive was changed after it was "+
		"signed: get it from its publisher again", checksum)
}

// signedMessage returns the text of a provenance file, if one of the keys has signed it.
func signedMessage(file []byte, keys openpgp.EntityList) ([]byte, error) {
	block, _ := clearsign.Decode(asUTF8(file))
	if block == nil {
		return nil, errors.New("its provenance file holds no PGP signature. Ask its publisher to sign it again")
	}
	_, err := openpgp.CheckDetachedSignature(keys, bytes.NewReader(block.Bytes), block.ArmoredSignature.Body, nil)
	switch {
	case errors.Is(err, pgperrors.ErrUnknownIssuer):
		return nil, errors.New("the key that signed it is not in keyring. Add its publisher's public key")
	case errors.Is(err, pgperrors.ErrKeyExpired):
		return nil, errors.New("the key that signed it has expired. Put its publisher's current key in keyring")
	case errors.Is(err, pgperrors.ErrKeyRevoked):
		return nil, errors.New("the key that signed it has been revoked. Choose a version that another key signed")
	case err != nil:
		return nil, fmt.Errorf("the signature of its provenance file is not valid (%w). "+
			"Get the chart from its publisher again", err)
	}
	return block.Plaintext, nil
}

// readSigned reads a local archive and the provenance file beside it.
func readSigned(path string) (archive, error) {
	if isFolder(path) {
		return archive{}, errors.New("a folder cannot be verified. " +
			"Set chart to an archive from `helm package --sign`, or remove verify")
	}
	data, err := readFile(path)
	if err != nil {
		return archive{}, err
	}
	signature, err := readFile(path + provenanceSuffix)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return archive{}, fmt.Errorf("reading its provenance file: %w", err)
	}
	return archive{data: data, name: filepath.Base(path), provenance: signature}, nil
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return object.ReadLimited(file)
}
