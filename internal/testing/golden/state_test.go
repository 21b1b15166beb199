package golden

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/stretchr/testify/require"
)

// stateCase is a file in testdata/states: what the last release left after an apply on a real API server.
type stateCase struct {
	Type       string          `json:"type"`
	Config     fields          `json:"config"`
	Attributes json.RawMessage `json:"attributes"`
	Identity   fields          `json:"identity"`
	Private    []byte          `json:"private"`
	// Cluster holds the live objects, with their managed fields.
	Cluster []fields `json:"cluster"`
}

func (c stateCase) open(t *testing.T) *resource {
	t.Helper()
	// A refresh does not compare an object whose version is the recorded one.
	for _, object := range c.Cluster {
		at(object, "metadata")["resourceVersion"] = "100000"
	}
	r := configured(t, newAPIServer(t, c.Cluster).providerBlock()).resource(c.Type, c.Config)
	r.load(c.Attributes)
	r.private = c.Private
	return r
}

func (c stateCase) live(t *testing.T, kind, name string) fields {
	t.Helper()
	i := slices.IndexFunc(c.Cluster, func(object fields) bool {
		return object["kind"] == kind && at(object, "metadata")["name"] == name
	})
	require.GreaterOrEqual(t, i, 0, "the case has no %s/%s", kind, name)
	return c.Cluster[i]
}

// A Secret keeps its revision only while its salted digest is the one in the inventory.
func TestStatePlansNoChange(t *testing.T) {
	eachCase(t, "states", func(t *testing.T, c stateCase) {
		r := c.open(t)
		requireSame(t, r.attributes(), r.plan())
	})
}

// No drift means that the marks, the salted baselines and a revision's source label are all still recognised.
func TestStateRefreshesWithoutDrift(t *testing.T) {
	eachCase(t, "states", func(t *testing.T, c stateCase) {
		r := c.open(t)
		before := r.attributes()
		require.Empty(t, r.refresh())
		for _, name := range []string{"id", "objects", "source_digest", "results", "sensitive_results"} {
			require.Equal(t, before[name], r.attributes()[name], name)
		}
		requireSame(t, r.attributes(), r.plan())
		requireSame(t, c.Identity, only(c.Identity, identityOf(r)))

		pinned := inventoryIn(t, c.Private)
		require.NotEmpty(t, pinned["records"])
		for _, record := range at(pinned, "records") {
			delete(record.(fields), "resourceVersion")
		}
		requireSame(t, pinned, only(pinned, inventoryIn(t, r.private)))
	})
}

func identityOf(r *resource) any {
	schemas, err := r.server.GetResourceIdentitySchemas(r.t.Context(), &tfprotov6.GetResourceIdentitySchemasRequest{})
	require.NoError(r.t, err)
	identity, err := r.identity.IdentityData.Unmarshal(schemas.IdentitySchemas[r.typeName].ValueType())
	require.NoError(r.t, err)
	return fromTerraform(r.t, identity)
}

// inventoryIn decodes format 1 without the product's code.
func inventoryIn(t *testing.T, private []byte) fields {
	t.Helper()
	var keys map[string][]byte
	require.NoError(t, json.Unmarshal(private, &keys))
	var envelope struct {
		Format int
		Gzip   []byte
	}
	require.NoError(t, json.Unmarshal(keys["inventory"], &envelope))
	require.Equal(t, 1, envelope.Format)
	reader, err := gzip.NewReader(bytes.NewReader(envelope.Gzip))
	require.NoError(t, err)
	var inventory fields
	require.NoError(t, json.NewDecoder(reader).Decode(&inventory))
	return inventory
}

// Without these, a provider that ignored the stored hashes would pass the tests above.
func TestStateStillShowsDrift(t *testing.T) {
	for name, test := range map[string]struct {
		state, kind, name string
		patch             fields
		want              string
	}{
		"baseline": {
			"blueprint", "ConfigMap", "settings",
			fields{"data": fields{"key": "edited"}}, ".data.key",
		},
		"baseline of a Secret": {
			"blueprint", "Secret", "login",
			fields{"data": fields{"password": "ZWRpdGVk"}}, ".data.password",
		},
		"owner label": {
			"blueprint", "ConfigMap", "settings",
			fields{"metadata": fields{"labels": fields{"kubewright.io/owner": "aaaaaaaaaaaaaaaaaaaa"}}},
			"aaaaaaaaaaaaaaaaaaaa",
		},
		"source label": {
			"helm_release", "Secret", "sh.helm.release.v1.app.v1",
			fields{"metadata": fields{"labels": fields{"kubewright.io/source": "hAAAAAAAAAAAAh"}}}, "revision 1",
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := read[stateCase](t, "states/"+test.state+".yaml")
			merge(c.live(t, test.kind, test.name), test.patch)
			drift := c.open(t).refresh()
			require.Len(t, drift, 1)
			require.Contains(t, drift[0], test.want)
		})
	}
}

func TestCapacityAnnotationIsRead(t *testing.T) {
	c := read[stateCase](t, "states/kubevirt_vm.yaml")
	c.Cluster = append(c.Cluster, fields{
		"apiVersion": "v1",
		"kind":       "PersistentVolumeClaim",
		"metadata": fields{
			"namespace":   "default",
			"name":        "vm-root",
			"annotations": fields{"kubewright.io/capacity": "768Mi"},
		},
	})
	drift := c.open(t).refresh()
	require.Len(t, drift, 1)
	require.Contains(t, drift[0], "768Mi")
}

// If the salted hashes of immutable fields changed, any edit of a claim would seem to need a new, empty one.
func TestImmutableFieldHashes(t *testing.T) {
	edited := func(from, to string) *resource {
		c := read[stateCase](t, "states/blueprint.yaml")
		require.Contains(t, c.Config["yaml"], from)
		c.Config["yaml"] = strings.Replace(c.Config["yaml"].(string), from, to, 1)
		r := c.open(t)
		// Without a cluster to ask, the plan has only the hashes.
		r.terraform = configured(t, fields{"kubernetes": fields{"config_path": "testdata/not-written-yet"}})
		return r
	}
	const claim = "PersistentVolumeClaim/default/data"
	relabelled := edited("tier: gold", "tier: silver")
	require.NotEqual(t, at(relabelled.attributes(), "objects")[claim], at(relabelled.plan(), "objects")[claim])

	refusals := errorsIn(edited("ReadWriteOnce", "ReadWriteMany").tryPlan().Diagnostics)
	require.Contains(t, strings.Join(refusals, "\n"), "allow_data_loss")
}

// Terraform gives the delete of a tainted resource no private state.
func TestAttributesAloneNameTheObjects(t *testing.T) {
	c := read[stateCase](t, "states/blueprint.yaml")
	c.Private = nil
	c.Cluster = slices.DeleteFunc(c.Cluster, func(object fields) bool { return object["kind"] == "Secret" })
	require.Equal(t, []string{"Secret/default/login: missing"}, c.open(t).refresh())
}
