package lab

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

const cgroupMount = "/sys/fs/cgroup"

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
