package explain

import (
	"context"
	"errors"
	"io"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/kubetest"
)

func TestHide(t *testing.T) {
	declared := kubetest.Object(t, "ConfigMap/n/a data: {k: declared-value}")
	live := kubetest.Object(t, "ConfigMap/n/a data: {k: live-value}")
	for name, test := range map[string]struct {
		object     Object
		showValues bool
		shown      []string
	}{
		"a declared object":        {Object{Declared: declared, Live: live}, false, []string{"live-value"}},
		"an undeclared object":     {Object{Live: live}, false, []string{"declared-value"}},
		"but not sensitive values": {Object{Live: live, Sensitive: true}, true, []string{"declared-value"}},
		"values may be shown": {
			Object{Declared: declared, Live: live},
			true,
			[]string{"declared-value", "live-value"},
		},
	} {
		r := Redactor{ShowValues: test.showValues}
		r.Secrets = append(r.Secrets, kubetest.Object(t, "Secret/n/b stringData: {k: secret-value}"))
		words := strings.Fields(r.Hide(test.object, "declared-value live-value secret-value"))
		shown := slices.DeleteFunc(words, func(word string) bool { return !strings.HasSuffix(word, "-value") })
		require.Equal(t, test.shown, shown, name)
	}
}

func TestErrorNamesTheObject(t *testing.T) {
	pod := kubetest.Object(t, "Pod/n/a spec: {containers: [{name: a, resources: {limits: {memory: 1GB}}}]}")
	o := Object{ID: object.IDOf(pod), Origin: "a.yaml:1", Declared: pod}
	const name = "Pod/n/a (a.yaml:1): "
	for err, want := range map[error]string{
		errors.New("it exists"):  name + "it exists",
		context.DeadlineExceeded: name + "timed out: context deadline exceeded",
		context.Canceled:         name + "interrupted",
		Final(io.EOF):            "EOF",
		Refusal(io.EOF):          "EOF",
	} {
		require.EqualError(t, new(Redactor).Error(o, err), want)
	}
	err := new(Redactor).Error(o, apierrors.NewBadRequest("quantities must match the regular expression"))
	require.Regexp(t, `not a quantity such as 512Mi or 250m: .*limits\.memory`, err.Error())
}

func TestErrorQuotesARejectedValueOnlyOnRequest(t *testing.T) {
	rejection := apierrors.NewInvalid(object.Pod, "a", field.ErrorList{field.Invalid(field.NewPath("f"), "xyz", "bad")})
	require.NotContains(t, new(Redactor).Error(Object{}, rejection).Error(), "xyz")
	showing := &Redactor{ShowValues: true}
	require.Contains(t, showing.Error(Object{}, rejection).Error(), "xyz")
	require.NotContains(t, showing.Error(Object{Sensitive: true}, rejection).Error(), "xyz")
}

func TestErrorUnwrapsOnlyToATransportError(t *testing.T) {
	require.ErrorIs(t, new(Redactor).Error(Object{}, &url.Error{Err: io.EOF}), io.EOF)
	require.NotErrorAs(t, new(Redactor).Error(Object{}, apierrors.NewBadRequest("")), new(*apierrors.StatusError))
}

func TestIsRefusal(t *testing.T) {
	require.True(t, IsRefusal(Refusal(io.EOF)))
	require.True(t, IsRefusal(errors.Join(io.EOF, &deletion.DataLossError{})))
	require.False(t, IsRefusal(Final(io.EOF)))
}

func TestStopReason(t *testing.T) {
	expired, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	require.Equal(t, "timed out", StopReason(expired))
	interrupted, interrupt := context.WithCancel(t.Context())
	interrupt()
	require.Equal(t, "interrupted", StopReason(interrupted))
}

func TestShownValuesStayVisible(t *testing.T) {
	declared := kubetest.Object(t,
		"Pod/n/a spec: {args: [chart-word, chart-word-and-more, word, from-secret, user-value], priority: -7}")
	secret := kubetest.Object(t, "Secret/n/b stringData: {k: from-secret}")
	rejection := apierrors.NewInvalid(object.Pod, "a", field.ErrorList{
		field.Invalid(field.NewPath("a"), "chart-word", "bad"),
		field.Invalid(field.NewPath("b"), -7, "bad"),
		field.Invalid(field.NewPath("c"), []string{"chart-word", "xyz"}, "bad"),
		field.Invalid(field.NewPath("d"), "from-secret", "bad"),
	})
	for _, sensitive := range []bool{false, true} {
		o := Object{ID: object.IDOf(declared), Declared: declared, Live: declared, Sensitive: sensitive}
		o.Shown = func() []string { return []string{"chart-word", "from-secret", "-7"} }
		var r Redactor
		r.Secrets = append(r.Secrets, secret)
		if sensitive {
			r.Secrets = append(r.Secrets, declared)
		}
		require.Equal(t, "chart-word (hidden) (hidden) (hidden) (hidden)",
			r.Hide(o, "chart-word chart-word-and-more word from-secret user-value"))
		require.EqualError(t, r.Error(o, rejection), `Pod/n/a: a: Invalid value: "chart-word": bad; `+
			"b: Invalid value: -7: bad; c: Invalid value (hidden): bad; d: Invalid value (hidden): bad")
	}
}

func TestShownIsNotAskedInVain(t *testing.T) {
	for text, want := range map[string]string{
		"ConfigMap/n/a data: {k: other}":      "hunter2",
		"Secret/n/a stringData: {k: hunter2}": "(hidden)",
	} {
		u := kubetest.Object(t, text)
		o := Object{ID: object.IDOf(u), Declared: u, Sensitive: u.GetKind() == "Secret"}
		o.Shown = func() []string { panic("Shown was called") }
		require.Equal(t, want, new(Redactor).Hide(o, "hunter2"))
	}
}
