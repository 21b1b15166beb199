package engine

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/immutable"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

func TestFieldsForcingRecreation(t *testing.T) {
	const (
		update    = ownership.Update
		resume    = ownership.Resume
		otherType = "type: other"
	)
	typeField := []string{".type"}
	decisions[[]string]{
		"changed in the manifest":   {given{applied: secret, declared: changedSecret, action: update}, typeField},
		"removed from the manifest": {given{applied: secret, declared: "Secret/a", action: update}, typeField},
		"changed on the cluster":    {given{applied: secret, live: otherType, action: update}, typeField},
		"a resumed object":          {given{declared: secret, live: otherType, action: resume}, typeField},
		"only the server says so":   {given{applied: secret, action: update}, nil},
		"an adopted object":         {given{declared: secret, live: otherType, action: ownership.Adopt}, nil},
		"a patched object":          {given{declared: secret, live: otherType, action: ownership.Patch}, nil},
		"a shared object":           {given{role: Share, declared: secret, live: otherType, action: update}, nil},
		"an ignored field":          {given{applied: secret, live: otherType, ignore: ".type", action: update}, nil},
		"an unconfirmed apply":      {given{applied: secret, action: update, arrange: unconfirmed}, typeField},
		"an import":                 {given{applied: secret, action: update, arrange: all(unconfirmed, imported)}, nil},
		"a killed apply":            {given{declared: secret, manager: "kubewright", action: resume}, typeField},
		"it was never applied":      {given{declared: secret, action: resume}, nil},
	}.check(t, func(r *run, t *task) []string {
		return r.fieldsForcingRecreation(t, invalid("type", "field is immutable"))
	})
}

func TestOtherRejectionsForceNoRecreation(t *testing.T) {
	r, task := given{applied: secret, declared: changedSecret, action: ownership.Update}.start(t)
	for _, err := range []error{nil, errTypo, errConflict, errNoAnswer} {
		require.Empty(t, r.fieldsForcingRecreation(task, err), err)
	}
}

func TestCheckRecreation(t *testing.T) {
	allowLoss := Policy{AllowDataLoss: true}
	db := statefulSet("data", "1Gi")
	renamed := statefulSet("new", "1Gi")
	const losesTemplate = "rename or remove the volumeClaimTemplate data"
	refusals{
		"an object without data":      {given{applied: secret}, ""},
		"a PVC":                       {given{applied: pvc}, "this would recreate PersistentVolumeClaim/default/a"},
		"a PVC with allow_data_loss":  {given{applied: pvc, policy: allowLoss}, ""},
		"an object that Helm keeps":   {given{applied: secret, policy: keptByHelm}, "is never deleted"},
		"a StatefulSet":               {given{applied: db}, ""},
		"its PVCs would be deleted":   {given{applied: db, live: deletesPVCs}, "this would recreate StatefulSet"},
		"a renamed template":          {given{applied: db, declared: renamed}, losesTemplate},
		"a renamed template, offline": {given{applied: db, declared: renamed, absent: true}, losesTemplate},
		"a renamed template, allowed": {given{applied: db, declared: renamed, policy: allowLoss}, ""},
		"a moved object": {
			given{applied: secret, policy: allowLoss, arrange: moved},
			"a move never recreates",
		},
		"a PVC in an offline plan": {
			given{applied: pvc, absent: true},
			"these fields are immutable: .spec.selector",
		},
	}.check(t, func(r *run, t *task) error { return r.checkRecreation(t, []string{".spec.selector"}) })
}

func TestRecreationThatKeepsThePodsLosesNoData(t *testing.T) {
	r, task := given{applied: statefulSet("data", "1Gi"), live: deletesPVCs}.start(t)
	require.NoError(t, r.checkRecreation(task, []string{immutable.PVCTemplatesPath}))
}

func TestIsFromFailedCreate(t *testing.T) {
	const resume = ownership.Resume
	afterFailure := func(r *run, _ *task) { r.inventory.FromFailedCreate = true }
	holdsData := func(_ *run, t *task) { t.holdsData = true }
	decisions[bool]{
		"inherited":                 {given{action: resume, arrange: inherited}, true},
		"not inherited":             {given{action: resume}, false},
		"absent":                    {given{action: ownership.Create, absent: true, arrange: afterFailure}, false},
		"only used":                 {given{action: ownership.Use, arrange: inherited}, false},
		"kept by Helm":              {given{policy: keptByHelm, action: resume, arrange: inherited}, false},
		"a PVC":                     {given{declared: pvc, action: resume, arrange: inherited}, false},
		"declared to hold data":     {given{action: resume, arrange: all(inherited, holdsData)}, false},
		"left by a failed resource": {given{live: theirs, action: resume, arrange: afterFailure}, true},
		"applied since":             {given{applied: configMap, arrange: afterFailure}, false},
	}.check(t, (*run).isFromFailedCreate)
}

