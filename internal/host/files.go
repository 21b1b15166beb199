package host

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// Access is the owner and mode of a file or directory. An empty field is neither checked nor changed.
type Access struct {
	// Owner is user or user:group, by name or number.
	Owner string
	// Mode is octal.
	Mode string
}

// checkScript succeeds if the path has this owner and mode. It follows a symbolic link.
func (a Access) checkScript(path string) string {
	find := []string{"find", "-H", path, "-maxdepth", "0"}
	user, group, hasGroup := strings.Cut(a.Owner, ":")
	if a.Owner != "" {
		find = append(find, "-user", user)
	}
	if hasGroup {
		find = append(find, "-group", group)
	}
	if a.Mode != "" {
		find = append(find, "-perm", a.Mode)
	}
	return `[ -n "$(` + remote.Quote(find...) + `)" ]`
}

// applyScript sets the owner and mode of a path that is already quoted. It sets the mode last, because chown clears
// the setuid and setgid bits.
func (a Access) applyScript(quotedPath string) string {
	var script string
	if a.Owner != "" {
		script += remote.Script("chown -- %s ", a.Owner) + quotedPath + "\n"
	}
	if a.Mode != "" {
		// With fewer than five digits, chmod keeps a directory's setgid bit.
		mode := strings.Repeat("0", max(0, 5-len(a.Mode))) + a.Mode
		script += remote.Script("chmod %s ", mode) + quotedPath + "\n"
	}
	return script
}

// Directory returns a step that creates a directory. The step does not change the directory's contents.
func Directory(path string, access Access) Step {
	check := remote.Script("test -d %s\n", path) + access.checkScript(path)
	run := remote.Script("mkdir -p %s\n", path) + access.applyScript(remote.Quote(path))
	step := builtInStep("directory "+path, check, run)
	step.driftMessage = "it is missing, or its owner or mode differs"
	return step
}

// File is a file whose whole content is managed.
type File struct {
	Path    string
	Content string
	Access
	// AsUser writes the file as the SSH user instead of as root.
	AsUser bool
}

// writeDraft is a script format that takes a path and base64 content. The script writes the content to $draft, a
// temporary file beside $file. It sets $created to the topmost directory that it had to create, and $mode to the mode
// to use if none is configured.
const writeDraft = `file=$(readlink -m %s)
if [ -e "$file" ] && [ ! -f "$file" ]; then echo "$file is not a regular file" >&2; exit 1; fi
created=
dir=${file%%/*}
while [ ! -d "$dir/" ]; do created=$dir dir=${dir%%/*}; done
mkdir -p "${file%%/*}/"
draft=$(mktemp "${file%%/*}/.kubewright-XXXXXX")
trap 'rm -f "$draft"' EXIT
printf %%s %s | base64 -d >"$draft"
mode=644
if [ -e "$file" ]; then
	chown "$(stat -c %%u:%%g "$file")" "$draft"
	mode=$(stat -c %%a "$file")
fi
`

// writeScript replaces the file atomically. No other user can read the content before the mode is set.
func (f File) writeScript() string {
	script := remote.Script(writeDraft, f.Path, base64.StdEncoding.EncodeToString([]byte(f.Content)))
	if f.Owner != "" {
		// Otherwise a new directory in a user's home would belong to root.
		script += remote.Script(`[ -z "$created" ] || chown -R -- %s "$created"`+"\n", f.Owner)
	}
	script += f.applyScript(`"$draft"`)
	if f.Mode == "" {
		script += `chmod "$mode" "$draft"` + "\n"
	}
	return script + `mv -f "$draft" "$file"
if command -v restorecon >/dev/null; then restorecon "$file"; fi`
}

func (f File) step() Step {
	checksum := fmt.Sprintf("%x  -", sha256.Sum256([]byte(f.Content)))
	check := remote.Script(`[ "$(sha256sum <%s)" = %s ]`+"\n", f.Path, checksum) + f.checkScript(f.Path)
	step := builtInStep("file "+f.Path, check, f.writeScript())
	step.Sudo = !f.AsUser
	return step
}

// generatedFile returns a configuration file that starts with a comment naming the provider as its author.
func generatedFile(path, content string) File {
	return File{Path: path, Content: "# Written by Kubewright.\n" + content}
}
