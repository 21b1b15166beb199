package backup

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

// Component is the container of a control plane's static pod.
type Component struct {
	corev1.Container
	volumes []corev1.Volume
}

// Component parses one of the ManifestFiles.
func (f Files) Component(name string) (Component, error) {
	var pod corev1.Pod
	if err := yaml.Unmarshal(f[name], &pod); err != nil || len(pod.Spec.Containers) == 0 {
		return Component{}, fmt.Errorf("%s is not the manifest of a pod", name)
	}
	return Component{Container: pod.Spec.Containers[0], volumes: pod.Spec.Volumes}, nil
}

// flags returns all values of a flag, whether it is written as one argument or as two.
func (c Component) flags(name string) (values []string) {
	previous := ""
	for _, argument := range slices.Concat(c.Command, c.Args) {
		if value, ok := strings.CutPrefix(argument, "--"+name+"="); ok {
			values = append(values, value)
		} else if previous == "--"+name {
			values = append(values, argument)
		}
		previous = argument
	}
	return values
}

// Flag returns the last value of a flag, or "".
func (c Component) Flag(name string) string {
	values := c.flags(name)
	if len(values) == 0 {
		return ""
	}
	return values[len(values)-1]
}

var versionTag = regexp.MustCompile(`:v?(\d+\.\d+\.\d+)[^/]*$`)

// Version returns the version in the image's tag, or "".
func (c Component) Version() string {
	if match := versionTag.FindStringSubmatch(c.Image); match != nil {
		return match[1]
	}
	return ""
}

// HostPath returns where the host has the file that a flag names, or "" if the flag is not set.
func (c Component) HostPath(flag string) (string, error) {
	if c.Flag(flag) == "" {
		return "", nil
	}
	file := path.Join("/", c.Flag(flag))
	// The innermost mount hides the others.
	for folder := file; folder != "/"; folder = path.Dir(folder) {
		if source := c.mountedAt(folder); source != "" {
			return path.Join(source, strings.TrimPrefix(file, folder)), nil
		}
	}
	return "", fmt.Errorf("%s has --%s=%s, which is not mounted from the host", c.Name, flag, file)
}

func (c Component) mountedAt(mountPath string) string {
	for _, mount := range c.VolumeMounts {
		for _, volume := range c.volumes {
			if path.Clean(mount.MountPath) == mountPath && volume.Name == mount.Name && volume.HostPath != nil {
				return path.Join(volume.HostPath.Path, mount.SubPath)
			}
		}
	}
	return ""
}
