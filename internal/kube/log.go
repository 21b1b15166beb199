package kube

import (
	"context"
	"strconv"
)

// maxLogBytes limits a log whose lines are very long.
const maxLogBytes = 64 << 10

// TailLog returns the last lines of the log of a pod that has one container. It does not retry, because the API
// server gets the log from the node, which may be unreachable for good.
func (c *Client) TailLog(ctx context.Context, pod Ref, lines int) (string, error) {
	result := pod.objectRequest(c.rest.Get()).
		SubResource("log").
		Param("tailLines", strconv.Itoa(lines)).
		Param("limitBytes", strconv.Itoa(maxLogBytes)).
		MaxRetries(0).
		Do(ctx)
	if err := result.Error(); err != nil {
		return "", err
	}
	log, err := result.Raw()
	return string(log), err
}
