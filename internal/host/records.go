package host

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// unclaimed is in a step's record until the apply that ran it has finished. Then its owner's id is.
// An empty record is from a release that named no owner, and counts as finished.
const unclaimed = "unfinished"

// records returns, as words of the shell, the file that would tell of each step that it has been
// run. They are on the host, so that an apply which saved no state is resumed, and a rebuilt host is noticed.
func (s Setup) records() (paths []string) {
	seen := map[string]int{}
	for _, step := range s.Steps {
		dir := `"$HOME"/.local/state/kubewright`
		if step.Sudo {
			dir = "/var/lib/kubewright"
		}
		digest := fmt.Sprintf("%x", sha256.Sum256([]byte(step.Key+"\n"+step.Run)))
		seen[digest]++
		paths = append(paths, fmt.Sprintf("%s/steps/%s-%d", dir, digest, seen[digest]))
	}
	return paths
}

// withHolder starts a script with a record's path in $record and its content in $holder, or ends it if there is none.
func withHolder(record string) string {
	return "record=" + record + `
[ -e "$record" ] || exit 0
holder=$(cat "$record")
`
}

// claim writes the owner into each record that has none.
func (s Setup) claim(ctx context.Context, h *remote.Host, owner Owner) error {
	holders := `"" | ` + unclaimed
	if owner.IsImported {
		holders = "*"
	}
	for i, record := range s.records() {
		if s.Steps[i].Check != "" {
			continue
		}
		script := withHolder(record) +
			remote.Script(`case $holder in `+holders+`) echo %s >"$record" ;; esac`, owner.ID)
		if _, err := h.Run(ctx, s.Steps[i].command("recording step %q", script)); err != nil {
			return err
		}
	}
	return nil
}

// Forget removes the records of the steps that the next setup does not have, so that they would
// be run again. It leaves those of another owner, and undoes nothing.
func (s Setup) Forget(ctx context.Context, h *remote.Host, ownerID string, next Setup) error {
	staying := next.records()
	for i, record := range s.records() {
		if s.Steps[i].Check != "" || slices.Contains(staying, record) {
			continue
		}
		script := withHolder(record) +
			remote.Script(`case $holder in "" | `+unclaimed+` | %s) rm -f "$record" ;; esac`, ownerID)
		if _, err := h.Run(ctx, s.Steps[i].command("forgetting step %q", script)); err != nil {
			return err
		}
	}
	return nil
}
