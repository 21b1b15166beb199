// Package ballast delays the garbage collector, which would otherwise run constantly: the plugin framework and the
// libraries' initialization allocate heavily while the live heap is small. The package imports nothing, so that Go
// initializes it before most of those libraries.
package ballast

// ballast uses no physical memory, because it is never written.
var ballast []byte //nolint:unused // It only has to stay reachable.

func init() { ballast = make([]byte, 32<<20) }
