//go:build !linux || race

package worker

// setDataLimit does nothing here. Only Linux counts mapped memory against RLIMIT_DATA,
// and the race detector maps several times as much memory as the program uses.
func setDataLimit(uint64) {}
