package inventory

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/engine/deletion"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine/ownership"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

var (
	configMap = object.ID{Kind: "ConfigMap", Namespace: "n", Name: "a"}
	volume    = object.ID{Kind: "PersistentVolume", Name: "a"}
)

func with(record Record) Inventory {
	return Inventory{Owner: "us", Records: map[object.ID]Record{configMap: record}}
}

func TestEncodingKeepsAllButTheTransientFields(t *testing.T) {
	inv := with(Record{Mode: Shared, UID: "1", Release: new(""), PVCTemplates: []string{"data"}})
	inv.Move = &Move{Object: &configMap}
	inv.FromFailedCreate = true
	data, err := inv.Encode()
	require.NoError(t, err)

	decoded, err := Decode("from state", data)
	require.NoError(t, err)
	inv.Owner = "from state"
	inv.FromFailedCreate = false
	require.Equal(t, inv, decoded)
}

func TestDecodeRejects(t *testing.T) {
	for data, want := range map[string]string{
		`{`:            "unexpected end of JSON input",
		`{"format":2}`: "Upgrade the provider",
		`{"format":1,"gzip":"bm90IGEgZ3ppcCBzdHJlYW0="}`: "gzip: invalid header",
	} {
		_, err := Decode("us", []byte(data))
		require.ErrorContains(t, err, want)
	}
}

func TestFromNamesKnowsScopeAndData(t *testing.T) {
	inv := FromNames("us", []object.ID{volume, configMap}, deletion.DataKinds{})
	require.Equal(t, map[object.ID]Record{configMap: {Namespaced: true}, volume: {HoldsData: true}}, inv.Records)
	require.Equal(t, []object.ID{configMap, volume}, inv.IDs())
}

func TestCloneIsIndependent(t *testing.T) {
	var original Inventory
	first := original.Clone()
	first.Records[configMap] = Record{}
	delete(first.Clone().Records, configMap)
	require.Empty(t, original.Records)
	require.Len(t, first.Records, 1)
}

func TestOwnerIsAssignedOnce(t *testing.T) {
	var inv Inventory
	require.True(t, inv.EnsureOwner())
	owner := inv.Owner
	require.True(t, ownership.IsID(owner))
	require.False(t, inv.EnsureOwner())
	require.Equal(t, owner, inv.Owner)
}

func TestFinishApply(t *testing.T) {
	failure := errors.New("rejected")
	imported := with(Record{Imported: true})
	imported.Predecessor = "them"
	for name, test := range map[string]struct {
		prior Inventory
		err   error
		want  Inventory
	}{
		"success after an import": {imported, nil, Inventory{}},
		"failure":                 {with(Record{}), failure, Inventory{Unfinished: true}},
		"a second such failure":   {Inventory{Importing: true}, failure, Inventory{Unfinished: true, Importing: true}},
		"failure after an import": {
			imported,
			failure,
			Inventory{Unfinished: true, Importing: true, Predecessor: "them"},
		},
	} {
		inv := Inventory{Unfinished: true, Unverified: true, Predecessor: "old", Drifted: []object.ID{configMap}}
		inv.FinishApply(test.prior, test.err)
		require.Equal(t, test.want, inv, name)
	}
}

func TestOnlyOwnedObjectsCountAsData(t *testing.T) {
	ids := []object.ID{configMap}
	require.Equal(t, ids, with(Record{HoldsData: true}).HoldingData(ids))
	require.Empty(t, with(Record{HoldsData: true, Mode: Patched}).HoldingData(ids))
	require.Empty(t, with(Record{}).HoldingData(ids))
}

func TestIsConfirmed(t *testing.T) {
	require.True(t, with(Record{Digest: "hash"}).IsConfirmed())
	require.False(t, with(Record{}).IsConfirmed())
}

func TestOwnsAnObjectWithoutALabel(t *testing.T) {
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(configMap.GroupKind().WithVersion("v1"))
	live.SetNamespace(configMap.Namespace)
	live.SetName(configMap.Name)
	live.SetUID("1")
	for name, test := range map[string]struct {
		inventory Inventory
		want      bool
	}{
		"recorded":               {with(Record{UID: "1"}), true},
		"not recorded":           {Inventory{}, false},
		"another UID":            {with(Record{UID: "2"}), false},
		"patched":                {with(Record{UID: "1", Mode: Patched}), false},
		"moved without a UID":    {FromMove(configMap, "", nil, deletion.DataKinds{}), true},
		"moved with another UID": {FromMove(configMap, "2", nil, deletion.DataKinds{}), false},
	} {
		require.Equal(t, test.want, test.inventory.Owns(live), name)
	}
}

func TestMoveIsAnImportOnAnUnconfirmedCluster(t *testing.T) {
	inv := FromMove(configMap, "1", []string{"Terraform"}, deletion.DataKinds{})
	require.True(t, inv.IsImported())
	require.True(t, inv.WasMoved(configMap))
	require.False(t, inv.WasMoved(volume))
	require.True(t, inv.ClusterUnconfirmed())

	inv.Move = &Move{ClusterConfirmed: true}
	require.False(t, inv.ClusterUnconfirmed())
	require.False(t, inv.WasMoved(configMap))
	require.False(t, Inventory{}.ClusterUnconfirmed())
}
