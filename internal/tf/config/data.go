package config

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/kubewright/terraform-provider-kubewright/internal/chart"
)

// Data is the configured provider, which every resource, data source and action receives.
type Data struct {
	Clusters *Clusters
	Hosts    Hosts
	Charts   *chart.Source
}

// Load copies the provider data of a Configure request. It leaves zero values if the provider is not configured
// yet.
func (c *Data) Load(providerData any) { *c, _ = providerData.(Data) }

// Read converts the provider block into Data. It connects to nothing.
func Read(ctx context.Context, raw tftypes.Value, userAgent string) (Data, diag.Diagnostics) {
	converted, diags := Convert(ctx, Schema(), raw)
	var block providerModel
	diags.Append(converted.Get(ctx, &block)...)
	if diags.HasError() {
		return Data{}, diags
	}
	var data Data
	data.Hosts = readHosts(ctx, block.Hosts, &diags)
	data.Clusters = clusterReader{hosts: data.Hosts, userAgent: userAgent, diags: &diags}.readAll(ctx, block)
	data.Charts = readRegistries(ctx, block.Registries, &diags)
	return data, diags
}
