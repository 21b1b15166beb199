package engine

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
)

// actionOf returns a decision that must not fail.
func actionOf(t *testing.T) func(*run, *task) ownership.Action {
	return func(r *run, task *task) ownership.Action {
		assert.NoError(t, r.decideAndReserve(task))
		return task.action
	}
}

func TestDecideOnAnAbsentObject(t *testing.T) {
	confirmCluster := func(r *run, _ *task) { r.inventory.Move.ClusterConfirmed = true }
	decisions[ownership.Action]{
		"new":                  {given{absent: true}, ownership.Create},
		"deleted":              {given{applied: configMap, absent: true}, ownership.Create},
		"terminating":          {given{applied: configMap, live: terminating}, ownership.Create},
		"with if_exists patch": {given{policy: ifExistsPatch, absent: true}, ownership.Create},
		"a Node":               {given{declared: "Node/a", absent: true}, ownership.Create},
		"an expired Job":       {given{applied: jobWithTTL, absent: true, arrange: expired}, ownership.None},
		"an expired Job that has changed": {
			given{applied: jobWithTTL, declared: "Job.batch/a", absent: true, arrange: expired},
			ownership.Create,
		},
		"moved, on the right cluster": {
			given{applied: configMap, absent: true, arrange: all(moved, confirmCluster)},
			ownership.Create,
		},
	}.check(t, actionOf(t))
}

func TestDecideOnAnOwnedObject(t *testing.T) {
	decisions[ownership.Action]{
		"up to date":          {given{applied: configMap}, ownership.None},
		"a changed manifest":  {given{applied: configMap, declared: changedConfigMap}, ownership.Update},
		"drift":               {given{applied: configMap, live: "data: {k: edited}"}, ownership.Update},
		"an undeclared field": {given{applied: configMap, live: "data: {other: added}"}, ownership.None},
		"its label is gone":   {given{applied: configMap, live: unlabelled}, ownership.Update},
		"it has a new UID":    {given{applied: configMap, live: recreated}, ownership.Update},
		"Helm has its fields": {given{policy: asRelease, applied: configMap, manager: "helm"}, ownership.Update},
		"an ignored field": {
			given{applied: configMap, live: "data: {k: edited}", ignore: ".data.k"},
			ownership.None,
		},
	}.check(t, actionOf(t))
}

func TestDecideOnSomeoneElsesObject(t *testing.T) {
	inNewNamespace := func(r *run, _ *task) { r.newNamespaces["default"] = true }
	lostRace := func(_ *run, t *task) { t.created = true }
	resumed := func(r *run, _ *task) { r.creation.journal.Resumed = []string{them} }
	sameNames := func(r *run, t *task) { ownership.SetAnnotation(t.live, ownership.NamesAnnotation, r.namesDigest) }
	decisions[ownership.Action]{
		"adopt":                      {given{policy: ifExistsAdopt}, ownership.Adopt},
		"use":                        {given{policy: ifExistsUse}, ownership.Use},
		"patch":                      {given{policy: ifExistsPatch}, ownership.Patch},
		"a patch":                    {given{role: Patch, live: theirs}, ownership.Patch},
		"abandoned":                  {given{live: abandoned}, ownership.Resume},
		"assigned by Helm":           {given{policy: Policy{CoManager: fakeHelm{assigns: true}}}, ownership.Resume},
		"from an unfinished create":  {given{live: theirs, arrange: resumed}, ownership.Resume},
		"in a new Namespace":         {given{arrange: inNewNamespace}, ownership.Adopt},
		"used in a new Namespace":    {given{policy: ifExistsUse, arrange: inNewNamespace}, ownership.Use},
		"just created by Kubernetes": {given{manager: "kube-apiserver", arrange: lostRace}, ownership.Adopt},
		"a patch that is up to date": {
			given{role: Patch, applied: configMap, appliedAs: ownership.Patch},
			ownership.None,
		},
		"patched earlier, and up to date": {
			given{policy: ifExistsPatch, applied: configMap, appliedAs: ownership.Patch},
			ownership.None,
		},
		"owned earlier, and now a patch": {
			given{applied: configMap, arrange: func(_ *run, t *task) { t.role = Patch }},
			ownership.Patch,
		},
		"abandoned by a create with the same names": {
			given{policy: ifExistsUse, live: abandoned, arrange: all(creating, sameNames)},
			ownership.Resume,
		},
		"the same names do not count in an update": {
			given{policy: ifExistsUse, live: abandoned, arrange: sameNames},
			ownership.Use,
		},
		"another resource in this run creates it": {
			given{policy: ifExistsUse, absent: true, arrange: reservedByThem},
			ownership.Use,
		},
		"another resource in this run may own a patched object": {
			given{role: Patch, arrange: reservedByThem},
			ownership.Patch,
		},
	}.check(t, actionOf(t))
}

func TestDecideOnASharedObject(t *testing.T) {
	const edited = "data: {k: edited}"
	decisions[ownership.Action]{
		"absent":                    {given{role: Share, absent: true}, ownership.Create},
		"it exists":                 {given{role: Share}, ownership.Update},
		"abandoned":                 {given{role: Share, live: abandoned}, ownership.Update},
		"another resource owns it":  {given{role: Share, live: theirs}, ownership.Use},
		"up to date":                {given{role: Share, applied: configMap}, ownership.None},
		"another resource wrote it": {given{role: Share, applied: configMap, live: edited}, ownership.None},
		"ensured, and absent":       {given{role: Ensure, absent: true}, ownership.Create},
		"ensured, and it exists":    {given{role: Ensure}, ownership.Use},
		"someone edited it": {
			given{role: Share, applied: configMap, live: edited, manager: "kubectl"},
			ownership.Update,
		},
		"this resource owns it": {
			given{applied: configMap, arrange: func(_ *run, t *task) { t.role = Share }},
			ownership.Update,
		},
	}.check(t, actionOf(t))
}

