package parallel

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestResultsAndErrorsKeepTheOrderOfItems(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		results, err := FlatMap([]int{4, 3, 2, 1}, func(n int) ([]int, error) {
			time.Sleep(time.Duration(n) * time.Second)
			if n%2 == 1 {
				return nil, fmt.Errorf("%d is odd", n)
			}
			return []int{n, -n}, nil
		})
		require.Equal(t, []int{4, -4, 2, -2}, results)
		require.EqualError(t, err, "3 is odd\n1 is odd")
	})
}

func TestEachLimitsConcurrency(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		err := Each(make([]int, 3*maxWorkers), func(int) error {
			time.Sleep(time.Second)
			return nil
		})
		require.NoError(t, err)
		require.Equal(t, 3*time.Second, time.Since(start))
	})
}

func TestEachStopsStartingCallsAfterManyFailures(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var started, finished atomic.Int32
		err := Each(make([]int, 1000), func(int) error {
			started.Add(1)
			time.Sleep(time.Second)
			finished.Add(1)
			return errors.New("forbidden")
		})
		require.Equal(t, maxFailures, strings.Count(err.Error(), "forbidden"))
		require.Less(t, int(started.Load()), maxWorkers+maxFailures)
		require.Equal(t, started.Load(), finished.Load())
	})
}

func TestGroupBy(t *testing.T) {
	groups := GroupBy([]string{"b1", "a1", "b2"}, func(item string) byte { return item[0] })
	require.Equal(t, [][]string{{"b1", "b2"}, {"a1"}}, groups)
}
