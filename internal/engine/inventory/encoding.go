package inventory

import (
	"bytes"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/klauspost/compress/gzip"
)

const format = 1

// envelope is the stored form. It is compressed because the baselines repeat the same field names.
type envelope struct {
	Format int    `json:"format"`
	Gzip   []byte `json:"gzip"`
}

// writers are reused, because allocating one takes longer than compressing a small inventory.
var writers = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

// Encode returns the inventory as JSON for private state.
func (i Inventory) Encode() ([]byte, error) {
	var compressed bytes.Buffer
	writer := writers.Get().(*gzip.Writer)
	defer writers.Put(writer)
	writer.Reset(&compressed)
	if err := json.NewEncoder(writer).Encode(i); err != nil {
		return nil, err
	}
	if err := writer.Close(); err != nil {
		return nil, err
	}
	return json.Marshal(envelope{Format: format, Gzip: compressed.Bytes()})
}

// Decode reads the result of Encode.
func Decode(owner string, data []byte) (Inventory, error) {
	var stored envelope
	if err := json.Unmarshal(data, &stored); err != nil {
		return Inventory{}, err
	}
	if stored.Format != format {
		return Inventory{}, fmt.Errorf("it has format %d, which a newer version of the provider wrote. "+
			"Upgrade the provider", stored.Format)
	}
	reader, err := gzip.NewReader(bytes.NewReader(stored.Gzip))
	if err != nil {
		return Inventory{}, err
	}
	inv := Inventory{Owner: owner}
	err = json.NewDecoder(reader).Decode(&inv)
	return inv, err
}
