package host

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

type table = map[string]any

// CheckContainerdConfig returns an error, without the text around it, if this is not TOML.
func CheckContainerdConfig(text string) error {
	_, err := parseTOML(text)
	return err
}

func parseTOML(text string) (table, error) {
	parsed := table{}
	if _, err := toml.Decode(text, &parsed); err != nil {
		syntax, _ := errors.AsType[toml.ParseError](err)
		return nil, fmt.Errorf("line %d is not valid TOML, or repeats a key", syntax.Position.Line)
	}
	return parsed, nil
}

// editContainerd returns the file as it is if it has all that is needed.
func (k Kubernetes) editContainerd(c containerd) (string, error) {
	if c.pause == "" {
		return "", errors.New("kubeadm does not tell its pause image")
	}
	before, err := parseTOML(c.config)
	if err != nil || (c.isOthers && k.ImageRepository == "" && len(k.Registries) == 0 && k.ContainerdConfig == "") {
		return c.config, err
	}
	config, _ := parseTOML(c.config)
	user, _ := parseTOML(k.ContainerdConfig) // The schema has checked it.
	version, err := configVersion(c, config, user)
	if err != nil {
		return "", err
	}
	config["version"] = version
	cri := criLayout{config, version}
	if !c.isOthers {
		cri.prepare(c.pause)
	}
	if k.ImageRepository != "" {
		sandbox, key := cri.sandbox()
		sandbox[key] = k.ImageRepository + "/" + c.pause
	}
	if len(k.Registries) > 0 {
		if err := cri.useRegistriesDir(); err != nil {
			return "", err
		}
	}
	if object.Merge(config, user); reflect.DeepEqual(config, before) {
		return c.config, nil
	}
	text, err := toml.Marshal(config)
	return string(text), err
}

// criLayout finds the CRI's tables, which version 3 has split and renamed.
type criLayout struct {
	config  table
	version int64
}

func (l criLayout) plugin(part string) table {
	if l.version == 2 {
		return tableAt(l.config, "plugins", "io.containerd.grpc.v1.cri")
	}
	return tableAt(l.config, "plugins", "io.containerd.cri.v1."+part)
}

func (l criLayout) sandbox() (_ table, key string) {
	if l.version == 2 {
		return l.plugin("images"), "sandbox_image"
	}
	return tableAt(l.plugin("images"), "pinned_images"), "sandbox"
}

func (l criLayout) prepare(pause string) {
	if disabled, ok := l.config["disabled_plugins"].([]any); ok {
		l.config["disabled_plugins"] = slices.DeleteFunc(disabled, func(name any) bool { return slices.Contains(strings.Split(fmt.Sprint(name), "."), "cri") })
	}
	runtime := l.plugin("runtime")
	runc := tableAt(runtime, "containerd", "runtimes", "runc")
	tableAt(runc, "options")["SystemdCgroup"] = true
	setDefault(runc, "runtime_type", "io.containerd.runc.v2")
	// CDI's importers write to block devices without being root.
	setDefault(runtime, "device_ownership_from_security_context", true)
	// Debian chooses a directory into which no pod network installs itself.
	if cni, _ := runtime["cni"].(table); cni["bin_dir"] == "/usr/lib/cni" {
		cni["bin_dir"] = "/opt/cni/bin"
	}
	sandbox, key := l.sandbox()
	setDefault(sandbox, key, "registry.k8s.io/"+pause)
}

// useRegistriesDir leaves no list of directories, which containerd 2.2 writes by default but cannot read.
func (l criLayout) useRegistriesDir() error {
	registry := tableAt(l.plugin("images"), "registry")
	if mirrors, _ := registry["mirrors"].(table); len(mirrors) > 0 {
		return errors.New("it has registry.mirrors, which containerd refuses beside registries. Move those to registries, and delete them there")
	}
	if path, _ := registry["config_path"].(string); path != "" && !strings.Contains(path, registriesDir) {
		return fmt.Errorf("its registry.config_path is %s, but registries are written to %s", path, registriesDir)
	}
	registry["config_path"] = registriesDir
	return nil
}

// configVersion keeps to the file's, as the tables' names depend on it.
func configVersion(c containerd, config, user table) (int64, error) {
	onHost, _ := config["version"].(int64)
	given, _ := user["version"].(int64)
	if plugins, _ := config["plugins"].(table); len(plugins) == 0 {
		onHost = 0
	} else if onHost < 2 {
		return 0, errors.New("it has the layout of version 1. Convert it with `containerd config migrate`, or delete it")
	}
	switch {
	case onHost != 0 && given != 0 && onHost != given:
		return 0, fmt.Errorf("it has version %d, but containerd_config has version %d", onHost, given)
	case onHost != 0 || given != 0:
		return max(onHost, given), nil
	case c.isFirstMajor:
		return 2, nil
	default:
		return 3, nil
	}
}

// tableAt makes the tables that are missing.
func tableAt(parent table, path ...string) table {
	for _, key := range path {
		if _, ok := parent[key].(table); !ok {
			parent[key] = table{}
		}
		parent = parent[key].(table)
	}
	return parent
}

func setDefault(t table, key string, value any) {
	if t[key] == nil {
		t[key] = value
	}
}
