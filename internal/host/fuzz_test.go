package host

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// The script sources os-release, so anything may come before the facts.
func FuzzFacts(f *testing.F) {
	f.Add("", "debian", "12", uint16(2), uint32(2097152), true)
	f.Add("cpus=x\nswap=true\nos", "a=b", " 9.4\r", uint16(0), uint32(1023), false)
	f.Fuzz(func(t *testing.T, noise, os, version string, cpus uint16, memory uint32, swap bool) {
		if strings.Contains(os+version, "\n") {
			return
		}
		output := fmt.Sprintf("%s\nos=%s\nlike=\nversion=%s\nhostname=h\nkernel=k\narchitecture=a\ncpus=%d\nmemory=%d\nswap=%s\nvirtualization=\nkvm=true\n",
			noise, os, version, cpus, memory, map[bool]string{true: "true"}[swap])
		facts, err := parseFacts(output)
		require.NoError(t, err)
		require.Equal(t, Facts{
			OS: strings.TrimSpace(os), OSVersion: strings.TrimSpace(version), Family: familyOf(strings.Fields(os)), Hostname: "h", Kernel: "k", Architecture: "a",
			CPUs: int64(cpus), MemoryMiB: int64(memory >> 10), Swap: swap, KVM: true,
		}, facts)
	})
}
