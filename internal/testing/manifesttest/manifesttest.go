// Package manifesttest has the texts and folders that tests give to the readers of manifests.
package manifesttest

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
)

// Head is a valid object named "a", to which more top-level fields can be appended.
const Head = "apiVersion: test/v1\nkind: Thing\nmetadata: {name: a}\n"

// Thing returns Head with another name.
func Thing(name string) string { return strings.Replace(Head, "name: a", "name: "+name, 1) }

// Things returns that many documents, with distinct names.
func Things(count int) string {
	var text strings.Builder
	for i := range count {
		text.WriteString(Thing(fmt.Sprint("n", i)) + "---\n")
	}
	return text.String()
}

// AliasBomb returns a short object whose aliases expand to terabytes.
func AliasBomb() string {
	var bomb strings.Builder
	bomb.WriteString(Head + "a0: &a0 [lol]\n")
	for i := range 30 {
		fmt.Fprintf(&bomb, "a%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d]\n", i+1, i)
	}
	return bomb.String()
}

// Nested returns lists within lists.
func Nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

// WriteEndlessly writes a YAML comment until a write fails.
func WriteEndlessly(w io.Writer) {
	comment := []byte(strings.Repeat("#", 1<<20))
	for {
		if _, err := w.Write(comment); err != nil {
			return
		}
	}
}

// InFolder changes to a new folder that holds the files.
func InFolder(t *testing.T, files map[string]string) {
	t.Helper()
	tree := fstest.MapFS{}
	for name, content := range files {
		tree[name] = &fstest.MapFile{Data: []byte(content)}
	}
	t.Chdir(t.TempDir())
	require.NoError(t, os.CopyFS(".", tree))
}
