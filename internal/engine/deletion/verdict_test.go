package deletion

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

func TestJudge(t *testing.T) {
	some := []object.ID{{Kind: "PersistentVolumeClaim", Namespace: "a", Name: "data"}}
	// The verdicts are for Prune, Destroy and CleanUp.
	for name, test := range map[string]struct {
		cascade        Cascade
		usual, allowed [3]Verdict
	}{
		"nothing":         {Cascade{}, [3]Verdict{Allow, Allow, Allow}, [3]Verdict{Allow, Allow, Allow}},
		"our own data":    {Cascade{Data: some}, [3]Verdict{Refuse, Allow, Spare}, [3]Verdict{Allow, Allow, Spare}},
		"others' objects": {Cascade{Foreign: some}, [3]Verdict{Refuse, Spare, Spare}, [3]Verdict{Allow, Allow, Spare}},
		"cannot tell":     {Cascade{Unlisted: true}, [3]Verdict{Refuse, Spare, Spare}, [3]Verdict{Allow, Allow, Spare}},
		"kept objects":    {Cascade{Kept: some}, [3]Verdict{Spare, Spare, Spare}, [3]Verdict{Spare, Spare, Spare}},
		"both": {
			Cascade{Data: some, Foreign: some},
			[3]Verdict{Refuse, Spare, Spare},
			[3]Verdict{Allow, Allow, Spare},
		},
	} {
		t.Run(name, func(t *testing.T) {
			for i, intent := range []Intent{Prune, Destroy, CleanUp} {
				require.Equal(t, test.usual[i], test.cascade.Judge(intent, false), "intent %d", intent)
				require.Equal(t, test.allowed[i], test.cascade.Judge(intent, true), "intent %d, allowed", intent)
			}
		})
	}
}

func TestPVCTemplateMatchesOnlyItsOwnPVCs(t *testing.T) {
	template := PVCTemplate{StatefulSet: object.ID{Namespace: "a", Name: "db"}, Name: "data"}
	for name, want := range map[string]bool{
		"a/data-db-0":       true,
		"a/data-db-12":      true,
		"b/data-db-0":       false,
		"a/data-other-db-0": false,
		"a/data-db-1-0":     false,
		"a/data-db-01":      false,
		"a/data-db-backup":  false,
	} {
		id, err := object.ParseID("PersistentVolumeClaim/" + name)
		require.NoError(t, err)
		require.Equal(t, want, template.Matches(id), name)
	}
}

func TestOnlyAnAllowingReviewDeletes(t *testing.T) {
	_, err := Review{}.Execute(t.Context(), kube.Ref{}, "")
	require.ErrorContains(t, err, "was not reviewed")

	refused := Review{verdict: Refuse, gate: Gate{Client: &kube.Client{}}}
	_, err = refused.Execute(t.Context(), kube.Ref{}, "")
	require.ErrorAs(t, err, new(*DataLossError))
}
