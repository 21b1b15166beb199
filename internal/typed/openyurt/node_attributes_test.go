package openyurt

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

var siteAttributes = NodeAttributes{
	Labels:      map[string]string{"site": "a"},
	Annotations: map[string]string{"note": "a"},
	Taints:      []corev1.Taint{{Key: "edge", Effect: "NoSchedule"}},
}

const (
	edgeTaint = "{key: edge, effect: NoSchedule}"
	ownTaint  = "{key: own, effect: NoSchedule}"
)

// member returns a node that has the annotation "note". If copied is not nil, the controller has recorded it.
func member(copied *NodeAttributes, labels, taints string) *unstructured.Unstructured {
	u := node("n1", labels)
	u.Object["spec"] = ParseYAML("taints: [" + taints + "]")
	annotations := map[string]string{"note": "a"}
	if copied != nil {
		annotations[copiedAnnotation] = string(encode(copied))
	}
	u.SetAnnotations(annotations)
	return u
}

func TestAttributesArePendingOrLost(t *testing.T) {
	for name, tc := range map[string]struct {
		node    *unstructured.Unstructured
		pending bool
		lost    []string
	}{
		"just joined":            {node: member(nil, "", ""), pending: true},
		"present but unrecorded": {node: member(nil, "site: a", edgeTaint)},
		"older record":           {node: member(&NodeAttributes{}, "site: a", edgeTaint), pending: true},
		"copied":                 {node: member(&siteAttributes, "site: a", edgeTaint)},
		"removed":                {node: member(&siteAttributes, "", ""), lost: []string{"label site", "taint edge"}},
		"label changed":          {node: member(&siteAttributes, "site: b", edgeTaint), lost: []string{"label site"}},
		"taint has another effect": {
			node: member(&siteAttributes, "site: a", "{key: edge, effect: NoExecute}"),
			lost: []string{"taint edge"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			require.Equal(t, tc.pending, siteAttributes.arePendingOn(tc.node))
			require.Equal(t, tc.lost, siteAttributes.lostBy(tc.node).describe())
			require.Equal(t, tc.lost == nil, siteAttributes.restorePatch(tc.node) == nil)
		})
	}
}

func TestRestorePatchKeepsOtherTaints(t *testing.T) {
	requireYAML(t,
		"{metadata: {labels: {site: a}, annotations: {}}, spec: {taints: ["+ownTaint+", "+edgeTaint+"]}}",
		siteAttributes.restorePatch(member(&siteAttributes, "", ownTaint)))
}

func TestLeavePatch(t *testing.T) {
	const bothTaints = edgeTaint + ", " + ownTaint
	for name, tc := range map[string]struct {
		node        *unstructured.Unstructured
		fallback    NodeAttributes
		removedSite string
	}{
		"uses the node's record": {node: member(&siteAttributes, "site: a", bothTaints), removedSite: "site: null"},
		"keeps a changed label":  {node: member(&siteAttributes, "site: b", bothTaints)},
		"uses the fallback": {
			node:        member(nil, "site: a", bothTaints),
			fallback:    siteAttributes,
			removedSite: "site: null",
		},
	} {
		t.Run(name, func(t *testing.T) {
			want := fmt.Sprintf(`{spec: {taints: [%s]},
				metadata: {labels: {%s: null, %s: null, %s}, annotations: {note: null, %s: null}}}`,
				ownTaint, poolLabel, desiredPoolLabel, tc.removedSite, copiedAnnotation)
			requireYAML(t, want, leavePatch(tc.node, tc.fallback))
		})
	}
}
