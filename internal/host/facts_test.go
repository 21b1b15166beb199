package host

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestParseFacts(t *testing.T) {
	facts, err := parseFacts("os=rocky\r\nlike=rhel centos fedora\nversion=9.4\n" +
		"cpus=1\nmemory=2097152\nswap=true\nvirtualization=true\nkvm=\n")
	require.NoError(t, err)
	require.Equal(t, Facts{
		OS:             "rocky",
		OSVersion:      "9.4",
		Family:         RHEL,
		CPUs:           1,
		MemoryMiB:      2048,
		Swap:           true,
		Virtualization: true,
	}, facts)

	_, err = parseFacts("os=\ncpus=\n")
	require.ErrorContains(t, err, "Check that the host runs Linux")
}

func TestFamilyOf(t *testing.T) {
	for ids, want := range map[string]Family{"linuxmint ubuntu": Debian, "amzn fedora": RHEL, "alpine": Other} {
		require.Equal(t, want, familyOf(strings.Fields(ids)), ids)
	}
}

func TestUnmetRequirements(t *testing.T) {
	facts := Facts{OS: "rocky", Family: RHEL, Architecture: "x86_64", CPUs: 1, MemoryMiB: 2048, Swap: true}
	require.Empty(t, Requirements{}.Unmet(facts))
	require.Empty(t, Requirements{MinCPUs: 1, MinMemoryMiB: 2048, Family: RHEL, Architecture: "x86_64"}.Unmet(facts))
	require.Empty(t, Requirements{Virtualization: true, KVM: true}.Unmet(Facts{Virtualization: true, KVM: true}))

	everything := Requirements{
		Virtualization: true,
		KVM:            true,
		NoSwap:         true,
		MinCPUs:        2,
		MinMemoryMiB:   2049,
		Family:         Debian,
		Architecture:   "aarch64",
	}
	require.Equal(t, []string{
		"virtualization: the CPU has neither the vmx nor the svm flag",
		"kvm: there is no /dev/kvm",
		"min_cpus: it has 1, not 2",
		"min_memory_mib: it has 2048, not 2049",
		"swap_disabled: swap is on",
		"os_family: rocky belongs to the family rhel, not debian",
		"architecture: it is x86_64, not aarch64",
	}, everything.Unmet(facts))
}

// The script sources os-release, which may print anything before the facts.
func FuzzFacts(f *testing.F) {
	const format = "%s\nos=%s\nlike=\nversion=%s\nhostname=h\nkernel=k\narchitecture=a\n" +
		"cpus=%d\nmemory=%d\nswap=%s\nvirtualization=\nkvm=true\n"
	f.Add("", "debian", "12", uint16(2), uint32(2097152), true)
	f.Add("cpus=x\nswap=true\nos", "a=b", " 9.4\r", uint16(0), uint32(1023), false)
	f.Fuzz(func(t *testing.T, noise, os, version string, cpus uint16, memory uint32, swap bool) {
		if strings.Contains(os+version, "\n") {
			return
		}
		var swapText string
		if swap {
			swapText = "true"
		}
		facts, err := parseFacts(fmt.Sprintf(format, noise, os, version, cpus, memory, swapText))
		require.NoError(t, err)
		require.Equal(t, Facts{
			OS:           strings.TrimSpace(os),
			OSVersion:    strings.TrimSpace(version),
			Family:       familyOf(strings.Fields(os)),
			Hostname:     "h",
			Kernel:       "k",
			Architecture: "a",
			CPUs:         int64(cpus),
			MemoryMiB:    int64(memory >> 10),
			Swap:         swap,
			KVM:          true,
		}, facts)
	})
}
