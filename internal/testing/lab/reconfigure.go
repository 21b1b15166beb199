package lab

import "context"

// RestartAPIServerWith restarts the API server with further flags, and waits until it is ready.
func (c *Cluster) RestartAPIServerWith(ctx context.Context, flags ...string) error {
	c.apiServerArgs = append(c.apiServerArgs, flags...)
	return c.RestartAPIServer(ctx)
}
