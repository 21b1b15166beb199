package kubeadm

import (
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

const (
	initKind    = "InitConfiguration"
	clusterKind = "ClusterConfiguration"
	joinKind    = "JoinConfiguration"
	kubeletKind = "KubeletConfiguration"
	proxyKind   = "KubeProxyConfiguration"
)

var apiVersions = map[string]string{
	initKind: "kubeadm.k8s.io/v1beta4", clusterKind: "kubeadm.k8s.io/v1beta4", joinKind: "kubeadm.k8s.io/v1beta4",
	kubeletKind: "kubelet.config.k8s.io/v1beta1", proxyKind: "kubeproxy.config.k8s.io/v1alpha1",
}

type fields = typed.Fields

// Documents are a kubeadm configuration, by kind.
type Documents map[string]fields

// ParseConfig reads kubeadm's YAML, in which apiVersion may be left out.
func ParseConfig(text string) (Documents, error) {
	parsed, err := manifest.DecodeValues("config", text)
	if err != nil {
		return nil, err
	}
	documents := Documents{}
	for i, document := range parsed {
		kind, version := object.Text(document, "kind"), object.Text(document, "apiVersion")
		switch {
		case apiVersions[kind] == "":
			return nil, fmt.Errorf("document %d has the kind %q, not %s, %s, %s, %s or %s", i+1, kind, initKind, clusterKind, joinKind, kubeletKind, proxyKind)
		case version != "" && version != apiVersions[kind]:
			return nil, fmt.Errorf("%s must have the apiVersion %s. `kubeadm config migrate` converts an older one", kind, apiVersions[kind])
		case documents[kind] != nil:
			return nil, fmt.Errorf("there are two documents of the kind %s", kind)
		}
		documents[kind] = document
		delete(document, "apiVersion")
	}
	return documents, nil
}

// Version returns the version of Kubernetes that the documents ask for, if any.
func (d Documents) Version() string { return object.Text(d[clusterKind], "kubernetesVersion") }

func (d Documents) endpoint() string { return object.Text(d[clusterKind], "controlPlaneEndpoint") }

// over returns our documents with these merged in. As in kubeadm, those for another command are passed over.
func (d Documents) over(ours Documents) Documents {
	merged := Documents{}
	for kind, document := range ours {
		if document != nil || d[kind] != nil {
			merged[kind] = withoutNulls(typed.Plain(document))
			object.Merge(merged[kind], typed.Plain(d[kind]))
		}
	}
	return merged
}

func withoutNulls(document fields) fields {
	for key, value := range document {
		if nested, ok := value.(fields); value == nil || (ok && len(withoutNulls(nested)) == 0) {
			delete(document, key)
		}
	}
	return document
}

// skipping returns the documents with further phases of init or join left out.
func (d Documents) skipping(phases ...string) Documents {
	changed := d.over(d)
	for _, kind := range []string{initKind, joinKind} {
		if document := changed[kind]; document != nil {
			skipped, _ := document["skipPhases"].([]any)
			for _, phase := range phases {
				skipped = append(skipped, phase)
			}
			document["skipPhases"] = skipped
		}
	}
	return changed
}

func (d Documents) String() string {
	var texts []string
	for kind, document := range d {
		document = typed.Plain(document)
		document["apiVersion"], document["kind"] = apiVersions[kind], kind
		text, _ := yaml.Marshal(document) // JSON values always encode.
		texts = append(texts, string(text))
	}
	slices.Sort(texts)
	return strings.Join(texts, "---\n")
}

func (s Settings) registration() fields {
	registration := fields{"name": typed.OrNil(s.Name), "taints": s.Taints}
	if s.IP != "" {
		registration["kubeletExtraArgs"] = []fields{{"name": "node-ip", "value": s.IP}}
	}
	return registration
}

// initConfig names kubeadm's own version, which would otherwise ask the internet for the latest.
func (s Settings) initConfig(version string) Documents {
	return s.Config.over(Documents{
		initKind: {
			"nodeRegistration": s.registration(), "localAPIEndpoint": fields{"advertiseAddress": typed.OrNil(s.IP)},
			"bootstrapTokens": []fields{{"ttl": "1m"}}, // It insists on one, and would keep it for a day.
		},
		clusterKind: {
			"kubernetesVersion": version, "controlPlaneEndpoint": typed.OrNil(s.Init.Endpoint), "imageRepository": typed.OrNil(s.Init.ImageRepository),
			"networking": fields{"podSubnet": typed.OrNil(s.Init.PodCIDR), "serviceSubnet": typed.OrNil(s.Init.ServiceCIDR)},
			"apiServer":  fields{"certSANs": s.Init.CertSANs},
		},
		kubeletKind: nil, proxyKind: nil,
	})
}

func (s Settings) joinConfig(invitation invitation) Documents {
	join := fields{"nodeRegistration": s.registration(), "discovery": fields{"bootstrapToken": fields{
		"apiServerEndpoint": invitation.endpoint, "token": invitation.token, "caCertHashes": []string{invitation.cluster},
	}}}
	if s.IsControlPlane {
		join["controlPlane"] = fields{"certificateKey": invitation.certificateKey, "localAPIEndpoint": fields{"advertiseAddress": typed.OrNil(s.IP)}}
	}
	return s.Config.over(Documents{joinKind: join})
}
