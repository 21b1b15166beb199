//go:build !linux

package lab

import (
	"os/exec"
	"syscall"
)

// CanRunNodes reports whether this process may start kubelets.
func CanRunNodes() bool { return false }

// Isolate does nothing where there are no network namespaces.
func Isolate(*exec.Cmd) {}

func daemonAttributes() *syscall.SysProcAttr { return nil }

func namespacedAttributes() *syscall.SysProcAttr { return nil }

func privateMountAttributes() *syscall.SysProcAttr { return nil }
