package openyurt

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/readiness"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

func edgePool(name string, nodes ...string) *Pool {
	return &Pool{Meta: typed.Meta{Name: name}, Type: EdgePool, Nodes: nodes}
}

func TestPoolBuildsInTheStorageVersion(t *testing.T) {
	pool := edgePool("east")
	pool.NodeAttributes = siteAttributes
	for version, want := range map[poolAPIVersion]string{
		"":           "v1beta2",
		poolV1alpha1: "v1alpha1",
		poolV1beta1:  "v1beta1",
		poolV1beta2:  "v1beta2",
	} {
		desired, err := pool.Build(PoolFacts{version: version})
		require.NoError(t, err)
		built := desired.Objects[0].Object
		require.Equal(t, group+"/"+want, built.GetAPIVersion())
		require.Equal(t, object.IDOf(built), desired.Main)
		requireYAML(t, "{type: Edge, labels: {site: a}, annotations: {note: a}, taints: ["+edgeTaint+"]}",
			built.Object["spec"])
	}
}

func TestOnlyAPoolWithNodesSkipsTaint(t *testing.T) {
	for want, pool := range map[bool]*Pool{true: edgePool("east", "n1"), false: edgePool("east")} {
		desired, err := pool.Build(PoolFacts{})
		require.NoError(t, err)
		require.Equal(t, want, desired.Objects[0].SkipTaint)
	}
}

func TestEdgeWorkerLabelIsBuiltAndImported(t *testing.T) {
	for poolType, want := range map[string]string{EdgePool: "true", CloudPool: "false"} {
		pool := edgePool("east", "n1")
		pool.Type = poolType
		pool.NodeAttributes = siteAttributes
		pool.LabelEdgeWorkers = true
		desired, err := pool.Build(PoolFacts{version: poolV1alpha1})
		require.NoError(t, err)
		live := desired.Objects[0].Object
		require.Equal(t, map[string]string{"site": "a", edgeWorkerLabel: want}, attributesOf(live).Labels)

		live.Object["status"] = ParseYAML("nodes: [n1]")
		require.Equal(t, pool, poolFrom(pool.Meta, live))
	}
}

func TestPoolRejectsOverridesOfItsName(t *testing.T) {
	pool := edgePool("east")
	pool.Overrides = ParseYAML("metadata: {name: west}")
	_, err := pool.Build(PoolFacts{})
	argumentErr, ok := errors.AsType[*engine.ArgumentError](err)
	require.True(t, ok, err)
	require.Equal(t, "overrides", argumentErr.Argument)
}

func TestMembershipLabelsAreRejected(t *testing.T) {
	for _, key := range []string{poolLabel, desiredPoolLabel} {
		pool := edgePool("east")
		pool.NodeAttributes.Labels = map[string]string{key: "west"}
		require.ErrorContains(t, pool.Validate(&typed.Scope{}), "node_labels: the label "+key+" decides which pool")
	}
}

func TestTwoPoolsCannotListOneNode(t *testing.T) {
	scope := &typed.Scope{Engine: engine.New(nil, engine.Operators{})}
	require.NoError(t, edgePool("east", "n1").Validate(scope))
	require.NoError(t, edgePool("east", "n1").Validate(scope), "a pool is validated for both plan and apply")
	require.NoError(t, edgePool("west", "n2").Validate(scope))
	require.ErrorContains(t, edgePool("west", "n1").Validate(scope), "another pool in this configuration lists n1 too")
}

func TestCheckSupported(t *testing.T) {
	const (
		setsLabel   = "OpenYurt 1.7 sets openyurt.io/is-edge-worker itself"
		undeletable = "does not allow the pool default-nodepool to be deleted"
	)
	byFlag := &Pool{LabelEdgeWorkers: true}
	byLabel := &Pool{NodeAttributes: NodeAttributes{Labels: map[string]string{edgeWorkerLabel: "true"}}}
	defaultPool := edgePool("default-nodepool")
	use := engine.Policy{IfExists: ownership.IfExistsUse}
	for name, tc := range map[string]struct {
		pool    *Pool
		version poolAPIVersion
		policy  engine.Policy
		want    string
	}{
		"edge_worker_label on 1.6": {pool: byFlag, version: poolV1beta1},
		"edge_worker_label on 1.7": {pool: byFlag, version: poolV1beta2, want: setsLabel},
		"node_labels on 1.7":       {pool: byLabel, version: poolV1beta2, want: setsLabel},
		"default pool":             {pool: defaultPool, version: poolV1alpha1, want: undeletable},
		"default pool, kept":       {pool: defaultPool, version: poolV1alpha1, policy: engine.Policy{Keep: true}},
		"default pool, used":       {pool: defaultPool, version: poolV1alpha1, policy: use},
		"default pool on 1.6":      {pool: defaultPool, version: poolV1beta1},
	} {
		t.Run(name, func(t *testing.T) { requireError(t, tc.want, tc.pool.checkSupported(tc.version, tc.policy)) })
	}
}

