package host

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// Access is who owns a file or directory, and its mode. What is empty is left as it is.
type Access struct {
	// Owner is user or user:group, by name or number.
	Owner string
	// Mode is octal.
	Mode string
}

// check follows a link.
func (a Access) check(path string) string {
	tests := []string{"find", "-H", path, "-maxdepth", "0"}
	if user, group, hasGroup := strings.Cut(a.Owner, ":"); hasGroup {
		tests = append(tests, "-user", user, "-group", group)
	} else if user != "" {
		tests = append(tests, "-user", user)
	}
	if a.Mode != "" {
		tests = append(tests, "-perm", a.Mode)
	}
	return `[ -n "$(` + remote.Words(tests...) + `)" ]`
}

// grant is given a word of the shell. The mode comes last, as a new owner clears some of its bits.
func (a Access) grant(target string) (script string) {
	if a.Owner != "" {
		script += remote.Script("chown -- %s ", a.Owner) + target + "\n"
	}
	if a.Mode != "" { // With fewer digits, chmod spares a directory's setgid bit.
		script += remote.Script("chmod %s ", strings.Repeat("0", max(0, 5-len(a.Mode)))+a.Mode) + target + "\n"
	}
	return script
}

// Directory is a step that makes one, and changes nothing within it.
func Directory(path string, access Access) Step {
	step := rootStep("directory "+path, remote.Script("test -d %s\n", path)+access.check(path), remote.Script("mkdir -p %s\n", path)+access.grant(remote.Words(path)))
	step.finding = "it is missing, or has another owner or mode"
	return step
}

// File is a file's whole content.
type File struct {
	Path, Content string
	Access
	// AsUser writes it without sudo.
	AsUser bool
}

func hasContent(path, content string) string {
	return remote.Script(`[ "$(sha256sum <%s)" = %s ]`, path, fmt.Sprintf("%x  -", sha256.Sum256([]byte(content))))
}

// step puts the file in place whole or not at all, and no one else can read it before its mode is set.
func (f File) step() Step {
	run := remote.Script(`file=$(readlink -m %s)
if [ -e "$file" ] && [ ! -f "$file" ]; then echo "$file is not a regular file" >&2; exit 1; fi
made= dir=${file%%/*}
while [ ! -d "$dir/" ]; do made=$dir dir=${dir%%/*}; done
mkdir -p "${file%%/*}/"
draft=$(mktemp "${file%%/*}/.kubewright-XXXXXX")
trap 'rm -f "$draft"' EXIT
printf %%s %s | base64 -d >"$draft"
if [ -e "$file" ]; then chown "$(stat -c %%u:%%g "$file")" "$draft"; mode=$(stat -c %%a "$file"); else mode=644; fi
`, f.Path, base64.StdEncoding.EncodeToString([]byte(f.Content)))
	if f.Owner != "" { // Or a user could not write to a directory in their own home.
		run += remote.Script(`[ -z "$made" ] || chown -R -- %s "$made"`+"\n", f.Owner)
	}
	if run += f.grant(`"$draft"`); f.Mode == "" {
		run += `chmod "$mode" "$draft"` + "\n"
	}
	step := rootStep("file "+f.Path, hasContent(f.Path, f.Content)+"\n"+f.check(f.Path), run+`mv -f "$draft" "$file"
if command -v restorecon >/dev/null; then restorecon "$file"; fi`)
	step.Sudo = !f.AsUser
	return step
}

// ourHeader starts each file that belongs to the preparation for Kubernetes.
const ourHeader = "# Written by Kubewright.\n"

func ourFile(name, path, content string) Step {
	return File{Path: path, Content: ourHeader + content}.step().named(name)
}
