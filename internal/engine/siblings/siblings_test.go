package siblings

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

func TestFirstResourceToDeclareAnObjectReservesIt(t *testing.T) {
	var r Registry
	id := object.ID{Kind: "Namespace", Name: "n"}
	require.False(t, r.IsReservedByOther(id, "second"))
	require.True(t, r.Reserve(id, "first"))
	require.True(t, r.Reserve(id, "first"))
	require.False(t, r.Reserve(id, "second"))
	require.False(t, r.IsReservedByOther(id, "first"))

	r.Unreserve(id, "second")
	require.True(t, r.IsReservedByOther(id, "second"))
	r.Unreserve(id, "first")
	require.True(t, r.Reserve(id, "second"))
}

func TestDestroyAndTakeoverOfOneResourceFailInEitherOrder(t *testing.T) {
	var r Registry
	require.NoError(t, r.PlanDestroy("a"))
	require.NoError(t, r.PlanTakeover("b", "Pod/n/b"))
	require.ErrorContains(t, r.PlanTakeover("a", "Pod/n/a"), "with id a, and creates another that declares Pod/n/a")
	require.ErrorContains(t, r.PlanDestroy("b"), "with id b, and creates another that declares Pod/n/b")
}

func TestProgressCountsEndedDestroys(t *testing.T) {
	var r Registry
	r.BeginDestroy()
	end := r.BeginDestroy()
	r.AddPVCTemplate(deletion.PVCTemplate{Name: "data"})
	end()
	destroyed, templates := r.Progress()
	require.Equal(t, 1, destroyed)
	require.Equal(t, []deletion.PVCTemplate{{Name: "data"}}, templates)
}

func TestAwaitAnotherDestroy(t *testing.T) {
	destroy := func(delay, duration time.Duration) func(context.Context, *Registry) {
		return func(_ context.Context, r *Registry) {
			time.Sleep(delay)
			defer r.BeginDestroy()()
			time.Sleep(duration)
		}
	}
	alsoWait := func(ctx context.Context, r *Registry) {
		r.BeginDestroy()
		r.AwaitAnotherDestroy(ctx, 0)
	}
	for name, test := range map[string]struct {
		other func(context.Context, *Registry)
		want  bool
		after time.Duration
	}{
		"another destroy ends":           {destroy(0, 10*time.Second), true, 10 * time.Second},
		"it starts a little later":       {destroy(time.Second, 10*time.Second), true, 11 * time.Second},
		"it starts too late":             {destroy(time.Minute, 0), false, startLag},
		"it outlasts half of our time":   {destroy(0, time.Hour), false, 30 * time.Second},
		"it is waiting for this destroy": {alsoWait, false, startLag},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()
				var r Registry
				var other sync.WaitGroup
				defer other.Wait()
				r.BeginDestroy()
				other.Go(func() { test.other(ctx, &r) })

				start := time.Now()
				require.Equal(t, test.want, r.AwaitAnotherDestroy(ctx, 0))
				require.InDelta(t, test.after, time.Since(start), float64(pollInterval))
			})
		})
	}
}
