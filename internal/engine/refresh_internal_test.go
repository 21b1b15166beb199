package engine

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
)

const takenByHelm = "metadata: {annotations: {meta.helm.sh/release-name: other, meta.helm.sh/release-namespace: apps}}"

func TestFindDrift(t *testing.T) {
	const edited = "data: {k: edited}"
	decisions[string]{
		"no change":           {given{applied: configMap}, ""},
		"an undeclared field": {given{applied: configMap, live: "data: {other: added}"}, ""},
		"an ignored field":    {given{applied: configMap, live: edited, ignore: ".data.k"}, ""},
		"an edit":             {given{applied: configMap, live: edited, manager: "vi"}, ".data.k was changed by vi"},
		"a removed field":     {given{applied: configMap, live: "data: {k: null}"}, ".data.k was removed"},
		"missing":             {given{applied: configMap, absent: true}, "missing"},
		"terminating":         {given{applied: configMap, live: terminating}, "being deleted"},
		"an expired Job":      {given{applied: jobWithTTL, absent: true, arrange: expired}, ""},
		"an expiring Job":     {given{applied: jobWithTTL, live: terminating, arrange: expired}, ""},
		"a new UID":           {given{applied: configMap, live: recreated}, "deleted and created again"},
		"another owner": {
			given{applied: configMap, live: theirs},
			"taken over by another resource, with id them",
		},
		"replaced": {
			given{applied: configMap, live: replaced},
			"replaced by an object that is not this resource's",
		},
		"taken by Helm": {
			given{applied: configMap, live: takenByHelm},
			"taken over by the Helm release apps/other",
		},
		"no label": {
			given{applied: configMap, live: unlabelled},
			"its label kubewright.io/owner was removed or changed",
		},
		"no label after an import":        {given{applied: configMap, live: unlabelled, arrange: imported}, ""},
		"no label after a lost response":  {given{applied: configMap, live: unlabelled, arrange: unconfirmed}, ""},
		"a patch of another's object":     {given{applied: configMap, appliedAs: ownership.Patch, live: theirs}, ""},
		"a used object is replaced":       {given{applied: configMap, appliedAs: ownership.Use, live: replaced}, ""},
		"a sibling wrote a shared object": {given{role: Share, applied: configMap, live: edited}, ""},
		"a Job that has not expired yet": {
			given{applied: jobWithTTL, live: recreated, arrange: expired},
			"deleted and created again",
		},
	}.check(t, func(r *run, t *task) string {
		var lines []string
		for _, finding := range r.findDrift(t) {
			lines = append(lines, strings.TrimPrefix(finding.String(), t.id.String()+": "))
		}
		return strings.Join(lines, "\n")
	})
}

func TestExpiredJobsRunAgainOnlyIfAllElseIsGone(t *testing.T) {
	const job = "Job.batch/n/job"
	for name, test := range map[string]struct {
		others   records
		existing string
		rerun    bool
	}{
		"all other objects are gone": {others: records{"Pod/n/a": {}, "Pod/n/b": {}}, rerun: true},
		"one is left":                {others: records{"Pod/n/a": {}, "Pod/n/b": {}}, existing: "Pod/n/b"},
		"there are no others":        {others: records{}},
		"only a used object is gone": {others: records{"Pod/n/a": {Mode: inventory.Used}}},
	} {
		t.Run(name, func(t *testing.T) {
			test.others[job] = inventory.Record{Expires: true}
			r := New(nil, Operators{}).newRun(test.others.inventory(t), Policy{})
			r.tasks = r.recordedTasks(r.inventory.IDs())
			for _, task := range r.tasks {
				if task.id.String() == test.existing {
					task.live = parse(t, test.existing)
				}
			}
			r.rerunJobsIfAllGone()
			require.Equal(t, !test.rerun, r.inventory.Records[parseID(t, job)].Expires)
		})
	}
}

func TestRefreshedRecord(t *testing.T) {
	type facts struct{ hasDigest, hasRelease, holdsData bool }
	db := statefulSet("data", "1Gi")
	oldState := func(_ *run, t *task) { t.previous.Release = nil }
	decisions[facts]{
		"no change":                 {given{applied: db}, facts{hasDigest: true, hasRelease: true}},
		"a new UID":                 {given{applied: db, live: recreated}, facts{hasRelease: true}},
		"a used object":             {given{applied: db, appliedAs: ownership.Use}, facts{hasDigest: true}},
		"not if the object is lost": {given{applied: db, live: theirs, arrange: oldState}, facts{hasDigest: true}},
		"not if it is unconfirmed":  {given{applied: db, arrange: all(oldState, unconfirmed)}, facts{}},
		"it now deletes its PVCs":   {given{applied: db, live: deletesPVCs}, facts{true, true, true}},
		"but Helm keeps it": {
			given{applied: db, live: deletesPVCs, policy: keptByHelm},
			facts{true, true, false},
		},
		"old state gains the release": {
			given{applied: db, arrange: oldState},
			facts{hasDigest: true, hasRelease: true},
		},
	}.check(t, func(r *run, t *task) facts {
		record := r.refreshedRecord(t, nil)
		return facts{record.Digest != "", record.Release != nil, record.HoldsData}
	})
}

func TestJournalIsLookedUpOnce(t *testing.T) {
	const withJournal = `metadata: {annotations: {kubewright.io/journal: '{"objects":["Pod/n/a"],"resumed":["old"]}'}}`
	r, _ := given{applied: configMap, live: withJournal}.start(t)
	entries, owners := r.readNewJournals()
	require.Equal(t, []string{"Pod/n/a"}, namesOf(entries))
	require.Equal(t, []string{us, "old"}, owners)

	entries, owners = r.readNewJournals()
	require.Empty(t, entries)
	require.Equal(t, []string{us}, owners)
}

func TestImportLeavesOutObjectsOfOtherOwners(t *testing.T) {
	inv := New(nil, Operators{}).Import(
		parse(t, "Namespace/n metadata: {uid: '1', labels: {kubewright.io/owner: them}}"),
		parse(t, "Pod/n/same "+theirs),
		parse(t, "Pod/n/unowned"),
		parse(t, "Pod/n/other metadata: {labels: {kubewright.io/owner: other}}"),
	)
	require.True(t, ownership.IsID(inv.Owner))
	require.Equal(t, them, inv.Predecessor)
	require.Equal(t, records{
		"Namespace/n":   {Version: "v1", UID: "1", HoldsData: true, Imported: true},
		"Pod/n/same":    {Version: "v1", Namespaced: true, Imported: true},
		"Pod/n/unowned": {Version: "v1", Namespaced: true, Imported: true},
	}.inventory(t).Records, inv.Records)
}

func TestStoredManifestIsFoundInItsCurrentGroup(t *testing.T) {
	decisions[string]{
		"a kind that has moved": {given{declared: "Ingress.extensions/n/a"}, "Ingress.networking.k8s.io/n/a"},
		"a custom namesake":     {given{declared: "Ingress.example.com/n/a"}, "Ingress.example.com/n/a"},
	}.check(t, func(_ *run, t *task) string { return inAnyVersion(t).id.String() })
}
