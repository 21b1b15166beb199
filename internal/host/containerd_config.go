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

// table is a TOML table.
type table = map[string]any

// CheckContainerdConfig returns an error if the text is not valid TOML.
func CheckContainerdConfig(text string) error {
	_, err := parseTOML(text)
	return err
}

// parseTOML does not wrap the parser's error, which quotes the text and so may reveal credentials.
func parseTOML(text string) (table, error) {
	parsed := table{}
	if _, err := toml.Decode(text, &parsed); err != nil {
		syntax, _ := errors.AsType[toml.ParseError](err)
		return nil, fmt.Errorf("line %d is not valid TOML, or repeats a key", syntax.Position.Line)
	}
	return parsed, nil
}

// editContainerdConfig returns the desired config.toml. If no value has to change, it returns the host's text
// unchanged, with its comments.
func (k Kubernetes) editContainerdConfig(facts containerdFacts) (string, error) {
	if facts.pauseImage == "" {
		return "", errors.New("kubeadm lists no pause image. Check that `kubeadm config images list` works there")
	}
	original, err := parseTOML(facts.config)
	if err != nil {
		return "", err
	}
	hasSettings := k.ImageRepository != "" || len(k.Registries) > 0 || k.ContainerdConfig != ""
	if facts.isUnmanaged && !hasSettings {
		return facts.config, nil
	}
	config, _ := parseTOML(facts.config) // Parsing again gives a deep copy.
	if err := k.applyContainerdSettings(config, facts); err != nil {
		return "", err
	}
	if reflect.DeepEqual(config, original) {
		return facts.config, nil
	}
	text, err := toml.Marshal(config)
	return string(text), err
}

func (k Kubernetes) applyContainerdSettings(config table, facts containerdFacts) error {
	overrides, _ := parseTOML(k.ContainerdConfig) // The schema has validated it.
	version, err := configVersion(config, overrides, facts.isV1)
	if err != nil {
		return err
	}
	config["version"] = version
	cri := criConfig{root: config, version: version}
	if !facts.isUnmanaged {
		cri.setKubernetesDefaults(facts.pauseImage)
	}
	if k.ImageRepository != "" {
		parent, key := cri.sandboxImage()
		parent[key] = k.ImageRepository + "/" + facts.pauseImage
	}
	if len(k.Registries) > 0 {
		if err := cri.useRegistriesDir(); err != nil {
			return err
		}
	}
	object.Merge(config, overrides)
	return nil
}

// configVersion returns the version for config.toml. An existing file that configures plugins keeps its version,
// because the plugins' names depend on the version.
func configVersion(config, overrides table, isV1 bool) (int64, error) {
	var existing int64
	plugins, _ := config["plugins"].(table)
	if len(plugins) > 0 {
		existing, _ = config["version"].(int64)
		if existing < 2 {
			return 0, errors.New("it has the layout of version 1. " +
				"Convert it with `containerd config migrate`, or delete it")
		}
	}
	requested, _ := overrides["version"].(int64)
	switch {
	case existing != 0 && requested != 0 && existing != requested:
		return 0, fmt.Errorf("it has version %d, but containerd_config has version %d. Use the same version in both",
			existing, requested)
	case existing != 0 || requested != 0:
		return max(existing, requested), nil
	case isV1 || hasVersion2Plugins(overrides): // containerd 2 reads both versions.
		return 2, nil
	default:
		return 3, nil
	}
}

// hasVersion2Plugins reports whether the CRI settings have only their old name, under which version 3 ignores most.
func hasVersion2Plugins(config table) bool {
	plugins, _ := config["plugins"].(table)
	hasNewName := plugins[criPluginPrefix+"images"] != nil || plugins[criPluginPrefix+"runtime"] != nil
	return plugins[criPluginV2] != nil && !hasNewName
}

const (
	criPluginV2     = "io.containerd.grpc.v1.cri"
	criPluginPrefix = "io.containerd.cri.v1."
)

// criConfig edits the settings of the CRI plugin. Version 3 of the file splits it into two plugins, runtime and images.
type criConfig struct {
	root    table
	version int64
}

func (c criConfig) plugin(name string) table {
	if c.version == 2 {
		return ensureTable(c.root, "plugins", criPluginV2)
	}
	return ensureTable(c.root, "plugins", criPluginPrefix+name)
}

// sandboxImage returns the table and the key that hold the sandbox image's name.
func (c criConfig) sandboxImage() (parent table, key string) {
	if c.version == 2 {
		return c.plugin("images"), "sandbox_image"
	}
	return ensureTable(c.plugin("images"), "pinned_images"), "sandbox"
}

func (c criConfig) setKubernetesDefaults(pauseImage string) {
	if disabled, ok := c.root["disabled_plugins"].([]any); ok {
		c.root["disabled_plugins"] = slices.DeleteFunc(disabled, isCRIPlugin)
	}
	runtime := c.plugin("runtime")
	runc := ensureTable(runtime, "containerd", "runtimes", "runc")
	ensureTable(runc, "options")["SystemdCgroup"] = true
	setDefault(runc, "runtime_type", "io.containerd.runc.v2")
	// KubeVirt's CDI importers write to block devices without being root.
	setDefault(runtime, "device_ownership_from_security_context", true)
	// Debian's package sets /usr/lib/cni, but network add-ons install their plugins in /opt/cni/bin.
	cni, _ := runtime["cni"].(table)
	if cni["bin_dir"] == "/usr/lib/cni" {
		cni["bin_dir"] = "/opt/cni/bin"
	}
	parent, key := c.sandboxImage()
	setDefault(parent, key, "registry.k8s.io/"+pauseImage)
}

func isCRIPlugin(name any) bool {
	return slices.Contains(strings.Split(fmt.Sprint(name), "."), "cri")
}

// useRegistriesDir sets config_path to a single directory. containerd 2.2 writes a list of directories by default,
// but cannot read such a list.
func (c criConfig) useRegistriesDir() error {
	registry := ensureTable(c.plugin("images"), "registry")
	mirrors, _ := registry["mirrors"].(table)
	if len(mirrors) > 0 {
		return errors.New("it has registry.mirrors, which containerd rejects together with registry.config_path. " +
			"Move the mirrors to the registries argument, and delete them from the file")
	}
	path, _ := registry["config_path"].(string)
	if path != "" && !strings.Contains(path, registriesDir) {
		return fmt.Errorf("its registry.config_path is %s, but registries are written to %s. "+
			"Remove that setting, or the registries argument", path, registriesDir)
	}
	registry["config_path"] = registriesDir
	return nil
}

// ensureTable returns a nested table, creating any that are missing on the way.
func ensureTable(parent table, path ...string) table {
	for _, key := range path {
		child, ok := parent[key].(table)
		if !ok {
			child = table{}
			parent[key] = child
		}
		parent = child
	}
	return parent
}

func setDefault(t table, key string, value any) {
	if t[key] == nil {
		t[key] = value
	}
}
