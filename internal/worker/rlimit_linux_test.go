//go:build !race

package worker

import (
	"net/http"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// mmapJob maps memory outside the Go heap, where only the kernel can see it.
var mmapJob = NewJob("mmap", func(size int, _ http.RoundTripper) (any, error) {
	const private = syscall.MAP_PRIVATE | syscall.MAP_ANONYMOUS
	memory, err := syscall.Mmap(-1, 0, size, syscall.PROT_READ|syscall.PROT_WRITE, private)
	if err != nil {
		return nil, err
	}
	return nil, syscall.Munmap(memory)
})

func init() { mmapJob.ServeIfChild() }

func TestTheKernelLimitsAChild(t *testing.T) {
	_, err := mmapJob.Call(t.Context(), MaxMemory, nil)
	require.NoError(t, err)

	_, err = mmapJob.Call(t.Context(), 2*MaxMemory, nil)
	require.EqualError(t, err, syscall.ENOMEM.Error())
}