func TestDecideRefuses(t *testing.T) {
	const twice = "another resource in this configuration declares it too"
	refusals{
		"someone else's object":         {given{}, "this resource does not own it"},
		"an older object of Kubernetes": {given{manager: "kube-apiserver"}, "this resource does not own it"},
		"another resource's object":     {given{policy: ifExistsAdopt, live: theirs}, "with id them"},
		"an object that is reserved":    {given{absent: true, arrange: reservedByThem}, twice},
		"an object of a sibling":        {given{live: theirs, arrange: reservedByThem}, twice},
		"a patch of nothing":            {given{role: Patch, absent: true}, "cannot be patched"},
		"creating a Node to patch it":   {given{policy: ifExistsPatch, declared: "Node/a", absent: true}, "be patched"},
		"creating an object that was patched": {
			given{policy: ifExistsPatch, applied: configMap, appliedAs: ownership.Patch, absent: true},
			"cannot be patched",
		},
		"creating a moved object on what may be another cluster": {
			given{applied: configMap, absent: true, arrange: moved},
			"is not on this cluster",
		},
		"an object that someone has just created": {
			given{arrange: func(_ *run, t *task) { t.created = true }},
			"this resource does not own it",
		},
	}.check(t, (*run).decideAndReserve)
}

func TestDecideReservesAnOwnedObject(t *testing.T) {
	r, task := given{absent: true}.start(t)
	require.NoError(t, r.decideAndReserve(task))
	require.True(t, r.siblings.IsReservedByOther(task.id, them))
}

var (
	oldCRD = widgetCRD("Cluster", "v1")
	newCRD = widgetCRD("Cluster", "v1", "v2")
	// upgraded is the change from the old CRD to the new CRD.
	upgraded = "spec: {" + serving("v1", "v2") + "}"
)

func TestCRDKeepsVersionsThatSomeoneElseWrote(t *testing.T) {
	const failedAnchor = "metadata: {labels: {kubewright.io/owner: none, kubewright.io/unfinished: failed}}"
	const writtenByThem = "metadata: {annotations: {kubewright.io/last-writer: them}}"
	deprecated := "spec: {" + serving("v1, deprecated: true") + "}"
	allowLoss := Policy{IfExists: ownership.IfExistsAdopt, AllowDataLoss: true}
	sharing := func(g given) given {
		g.policy = asRelease
		g.role = Share
		return g
	}
	decisions[ownership.Action]{
		"removing our own version": {given{applied: newCRD, declared: oldCRD}, ownership.Update},
		"adding a version":         {given{applied: oldCRD, declared: newCRD, manager: "kubectl"}, ownership.Update},
		"with allow_data_loss":     {given{policy: allowLoss, declared: oldCRD, live: upgraded}, ownership.Adopt},
		"a CRD that is only used":  {given{policy: ifExistsUse, declared: oldCRD, live: upgraded}, ownership.Use},
		"the versions are ignored": {
			given{policy: ifExistsAdopt, declared: oldCRD, live: upgraded, ignore: ".spec.versions"},
			ownership.Adopt,
		},
		"a release leaves a newer CRD": {
			given{policy: asRelease, applied: oldCRD, live: upgraded, manager: "kubectl"},
			ownership.Use,
		},
		"a release removes a version that Helm wrote": {
			given{policy: asRelease, applied: newCRD, declared: oldCRD, manager: "helm"},
			ownership.Update,
		},
		"a resumed create removes its own version": {
			given{
				declared: oldCRD,
				live:     upgraded + ", " + failedAnchor,
				manager:  ownership.FieldManager,
			},
			ownership.Resume,
		},
		"shared: removing our own version": {sharing(given{applied: newCRD, declared: oldCRD}), ownership.Update},
		"shared: a newer CRD exists":       {sharing(given{declared: oldCRD, live: upgraded}), ownership.Use},
		"shared: the same CRD exists":      {sharing(given{declared: oldCRD}), ownership.Update},
		"shared: another release wrote it last": {
			sharing(given{applied: newCRD, declared: oldCRD, live: writtenByThem}),
			ownership.Use,
		},
		"shared: someone created it again": {
			sharing(given{applied: newCRD, declared: oldCRD, live: recreated}),
			ownership.Use,
		},
		"shared: drift that leaves the schema as it is": {
			sharing(given{applied: oldCRD, live: deprecated, manager: "kubectl"}),
			ownership.Update,
		},
		"shared: drift that removed a version": {
			sharing(given{applied: newCRD, live: "spec: {" + serving("v1") + "}", manager: "kubectl"}),
			ownership.Update,
		},
	}.check(t, actionOf(t))
}

func TestCRDLosesVersionsOnlyWithAllowDataLoss(t *testing.T) {
	manyVersions := widgetCRD("Cluster", "v1", "a", "b", "c", "d", "e", "f")
	refusals{
		"adopted": {given{policy: ifExistsAdopt, declared: oldCRD, live: upgraded}, "would remove version v2 from"},
		"owned":   {given{applied: oldCRD, live: upgraded, manager: "kubectl"}, "would remove version v2 from"},
		"abandoned by a create that finished": {
			given{declared: oldCRD, live: upgraded + ", " + abandoned, manager: ownership.FieldManager},
			"would remove version v2 from",
		},
		"many versions": {
			given{applied: manyVersions, declared: oldCRD, manager: "kubectl"},
			"version d, version e and 1 more from",
		},
	}.check(t, (*run).decideAndReserve)
}
