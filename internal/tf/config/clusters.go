package config

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"
	"golang.org/x/sync/singleflight"

	"github.com/kubewright/terraform-provider-kubewright/internal/connection"
	"github.com/kubewright/terraform-provider-kubewright/internal/engine"
	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/kubeadm"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/operators"
)

// Reasons why a cluster has no engine, other than invalid settings.
var (
	ErrClusterUnknown = errors.New("the cluster's settings are not known until apply")
	ErrClusterGone    = errors.New("the cluster is marked as gone, so its resources can only be removed. " +
		"To use the cluster again, remove gone = true from the provider block")
	ErrNoDefaultCluster = errors.New("there is no default cluster: set kubernetes in the provider block, or set " +
		"the cluster argument to a key of the provider's clusters. KUBECONFIG is read only if the provider block " +
		"has neither kubernetes nor clusters")
)

// Clusters holds the clusters of the provider block.
type Clusters struct {
	defaultCluster *cluster
	// named holds the entries of `clusters`. It is nil while the whole map is unknown.
	named map[string]*cluster
}

// cluster connects when it is first needed, because its kubeconfig may be written earlier in the same apply.
type cluster struct {
	// title names the cluster in errors.
	title     string
	userAgent string
	settings  connection.Settings
	// unavailable is the reason why the cluster cannot be used in this command, or nil.
	unavailable error

	mutex  sync.Mutex
	engine *engine.Engine

	identifying singleflight.Group
	identified  bool
	identity    connection.Identity

	checkingOutage sync.Once
	// outage is the cause of the cluster's Outage, or nil.
	outage error
}

type clusterReader struct {
	hosts     Hosts
	userAgent string
	diags     *diag.Diagnostics
}

func (r clusterReader) readAll(ctx context.Context, block providerModel) *Clusters {
	all := &Clusters{defaultCluster: r.readDefault(ctx, block)}
	if block.Clusters.IsUnknown() {
		return all
	}
	all.named = map[string]*cluster{}
	for name, value := range block.Clusters.Elements() {
		all.named[name] = r.read(ctx, value.(types.Object), path.Root("clusters").AtMapKey(name))
	}
	return all
}

func (r clusterReader) readDefault(ctx context.Context, block providerModel) *cluster {
	if !block.Kubernetes.IsNull() {
		return r.read(ctx, block.Kubernetes, path.Root("kubernetes"))
	}
	settings, ok := connection.FromEnvironment()
	if !ok || !block.Clusters.IsNull() {
		return &cluster{unavailable: ErrNoDefaultCluster}
	}
	return &cluster{title: "the cluster named by the environment", userAgent: r.userAgent, settings: settings}
}

func (r clusterReader) read(ctx context.Context, value types.Object, at path.Path) *cluster {
	if !attr.IsKnown(value) {
		return &cluster{unavailable: ErrClusterUnknown}
	}
	var model clusterModel
	r.diags.Append(value.As(ctx, &model, basetypes.ObjectAsOptions{UnhandledNullAsEmpty: true})...)
	if model.Gone.ValueBool() {
		return &cluster{unavailable: ErrClusterGone}
	}
	c := &cluster{title: at.String(), userAgent: r.userAgent, settings: model.settings()}
	err := errors.Join(c.settings.Validate(), c.setUpTunnel(r.hosts))
	// Empty settings may come from a resource that does not exist yet, so they fail only when they are used.
	if err != nil && !errors.Is(err, connection.ErrEmpty) {
		r.diags.AddAttributeError(at, "Invalid cluster settings", at.String()+": "+err.Error())
	}
	return c
}

// setUpTunnel resolves from_host or from_hosts. It skips hosts that are gone, and those that the same run creates. If
// no other host is left, the cluster is gone or unknown too.
func (c *cluster) setUpTunnel(hosts Hosts) error {
	names := c.settings.ControlPlanes()
	if len(names) == 0 {
		return nil
	}
	var usable []*remote.Host
	unavailable := ErrClusterGone
	for _, name := range names {
		host, err := hosts.Find(name)
		switch {
		case err == nil:
			usable = append(usable, host)
		case errors.Is(err, remote.ErrUnknown):
			unavailable = ErrClusterUnknown
		case errors.Is(err, remote.ErrGone):
		case c.settings.FromHost != "":
			return fmt.Errorf("from_host: %w", err)
		default:
			return fmt.Errorf("from_hosts: %w", err)
		}
	}
	if len(usable) == 0 {
		c.unavailable = unavailable
	} else {
		c.settings.Tunnel = kubeadm.Tunnel(usable...)
	}
	return nil
}

// Engine returns the engine of the cluster that a `cluster` argument names.
func (c *Clusters) Engine(name types.String) (*engine.Engine, error) {
	found, err := c.connected(name)
	if err != nil {
		return nil, err
	}
	return found.engine, nil
}

func (c *Clusters) connected(name types.String) (*cluster, error) {
	if c == nil || name.IsUnknown() {
		return nil, ErrClusterUnknown
	}
	if name.IsNull() {
		return c.defaultCluster, c.defaultCluster.connect()
	}
	if c.named == nil {
		return nil, ErrClusterUnknown
	}
	found := c.named[name.ValueString()]
	if found == nil {
		return nil, diagnostics.InArgument("cluster", fmt.Errorf(
			"%s is not a key of the provider's clusters, which are %q. "+keepEntryAdvice,
			name, slices.Sorted(maps.Keys(c.named))))
	}
	return found, found.connect()
}

func (c *cluster) connect() error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.unavailable != nil || c.engine != nil {
		return c.unavailable
	}
	config, identity, err := c.settings.Config()
	if err != nil {
		return fmt.Errorf("%s: %w", c.title, err)
	}
	config.UserAgent = c.userAgent
	client, err := kube.NewClient(config)
	if err != nil {
		return fmt.Errorf("%s: %w", c.title, err)
	}
	c.engine = engine.New(client, operators.Known)
	c.identity = identity
	return nil
}

// MayHaveNamedClusters reports whether the provider has named clusters, or whether that is not known yet.
func (c *Clusters) MayHaveNamedClusters() bool {
	return c == nil || c.named == nil || len(c.named) > 0
}
