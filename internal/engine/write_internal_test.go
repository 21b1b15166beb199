package engine

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubewright/terraform-provider-kubewright/internal/drift"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

var (
	errConflict = apierrors.NewConflict(schema.GroupResource{}, "a", errors.New("it has been modified"))
	errNotFound = apierrors.NewNotFound(schema.GroupResource{}, "a")
	errRBAC     = apierrors.NewForbidden(schema.GroupResource{}, "a", errors.New("it cannot patch resource pods"))
	errTypo     = invalid("spec.size", "must be positive")
	errNoAnswer = errors.New("connection reset")
)

func invalid(path, message string) error {
	cause := field.Invalid(field.NewPath(path), "", message)
	return apierrors.NewInvalid(schema.GroupKind{}, "a", field.ErrorList{cause})
}

func TestContentHasAPrecondition(t *testing.T) {
	decisions[[2]string]{
		"a create must not find an object": {given{absent: true, action: ownership.Create}, [2]string{"1", ""}},
		"an update needs the version read": {given{action: ownership.Update}, [2]string{"10", ""}},
		"a patch needs the UID too":        {given{action: ownership.Patch}, [2]string{"10", "uid-a"}},
	}.check(t, func(r *run, t *task) [2]string {
		content := r.content(t)
		return [2]string{content.GetResourceVersion(), string(content.GetUID())}
	})
}

func TestContentIsLabelled(t *testing.T) {
	type labels = map[string]string
	isAnchor := func(r *run, t *task) { r.creation.anchor = t }
	decisions[labels]{
		"owned":        {given{}, labels{ownership.Label: us}},
		"kept":         {given{policy: Policy{Keep: true}}, labels{ownership.Label: us, ownership.KeepLabel: "true"}},
		"kept by Helm": {given{policy: keptByHelm}, labels{ownership.Label: us, ownership.KeepLabel: "true"}},
		"the anchor":   {given{arrange: isAnchor}, labels{ownership.Label: us, ownership.UnfinishedLabel: "running"}},
		"patched":      {given{action: ownership.Patch}, nil},
		"shared":       {given{role: Share}, nil},
	}.check(t, func(r *run, t *task) labels { return r.content(t).GetLabels() })
}

func TestContentIsAnnotated(t *testing.T) {
	type annotations = map[string]string
	hasJournal := func(r *run, t *task) {
		r.creation.anchor = t
		r.creation.journal.Keep = true
	}
	otherAnchor := func(r *run, _ *task) { r.creation.anchor = &task{ref: kube.Namespaces.At("", "n")} }
	const names = ownership.NamesAnnotation
	decisions[annotations]{
		"owned":       {given{}, annotations{names: "hash"}},
		"shared":      {given{role: Share}, annotations{ownership.LastWriterAnnotation: us}},
		"patched":     {given{action: ownership.Patch}, nil},
		"lone anchor": {given{arrange: func(r *run, t *task) { r.creation.anchor = t }}, annotations{names: "hash"}},
		"an anchor with a journal": {
			given{arrange: hasJournal},
			annotations{names: "hash", ownership.JournalAnnotation: `{"keep":true}`},
		},
		"another object of a create": {
			given{arrange: otherAnchor},
			annotations{names: "hash", ownership.AnchorAnnotation: "Namespace/n"},
		},
	}.check(t, func(r *run, t *task) annotations {
		r.namesDigest = "hash"
		return r.content(t).GetAnnotations()
	})
}

func TestContentLeavesIgnoredFieldsAsTheyAre(t *testing.T) {
	const edited = "data: {k: edited}"
	decisions[string]{
		"not ignored":          {given{applied: configMap, live: edited}, "v"},
		"a create declares it": {given{ignore: ".data.k", absent: true}, "v"},
		"we still manage it":   {given{ignore: ".data.k", applied: configMap, live: edited}, "edited"},
		"Helm managed it": {
			given{policy: asRelease, ignore: ".data.k", live: edited, manager: "helm", action: ownership.Adopt},
			"edited",
		},
	}.check(t, func(r *run, t *task) string { return object.String(r.content(t).Object, "data", "k") })
}

