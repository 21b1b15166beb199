package golden

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// plannedCase is a file in testdata/planned.
type plannedCase struct {
	Type   string `json:"type"`
	Config fields `json:"config"`
	// Planned holds attributes of the plan: the digests in `objects`, and source_digest.
	Planned fields `json:"planned"`
	// Shown holds `objects` with show_values, decoded.
	Shown fields `json:"shown"`
}

// The objects hold the marks and hashes on which restarts depend, and a container VM's boot script.
func TestPlannedObjects(t *testing.T) {
	eachCase(t, "planned", func(t *testing.T, c plannedCase) {
		tf := configured(t, newAPIServer(t, nil).providerBlock())
		if c.Shown != nil {
			requireSame(t, c.Shown, shownObjects(tf, c))
		}
		require.NotEmpty(t, c.Planned)
		r := tf.resource(c.Type, c.Config)
		planned := r.plan()
		for name, want := range c.Planned {
			if name == "objects" {
				planned[name] = objectsAfterUpgrade(r, planned, want)
			}
			requireSame(t, fields{name: want}, fields{name: planned[name]})
		}
	})
}

// objectsAfterUpgrade plans from a state that holds the digests. No plan prints a new digest, but
// one in state stays for as long as it is that of the declared object.
func objectsAfterUpgrade(r *resource, created fields, digests any) any {
	state := fields{"id": "k5tf3o74w67fyre4vjmg", "objects": digests, "drift": []any{}}
	for _, name := range []string{"name", "namespace", "cluster", "kind", "version"} {
		if value, ok := created[name].(string); ok {
			state[name] = value
		}
	}
	for _, attribute := range r.schema.Block.Attributes {
		if !attribute.Computed && created[attribute.Name] != nil {
			state[attribute.Name] = created[attribute.Name]
		}
	}
	r.state = toTerraform(r.t, r.schema.ValueType(), state)
	return r.plan()["objects"]
}

func shownObjects(tf *terraform, c plannedCase) fields {
	config := maps.Clone(c.Config)
	config["show_values"] = true
	objects := at(tf.resource(c.Type, config).plan(), "objects")
	for name, view := range objects {
		var object fields
		if json.Unmarshal([]byte(view.(string)), &object) == nil { // A Secret shows only its revision.
			objects[name] = object
		}
	}
	return objects
}

// writtenCase is a file in testdata/written.
type writtenCase struct {
	Type   string `json:"type"`
	Config fields `json:"config"`
	// Cluster holds the objects that exist before the apply.
	Cluster []fields `json:"cluster"`
	// Written holds the objects that it wrote, by kind and name. $ID is the resource's id, and $ANY is any text.
	Written map[string]fields `json:"written"`
}

// These show what no plan does: the ownership marks, the content of Secrets, and the shapes for older operators.
func TestWrittenObjects(t *testing.T) {
	eachCase(t, "written", func(t *testing.T, c writtenCase) {
		written := writtenObjects(t, c)
		for name, object := range written {
			dropNewMarks(c.Written[name], object)
			maskRandom(c.Written[name], object)
		}
		require.NotEmpty(t, c.Written)
		requireSame(t, c.Written, written)
	})
}

func writtenObjects(t *testing.T, c writtenCase) map[string]fields {
	server := newAPIServer(t, c.Cluster)
	r := configured(t, server.providerBlock()).resource(c.Type, c.Config)
	r.apply()
	written := map[string]fields{}
	for _, object := range server.written() {
		metadata := at(object, "metadata")
		delete(metadata, "uid")
		delete(metadata, "resourceVersion")
		if labels := at(metadata, "labels"); labels["kubewright.io/owner"] == r.attributes()["id"] {
			labels["kubewright.io/owner"] = "$ID"
		}
		written[fmt.Sprint(object["kind"], "/", metadata["name"])] = object
	}
	return written
}

// dropNewMarks allows later releases marks of their own on an object. On a pod template, one would restart the pods.
func dropNewMarks(pinned, object fields) {
	for _, field := range []string{"labels", "annotations"} {
		known := at(pinned, "metadata", field)
		marks := at(object, "metadata", field)
		maps.DeleteFunc(marks, func(key string, _ any) bool {
			return strings.HasPrefix(key, "kubewright.io/") && known[key] == nil
		})
		if known == nil && len(marks) == 0 {
			delete(at(object, "metadata"), field)
		}
	}
}

func maskRandom(pinned, object fields) {
	for key, value := range object {
		if text, _ := value.(string); text != "" && pinned[key] == "$ANY" {
			object[key] = "$ANY"
		} else if below, ok := value.(fields); ok {
			maskRandom(at(pinned, key), below)
		}
	}
}

// The last release tells by this that a pending revision is of a live operation.
func TestPendingRevisionHasHeartbeat(t *testing.T) {
	server := newAPIServer(t, nil)
	config := fields{"name": "app", "chart": "./testdata/chart", "wait": false, "crds": "skip"}
	configured(t, server.providerBlock()).resource("kubewright_helm_release", config).apply()

	var beat string
	for _, object := range server.written() {
		if at(object, "metadata", "labels")["status"] == "pending-install" {
			beat, _ = at(object, "metadata", "annotations")["kubewright.io/heartbeat"].(string)
		}
	}
	_, err := time.Parse(time.RFC3339, beat)
	require.NoError(t, err)
}
