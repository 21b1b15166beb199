package acctest

import (
	"encoding/json"
	"os"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
)

// Instance is a resource instance in state.
type Instance struct {
	Status     string
	Private    []byte
	Attributes Attributes
}

// Attributes holds the attributes that tests read, from all resource types.
type Attributes struct {
	ID, Status       string
	Metadata         struct{ Revision int }
	Objects, Results map[string]string
	SensitiveResults map[string]string `json:"sensitive_results"`

	Kind, Phase, IQN string
	Workloads        map[string]string
	TargetPortal     string `json:"target_portal"`
	OperatorVersion  string `json:"operator_version"`
	ReadyReplicas    int    `json:"ready_replicas"`
	ReadyNodes       int    `json:"ready_nodes"`
	IPAddress        string `json:"ip_address"`
	HostKey          string `json:"host_key"`
	RestartRequired  bool   `json:"restart_required"`
	Endpoints        []Endpoint
	NotReadyNodes    int `json:"not_ready_nodes"`
}

// Endpoint is an address and port at which a VM can be reached.
type Endpoint struct {
	Name, Address string
	Port          int64
}

type stateResource struct {
	Name, Type, Mode string
	Instances        []json.RawMessage
}

// managedResources returns the Kubewright resources in state that have at least one instance.
func (w *Workspace) managedResources() ([]stateResource, error) {
	content, _ := os.ReadFile(w.Path("terraform.tfstate")) // The file does not exist before the first apply.
	if len(content) == 0 {
		return nil, nil
	}
	var state struct{ Resources []stateResource }
	if err := json.Unmarshal(content, &state); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(state.Resources, func(r stateResource) bool {
		return r.Mode != "managed" || !strings.HasPrefix(r.Type, "kubewright_") || len(r.Instances) == 0
	}), nil
}

// State returns the first instance of a resource, or nil if state has none.
func (w *Workspace) State(name string) *Instance {
	w.t.Helper()
	resources, err := w.managedResources()
	require.NoError(w.t, err)
	for _, resource := range resources {
		if resource.Name == name {
			var instance Instance
			require.NoError(w.t, json.Unmarshal(resource.Instances[0], &instance))
			return &instance
		}
	}
	return nil
}
