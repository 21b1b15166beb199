// Package clusterbackup implements the action kubewright_backup_cluster, and the resource kubewright_cluster_backup,
// which does the same without actions.
package clusterbackup

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/kubewright/terraform-provider-kubewright/internal/backup"
	"github.com/kubewright/terraform-provider-kubewright/internal/kubeadm"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/config"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
)

const (
	description = "Saves a snapshot of a kubeadm cluster's etcd, with the cluster's keys, to a local file from which " +
		"`init.restore_from` can rebuild the cluster."
	hostDescription = "The key, in the provider's `hosts`, of any control plane of the cluster."
	pathDescription = "The `.tar.gz` file to write on the machine that runs Terraform. Only its owner can read it, " +
		"and missing folders are created. An earlier backup of the same cluster is replaced once the new one has " +
		"been verified."
)

var isFilePath = attr.MatchesPattern(`[^/\\]$`, "must name a file, such as backups/cluster.tar.gz")

// arguments are those that the action and the resource share.
type arguments struct {
	Host    types.String `tfsdk:"host"`
	Path    types.String `tfsdk:"path"`
	Timeout types.String `tfsdk:"timeout"`
}

// backUp returns nil if it has added an error to the diagnostics.
func (a arguments) backUp(ctx context.Context, hosts config.Hosts, diags *diag.Diagnostics) *backup.Backup {
	h, err := hosts.Find(a.Host.ValueString())
	if diagnostics.Report(diags, "Cannot back up the cluster", err) {
		return nil
	}
	// The schema has validated the duration, so parsing fails only if it is not set.
	timeout, _ := time.ParseDuration(a.Timeout.ValueString())
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(timeout, attr.DefaultTimeout))
	defer cancel()
	warn := func(message string) { diags.AddWarning("The backup from "+h.Name+" may be out of date", message) }
	saved, err := kubeadm.BackUp(ctx, h, a.Path.ValueString(), warn)
	if err != nil {
		diags.AddError("Cannot back up the cluster",
			fmt.Sprintf("Nothing was written to %s: %v", a.Path.ValueString(), err))
	}
	return saved
}

func checkHost(hosts config.Hosts, name types.String, diags *diag.Diagnostics) {
	diagnostics.Report(diags, "Cannot plan the backup", hosts.CheckName("host", name))
}
