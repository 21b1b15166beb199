package lab

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
)

const cgroupMount = "/sys/fs/cgroup"

// On a busy machine, neither the hosts nor the tests may starve the other: a control plane would lose its leader
// leases, and a test would time out. About three hosts are busy at once.
const (
	hostCPUWeight  = 4
	testsCPUWeight = 3 * hostCPUWeight
)

// RunBesideHosts runs a command with its share of the CPU, however many processes it and the hosts have.
func RunBesideHosts(cmd *exec.Cmd) error {
	group := cgroup(fmt.Sprintf("kubewright-tests-%d", os.Getpid()))
	if err := errors.Join(group.create(), group.scaleCPUWeight(testsCPUWeight)); err != nil {
		return err
	}
	// The group stays if the command leaves a process running, which is no failure of the command.
	defer func() { _ = group.remove() }()
	if err := cmd.Start(); err != nil {
		return err
	}
	return errors.Join(group.add(cmd.Process.Pid), cmd.Wait())
}

// cgroup is the name of a top-level control group, which exists in every hierarchy.
type cgroup string

// dirs returns the group's directory in the single hierarchy of cgroup v2, or in each hierarchy of v1.
func (c cgroup) dirs() []string {
	if exists(filepath.Join(cgroupMount, "cgroup.controllers")) {
		return []string{filepath.Join(cgroupMount, string(c))}
	}
	dirs, _ := filepath.Glob(cgroupMount + "/*")
	for i, hierarchy := range dirs {
		dirs[i] = filepath.Join(hierarchy, string(c))
	}
	return dirs
}

func (c cgroup) create() error {
	for _, dir := range c.dirs() {
		if err := os.MkdirAll(dir, 0o750); err != nil {
			return err
		}
		// A new v1 cpuset accepts no process until it has CPUs and memory nodes.
		for _, setting := range []string{"cpuset.cpus", "cpuset.mems"} {
			value, err := os.ReadFile(filepath.Join(filepath.Dir(dir), setting))
			if err != nil {
				continue
			}
			if err := os.WriteFile(filepath.Join(dir, setting), value, 0o600); err != nil {
				return err
			}
		}
	}
	return nil
}

// set writes a control file in each hierarchy that has it.
func (c cgroup) set(file string, value int) error {
	var errs []error
	for _, dir := range c.dirs() {
		path := filepath.Join(dir, file)
		if exists(path) {
			errs = append(errs, os.WriteFile(path, []byte(strconv.Itoa(value)), 0o600))
		}
	}
	return errors.Join(errs...)
}

func (c cgroup) add(pid int) error { return c.set("cgroup.procs", pid) }

// scaleCPUWeight multiplies the share of CPU time that the group gets on a busy machine.
func (c cgroup) scaleCPUWeight(factor int) error {
	const defaultV1, defaultV2 = 1024, 100
	return errors.Join(c.set("cpu.shares", factor*defaultV1), c.set("cpu.weight", factor*defaultV2))
}

// remove removes the group and all groups below it.
func (c cgroup) remove() error {
	var dirs []string
	for _, root := range c.dirs() {
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				dirs = append(dirs, path)
			}
			return nil
		})
	}
	var errs []error
	for _, dir := range slices.Backward(dirs) {
		errs = append(errs, os.Remove(dir))
	}
	return errors.Join(errs...)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
