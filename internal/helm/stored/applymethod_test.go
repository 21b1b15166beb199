package stored

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestToClientSide(t *testing.T) {
	const info = `{"large":9007199254740993,"rollback_revision":1}`
	encoded := func(revision map[string]json.RawMessage) []byte {
		data, err := encode(revision, fast)
		require.NoError(t, err)
		return data
	}
	stored := func(method string) []byte {
		return encoded(map[string]json.RawMessage{"info": []byte(info), applyMethod: []byte(method)})
	}
	revision, err := decode(ToClientSide(stored(`"ssa"`)))
	require.NoError(t, err)
	require.Equal(t, map[string]json.RawMessage{"info": []byte(info), applyMethod: []byte(`"csa"`)}, revision)

	for _, other := range [][]byte{stored(`"csa"`), encoded(map[string]json.RawMessage{}), []byte("damaged"), nil} {
		require.Nil(t, ToClientSide(other))
	}
}
