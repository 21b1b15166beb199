//go:build !windows

package backup

import "os"

// createPrivate creates a new file that only the current user can open.
func createPrivate(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
}
