package object

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestParsePathErrors(t *testing.T) {
	for text, want := range map[string]string{
		"":               "must start with a dot",
		"spec":           "must start with a dot",
		"{.spec}":        "must start with a dot",
		".":              "must be followed by a field name",
		".a.":            "must be followed by a field name",
		".a}{.b":         "must not contain braces",
		".a b":           "unexpected text",
		".l[":            "unterminated array",
		".l[?(@.k==a)]":  "strings in quotes",
		`.l[?(@.k="a")]`: "= is not a comparison operator",
	} {
		_, err := ParsePath(text)
		require.ErrorContains(t, err, want, text)
	}
}

func TestPathsThatCannotBeEdited(t *testing.T) {
	for _, text := range []string{
		"..a", ".l[1:3]", ".l[0,1]", ".l[?(@.v>1)]", ".l[?(0)]", ".l[?(@.ports[0].port==1)]", `.l[?(name=="a")]`,
	} {
		require.ErrorContains(t, MustParsePath(text).CheckEditable(), "may use only keys", text)
	}
}

func TestRead(t *testing.T) {
	u := parseObject(t, `{m: {a.b/c: dotted}, l: [{k: a, v: 1}, {k: b, v: false}]}`)
	for text, want := range map[string]string{
		`.m.a\.b/c`:         "dotted",
		`.m['a.b/c']`:       "dotted",
		`.m["a.b/c"]`:       "dotted",
		`.m['a\.b/c']`:      "dotted",
		`.m.*`:              `["dotted"]`,
		`.l[?(@.k=="b")].v`: "false",
		`.l[*].k`:           `["a","b"]`,
		`.l[0]`:             `{"k":"a","v":1}`,
		`.l[5].k`:           "",
		`.absent.too`:       "",
	} {
		value, err := MustParsePath(text).Read(u)
		require.NoError(t, err)
		require.Equal(t, want, value, text)
	}
}

func TestReadDecodesSecrets(t *testing.T) {
	secret := parseObject(t, `{apiVersion: v1, kind: Secret, data: {text: eA==, binary: /w==}}`)
	for _, text := range []string{".data.text", ".stringData.text"} {
		value, err := MustParsePath(text).Read(secret)
		require.NoError(t, err)
		require.Equal(t, "x", value, text)
	}
	for _, text := range []string{".data.binary", ".data"} {
		_, err := MustParsePath(text).Read(secret)
		require.ErrorIs(t, err, ErrBinary, text)
	}
}

func TestCopyLiveAndRemove(t *testing.T) {
	const (
		declared = `{size: 1, gone: 1, l: [{name: a, v: 1}, {name: new, v: 1}]}`
		live     = `{size: 5, theirs: 5, m: {dropped: 5, theirs: 5},
			l: [{name: injected, v: 9}, {name: a, v: 5, extra: 5}]}`
	)
	for text, want := range map[string]string{
		".size":                `{size: 5, gone: 1, l: [{name: a, v: 1}, {name: new, v: 1}]}`,
		".gone":                `{size: 1, l: [{name: a, v: 1}, {name: new, v: 1}]}`,
		".m":                   `{size: 1, gone: 1, m: {dropped: 5}, l: [{name: a, v: 1}, {name: new, v: 1}]}`,
		".m.theirs":            declared,
		".theirs":              declared,
		".l[0].v":              `{size: 1, gone: 1, l: [{name: a, v: 5}, {name: new, v: 1}]}`,
		".l[*].extra":          `{size: 1, gone: 1, l: [{name: a, v: 1, extra: 5}, {name: new, v: 1}]}`,
		`.l[?(@.name=="new")]`: `{size: 1, gone: 1, l: [{name: a, v: 1}]}`,
		`.l[?(@.name=="a")].*`: `{size: 1, gone: 1, l: [{name: a, v: 5, extra: 5}, {name: new, v: 1}]}`,
	} {
		content := parse(t, declared)
		MustParsePath(text).CopyLive(parse(t, live), parse(t, `{m: {dropped: 5}}`), content)
		require.Equal(t, parse(t, want), content, text)
	}
	content := parse(t, declared)
	MustParsePath(`.l[?(@.name!="a")].v`).Remove(content)
	require.Equal(t, parse(t, `{size: 1, gone: 1, l: [{name: a, v: 1}, {name: new}]}`), content)
}