func TestModeAndFieldManagerFollowTheAction(t *testing.T) {
	type outcome struct {
		mode    inventory.Mode
		manager string
	}
	patched := outcome{inventory.Patched, "kubewright-us"}
	decisions[outcome]{
		"update":  {given{action: ownership.Update}, outcome{inventory.Owned, "kubewright"}},
		"use":     {given{action: ownership.Use}, outcome{inventory.Used, "kubewright"}},
		"patch":   {given{action: ownership.Patch}, patched},
		"nothing": {given{applied: configMap, appliedAs: ownership.Patch}, patched},
		"share":   {given{role: Share, action: ownership.Create}, outcome{inventory.Shared, "kubewright.io/common"}},
		"ensure":  {given{role: Ensure, action: ownership.Create}, outcome{inventory.Used, "kubewright.io/common"}},
	}.check(t, func(r *run, t *task) outcome { return outcome{t.mode(), r.writeOptions(t).FieldManager} })
}

func TestFormerManagers(t *testing.T) {
	decisions[[]string]{
		"Helm, for a release":       {given{policy: asRelease, manager: "helm"}, []string{"helm"}},
		"kubectl, for a release":    {given{policy: asRelease}, nil},
		"Helm, for other resources": {given{manager: "helm"}, nil},
		"Helm, on a shared object":  {given{policy: asRelease, role: Share, manager: "helm"}, nil},
		"the provider of a move": {
			given{applied: configMap, manager: "Terraform", arrange: moved},
			[]string{"Terraform"},
		},
	}.check(t, (*run).formerManagers)
}

func TestWriteSendsNothingForAnObjectThatIsLeft(t *testing.T) {
	decisions[inventory.Mode]{
		"up to date":       {given{applied: configMap}, inventory.Owned},
		"an expired Job":   {given{applied: jobWithTTL, absent: true}, inventory.Owned},
		"a StatefulSet":    {given{applied: statefulSet("data", "1Gi")}, inventory.Owned},
		"an earlier patch": {given{applied: configMap, appliedAs: ownership.Patch}, inventory.Patched},
		"a used object":    {given{action: ownership.Use}, inventory.Used},
	}.check(t, func(r *run, task *task) inventory.Mode {
		assert.NoError(t, r.write(t.Context(), task))
		return r.inventory.Records[task.id].Mode
	})
}

func TestCreateThatLosesARaceDropsItsRecord(t *testing.T) {
	attempted := func(r *run, t *task) {
		t.created = true
		r.setRecord(t.id, inventory.Record{})
	}
	decisions[bool]{
		"someone else's object": {given{arrange: attempted}, false},
		"a recorded object":     {given{applied: configMap, live: theirs, arrange: attempted}, true},
		"our own object": {
			given{live: "metadata: {labels: {kubewright.io/owner: us}}", arrange: attempted},
			true,
		},
	}.check(t, func(r *run, t *task) bool {
		_ = r.decideAgain(t)
		return r.isRecorded(t.id)
	})
}

func TestFailedWriteMayBeStored(t *testing.T) {
	for name, test := range map[string]struct {
		created bool
		err     error
		want    bool
	}{
		"no response":             {false, errNoAnswer, true},
		"a rejection":             {true, errTypo, false},
		"a conflict in an update": {false, errConflict, false},
		"a conflict in a create":  {true, errConflict, true},
		"a webhook that is down":  {false, apierrors.NewInternalError(errors.New("failed calling webhook")), false},
	} {
		require.Equal(t, test.want, (&task{created: test.created}).mayBeStored(test.err), name)
	}
}

func TestRetryTime(t *testing.T) {
	for name, test := range map[string]struct {
		crdUpdated bool
		err        error
		want       time.Duration
	}{
		"a missing namespace":            {false, errNotFound, 30 * time.Second},
		"a rejection":                    {false, errTypo, 0},
		"a rejection after a CRD update": {true, errTypo, 3 * time.Second},
		"a conflict after a CRD update":  {true, errConflict, 0},
		"no response after a CRD update": {true, errNoAnswer, 0},
	} {
		r, task := given{declared: widget}.start(t)
		if test.crdUpdated {
			r.updatedCRDs.Store(task.id.GroupKind(), true)
		}
		require.Equal(t, test.want, r.retryTime(task, test.err), name)
	}
}

