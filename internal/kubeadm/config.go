package kubeadm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// The kinds of document in a configuration.
const (
	InitKind    = "InitConfiguration"
	ClusterKind = "ClusterConfiguration"
	JoinKind    = "JoinConfiguration"
	KubeletKind = "KubeletConfiguration"
	ProxyKind   = "KubeProxyConfiguration"
)

var apiVersions = map[string]string{
	InitKind:    "kubeadm.k8s.io/v1beta4",
	ClusterKind: "kubeadm.k8s.io/v1beta4",
	JoinKind:    "kubeadm.k8s.io/v1beta4",
	KubeletKind: "kubelet.config.k8s.io/v1beta1",
	ProxyKind:   "kubeproxy.config.k8s.io/v1alpha1",
}

// fields is a free-form YAML object.
type fields = map[string]any

// Documents holds the YAML documents of a kubeadm configuration file, keyed by kind.
type Documents map[string]fields

// ParseConfig parses a kubeadm configuration file. A document may omit its apiVersion.
func ParseConfig(text string) (Documents, error) {
	parsed, err := manifest.DecodeValues("config", text)
	if err != nil {
		return nil, err
	}
	documents := Documents{}
	for i, document := range parsed {
		kind := object.String(document, "kind")
		apiVersion := object.String(document, "apiVersion")
		switch {
		case apiVersions[kind] == "":
			return nil, fmt.Errorf("document %d has the kind %q. Use one of %s",
				i+1, kind, strings.Join(slices.Sorted(maps.Keys(apiVersions)), ", "))
		case apiVersion != "" && apiVersion != apiVersions[kind]:
			return nil, fmt.Errorf("%s must have the apiVersion %s. Convert it with `kubeadm config migrate`",
				kind, apiVersions[kind])
		case documents[kind] != nil:
			return nil, fmt.Errorf("there are two documents of the kind %s. Merge them", kind)
		}
		delete(document, "apiVersion")
		delete(document, "kind")
		documents[kind] = document
	}
	return documents, nil
}

// Version returns the kubernetesVersion in the ClusterConfiguration, or "".
func (d Documents) Version() string { return object.String(d[ClusterKind], "kubernetesVersion") }

func (d Documents) endpoint() string { return object.String(d[ClusterKind], "controlPlaneEndpoint") }

// String returns the documents as YAML.
func (d Documents) String() string {
	var texts []string
	for kind, document := range d {
		document = deepCopy(document)
		document["apiVersion"] = apiVersions[kind]
		document["kind"] = kind
		text, _ := yaml.Marshal(document) // JSON values always encode.
		texts = append(texts, string(text))
	}
	slices.Sort(texts)
	return strings.Join(texts, "---\n")
}

// mergeOver returns the generated documents with d merged in. It ignores any kind that is not a key of generated, as
// kubeadm ignores the documents for its other commands. A kind that is nil in generated is included only if d has it.
func (d Documents) mergeOver(generated Documents) Documents {
	merged := Documents{}
	for kind, document := range generated {
		if document == nil && d[kind] == nil {
			continue
		}
		merged[kind] = deepCopy(document)
		pruneUnset(merged[kind])
		object.Merge(merged[kind], deepCopy(d[kind]))
	}
	return merged
}

// skipPhase returns a copy in which init and join also skip this phase.
func (d Documents) skipPhase(phase string) Documents {
	changed := Documents{}
	for kind, document := range d {
		changed[kind] = deepCopy(document)
		if kind == InitKind || kind == JoinKind {
			skipped, _ := changed[kind]["skipPhases"].([]any)
			changed[kind]["skipPhases"] = append(skipped, phase)
		}
	}
	return changed
}

// deepCopy also converts typed values, such as taints, to plain JSON values. It never returns nil.
func deepCopy(document fields) fields {
	if document == nil {
		return fields{}
	}
	var copied fields
	data, _ := json.Marshal(document) // Parsed and generated values always encode.
	_ = kjson.Unmarshal(data, &copied)
	return copied
}

// pruneUnset removes nulls, empty strings and empty objects, so that kubeadm uses its defaults. It keeps empty lists,
// because `taints: []` differs from the default.
func pruneUnset(document fields) {
	for key, value := range document {
		nested, isObject := value.(fields)
		pruneUnset(nested)
		if value == nil || value == "" || (isObject && len(nested) == 0) {
			delete(document, key)
		}
	}
}

func (s Settings) nodeRegistration() fields {
	registration := fields{"name": s.Name, "taints": s.Taints}
	if s.IP != "" {
		registration["kubeletExtraArgs"] = []fields{{"name": "node-ip", "value": s.IP}}
	}
	return registration
}

// initConfig sets kubernetesVersion, because without it kubeadm asks the internet for the latest version.
func (s Settings) initConfig(kubeadmVersion string) Documents {
	return s.certify(s.Config.mergeOver(Documents{
		InitKind: {
			"nodeRegistration": s.nodeRegistration(),
			"localAPIEndpoint": fields{"advertiseAddress": s.IP},
			// kubeadm always creates a token, which by default lasts a day.
			"bootstrapTokens": []fields{{"ttl": "1m"}},
		},
		ClusterKind: {
			"kubernetesVersion":    kubeadmVersion,
			"controlPlaneEndpoint": cmp.Or(s.Init.Endpoint, s.Init.VirtualIP),
			"imageRepository":      s.Init.ImageRepository,
			"networking":           fields{"podSubnet": s.Init.PodCIDR, "serviceSubnet": s.Init.ServiceCIDR},
			"apiServer":            fields{"certSANs": s.Init.CertSANs},
		},
		KubeletKind: nil,
		ProxyKind:   nil,
	}))
}

// initEndpoint returns the endpoint that `kubeadm init` would give the cluster, or "". Init must be set.
func (s Settings) initEndpoint() string { return s.initConfig("").endpoint() }

// ClusterDocuments returns the settings that hold for the whole cluster, apart from its version.
func (s Settings) ClusterDocuments() Documents {
	s.Init = cmp.Or(s.Init, &Init{})
	documents := s.initConfig("")
	delete(documents, InitKind)
	delete(documents[ClusterKind], "kubernetesVersion")
	return documents
}

// NodeKind returns the kind of the document that has the node's own settings.
func (s Settings) NodeKind() string {
	if s.Init == nil {
		return JoinKind
	}
	return InitKind
}

// NodeDocument returns the node's own settings from Config, with the kubelet's flag for the node's IP.
func (s Settings) NodeDocument() map[string]any {
	registration := Settings{IP: s.IP}.nodeRegistration()
	return s.Config.mergeOver(Documents{s.NodeKind(): {"nodeRegistration": registration}})[s.NodeKind()]
}

func (s Settings) joinConfig(credentials joinCredentials) Documents {
	join := fields{
		"nodeRegistration": s.nodeRegistration(),
		"discovery": fields{"bootstrapToken": fields{
			"apiServerEndpoint": credentials.endpoint,
			"token":             credentials.token,
			"caCertHashes":      []string{credentials.caCertHash},
		}},
	}
	if s.IsControlPlane {
		join["controlPlane"] = fields{
			"certificateKey":   credentials.certificateKey,
			"localAPIEndpoint": fields{"advertiseAddress": s.IP},
		}
	}
	return s.Config.mergeOver(Documents{JoinKind: join})
}
