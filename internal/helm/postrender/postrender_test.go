package postrender

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"helm.sh/helm/v3/pkg/release"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/patch"
)

const (
	settings = "---\n# Source: app/templates/a.yaml\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a}} # as is\n"
	secret   = "---\n# Source: app/templates/s.yaml\n" +
		"{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {key: aHVudGVyMg==}}\n"
	hook = "{apiVersion: batch/v1, kind: Job, metadata: {generateName: h-, annotations: {helm.sh/hook: pre-install}}}"
)

func run(ctx context.Context, steps Steps, manifest string) (*release.Release, error) {
	revision := &release.Release{Manifest: manifest, Hooks: []*release.Hook{{Manifest: hook}}}
	secrets := func() []string { return []string{"from-values"} }
	return revision, steps.New(ctx, "shop", secrets).Revision(revision)
}

func patching(kind, text string) Steps {
	return Steps{Patches: []patch.Patch{{Target: patch.Target{"kind": kind}, Text: text}}}
}

func shell(script string, args ...string) *Program {
	return &Program{Path: "sh", Args: append([]string{"-c", script}, args...)}
}

func TestOnlyPatchedDocumentsAreRewritten(t *testing.T) {
	revision, err := run(t.Context(), patching("Secret", "type: a"), settings+secret)
	require.NoError(t, err)
	require.Equal(t, settings+"---\n# Source: app/templates/s.yaml\n"+
		"apiVersion: v1\ndata:\n  key: aHVudGVyMg==\nkind: Secret\nmetadata:\n  name: s\ntype: a\n", revision.Manifest)
	require.Equal(t, hook, revision.Hooks[0].Manifest)
}

func TestPatchesReachHooksAndListItems(t *testing.T) {
	const list = "---\n{apiVersion: v1, kind: List, items: [{kind: Job, metadata: {name: j}}, {kind: Pod}]}\n"
	revision, err := run(t.Context(), patching("Job", "[{op: add, path: /spec, value: {}}]"), list)
	require.NoError(t, err)
	require.Equal(t, "---\nkind: Job\nmetadata:\n  name: j\nspec: {}\n---\nkind: Pod\n", revision.Manifest)
	require.Contains(t, revision.Hooks[0].Manifest, "spec: {}")

	revision, err = run(t.Context(), patching("Job|Secret", "$patch: delete"), settings+secret)
	require.NoError(t, err)
	require.Equal(t, settings, revision.Manifest)
	require.Empty(t, revision.Hooks)
}

func TestDeepDocumentIsNotRewritten(t *testing.T) {
	nested := strings.Repeat("[", object.MaxDepth) + strings.Repeat("]", object.MaxDepth)
	_, err := run(t.Context(), patching("A", "[{op: add, path: /b, value: c}]"), "{kind: A, a: "+nested+"}")
	require.ErrorIs(t, err, object.ErrTooDeep)
}

func TestProgramRunsBeforePatches(t *testing.T) {
	steps := patching("Renamed", "$patch: delete")
	steps.Program = shell(`sed "s/Secret/$0/"`, "Renamed")
	revision, err := run(t.Context(), steps, settings+secret)
	require.NoError(t, err)
	require.Equal(t, settings, revision.Manifest)
}

func TestErrorsNameTheArgumentAndRepeatNoSecret(t *testing.T) {
	const weight = "metadata: {annotations: {helm.sh/hook-weight: '1'}}"
	talkative := shell("echo hunter2 from-values s3cr3t >&2; false", "--token=s3cr3t")
	for want, steps := range map[string]Steps{
		"patches: patches[0] matches no object":                   patching("Pod", "a: b"),
		"patches: a patch changes the helm.sh/hook annotations":   patching("Job", weight),
		"postrender: ./absent cannot be started: no such file":    {Program: &Program{Path: "./absent"}},
		"postrender: sh failed (exit status 3): ---":              {Program: shell("cat >&2; exit 3")},
		"failed (exit status 1): (hidden) (hidden) (hidden)":      {Program: talkative},
		"the output of sh: it has no objects":                     {Program: shell("true")},
		"the output of sh: a document is not a Kubernetes object": {Program: shell("echo hunter2; echo ---; cat")},
		"the output of sh: it is not UTF-8 text":                  {Program: shell(`printf '\377\376a\0'`)},
		"a post-renderer cannot add a hook":                       {Program: shell(`echo "$0"`, hook)},
	} {
		_, err := run(t.Context(), steps, secret)
		require.ErrorContains(t, err, want)
		require.NotRegexp(t, "hunter2|aHVudGVy", err.Error())
		require.Equal(t, steps.Program != nil, IsProgramError(err))
	}
}

func TestOutputIsNeverReadInPart(t *testing.T) {
	for name, script := range map[string]string{
		"a stream of JSON": `echo '{"kind": "A"}'; echo '{"kind": "B"}'`,
		"CR line endings":  `printf 'kind: A\r---\rkind: B\r'`,
		"an end marker":    `printf 'kind: A\n...\nkind: B\n'`,
	} {
		_, err := run(t.Context(), Steps{Program: shell(script)}, "")
		require.ErrorContains(t, err, "are not separated by a line of ---", name)
	}
	_, err := run(t.Context(), Steps{Program: shell(`printf 'kind: A\r\n...\r\n--- # B\r\nkind: B\r\n'`)}, "")
	require.NoError(t, err)
}

func TestProgramIsStopped(t *testing.T) {
	_, err := run(t.Context(), Steps{Program: &Program{Path: "yes"}}, settings)
	require.ErrorIs(t, err, object.ErrTooLarge)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = run(ctx, Steps{Program: shell("cat")}, settings)
	require.ErrorIs(t, err, context.Canceled)
}

func TestCouldRender(t *testing.T) {
	revision := func(documents string) *release.Release {
		return &release.Release{Manifest: strings.ReplaceAll(documents, ";", "\n---\n")}
	}
	a := revision("{kind: A, list: [x, random1]};{kind: B}")
	b := revision("{kind: A, list: [x, random2]};{kind: B}")
	for installed, want := range map[string]bool{
		"{kind: A, list: [x, random3]};kind: B # a comment": true,
		"{kind: B};{kind: A, list: [x, random3]}":           true,
		"{kind: A, list: [z, random3]};{kind: B}":           false,
		"{kind: A, list: [x, random3, z]};{kind: B}":        false,
		"{kind: A, list: [x, random3], more: 1};{kind: B}":  false,
		"{kind: A};{kind: B}":                               false,
		"{kind: A, list: [x, random3]}":                     false,
	} {
		require.Equal(t, want, CouldRender(revision(installed), a, b), installed)
	}

	job := func(name, spec string) *release.Release {
		return revision("{kind: Job, metadata: {name: " + name + "}, spec: " + spec + "};{kind: B}")
	}
	require.True(t, CouldRender(job("random3", "x"), job("random1", "x"), job("random2", "x")))
	require.False(t, CouldRender(job("random3", "z"), job("random1", "x"), job("random2", "x")))
}
