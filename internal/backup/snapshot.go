package backup

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// DecodeSnapshot converts the response of etcd's /v3/maintenance/snapshot, a series of JSON messages, to the bytes of
// the snapshot. It reads only the first message, from which it knows the size.
func DecodeSnapshot(response io.Reader) (snapshot io.Reader, size int64, err error) {
	decoder := &snapshotDecoder{messages: json.NewDecoder(response)}
	remaining, err := decoder.next()
	if errors.Is(err, io.EOF) {
		return nil, 0, errors.New("etcd sent no snapshot")
	}
	if err != nil {
		return nil, 0, err
	}
	// etcd does not count the hash, which is its last message.
	return decoder, int64(len(decoder.chunk)) + remaining + sha256.Size, nil
}

type snapshotDecoder struct {
	messages *json.Decoder
	// chunk is the unread part of the last message.
	chunk []byte
}

func (d *snapshotDecoder) Read(buffer []byte) (int, error) {
	for len(d.chunk) == 0 {
		if _, err := d.next(); err != nil {
			return 0, err
		}
	}
	n := copy(buffer, d.chunk)
	d.chunk = d.chunk[n:]
	return n, nil
}

// next reads a message, and returns how many bytes of the database come after it.
func (d *snapshotDecoder) next() (remaining int64, err error) {
	var message struct {
		Result struct {
			Remaining int64 `json:"remaining_bytes,string"`
			Blob      []byte
		}
		Error *struct{ Message string }
	}
	err = d.messages.Decode(&message)
	_, malformed := errors.AsType[*json.SyntaxError](err)
	switch {
	case malformed || errors.Is(err, io.ErrUnexpectedEOF):
		return 0, errors.New("etcd's response is truncated or malformed")
	case err != nil:
		return 0, err
	case message.Error != nil:
		return 0, fmt.Errorf("etcd stopped sending the snapshot: %s", message.Error.Message)
	}
	d.chunk = message.Result.Blob
	return message.Result.Remaining, nil
}
