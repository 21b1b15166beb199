package lab

import (
	"os"
	"os/exec"
	"syscall"
)

// CanRunNodes reports whether this process may start kubelets.
func CanRunNodes() bool { return os.Geteuid() == 0 }

// Isolate makes cmd start in a network namespace of its own, which vanishes with it.
func Isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGTERM}
}

// daemonAttributes keeps a daemon away from the terminal's Ctrl-C and ends it with this process.
func daemonAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// nodeAttributes adds a PID namespace, so that ending one process ends every pod on the node.
func nodeAttributes() *syscall.SysProcAttr {
	attributes := daemonAttributes()
	attributes.Cloneflags = syscall.CLONE_NEWNET | syscall.CLONE_NEWUTS | syscall.CLONE_NEWPID | syscall.CLONE_NEWIPC
	attributes.Unshareflags = syscall.CLONE_NEWNS
	return attributes
}

// privateMounts makes whatever a process mounts vanish with it.
func privateMounts() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
}
