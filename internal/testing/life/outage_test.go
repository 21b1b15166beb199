package life

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

const (
	requestInterval = 200 * time.Millisecond
	requestTimeout  = 5 * time.Second
)

// applyWithoutOutage applies while one client calls the API and another the Service. No request to the Service may
// fail, and no two nodes may be down at once. It returns the nodes in the order in which they were cordoned.
func (c *cluster) applyWithoutOutage() []string {
	var api, service requestLog
	var history nodeHistory
	// Each list is a consistent view of all Nodes. A watch is not: it starts over when its API server restarts.
	callAPI := func() error {
		nodes, err := c.listNodes()
		history.record(nodes)
		return err
	}
	// The Service's client takes the nodes in turn, as a load balancer would, but never avoids one.
	callService := func() error { return c.callService(c.hosts[service.requests%len(c.hosts)]) }

	ctx, stop := context.WithCancel(c.t.Context())
	var clients sync.WaitGroup
	clients.Go(func() { api.repeat(ctx, callAPI) })
	clients.Go(func() { service.repeat(ctx, callService) })
	func() {
		// The clients' results help most when the apply fails.
		defer func() {
			stop()
			clients.Wait()
			c.t.Logf("API: %s", &api)
			c.t.Logf("Service: %s", &service)
			c.t.Logf("Nodes that were down:\n%s", strings.Join(history.changes, "\n"))
		}()
		c.apply()
		c.requireIntact()
	}()

	assert.Zero(c.t, len(service.failures), "failed requests to the Service")
	assert.LessOrEqual(c.t, history.mostDown, 1, "nodes that were down at once")
	return history.cordoned
}

// listNodes makes a single request, without the retries of client-go, which would hide failures.
func (c *cluster) listNodes() ([]corev1.Node, error) {
	var nodes corev1.NodeList
	err := c.api.RESTClient().Get().Resource("nodes").MaxRetries(0).Do(c.t.Context()).Into(&nodes)
	return nodes.Items, err
}

func (c *cluster) callService(through *acctest.Host) error {
	response, err := c.web.Get("http://" + through.Address + ":30080")
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && string(body) != "hello\n" {
		return fmt.Errorf("%s answered %s: %q", through.Name, response.Status, body)
	}
	return err
}

// requestLog is what one client saw.
type requestLog struct {
	requests int
	failures []string
	// longestGap is the longest time without a successful request.
	longestGap time.Duration
}

func (l *requestLog) repeat(ctx context.Context, request func() error) {
	lastSuccess := time.Now()
	wait.UntilWithContext(ctx, func(context.Context) {
		err := request()
		l.requests++
		l.longestGap = max(l.longestGap, time.Since(lastSuccess))
		if err != nil {
			l.failures = append(l.failures, timestamped(err.Error()))
			return
		}
		lastSuccess = time.Now()
	}, requestInterval)
}

func (l *requestLog) String() string {
	const mostListed = 20
	summary := fmt.Sprintf("%d of %d requests failed, and the longest gap was %s",
		len(l.failures), l.requests, l.longestGap.Round(100*time.Millisecond))
	return strings.Join(append([]string{summary}, l.failures[:min(len(l.failures), mostListed)]...), "\n")
}

// nodeHistory records which nodes were down, that is, cordoned or not Ready.
type nodeHistory struct {
	down     []string
	mostDown int
	changes  []string
	cordoned []string
}

func (h *nodeHistory) record(nodes []corev1.Node) {
	if len(nodes) == 0 {
		return
	}
	var down []string
	for _, node := range nodes {
		if isDown(node) {
			down = append(down, node.Name)
		}
		if node.Spec.Unschedulable && !slices.Contains(h.cordoned, node.Name) {
			h.cordoned = append(h.cordoned, node.Name)
		}
	}
	if !slices.Equal(down, h.down) {
		h.changes = append(h.changes, timestamped(fmt.Sprint(down)))
	}
	h.down = down
	h.mostDown = max(h.mostDown, len(down))
}

func timestamped(text string) string { return time.Now().Format(time.TimeOnly) + " " + text }
