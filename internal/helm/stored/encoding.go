// Package stored writes and edits a revision in the form in which Helm keeps it in a Secret.
package stored

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"

	"github.com/klauspost/compress/gzip"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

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

func encode(revision any, level int) ([]byte, error) {
	var zipped bytes.Buffer
	writer, err := gzip.NewWriterLevel(&zipped, level)
	if err != nil {
		return nil, err
	}
	err = errors.Join(json.NewEncoder(writer).Encode(revision), writer.Close())
	return base64.StdEncoding.AppendEncode(nil, zipped.Bytes()), err
}
