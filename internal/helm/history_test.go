package helm

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/inventory"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
)

// historyFrom builds a history from words of the form "status" or "status:owner", starting at revision 1.
func historyFrom(text string) (h history) {
	for i, word := range strings.Fields(text) {
		status, owner, _ := strings.Cut(word, ":")
		h = append(h, entry{number: i + 1, status: status, owner: owner})
	}
	return h
}

func numbersOf(h history) (numbers []int) {
	for _, e := range h {
		numbers = append(numbers, e.number)
	}
	return numbers
}

func TestHistoryIsReadFromLabels(t *testing.T) {
	secret := func(number int, status string) *unstructured.Unstructured {
		u := &unstructured.Unstructured{}
		u.SetLabels(map[string]string{
			"version":       strconv.Itoa(number),
			statusLabel:     status,
			ownership.Label: "us",
			createLabel:     "9",
			sourceLabel:     sourceHash("us", "digest", 9),
		})
		return u
	}
	h := historyOf([]*unstructured.Unstructured{secret(9, "deployed")})
	require.True(t, h.latest().isCreate)
	require.True(t, h.isCurrent("us", "digest"))
	require.False(t, h.isCurrent("us", "other"))
	require.False(t, h.isCurrent("them", "digest"))
	require.False(t, historyOf([]*unstructured.Unstructured{secret(9, "failed")}).isCurrent("us", "digest"))

	// The helm CLI copies the labels to the next revision.
	h = historyOf([]*unstructured.Unstructured{secret(10, "deployed"), secret(9, "superseded")})
	require.Equal(t, []int{9, 10}, numbersOf(h))
	require.False(t, h.latest().isCreate)
	require.False(t, h.isCurrent("us", "digest"))
}

func TestHistoryClassification(t *testing.T) {
	for text, want := range map[string]struct {
		exists, wasDeployed, isLocked bool
		live                          []int
	}{
		"":                             {},
		"superseded uninstalled":       {},
		"deployed":                     {exists: true, wasDeployed: true, live: []int{1}},
		"failed failed":                {exists: true, live: []int{1, 2}},
		"superseded deployed failed":   {exists: true, wasDeployed: true, live: []int{2, 3}},
		"superseded superseded failed": {exists: true, wasDeployed: true, live: []int{2, 3}},
		"deployed superseded failed":   {exists: true, wasDeployed: true, live: []int{1, 2, 3}},
		"pending-install":              {exists: true, isLocked: true, live: []int{1}},
		"deployed pending-upgrade":     {exists: true, wasDeployed: true, isLocked: true, live: []int{1, 2}},
		"uninstalling":                 {exists: true, wasDeployed: true, isLocked: true, live: []int{1}},
	} {
		h := historyFrom(text)
		require.Equal(t, want.exists, h.exists(), text)
		require.Equal(t, want.wasDeployed, h.wasDeployed(), text)
		require.Equal(t, want.isLocked, isInProgress(h.latest().status), text)
		require.Equal(t, want.live, numbersOf(h.live()), text)
	}
}

func TestDescribeChange(t *testing.T) {
	ours := inventory.Inventory{Owner: "us"}
	for _, test := range []struct {
		history string
		inv     inventory.Inventory
		want    string
	}{
		{"", ours, "missing"},
		{"uninstalled:us", ours, "missing"},
		{"deployed", ours, "replaced by a release that is not this resource's"},
		{"superseded:us deployed:them", ours, "taken over by another resource, with id them"},
		{"deployed:us failed:us", ours, "revision 2 is failed"},
		{"superseded:us deployed", ours, "upgraded or rolled back outside this resource, to revision 2"},
		{"superseded:us deployed:us", inventory.Inventory{Owner: "us", Unfinished: true}, ""},
		{"deployed", inventory.Inventory{Owner: "us", Predecessor: ownerHelm}, ""},
		{"deployed:them", inventory.Inventory{Owner: "us", Predecessor: "them"}, ""},
	} {
		require.Equal(t, test.want, historyFrom(test.history).describeChange(test.inv), test.history)
	}
}
