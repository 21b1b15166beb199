package memo

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestDo(t *testing.T) {
	calls := 0
	do := func(table *Table[[]any, int], in ...any) int {
		out, err := table.Do(in, func() (int, error) {
			calls++
			return calls, nil
		})
		require.NoError(t, err)
		return out
	}
	table := &Table[[]any, int]{}
	require.Equal(t, 1, do(table, 1))
	require.Equal(t, 1, do(table, 1), "an equal input")
	require.Equal(t, 2, do(table, 1.0), "an input of another type")
	require.Equal(t, []int{3, 4}, []int{do(nil, 1), do(nil, 1)}, "a nil table")

	failure := errors.New("failed")
	_, err := table.Do([]any{2}, func() (int, error) { return 0, failure })
	require.ErrorIs(t, err, failure)
	require.Equal(t, 5, do(table, 2), "after a failure")

	table.Put([]any{1}, 9)
	require.Equal(t, 9, do(table, 1), "a newer result")
}
