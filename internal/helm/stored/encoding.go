// Package stored writes and edits a revision in the form in which Helm keeps it in a Secret.
package stored

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"

	fastgzip "github.com/klauspost/compress/gzip"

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

type compressor func(io.Writer) io.WriteCloser

func fast(w io.Writer) io.WriteCloser { return fastgzip.NewWriter(w) }

// smallest is the compressor that Helm uses.
func smallest(w io.Writer) io.WriteCloser {
	writer, _ := gzip.NewWriterLevel(w, gzip.BestCompression) // The level is valid.
	return writer
}

func encode(revision any, compress compressor) ([]byte, error) {
	var zipped bytes.Buffer
	writer := compress(&zipped)
	err := errors.Join(json.NewEncoder(writer).Encode(revision), writer.Close())
	return base64.StdEncoding.AppendEncode(nil, zipped.Bytes()), err
}
