package chart

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/mitchellh/go-homedir"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const exportAdvice = "Set keyring to a file from `gpg --export`"

// readKeyring reads a file of OpenPGP keys. An empty path means the helm CLI's default.
func readKeyring(path string) (openpgp.EntityList, error) {
	if strings.ContainsAny(path, "\r\n") { // The text is not repeated, because it may hold a private key.
		return nil, errors.New("keyring is the path of a file, not its content: remove file()")
	}
	home := cmp.Or(os.Getenv("GNUPGHOME"), filepath.Join("~", ".gnupg"))
	path, err := homedir.Expand(cmp.Or(path, filepath.Join(home, "pubring.gpg")))
	if err != nil {
		return nil, fmt.Errorf("keyring: %w", err)
	}
	data, err := readFile(path)
	if err != nil {
		return nil, fmt.Errorf("reading the keyring: %w. %s", pendingIfMissing(err), exportAdvice)
	}
	keys, err := parseKeyring(data)
	if err != nil {
		return nil, fmt.Errorf("the keyring %s cannot be used: %w. %s", path, err, exportAdvice)
	}
	return keys, nil
}

// armoredKeys matches one block of keys. A project's KEYS file has several, with other text between them.
var armoredKeys = regexp.MustCompile(`(?s)-----BEGIN PGP PUBLIC KEY BLOCK-----.*?-----END PGP PUBLIC KEY BLOCK-----`)

func parseKeyring(data []byte) (keys openpgp.EntityList, err error) {
	const keyboxMagicOffset = 8
	if bytes.Index(data, []byte("KBXf")) == keyboxMagicOffset {
		return nil, errors.New("it is in GnuPG's own keybox format")
	}
	for _, block := range armoredKeys.FindAll(asUTF8(data), -1) {
		found, err := openpgp.ReadArmoredKeyRing(bytes.NewReader(block))
		if err != nil {
			return nil, err
		}
		keys = append(keys, found...)
	}
	if len(keys) == 0 {
		keys, err = openpgp.ReadKeyRing(bytes.NewReader(data))
	}
	if err == nil && len(keys) == 0 {
		err = errors.New("it holds no key")
	}
	return keys, err
}

// asUTF8 converts a text that starts with a byte order mark, as PowerShell's > writes it.
func asUTF8(text []byte) []byte {
	converted, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), text) // The parsers report invalid text.
	return converted
}
