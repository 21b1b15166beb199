package deletion

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// mayDelete lists the gate, the client method that the gate calls, and test support.
var mayDelete = []string{"engine/deletion/gate.go", "kube/client.go", "testing/"}

func TestNoOtherCodeSendsADelete(t *testing.T) {
	internal := os.DirFS("../..")
	var inGate int
	require.NoError(t, fs.WalkDir(internal, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(internal, path)
		if err != nil {
			return err
		}
		found := deletesIn(t, path, source)
		if path == mayDelete[0] {
			inGate = len(found)
		}
		if !slices.ContainsFunc(mayDelete, func(allowed string) bool { return strings.HasPrefix(path, allowed) }) {
			assert.Empty(t, found, "delete through deletion.Gate instead")
		}
		return nil
	}))
	require.Equal(t, 1, inGate)
}

func TestDeletesAreRecognised(t *testing.T) {
	for statement, want := range map[string]int{
		"client.Delete(ctx, ref, options)":          1,
		"rest.Delete().Do(ctx)":                     1,
		"pods.DeleteCollection(ctx, options, list)": 1,
		"pods.EvictV1(ctx, eviction)":               1,
		"send(http.MethodDelete)":                   1,
		`rest.Verb("DELETE")`:                       1,
		"slices.Delete(items, 0, 1)":                0,
		"cache.Delete(key)":                         0,
		"timeouts.Delete(ctx, fallback)":            0,
	} {
		require.Len(t, deletesIn(t, "a.go", []byte("package a; func f() {"+statement+"}")), want, statement)
	}
}

// deletesIn finds the expressions that look like a DELETE through our client, client-go or net/http.
func deletesIn(t *testing.T, path string, source []byte) (positions []string) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, path, source, parser.SkipObjectResolution)
	require.NoError(t, err)
	ast.Inspect(file, func(node ast.Node) bool {
		if isDelete(node) {
			positions = append(positions, files.Position(node.Pos()).String())
		}
		return true
	})
	return positions
}

func isDelete(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.BasicLit:
		return node.Value == `"DELETE"`
	case *ast.SelectorExpr:
		name := node.Sel.Name
		isListed := slices.Contains([]string{"MethodDelete", "DeleteCollection", "Evict"}, name)
		return isListed || strings.HasPrefix(name, "EvictV1")
	case *ast.CallExpr:
		method, isMethod := node.Fun.(*ast.SelectorExpr)
		if !isMethod || method.Sel.Name != "Delete" {
			return false
		}
		receiver, _ := method.X.(*ast.Ident)
		return (receiver == nil || receiver.Name != "slices") && (len(node.Args) == 0 || len(node.Args) >= 3)
	default:
		return false
	}
}
