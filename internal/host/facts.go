// Package host inspects Linux machines and sets them up. All changes are steps, each of which checks the host
// before it changes anything, so that a setup can be applied again and its drift can be reported.
package host

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// Family is a group of distributions that use the same package manager.
type Family string

// These are the values of Family.
const (
	Debian Family = "debian"
	RHEL   Family = "rhel"
	Other  Family = "other"
)

// Facts describes a host's operating system and hardware.
type Facts struct {
	OS           string
	OSVersion    string
	Family       Family
	Hostname     string
	Kernel       string
	Architecture string
	CPUs         int64
	MemoryMiB    int64
	Swap         bool
	// Virtualization is true if the CPU has the vmx or svm flag. Firmware can disable KVM despite the flag, and Arm
	// supports KVM without it.
	Virtualization bool
	// KVM is true if /dev/kvm exists.
	KVM bool

	lacksKubernetes bool
}

//go:embed facts.sh
var factsScript string

// Inspect reads a host's facts with one command, which needs no privileges and changes nothing.
func Inspect(ctx context.Context, h *remote.Host) (Facts, error) {
	output, err := h.Run(ctx, remote.Command{Title: "reading the facts", Script: factsScript})
	if err != nil {
		return Facts{}, err
	}
	facts, err := parseFacts(output)
	if err != nil {
		return Facts{}, fmt.Errorf("reading the facts on %s: %w", h.Name, err)
	}
	return facts, nil
}

// ParseFields parses lines of the form key=value, and ignores all other lines. The last value of a key wins.
func ParseFields(output string) map[string]string {
	fields := map[string]string{}
	for line := range strings.Lines(output) {
		if key, value, ok := strings.Cut(line, "="); ok {
			fields[key] = strings.TrimSpace(value)
		}
	}
	return fields
}

func parseFacts(output string) (Facts, error) {
	fields := ParseFields(output)
	cpus, cpusErr := strconv.ParseInt(fields["cpus"], 10, 64)
	memoryKiB, memoryErr := strconv.ParseInt(fields["memory"], 10, 64)
	if cpusErr != nil || memoryErr != nil {
		return Facts{}, errors.New("nproc or /proc/meminfo gave no number. Check that the host runs Linux")
	}
	return Facts{
		OS:              fields["os"],
		OSVersion:       fields["version"],
		Family:          familyOf(strings.Fields(fields["os"] + " " + fields["like"])),
		Hostname:        fields["hostname"],
		Kernel:          fields["kernel"],
		Architecture:    fields["architecture"],
		CPUs:            cpus,
		MemoryMiB:       memoryKiB / 1024,
		Swap:            fields["swap"] != "",
		Virtualization:  fields["virtualization"] != "",
		KVM:             fields["kvm"] != "",
		lacksKubernetes: fields["lacks_kubernetes"] != "",
	}, nil
}

// familyOf takes the values of ID and ID_LIKE in os-release.
func familyOf(ids []string) Family {
	family := Other
	for _, id := range ids {
		switch id {
		case "debian", "ubuntu":
			return Debian
		case "rhel", "centos", "fedora":
			family = RHEL
		}
	}
	return family
}

// Requirements lists the facts that a host must have. The zero value accepts every host.
type Requirements struct {
	Virtualization bool
	KVM            bool
	NoSwap         bool
	MinCPUs        int64
	MinMemoryMiB   int64
	Family         Family
	Architecture   string
}

// Unmet returns a line for each requirement that the host does not meet.
func (r Requirements) Unmet(f Facts) []string {
	var lines []string
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	if r.Virtualization && !f.Virtualization {
		add("virtualization: the CPU has neither the vmx nor the svm flag")
	}
	if r.KVM && !f.KVM {
		add("kvm: there is no /dev/kvm")
	}
	if f.CPUs < r.MinCPUs {
		add("min_cpus: it has %d, not %d", f.CPUs, r.MinCPUs)
	}
	if f.MemoryMiB < r.MinMemoryMiB {
		add("min_memory_mib: it has %d, not %d", f.MemoryMiB, r.MinMemoryMiB)
	}
	if r.NoSwap && f.Swap {
		add("swap_disabled: swap is on")
	}
	if r.Family != "" && r.Family != f.Family {
		add("os_family: %s belongs to the family %s, not %s", f.OS, f.Family, r.Family)
	}
	if r.Architecture != "" && r.Architecture != f.Architecture {
		add("architecture: it is %s, not %s", f.Architecture, r.Architecture)
	}
	return lines
}