func TestAppliedRecord(t *testing.T) {
	r, task := given{applied: secret, declared: changedSecret, ignore: ".data", action: ownership.Update}.start(t)
	record := r.appliedRecord(task)
	require.Equal(t, inventory.Record{
		Version:         "v1",
		Namespaced:      true,
		UID:             "uid-a",
		ResourceVersion: "10",
		Digest:          drift.Hash(us, task.digest),
		Exact:           drift.Hash(us, task.digest),
		Revision:        2,
		Sensitive:       true,
		Baseline:        task.previous.Baseline,
		Ignored:         task.ignored,
		Immutable:       map[string]string{".type": drift.Hash(us, "other")},
		Release:         new(""),
		Manifest:        task.tree(us).Encode(),
	}, record)

	task.action = ownership.Use
	require.Empty(t, r.appliedRecord(task).UID, "a used object may be replaced, and that is not drift")
}

func TestRecordKeepsTheJournalHashWhileThereIsAJournal(t *testing.T) {
	lookedUp := func(r *run, t *task) { r.setRecord(t.id, inventory.Record{Journal: "hash"}) }
	const withJournal = "metadata: {annotations: {kubewright.io/journal: '{}'}}"
	decisions[string]{
		"a journal":  {given{applied: configMap, live: withJournal, arrange: lookedUp}, "hash"},
		"no journal": {given{applied: configMap, arrange: lookedUp}, ""},
	}.check(t, func(r *run, t *task) string { return r.appliedRecord(t).Journal })
}

func TestRecordSaysWhetherDeletionLosesData(t *testing.T) {
	decisions[bool]{
		"a ConfigMap":                         {given{applied: configMap}, false},
		"a PVC":                               {given{applied: pvc}, true},
		"a PVC that Helm keeps":               {given{applied: pvc, policy: keptByHelm}, false},
		"a StatefulSet":                       {given{applied: statefulSet("data", "1Gi")}, false},
		"a StatefulSet that deletes its PVCs": {given{applied: statefulSet("data", "1Gi"), live: deletesPVCs}, true},
		"declared to hold data": {
			given{applied: configMap, arrange: func(_ *run, t *task) { t.holdsData = true }},
			true,
		},
	}.check(t, func(r *run, t *task) bool { return r.appliedRecord(t).HoldsData })
}

func TestFoundRecordHasTheFormerOwner(t *testing.T) {
	found := inventory.Record{Version: "v1", Namespaced: true, UID: "uid-a"}
	foreignSecret := found
	foreignSecret.Sensitive = true
	foreignSecret.FormerOwner = them
	decisions[inventory.Record]{
		"our ConfigMap": {given{applied: configMap}, found},
		"their Secret":  {given{declared: secret, live: theirs}, foreignSecret},
	}.check(t, func(r *run, t *task) inventory.Record { return r.foundRecord(nil, t.live) })
}

func TestOnlyACompletedJobExpires(t *testing.T) {
	const complete = "status: {conditions: [{type: Complete, status: 'True'}]}"
	for name, test := range map[string]struct {
		given          given
		applySucceeded bool
		want           bool
	}{
		"the apply succeeded":           {given{applied: jobWithTTL}, true, true},
		"the apply failed":              {given{applied: jobWithTTL}, false, false},
		"it is gone after a failure":    {given{applied: jobWithTTL, absent: true}, false, false},
		"it completed before a failure": {given{applied: jobWithTTL, live: complete}, false, true},
		"it has no TTL":                 {given{applied: "Job.batch/a"}, true, false},
		"it is only used":               {given{applied: jobWithTTL, appliedAs: ownership.Use}, true, false},
	} {
		r, task := test.given.start(t)
		r.recordExpiringJobs(test.applySucceeded)
		require.Equal(t, test.want, r.inventory.Records[task.id].Expires, name)
	}
}
