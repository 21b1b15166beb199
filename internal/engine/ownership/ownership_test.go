package ownership

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestDecide(t *testing.T) {
	const us, them = "us", "them"
	recorded := &Record{UID: "1", Owned: true}
	for name, test := range map[string]struct {
		resource Resource
		live     *Live
		record   *Record
		want     Action
		refusal  string
	}{
		"absent":                  {want: Create},
		"absent, though recorded": {record: recorded, want: Create},

		"ours":                      {live: &Live{UID: "1", Owner: us}, record: recorded, want: Update},
		"ours from a killed update": {live: &Live{UID: "1", Owner: us}, want: Update},
		"ours without the label":    {live: &Live{UID: "1"}, record: recorded, want: Update},
		"ours, with use":            {resource: Resource{IfExists: IfExistsUse}, live: &Live{Owner: us}, want: Update},
		"the same name, a new UID":  {live: &Live{UID: "2"}, record: recorded, refusal: "does not own it"},
		"only used so far":          {live: &Live{UID: "1"}, record: &Record{UID: "1"}, refusal: "does not own it"},

		"unowned":            {live: &Live{}, refusal: "does not own it"},
		"unowned, adopted":   {resource: Resource{IfExists: IfExistsAdopt}, live: &Live{}, want: Adopt},
		"unowned, used":      {resource: Resource{IfExists: IfExistsUse}, live: &Live{}, want: Use},
		"unowned, patched":   {resource: Resource{IfExists: IfExistsPatch}, live: &Live{}, want: Patch},
		"moved out of crds/": {live: &Live{UID: "1"}, record: &Record{UID: "1", Shared: true}, want: Adopt},

		"another owner":                     {live: &Live{Owner: them}, refusal: "with id them"},
		"another owner with the same names": {live: &Live{Owner: them, SameNames: true}, refusal: "add a moved block"},
		"another owner, with adopt": {
			resource: Resource{IfExists: IfExistsAdopt}, live: &Live{Owner: them}, refusal: "use an import block",
		},
		"relabelled by another": {live: &Live{UID: "1", Owner: them}, record: recorded, refusal: "with id them"},
		"relabelled by another, with our release's annotations": {
			live: &Live{UID: "1", Owner: them, Assigned: true}, record: recorded, refusal: "with id them",
		},

		"from an unfinished create": {live: &Live{Owner: them, Unfinished: true}, want: Resume},
		"abandoned":                 {live: &Live{Owner: Nobody}, want: Resume},
		"kept by our release":       {live: &Live{Assigned: true}, want: Resume},
		"from an unfinished create, with use": {
			resource: Resource{IfExists: IfExistsUse}, live: &Live{Owner: them, Unfinished: true}, want: Use,
		},
		"from the same unfinished create, with use": {
			resource: Resource{IfExists: IfExistsUse},
			live:     &Live{Owner: them, Unfinished: true, SameNames: true},
			want:     Resume,
		},

		"the same owner as an import": {resource: Resource{Predecessor: them}, live: &Live{Owner: them}, want: Resume},
		"imported": {
			resource: Resource{Predecessor: them},
			live:     &Live{UID: "1", Owner: them},
			record:   recorded,
			want:     Update,
		},
		"imported to be patched": {
			resource: Resource{IfExists: IfExistsPatch},
			live:     &Live{UID: "1"},
			record:   &Record{UID: "1", Owned: true, Imported: true},
			want:     Patch,
		},
		"moved without a UID": {live: &Live{UID: "1"}, record: &Record{Moved: true}, want: Update},
		"taken over, not yet written": {
			live: &Live{UID: "1", Owner: them}, record: &Record{UID: "1", FormerOwner: them}, want: Update,
		},

		"taken from a release by Helm": {
			resource: Resource{Release: "a/ours"},
			live:     &Live{UID: "1", Owner: us, Release: "a/theirs"},
			record:   recorded,
			refusal:  "belongs to the Helm release a/theirs",
		},
		"taken from a blueprint by Helm": {
			live:    &Live{UID: "1", Owner: us, Release: "a/theirs"},
			record:  &Record{UID: "1", Owned: true, Release: new("")},
			refusal: "belongs to the Helm release a/theirs",
		},
		"taken back from Helm": {
			resource: Resource{Release: "a/ours", IfExists: IfExistsAdopt},
			live:     &Live{UID: "1", Owner: us, Release: "a/theirs"},
			record:   recorded,
			want:     Adopt,
		},
		"adopted from Helm earlier": {
			live:   &Live{UID: "1", Owner: us, Release: "a/theirs"},
			record: &Record{UID: "1", Owned: true, Release: new("a/theirs")},
			want:   Update,
		},
	} {
		t.Run(name, func(t *testing.T) {
			test.resource.ID = us
			action, err := test.resource.Decide(test.live, test.record)
			if test.refusal != "" {
				require.ErrorContains(t, err, test.refusal)
				require.False(t, test.resource.Owns(*test.live, test.record), "a refused object must not be deleted")
				return
			}
			require.NoError(t, err)
			require.Equal(t, test.want, action)
		})
	}
}
