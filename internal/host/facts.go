// Package host inspects Linux machines, and sets them up by steps that check before they change.
package host

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

// Family is a group of distributions with the same package manager.
type Family string

// The values of Family.
const (
	Debian Family = "debian"
	RHEL   Family = "rhel"
	Other  Family = "other"
)

// Facts are what a host says of itself.
type Facts struct {
	OS, OSVersion                  string
	Family                         Family
	Hostname, Kernel, Architecture string
	CPUs, MemoryMiB                int64
	Swap                           bool
	// Virtualization is the CPU's flag. Firmware can deny KVM despite it, and Arm has KVM without it.
	Virtualization, KVM bool
}

//go:embed facts.sh
var factsScript string

// Inspect takes one command, needs no privileges and changes nothing.
func Inspect(ctx context.Context, h *remote.Host) (Facts, error) {
	output, err := h.Run(ctx, remote.Command{Title: "reading the facts", Script: factsScript})
	if err != nil {
		return Facts{}, err
	}
	facts, err := parseFacts(output)
	if err != nil {
		return facts, fmt.Errorf("%s: %w", h.Name, err)
	}
	return facts, nil
}

// Fields reads lines of the form key=value.
func Fields(output string) map[string]string {
	fields := map[string]string{}
	for line := range strings.Lines(output) {
		if key, value, ok := strings.Cut(line, "="); ok {
			fields[key] = strings.TrimSpace(value)
		}
	}
	return fields
}

func parseFacts(output string) (Facts, error) {
	f := Fields(output)
	cpus, cpusErr := strconv.ParseInt(f["cpus"], 10, 64)
	memory, memoryErr := strconv.ParseInt(f["memory"], 10, 64)
	if cpusErr != nil || memoryErr != nil {
		return Facts{}, errors.New("it tells neither its CPUs nor its memory as Linux does")
	}
	return Facts{
		OS: f["os"], OSVersion: f["version"], Family: familyOf(strings.Fields(f["os"] + " " + f["like"])),
		Hostname: f["hostname"], Kernel: f["kernel"], Architecture: f["architecture"], CPUs: cpus, MemoryMiB: memory / 1024,
		Swap: f["swap"] != "", Virtualization: f["virtualization"] != "", KVM: f["kvm"] != "",
	}, nil
}

func familyOf(ids []string) Family {
	switch is := func(id string) bool { return slices.Contains(ids, id) }; {
	case is("debian") || is("ubuntu"):
		return Debian
	case is("rhel") || is("centos") || is("fedora"):
		return RHEL
	default:
		return Other
	}
}

// Needs are what a host must have. The zero value needs nothing.
type Needs struct {
	Virtualization, KVM, NoSwap bool
	MinCPUs, MinMemoryMiB       int64
	Family                      Family
	Architecture                string
}

// Unmet returns a line for each need that the host does not meet.
func (n Needs) Unmet(f Facts) (lines []string) {
	check := func(unmet bool, format string, args ...any) {
		if unmet {
			lines = append(lines, fmt.Sprintf(format, args...))
		}
	}
	check(n.Virtualization && !f.Virtualization, "virtualization: the CPU has neither the vmx nor the svm flag")
	check(n.KVM && !f.KVM, "kvm: there is no /dev/kvm")
	check(f.CPUs < n.MinCPUs, "min_cpus: it has %d, not %d", f.CPUs, n.MinCPUs)
	check(f.MemoryMiB < n.MinMemoryMiB, "min_memory_mib: it has %d, not %d", f.MemoryMiB, n.MinMemoryMiB)
	check(n.NoSwap && f.Swap, "swap_disabled: swap is on")
	check(n.Family != "" && n.Family != f.Family, "os_family: %s is of the family %s, not %s", f.OS, f.Family, n.Family)
	check(n.Architecture != "" && n.Architecture != f.Architecture, "architecture: it is %s, not %s", f.Architecture, n.Architecture)
	return lines
}
