package helm

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
)

func TestCheckOwnership(t *testing.T) {
	failedCreate := history{{number: 1, status: "failed", owner: "them", isCreate: true}}
	failedAdoption := history{
		{number: 1, status: "deployed"},
		{number: 2, status: "failed", owner: "them", isCreate: true},
	}
	type effects struct{ resumed, skipTaint, spareData bool }
	for name, test := range map[string]struct {
		history history
		// inv is the zero value for a create.
		inv   inventory.Inventory
		adopt bool
		want  effects
		err   string
	}{
		"absent":      {},
		"uninstalled": {history: historyFrom("uninstalled:them")},
		"ours":        {history: historyFrom("deployed:us"), inv: inventory.Inventory{Owner: "us"}},
		"imported": {
			history: historyFrom("deployed"),
			inv:     inventory.Inventory{Owner: "us", Predecessor: ownerHelm},
		},
		"moved":                          {history: historyFrom("deployed"), inv: MovedInventory(true)},
		"moved, but not on this cluster": {inv: MovedInventory(true), err: inventory.ErrMovedNotFound.Error()},
		"the helm CLI's": {
			history: historyFrom("deployed"),
			err: `the release shop/web already exists, and this resource does not own it. ` +
				`Import it, or set if_exists = "adopt"`,
		},
		"adopted":            {history: historyFrom("deployed"), adopt: true, want: effects{skipTaint: true}},
		"another resource's": {history: historyFrom("deployed:them"), adopt: true, err: "belongs to another resource"},
		"another resource's failed upgrade": {
			history: historyFrom("deployed:them failed:them"),
			err:     "belongs to another resource",
		},
		"a failed create": {history: failedCreate, want: effects{resumed: true, spareData: true}},
		"a failed create, in an update": {
			history: failedCreate,
			inv:     inventory.Inventory{Owner: "us"},
			err:     "belongs to another resource",
		},
		"a killed install": {
			history: historyFrom("pending-install:them"),
			want:    effects{resumed: true, spareData: true},
		},
		"a failed adoption": {history: failedAdoption, want: effects{resumed: true, skipTaint: true}},
		"abandoned": {
			history: historyFrom("failed:" + ownership.Nobody),
			want:    effects{resumed: true, skipTaint: true, spareData: true},
		},
	} {
		t.Run(name, func(t *testing.T) {
			o := newOperation(nil, Spec{Release: Release{Namespace: "shop", Name: "web"}}, test.inv)
			o.creating = o.Inventory.EnsureOwner()
			o.store = &store{history: test.history}
			if test.adopt {
				o.Policy.IfExists = ownership.IfExistsAdopt
			}
			err := o.checkOwnership()
			if test.err != "" {
				require.ErrorContains(t, err, test.err)
				return
			}
			require.NoError(t, err)
			require.Equal(t, test.want, effects{len(o.Warnings) > 0, o.SkipTaint, o.Policy.SpareData})
		})
	}
}
