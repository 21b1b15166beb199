package applymethod

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestToClientSide(t *testing.T) {
	const info = `{"large":9007199254740993,"rollback_revision":1}`
	stored := func(method string) []byte {
		return encode(map[string]json.RawMessage{"info": []byte(info), field: []byte(method)})
	}
	revision, err := decode(ToClientSide(stored(`"ssa"`)))
	require.NoError(t, err)
	require.Equal(t, map[string]json.RawMessage{"info": []byte(info), field: []byte(`"csa"`)}, revision)

	for _, other := range [][]byte{stored(`"csa"`), encode(map[string]json.RawMessage{}), []byte("damaged"), nil} {
		require.Nil(t, ToClientSide(other))
	}
}
