package engine

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
)

func TestBestJournalCarrier(t *testing.T) {
	for name, test := range map[string]struct {
		manifests []string
		want      string
	}{
		"the earliest stage":     {[]string{widget, configMap, secret}, "ConfigMap"},
		"not a Job or a Pod":     {[]string{jobWithTTL, "Pod/a", widget}, "Widget"},
		"not a recreated object": {[]string{changedSecret, widget}, "Widget"},
		"a Job, if that is all":  {[]string{jobWithTTL}, "Job"},
	} {
		r := startRun(t, declare(t, test.manifests...), inventoryOf(t, secret))
		require.Equal(t, test.want, bestJournalCarrier(r.tasks, us).id.Kind, name)
	}
	require.Nil(t, bestJournalCarrier(nil, us))
}

func TestNoAnchorIsWritten(t *testing.T) {
	hasAnchor := func(r *run, _ *task) { r.creation.anchor = &task{} }
	decisions[int]{
		"in an update":          {given{action: ownership.Create}, 1},
		"for a second time":     {given{action: ownership.Create, arrange: all(creating, hasAnchor)}, 1},
		"on a used object":      {given{action: ownership.Use, arrange: creating}, 1},
		"on a patched object":   {given{action: ownership.Patch, arrange: creating}, 1},
		"on a chart's CRD copy": {given{role: Share, action: ownership.Create, arrange: creating}, 1},
	}.check(t, func(r *run, _ *task) int {
		rest, err := r.writeAnchor(t.Context(), r.tasks)
		assert.NoError(t, err)
		return len(rest)
	})
}

func TestIsOwnAnchor(t *testing.T) {
	decisions[bool]{
		"ours and unfinished": {given{applied: configMap, live: unfinished}, true},
		"ours and finished":   {given{applied: configMap}, false},
		"not ours":            {given{live: unfinished}, false},
		"absent":              {given{applied: configMap, absent: true}, false},
	}.check(t, (*run).isOwnAnchor)
}

func TestHeartbeatNoticesATakeover(t *testing.T) {
	resumedFromThem := func(r *run, t *task) { r.setRecord(t.id, inventory.Record{UID: "uid-a", FormerOwner: them}) }
	const newAnchor = "metadata: {uid: new, labels: {kubewright.io/owner: them, kubewright.io/unfinished: running}}"
	refusals{
		"another owner":             {given{applied: configMap, live: theirs}, "another apply assumed"},
		"the owner that we resumed": {given{live: theirs, arrange: resumedFromThem}, ""},
		"another object":            {given{applied: configMap, live: newAnchor}, ""},
		"finished":                  {given{applied: configMap}, ""},
		"deleted":                   {given{applied: configMap, absent: true}, ""},
	}.check(t, func(r *run, task *task) error {
		isHeld, err := r.stillHolds(task)
		assert.False(t, isHeld)
		return err
	})
}

func TestMayBeFromEarlierCreate(t *testing.T) {
	sameNames := func(r *run, t *task) { ownership.SetAnnotation(t.live, ownership.NamesAnnotation, r.namesDigest) }
	decisions[bool]{
		"another owner":          {given{live: theirs}, true},
		"abandoned":              {given{live: abandoned}, true},
		"no owner":               {given{}, false},
		"ours":                   {given{applied: configMap}, false},
		"absent":                 {given{absent: true}, false},
		"a patch":                {given{role: Patch, live: theirs}, false},
		"a sibling declares it":  {given{live: theirs, arrange: reservedByThem}, false},
		"used":                   {given{policy: ifExistsUse, live: theirs}, false},
		"used, with equal names": {given{policy: ifExistsUse, live: theirs, arrange: all(creating, sameNames)}, true},
	}.check(t, (*run).mayBeFromEarlierCreate)
}

func TestMustSkipTaint(t *testing.T) {
	const create = ownership.Create
	decisions[bool]{
		"a created ConfigMap":        {given{applied: configMap, action: create}, false},
		"on_destroy is keep":         {given{policy: Policy{Keep: true}, action: create}, true},
		"a created PVC":              {given{applied: pvc, action: create}, true},
		"a PVC that is not written":  {given{declared: pvc, action: create}, false},
		"a used PVC":                 {given{applied: pvc, action: ownership.Use}, false},
		"a StatefulSet with PVCs":    {given{applied: statefulSet("data", "1Gi"), action: create}, true},
		"an adopted object":          {given{action: ownership.Adopt}, true},
		"patched by if_exists":       {given{action: ownership.Patch}, true},
		"a declared patch":           {given{role: Patch, action: ownership.Patch}, false},
		"resumed, of unknown origin": {given{action: ownership.Resume}, true},
		"resumed from a create":      {given{action: ownership.Resume, arrange: inherited}, false},
		"declared to skip it":        {given{arrange: func(_ *run, t *task) { t.skipTaint = true }}, true},
		"declared to hold data":      {given{arrange: func(_ *run, t *task) { t.holdsData = true }}, true},
		"an earlier create adopted":  {given{arrange: func(r *run, _ *task) { r.creation.journal.Keep = true }}, true},
		"adopted from Kubernetes during the apply": {
			given{action: ownership.Adopt, arrange: func(_ *run, t *task) { t.created = true }},
			false,
		},
	}.check(t, func(r *run, _ *task) bool { return r.mustSkipTaint() })
}

func TestFinishDropsStateOnlyAfterAFailedCreateThatMustNotBeTainted(t *testing.T) {
	for name, test := range map[string]struct {
		owner       string
		keep        bool
		err         error
		wantRecords int
	}{
		"a failed create that keeps its objects": {"", true, errTypo, 0},
		"another failed create":                  {"", false, errTypo, 1},
		"a create that succeeds":                 {"", true, nil, 1},
		"a failed update":                        {us, true, errTypo, 1},
	} {
		t.Run(name, func(t *testing.T) {
			declaration := declare(t, configMap)
			declaration.Keep = test.keep
			plan := mustPlan(t, declaration, inventory.Inventory{Owner: test.owner})
			op, ctx := New(nil, Operators{}).StartApply(t.Context(), plan)
			op.run.setRecord(plan.IDs()[0], inventory.Record{Mode: inventory.Used})

			result, err := op.Finish(ctx, test.err)
			require.ErrorIs(t, err, test.err)
			require.Len(t, result.Inventory.Records, test.wantRecords)
			require.Equal(t, test.err != nil, result.Inventory.Unfinished)
			require.Equal(t, test.keep, result.SkipTaint)
		})
	}
}
