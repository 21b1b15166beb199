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

// cgroupHierarchies returns the one hierarchy of cgroup v2, or each of v1.
func cgroupHierarchies() []string {
	if _, err := os.Stat(filepath.Join(cgroupMount, "cgroup.controllers")); err == nil {
		return []string{cgroupMount}
	}
	hierarchies, _ := filepath.Glob(cgroupMount + "/*")
	return hierarchies
}

// createCgroup gives a kubelet a root of its own: kubelets that share one evict each other's pods.
func createCgroup(name string) error {
	for _, hierarchy := range cgroupHierarchies() {
		if err := os.MkdirAll(filepath.Join(hierarchy, name), 0o750); err != nil {
			return err
		}
		// A new v1 cpuset admits no process until it has CPUs and memory.
		for _, setting := range []string{"cpuset.cpus", "cpuset.mems"} {
			if value, err := os.ReadFile(filepath.Join(hierarchy, setting)); err == nil {
				if err := os.WriteFile(filepath.Join(hierarchy, name, setting), value, 0o600); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func joinCgroup(name string, pid int) error {
	var errs []error
	for _, hierarchy := range cgroupHierarchies() {
		errs = append(errs, os.WriteFile(filepath.Join(hierarchy, name, "cgroup.procs"), []byte(strconv.Itoa(pid)), 0o600))
	}
	return errors.Join(errs...)
}

func removeCgroup(name string) error {
	var errs []error
	for _, hierarchy := range cgroupHierarchies() {
		var groups []string
		_ = filepath.WalkDir(filepath.Join(hierarchy, name), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				groups = append(groups, path)
			}
			return nil
		})
		for _, group := range slices.Backward(groups) {
			errs = append(errs, os.Remove(group))
		}
	}
	return errors.Join(errs...)
}
