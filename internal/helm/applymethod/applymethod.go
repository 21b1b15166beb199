// Package applymethod edits the apply_method that Helm 4 stores in a revision. The Helm 3 SDK cannot see that
// field, and would drop all other fields of Helm 4 with it.
package applymethod

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

const field = "apply_method"

// ToClientSide takes the data of a revision's Secret. If Helm 4 applied that revision server-side, it returns the
// data marked as client-side. It returns nil for any other revision, and for data that it cannot read.
func ToClientSide(data []byte) []byte {
	revision, err := decode(data)
	if err != nil || string(revision[field]) != `"ssa"` {
		return nil
	}
	revision[field] = json.RawMessage(`"csa"`)
	return encode(revision)
}

func decode(data []byte) (revision map[string]json.RawMessage, _ error) {
	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(data)))
	if err != nil {
		return nil, err
	}
	text, err := object.ReadLimited(unzipped)
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(text, &revision)
	return revision, err
}

// encode cannot fail, because it writes valid JSON to memory.
func encode(revision map[string]json.RawMessage) []byte {
	var zipped bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&zipped, gzip.BestCompression) // Helm's level, so that it still fits.
	_ = json.NewEncoder(writer).Encode(revision)
	_ = writer.Close()
	return base64.StdEncoding.AppendEncode(nil, zipped.Bytes())
}
