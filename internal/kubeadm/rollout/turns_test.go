package rollout

import (
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTurnsLimitHowManyRunAtOnce(t *testing.T) {
	for atOnce, wantRounds := range map[int]int{1: 12, 3: 4, 5: 3, 100: 1} {
		synctest.Test(t, func(t *testing.T) {
			turns := newTurns()
			start := time.Now()
			var nodes sync.WaitGroup
			for i := range 12 {
				nodes.Go(func() {
					assert.NoError(t, turns.take(t.Context(), fmt.Sprint(i), atOnce, func() error {
						time.Sleep(time.Minute)
						return nil
					}))
				})
			}
			nodes.Wait()
			assert.Equal(t, time.Duration(wantRounds)*time.Minute, time.Since(start), atOnce)
		})
	}
}

func TestNoNodeStartsAfterOneHasFailed(t *testing.T) {
	turns := newTurns()
	failure := errors.New("it failed")
	require.ErrorIs(t, turns.take(t.Context(), "a", 1, func() error { return failure }), failure)
	err := turns.take(t.Context(), "b", 1, func() error { return errors.New("it started") })
	require.ErrorContains(t, err, "b was left as it is, because the update of a failed")
}

func TestNodesThatAreDownCountAgainstTheLimit(t *testing.T) {
	nodes := []node{
		{name: "a", isReady: true},
		{name: "b", isReady: true, isCordoned: true},
		{name: "down"},
		{name: "interrupted", isReady: true, step: upgradingKubelet},
	}
	turns := newTurns()
	ok, down, isBusy := turns.activate("a", nodes, 2)
	require.False(t, ok || isBusy)
	require.Equal(t, []string{"down", "interrupted"}, down)

	ok, _, _ = turns.activate("a", nodes, 3)
	require.True(t, ok)
	ok, _, isBusy = turns.activate("b", nodes, 3)
	require.True(t, !ok && isBusy)
	ok, _, _ = turns.activate("interrupted", nodes, 1)
	require.True(t, ok, "a node that is down already costs nothing more")
}
