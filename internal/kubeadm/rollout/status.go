package rollout

import (
	"context"
	_ "embed"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/util/cert"

	"github.com/kubewright/terraform-provider-kubewright/internal/host"
	"github.com/kubewright/terraform-provider-kubewright/internal/kubeadm"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// These files are stored formats. They are in a directory that `kubeadm reset` empties.
const (
	// rollbackDir has a copy of each file that a change of settings has replaced, until the node is healthy again.
	rollbackDir = host.NodeMarkerPath + "-rollback"
	// settingsPath has the documents that the cluster got last, until all nodes have them. State lacks them until then.
	settingsPath = host.NodeMarkerPath + "-settings"
	// patchesPath has the directory of kubeadm's patches that the node's files were last written with.
	patchesPath = host.NodeMarkerPath + "-patches"
	// renewedPath has a renewal window that even new certificates were within, and how long those were valid.
	renewedPath = host.NodeMarkerPath + "-renewed"
)

// Status is the work that a node needs, as far as its host shows it without an API server.
type Status struct {
	KubeletVersion string

	hostName string
	now      time.Time

	// leaves is the earliest expiry of the certificates that kubeadm renews. It is zero on a worker.
	leaves time.Time
	// kubeletClient is renewed by the kubelet itself, as long as it has not expired.
	kubeletClient time.Time
	cas           time.Time
	hasCAKey      bool
	// longWindow and validity are from renewedPath.
	longWindow, validity time.Duration

	kubeadmVersion    string
	containerdVersion string
	hasCgroupV1       bool

	hasRollback bool
	hasSettings bool
	// patches is nil if it is not recorded.
	patches *string
}

//go:embed status.sh
var statusScript string

// Inspect changes nothing. The host need not be a node.
func Inspect(ctx context.Context, h *remote.Host) (Status, error) {
	variables := remote.Script("rollback=%s settings=%s patches=%s renewed=%s\n",
		rollbackDir, settingsPath, patchesPath, renewedPath)
	output, err := h.Run(ctx, remote.Command{
		Title:  "reading the node's certificates",
		Script: host.Prelude + variables + statusScript,
		Sudo:   true,
	})
	return parseStatus(h.Name, output, time.Now()), err
}

func parseStatus(hostName, output string, now time.Time) Status {
	fields := host.ParseFields(output)
	s := Status{
		hostName:          hostName,
		now:               now,
		hasCAKey:          fields["has_ca_key"] != "",
		kubeadmVersion:    strings.TrimPrefix(fields["kubeadm"], "v"),
		KubeletVersion:    strings.TrimPrefix(fields["kubelet"], "Kubernetes v"),
		containerdVersion: strings.TrimPrefix(fields["containerd"], "v"),
		hasCgroupV1:       fields["cgroup_v1"] != "",
		hasRollback:       fields["has_rollback"] != "",
		hasSettings:       fields["has_settings"] != "",
	}
	if patches, ok := fields["patches"]; ok {
		s.patches = &patches
	}
	_, _ = fmt.Sscan(fields["renewed"], &s.longWindow, &s.validity) // Most hosts have no such record.
	groups := map[string]*time.Time{"leaf": &s.leaves, "ca": &s.cas, "kubelet": &s.kubeletClient}
	for key, encoded := range fields {
		group, _, isCertificate := strings.Cut(key, " ")
		text, _ := base64.StdEncoding.DecodeString(encoded)
		if certificates, err := cert.ParseCertsPEM(text); err == nil && isCertificate && groups[group] != nil {
			*groups[group] = earliest(*groups[group], certificates[0].NotAfter)
		}
	}
	return s
}

// earliest ignores zero times.
func earliest(times ...time.Time) time.Time {
	times = slices.DeleteFunc(times, time.Time.IsZero)
	if len(times) == 0 {
		return time.Time{}
	}
	return slices.MinFunc(times, time.Time.Compare)
}

// CertificatesExpire returns when the first of the node's certificates expires, or zero if it has none. On a control
// plane it leaves out the kubelet's, which renews itself and so would hide a renewal of the others.
func (s Status) CertificatesExpire() time.Time {
	if s.leaves.IsZero() || s.isWithin(s.kubeletClient, 0) {
		return earliest(s.leaves, s.kubeletClient, s.cas)
	}
	return earliest(s.leaves, s.cas)
}

func (s Status) isWithin(expiry time.Time, window time.Duration) bool {
	return !expiry.IsZero() && !expiry.After(s.now.Add(window))
}

// needsRenewal reports whether the certificates expire within the window. A window that is longer than their life
// causes only one renewal, because otherwise every apply would renew them.
func (s Status) needsRenewal(renewBefore time.Duration) bool {
	return s.hasCAKey && s.isWithin(s.leaves, s.usable(renewBefore))
}

// usable replaces a window that is too long by the last quarter of the certificates' life, which is about the default.
func (s Status) usable(window time.Duration) time.Duration {
	if window == s.longWindow {
		return s.validity / 4
	}
	return window
}

// Drift returns a line for each piece of work that an apply would do.
func (s Status) Drift(
	settings kubeadm.Settings, nodeAnnotations map[string]string, renewBefore time.Duration,
) []string {
	lines := slices.Concat(unfinishedWorkOfNode(nodeAnnotations), s.unfinishedWork(settings))
	switch {
	case s.needsRenewal(0):
		lines = append(lines, "its certificates expired on "+dateOf(s.leaves)+", so the apply renews them")
	case s.needsRenewal(renewBefore):
		lines = append(lines, "its certificates expire on "+dateOf(s.leaves)+", so the apply renews them")
	}
	if s.isWithin(s.kubeletClient, 0) {
		lines = append(lines,
			"its kubelet's certificate expired on "+dateOf(s.kubeletClient)+", so the apply renews it")
	}
	for i, line := range lines {
		lines[i] = s.hostName + ": " + line
	}
	return lines
}

func dateOf(t time.Time) string { return t.UTC().Format(time.DateOnly) }

func (s Status) unfinishedWork(settings kubeadm.Settings) (lines []string) {
	if s.hasRollback || (s.hasSettings && settings.Init != nil) {
		lines = append(lines, "a change of settings did not finish")
	}
	if s.lacksPatches(settings) {
		lines = append(lines, "its files were written without the patches in its config")
	}
	return lines
}

func patchesOf(document map[string]any) string {
	return object.String(document, "patches", "directory")
}

func (s Status) lacksPatches(settings kubeadm.Settings) bool {
	wanted := patchesOf(settings.NodeDocument())
	return wanted != "" && s.patches != nil && *s.patches != wanted
}

// Warnings says what needs attention within a window although no apply would do it.
func (s Status) Warnings(renewBefore, window time.Duration) (warnings []string) {
	add := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	window = s.usable(window)
	switch {
	case !s.isWithin(s.leaves, window) || s.needsRenewal(renewBefore):
	case !s.hasCAKey:
		add("The certificates of %s expire on %s. The host lacks the CA's key, so have the CA renew them.",
			s.hostName, dateOf(s.leaves))
	default:
		add("The certificates of %s expire on %s, and the cluster stops then. To have them renewed, set "+
			`renew_certificates_before = "2160h".`, s.hostName, dateOf(s.leaves))
	}
	if s.isWithin(s.cas, window) {
		add("A CA of the cluster of %s expires on %s. Neither kubeadm nor this provider renews one, so rotate it by "+
			"hand.", s.hostName, dateOf(s.cas))
	}
	if minorOf(s.kubeadmVersion) > minorOf(s.KubeletVersion) && s.KubeletVersion != "" {
		add("%s has kubeadm %s, but still runs %s. The node is upgraded when you apply its new version.",
			s.hostName, s.kubeadmVersion, s.KubeletVersion)
	}
	return warnings
}

// These are the first minor versions whose kubelets refuse to start on such a host.
const (
	needsCgroupV2    = 35
	needsContainerd2 = 38
)

// MayRefuseHosts reports whether CheckCanRun can fail for a version.
func MayRefuseHosts(version string) bool { return minorOf(version) >= needsCgroupV2 }

// CheckCanRun rejects a version whose kubelet would not start on the host with one of the configurations. An upgrade
// comes before a change of settings, so it has both the earlier and the new one.
func (s Status) CheckCanRun(version string, configs ...kubeadm.Documents) error {
	refusesV1 := func(config kubeadm.Documents) bool { return config[kubeadm.KubeletKind]["failCgroupV1"] != false }
	if s.hasCgroupV1 && minorOf(version) >= needsCgroupV2 && slices.ContainsFunc(configs, refusesV1) {
		return fmt.Errorf("%s uses cgroup v1, which Kubernetes %s refuses. First boot the host with cgroup v2 "+
			"(systemd.unified_cgroup_hierarchy=1), or apply a KubeletConfiguration with failCgroupV1: false "+
			"before you change the version",
			s.hostName, version)
	}
	if strings.HasPrefix(s.containerdVersion, "1.") && minorOf(version) >= needsContainerd2 {
		return fmt.Errorf("%s has containerd %s, which Kubernetes %s does not work with. First install containerd 2 "+
			"there", s.hostName, s.containerdVersion, version)
	}
	return nil
}

// CheckInstalled rejects a host that would become a node, or be adopted as one, with another version.
func (s Status) CheckInstalled(version string) error {
	if s.KubeletVersion == "" || host.MatchesVersion(version, s.KubeletVersion) {
		return nil
	}
	return fmt.Errorf("%s has the kubelet %s, not %s. Nothing was changed. Use the same version in its "+
		"kubewright_host_setup. To upgrade a host that is a node already, first apply the version that it runs",
		s.hostName, s.KubeletVersion, version)
}