func TestCheckMembership(t *testing.T) {
	const cannotLeave = "cannot take n1 out of a pool"
	free := nodeList{node("n1", "")}
	inWest := nodeList{node("n1", poolLabel+": west")}
	for name, tc := range map[string]struct {
		version poolAPIVersion
		changes membershipDiff
		want    string
	}{
		"missing nodes":  {poolV1alpha1, membershipDiff{missing: []string{"n1", "n2"}}, "there is no node n1, n2"},
		"leaving on 1.3": {poolV1alpha1, membershipDiff{leaving: inWest}, ""},
		"joining on 1.6": {poolV1beta1, membershipDiff{joining: free}, ""},
		"leaving on 1.6": {poolV1beta1, membershipDiff{leaving: inWest}, cannotLeave},
		"moving on 1.6":  {poolV1beta1, membershipDiff{joining: inWest}, cannotLeave},
		"leaving on 1.7": {poolV1beta2, membershipDiff{leaving: inWest}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			err := edgePool("east").checkMembership(&typed.Scope{}, PoolFacts{version: tc.version}, tc.changes)
			requireError(t, tc.want, err)
			require.Equal(t, tc.changes.missing != nil, typed.IsNotYet(err))
		})
	}
}

func TestConversionWarnings(t *testing.T) {
	ordinary := nodeList{node("n1", "")}
	freeWorker := nodeList{node("n1", edgeWorkerLabel+": 'true'")}
	pooledWorker := nodeList{node("n1", edgeWorkerLabel+": 'true', "+poolLabel+": west")}
	for name, tc := range map[string]struct {
		poolType string
		changes  membershipDiff
		want     string
	}{
		"a node joins an Edge pool": {EdgePool, membershipDiff{joining: ordinary}, "Joining restarts containers"},
		"a node joins a Cloud pool": {CloudPool, membershipDiff{joining: ordinary}, ""},
		"an edge worker joins":      {EdgePool, membershipDiff{joining: freeWorker}, ""},
		"an edge worker moves":      {EdgePool, membershipDiff{joining: pooledWorker}, "Leaving restarts containers"},
		"an edge worker leaves":     {EdgePool, membershipDiff{leaving: pooledWorker}, "Leaving restarts containers"},
	} {
		t.Run(name, func(t *testing.T) {
			var summaries []string
			for _, warning := range (&Pool{Type: tc.poolType}).conversionWarnings(tc.changes) {
				summaries = append(summaries, warning.Summary)
				require.Contains(t, warning.Detail, "n1")
			}
			require.Equal(t, tc.want, strings.Join(summaries, ", "))
		})
	}
}

func TestMembershipFindings(t *testing.T) {
	changes := membershipDiff{
		missing: []string{"n4"},
		joining: nodeList{node("n3", "")},
		leaving: nodeList{node("n2", "")},
		staying: nodeList{member(&siteAttributes, "", edgeTaint)},
	}
	require.Equal(t, []string{
		"Node/n4: missing",
		"Node/n3: not in the pool",
		"Node/n2: in the pool, but not in nodes",
		"Node/n1: lost the pool's label site",
	}, texts(changes.findings(siteAttributes)))
}

func TestOnlyV1alpha1JoinsByTheDesiredLabel(t *testing.T) {
	asking := node("n1", desiredPoolLabel+": east")
	require.True(t, poolV1alpha1.inPool("east")(asking))
	require.False(t, poolV1beta2.inPool("east")(asking))
	require.Equal(t, desiredPoolLabel+"=east", poolV1alpha1.memberSelector("east"))
	require.Equal(t, poolLabel+"=east", poolV1beta1.memberSelector("east"))
}

func TestPoolIsReadyOnceItsStatusListsTheMembers(t *testing.T) {
	members := []string{"n1", "n2"}
	rule := edgePool("east", members...).statusLists(members)
	require.Equal(t, readiness.Done, rule(parseObject("status: {nodes: [n2, n1]}")))
	require.Contains(t, rule(parseObject("status: {nodes: [n1]}")).Reason, "lists the nodes [n1], not [n1 n2]")

	noStatus := parseObject("{}")
	require.Equal(t, readiness.Done, (&Pool{Nodes: []string{}}).statusLists(nil)(noStatus))
	require.Equal(t, readiness.Done, (&Pool{}).statusLists(members)(noStatus), "membership is left to others")
}

func TestNodeIsReadyOnceItHasTheAttributesOrHasLeft(t *testing.T) {
	rule := hasAttributes(poolV1beta2.inPool("east"), siteAttributes)
	require.Contains(t, rule(member(nil, poolLabel+": east", "")).Reason, "does not have the pool's labels")
	require.Equal(t, readiness.Done, rule(member(&siteAttributes, poolLabel+": east", "")))
	require.Equal(t, readiness.Done, rule(member(nil, poolLabel+": west", "")))
}

func TestPoolStatus(t *testing.T) {
	live := parseObject("status: {readyNodeNum: 2, unreadyNodeNum: 1}")
	status, findings, err := edgePool("east").Observe(t.Context(), &typed.Scope{}, live)
	require.NoError(t, err)
	require.Empty(t, findings)
	require.Equal(t, PoolStatus{ReadyNodes: 2, NotReadyNodes: 1}, status)
}
