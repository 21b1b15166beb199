package lab

import (
	"os"
	"os/exec"
	"syscall"
)

// CanRunNodes reports whether this process may start kubelets.
func CanRunNodes() bool { return os.Geteuid() == 0 }

// Isolate makes cmd start in a new network namespace, which is removed when it exits.
func Isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGTERM}
}

// daemonAttributes shields a daemon from the terminal's Ctrl-C, and kills it when this process exits.
func daemonAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// namespacedAttributes isolates a node or a host. Killing PID 1 of its PID namespace kills all its processes.
func namespacedAttributes() *syscall.SysProcAttr {
	attributes := daemonAttributes()
	attributes.Cloneflags = syscall.CLONE_NEWNET | syscall.CLONE_NEWUTS | syscall.CLONE_NEWPID | syscall.CLONE_NEWIPC
	attributes.Unshareflags = syscall.CLONE_NEWNS
	return attributes
}

// privateMountAttributes gives a process a mount namespace, so that its mounts are removed when it exits.
func privateMountAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
}
