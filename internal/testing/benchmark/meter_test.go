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

// cost is what one command took.
type cost struct {
	time     time.Duration
	requests int
	// peakKiB is the resident memory of kubectl, or of the largest provider process.
	peakKiB int
}

// The tools log in as a ServiceAccount, which nothing else on the cluster does. So the server's
// priority and fairness applies to them, and counts their requests without a proxy's cost.
var requestCounters = regexp.MustCompile(`(?m)^apiserver_flowcontrol_(?:dispatched|rejected)_requests_total\{flow_schema="service-accounts".*\} (.*)$`)

func requestsSoFar(b *testing.B, c *acctest.Cluster) (total int) {
	metrics, err := discovery.NewDiscoveryClientForConfigOrDie(c.Config).RESTClient().Get().AbsPath("/metrics").DoRaw(b.Context())
	require.NoError(b, err)
	for _, counter := range requestCounters.FindAllSubmatch(metrics, -1) {
		count, err := strconv.ParseFloat(string(counter[1]), 64)
		require.NoError(b, err)
		total += int(count)
	}
	return total
}

// awaitQuiet returns once the controllers have finished with the last command's objects.
func awaitQuiet(b *testing.B, c *acctest.Cluster) {
	for last := ""; ; time.Sleep(time.Second) {
		list, err := c.Client.List(b.Context(), c.Ref("Event/any").Resource, kube.Query{Limit: 1})
		require.NoError(b, err)
		if list.ResourceVersion == last { // Events have no cache, so this is etcd's own revision.
			return
		}
		last = list.ResourceVersion
	}
}

// watchMemory samples the processes whose field, Pid or PPid, is pid. The function that it returns
// ends that, and gives the highest peak.
func watchMemory(field string, pid int) (stop func() int) {
	highWaterMark := regexp.MustCompile(fmt.Sprintf(`(?s)\n%s:\t%d\n.*VmHWM:\s+(\d+) kB`, field, pid))
	peak := make(chan int)
	go func() {
		older := map[string]bool{}
		for highest, first := 0, true; ; first = false {
			processes, _ := os.ReadDir("/proc")
			for _, process := range processes {
				if older[process.Name()] {
					continue
				}
				status, _ := os.ReadFile("/proc/" + process.Name() + "/status") // It may have ended.
				if match := highWaterMark.FindSubmatch(status); match != nil {
					kiB, _ := strconv.Atoi(string(match[1]))
					highest = max(highest, kiB)
				} else if first {
					older[process.Name()] = true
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
