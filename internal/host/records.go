package host

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// unfinished is the content of a record from the time that its step has run until the apply ends and writes the owner's
// ID. An empty record, which an earlier version of the provider may have left, counts as finished, with an unknown
// owner.
const unfinished = "unfinished"

// record is a file that says that a run-once step, which is a step without a check, has run. Records are kept on the
// host rather than in Terraform state, so that a failed apply can be resumed and a rebuilt host runs its steps again.
type record struct {
	// index is the step's position in Setup.Steps.
	index int
	step  Step
	// path is a shell word, because it may refer to $HOME.
	path string
}

// recordPaths returns the path that each step's record would have, whether or not the step has a check.
func (s Setup) recordPaths() []string {
	var paths []string
	occurrences := map[string]int{}
	for _, step := range s.Steps {
		dir := `"$HOME"/.local/state/kubewright`
		if step.Sudo {
			dir = "/var/lib/kubewright"
		}
		digest := fmt.Sprintf("%x", sha256.Sum256([]byte(step.Key+"\n"+step.Run)))
		occurrences[digest]++
		paths = append(paths, fmt.Sprintf("%s/steps/%s-%d", dir, digest, occurrences[digest]))
	}
	return paths
}

// records returns a record for each step that has no check.
func (s Setup) records() []record {
	var records []record
	for i, path := range s.recordPaths() {
		if s.Steps[i].Check == "" {
			records = append(records, record{index: i, step: s.Steps[i], path: path})
		}
	}
	return records
}

// userSteps returns the user's steps, with each run-once step guarded by its record.
func (s Setup) userSteps() []Step {
	steps := slices.Clone(s.Steps)
	for _, r := range s.records() {
		step := &steps[r.index]
		step.Check = "test -e " + r.path
		step.recordScript = "record=" + r.path + `; mkdir -p "${record%/*}"; echo ` + unfinished + ` >"$record"`
	}
	return steps
}

// run runs a script with the record's path in $record and its content in $owner. It does nothing if the record
// does not exist.
func (r record) run(ctx context.Context, h *remote.Host, titleFormat, script string) (string, error) {
	prelude := "record=" + r.path + `
[ -e "$record" ] || exit 0
owner=$(cat "$record")
`
	return h.Run(ctx, r.step.command(titleFormat, prelude+script))
}

// isOwned reports whether the step was run by an apply that finished.
func (r record) isOwned(ctx context.Context, h *remote.Host) (bool, error) {
	output, err := r.run(ctx, h, "reading the record of step %q", `[ "$owner" = `+unfinished+` ] || echo owned`)
	return output != "", err
}

// ownRecords writes the owner's ID into each record that has no owner, or into every record after an import.
func (s Setup) ownRecords(ctx context.Context, h *remote.Host, owner Owner) error {
	pattern := `"" | ` + unfinished
	if owner.IsImported {
		pattern = "*"
	}
	script := remote.Script(`case $owner in `+pattern+`) echo %s >"$record" ;; esac`, owner.ID)
	for _, r := range s.records() {
		if _, err := r.run(ctx, h, "recording step %q", script); err != nil {
			return err
		}
	}
	return nil
}

// RemoveRecords removes the records of steps that are not in the next setup, so that those steps run again if they
// are added back. It keeps records that another resource owns, and does not undo any step.
func (s Setup) RemoveRecords(ctx context.Context, h *remote.Host, ownerID string, next Setup) error {
	kept := next.recordPaths()
	script := remote.Script(`case $owner in "" | `+unfinished+` | %s) rm -f "$record" ;; esac`, ownerID)
	for _, r := range s.records() {
		if slices.Contains(kept, r.path) {
			continue
		}
		if _, err := r.run(ctx, h, "removing the record of step %q", script); err != nil {
			return err
		}
	}
	return nil
}
