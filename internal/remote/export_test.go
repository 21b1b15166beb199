package remote

import "time"

const (
	MaxOutput        = maxOutput
	TruncationNotice = truncationNotice
)

// SetKeepAlive shortens the time after which a silent connection is closed.
func (h *Host) SetKeepAlive(interval, timeout time.Duration) {
	h.keepAlive = keepAlive{interval: interval, timeout: timeout}
}

// SetPasswordRetryDelay shortens the wait before the password is sent a second time.
func (h *Host) SetPasswordRetryDelay(delay time.Duration) { h.password.retryDelay = delay }
