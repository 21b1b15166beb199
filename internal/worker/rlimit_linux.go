//go:build !race

package worker

import "syscall"

// setDataLimit makes the kernel reject a huge allocation before the job can fill it.
// It keeps a lower limit that is already set. If it fails, memoryLimit.watch still applies.
func setDataLimit(bytes uint64) {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_DATA, &limit); err != nil {
		return
	}
	limit.Cur = min(limit.Cur, bytes)
	_ = syscall.Setrlimit(syscall.RLIMIT_DATA, &limit)
}
