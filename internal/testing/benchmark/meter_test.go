package benchmark_test

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/discovery"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

// cost is the measurement of one command.
type cost struct {
	time     time.Duration
	requests int
	// peakKiB is the resident memory of kubectl, or of the largest provider process.
	peakKiB int
}

// The tools log in as a ServiceAccount, which nothing else on the cluster does. API Priority and Fairness
// therefore counts their requests separately, without the overhead of a proxy.
var requestCounters = regexp.MustCompile(
	`(?m)^apiserver_flowcontrol_(?:dispatched|rejected)_requests_total\{flow_schema="service-accounts".*\} (.*)$`)

func requestsSoFar(b *testing.B, c *acctest.Cluster) (total int) {
	client := discovery.NewDiscoveryClientForConfigOrDie(c.Config).RESTClient()
	metrics, err := client.Get().AbsPath("/metrics").DoRaw(b.Context())
	require.NoError(b, err)
	for _, counter := range requestCounters.FindAllSubmatch(metrics, -1) {
		count, err := strconv.ParseFloat(string(counter[1]), 64)
		require.NoError(b, err)
		total += int(count)
	}
	return total
}

// awaitQuiet waits until the controllers have finished with the last command's objects.
func awaitQuiet(b *testing.B, c *acctest.Cluster) {
	for last := ""; ; time.Sleep(time.Second) {
		list, err := c.Client.List(b.Context(), c.Ref("Event/any").Resource, kube.ListOptions{Limit: 1})
		require.NoError(b, err)
		if list.ResourceVersion == last { // Events bypass the watch cache, so this is etcd's revision.
			return
		}
		last = list.ResourceVersion
	}
}

// watchMemory samples the processes whose status field, Pid or PPid, equals pid. The returned function
// stops the sampling and returns the highest peak in KiB.
func watchMemory(field string, pid int) (stop func() int) {
	highWaterMark := regexp.MustCompile(fmt.Sprintf(`(?s)\n%s:\t%d\n.*VmHWM:\s+(\d+) kB`, field, pid))
	peak := make(chan int)
	go func() {
		unrelated := map[string]bool{}
		highest := 0
		for first := true; ; first = false {
			processes, _ := os.ReadDir("/proc")
			for _, process := range processes {
				if unrelated[process.Name()] {
					continue
				}
				status, _ := os.ReadFile("/proc/" + process.Name() + "/status") // The process may have exited.
				if match := highWaterMark.FindSubmatch(status); match != nil {
					kiB, _ := strconv.Atoi(string(match[1]))
					highest = max(highest, kiB)
				} else if first {
					unrelated[process.Name()] = true
				}
			}
			select {
			case peak <- highest:
				return
			case <-time.After(25 * time.Millisecond):
			}
		}
	}()
	return func() int { return <-peak }
}
