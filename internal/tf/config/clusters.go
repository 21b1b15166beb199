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
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/operators"
)

// Reasons why a cluster has no engine, other than invalid settings.
var (
	ErrClusterUnknown   = errors.New("the cluster's settings are not known until apply")
	ErrClusterGone      = errors.New("the cluster is marked as gone, so its resources can only be removed")
	ErrNoDefaultCluster = errors.New("there is no default cluster: set kubernetes in the provider block, or name one of its clusters in cluster. Without either setting, KUBECONFIG is read")
)

// Clusters holds the clusters of the provider block.
type Clusters struct {
	fallback *cluster
	// named is nil while even the names are unknown.
	named map[string]*cluster
}

// cluster connects when it is first needed: its kubeconfig may be written earlier in the same apply.
type cluster struct {
	title, userAgent string
	settings         connection.Settings
	unavailable      error

	mutex  sync.Mutex
	engine *engine.Engine

	identifying singleflight.Group
	identified  bool
	identity    connection.Identity
}

func readClusters(ctx context.Context, config providerModel, hosts Hosts, userAgent string, diags *diag.Diagnostics) *Clusters {
	read := func(value types.Object, at path.Path) *cluster {
		c := &cluster{title: at.String(), userAgent: userAgent}
		if !attr.IsKnown(value) {
			c.unavailable = ErrClusterUnknown
			return c
		}
		var model clusterModel
		diags.Append(value.As(ctx, &model, basetypes.ObjectAsOptions{UnhandledNullAsEmpty: true})...)
		if model.Gone.ValueBool() {
			c.unavailable = ErrClusterGone
			return c
		}
		c.settings = model.settings()
		if err := errors.Join(c.settings.Check(), c.tunnel(hosts)); err != nil && !errors.Is(err, connection.ErrEmpty) {
			diags.AddAttributeError(at, "Invalid cluster settings", at.String()+": "+err.Error())
		}
		return c
	}

	all := &Clusters{fallback: &cluster{unavailable: ErrNoDefaultCluster}}
	if !config.Kubernetes.IsNull() {
		all.fallback = read(config.Kubernetes, path.Root("kubernetes"))
	} else if settings, ok := connection.FromEnvironment(); ok && config.Clusters.IsNull() {
		all.fallback = &cluster{title: "the cluster named by the environment", userAgent: userAgent, settings: settings}
	}
	if !config.Clusters.IsUnknown() {
		all.named = map[string]*cluster{}
		for name, value := range config.Clusters.Elements() {
			all.named[name] = read(value.(types.Object), path.Root("clusters").AtMapKey(name))
		}
	}
	return all
}

// tunnel gives a cluster that is reached through a host the fate of that host.
func (c *cluster) tunnel(hosts Hosts) error {
	if c.settings.FromHost == "" {
		return nil
	}
	switch h, err := hosts.Find(c.settings.FromHost); {
	case errors.Is(err, remote.ErrUnknown):
		c.unavailable = ErrClusterUnknown
	case errors.Is(err, remote.ErrGone):
		c.unavailable = ErrClusterGone
	case err != nil:
		return fmt.Errorf("from_host: %w", err)
	default:
		c.settings.Tunnel = kubeadm.Tunnel(h)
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
	switch {
	case c == nil || name.IsUnknown() || (!name.IsNull() && c.named == nil):
		return nil, ErrClusterUnknown
	case name.IsNull():
		return c.fallback, c.fallback.connect()
	case c.named[name.ValueString()] == nil:
		return nil, &engine.ArgumentError{Argument: "cluster", Err: fmt.Errorf(
			"%s is not a key of the provider's clusters, which are %q. An entry must stay until its resources are removed",
			name, slices.Sorted(maps.Keys(c.named)))}
	default:
		found := c.named[name.ValueString()]
		return found, found.connect()
	}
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

// MayHaveNamed reports whether the provider has named clusters, or whether that is not known yet.
func (c *Clusters) MayHaveNamed() bool {
	return c == nil || c.named == nil || len(c.named) > 0
}