func TestOnlyACustomObjectOfAFailedCreateIsRecreatedAfterAnyRejection(t *testing.T) {
	leftover := given{declared: widget, action: ownership.Resume, arrange: inherited}
	adopted := func(r *run, _ *task) { r.creation.journal.Keep = true }
	adopting := func(r *run, _ *task) { r.IfExists = ownership.IfExistsAdopt }
	decisions[bool]{
		"a custom object":          {leftover, true},
		"a built-in object":        {given{action: ownership.Resume, arrange: inherited}, false},
		"not from a failed create": {given{declared: widget, action: ownership.Resume}, false},
		"this create may adopt": {
			given{declared: widget, action: ownership.Resume, arrange: all(inherited, adopting)},
			false,
		},
		"that create adopted some": {
			given{declared: widget, action: ownership.Resume, arrange: all(inherited, adopted)},
			false,
		},
	}.check(t, func(r *run, t *task) bool { return r.mayRecreateRejected(t, errTypo) })

	r, task := leftover.start(t)
	for _, err := range []error{nil, errConflict, errRBAC, errNoAnswer} {
		require.False(t, r.mayRecreateRejected(task, err), err)
	}
}

func TestReplacementHasTheMutableFieldsOfOtherManagers(t *testing.T) {
	const (
		deployment = "Deployment.apps/a spec: {paused: true}"
		scaled     = "spec: {paused: false, replicas: 5, selector: {old: old}}"
	)
	type spec = map[string]any
	declared := spec{"paused": true}
	decisions[spec]{
		"this provider": {given{declared: deployment, live: scaled, manager: "kubewright"}, declared},
		"Kubernetes":    {given{declared: deployment, live: scaled, manager: "kube-scheduler"}, declared},
		"Helm":          {given{declared: deployment, live: scaled, manager: "helm", policy: asRelease}, declared},
		"an autoscaler": {
			given{declared: deployment, live: scaled, manager: "keda"},
			spec{"paused": true, "replicas": int64(5)},
		},
	}.check(t, func(r *run, task *task) spec {
		next := r.replacementFor(task)
		assert.Equal(t, declared, next.ours.Object["spec"])
		assert.Empty(t, next.whole.GetResourceVersion())
		return object.Map(next.whole.Object, "spec")
	})
}

func TestReplacementCarriesTheJournalOfAnUpdate(t *testing.T) {
	const withJournal = "metadata: {annotations: {kubewright.io/journal: '{}'}}"
	decisions[string]{
		"an update": {given{live: withJournal}, "{}"},
		"a create":  {given{live: withJournal, arrange: creating}, ""},
	}.check(t, func(r *run, t *task) string {
		return ownership.AnnotationOf(r.replacementFor(t).whole, ownership.JournalAnnotation)
	})
}

func TestSomeObjectsAreNotRestored(t *testing.T) {
	refusals{
		"a Job would run again":  {given{declared: jobWithTTL, absent: true}, "must be positive"},
		"a PVC's volume is gone": {given{declared: pvc, absent: true}, "must be positive"},
		"the new object exists":  {given{}, "must be positive"},
	}.check(t, func(r *run, task *task) error { return r.restore(t.Context(), task, task.declared, errTypo) })
}

func TestRecreationOutlastsAnInterruptByTenSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, interrupt := context.WithCancel(t.Context())
		extended, cancel := withGracePeriod(ctx)
		defer cancel()
		interrupt()
		start := time.Now()
		<-extended.Done()
		require.Equal(t, 10*time.Second, time.Since(start))
	})
}

func TestComparePVCTemplate(t *testing.T) {
	live := parse(t, statefulSet("data", "1Gi"))
	for name, test := range map[string]struct {
		templateName, size, class string
		grows, skipsExisting      bool
	}{
		"the same size":          {"data", "1024Mi", "", false, false},
		"larger":                 {"data", "2Gi", "", true, false},
		"smaller":                {"data", "1Mi", "", false, true},
		"another class":          {"data", "1Gi", "fast", false, true},
		"larger, in a new class": {"data", "2Gi", "fast", true, true},
		"a new template":         {"logs", "2Gi", "fast", false, false},
	} {
		declared := parse(t, statefulSet(test.templateName, test.size))
		template := object.Maps(declared.Object, "spec", "volumeClaimTemplates")[0]
		object.Map(template, "spec")["storageClassName"] = test.class
		grows, skipsExisting := comparePVCTemplate(live, template)
		require.Equal(t, test.grows, grows, name)
		require.Equal(t, test.skipsExisting, skipsExisting, name)
	}
}

func TestSmallerPVCTemplateOnlyWarns(t *testing.T) {
	r, task := given{applied: statefulSet("data", "2Gi"), declared: statefulSet("data", "1Gi")}.start(t)
	expansions, err := r.planPVCExpansions(t.Context(), task)
	require.NoError(t, err)
	require.Empty(t, expansions)
	require.Equal(t, []Warning{{oldPVCsSummary, "StatefulSet.apps/default/db: data"}}, r.result().Warnings)
}
