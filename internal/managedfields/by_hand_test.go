package managedfields

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestHasInteractiveWriter(t *testing.T) {
	for header, want := range map[string]bool{
		"manager: kubectl-edit":                true,
		"manager: Mozilla":                     true,
		"manager: oc":                          true,
		"manager: ocs-operator":                false,
		"manager: dashboard-operator":          false,
		"manager: helm":                        false,
		"manager: kubectl, subresource: scale": false,
	} {
		assert.Equal(t, want, HasInteractiveWriter(managedBy(entry(t, header, "{}"))), header)
	}
}

func TestAddedByHandKeepsAMapWithUnownedKeys(t *testing.T) {
	for content, want := range map[string]string{"{a: 1}": ".m\n.m.a", "{a: 1, byWebhook: 1}": ".m.a"} {
		live := managedBy(entry(t, "manager: kubectl", "{f:m: {.: {}, f:a: {}}}"))
		live.Object["m"] = parse(t, content)
		assert.Equal(t, want, AddedByHand(live, live.Object).String(), content)
	}
}
