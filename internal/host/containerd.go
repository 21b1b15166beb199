package host

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
)

const (
	containerdPath = "/etc/containerd/config.toml"
	// restartDue outlives an apply that ends between the write and the restart, but not a boot.
	restartDue = "/run/kubewright-restart-containerd"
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

// containerd is what a host has of it.
type containerd struct {
	// isFirstMajor is for 1.x, which knows only version 2 of the file.
	isFirstMajor bool
	config       string
	// pause is the sandbox image that kubeadm expects, without its repository.
	pause string
}

const readContainerd = Prelude + `echo "version=$(containerd --version 2>/dev/null)"
echo "pause=$(kubeadm config images list --kubernetes-version "$(kubeadm version -o short)" 2>/dev/null | grep -o 'pause:.*')"
echo ---
if [ -e ` + containerdPath + ` ]; then cat ` + containerdPath + `; fi`

var firstMajor = regexp.MustCompile(`\sv?1\.\d+\.\d+`)

// containerdStep edits the file instead of replacing it, as others add runtimes there. It restarts
// containerd only if a value has changed.
func (k Kubernetes) containerdStep() Step {
	const name = "containerd settings"
	return Step{Name: name, resolve: func(ctx context.Context, h *remote.Host) (Step, error) {
		output, err := h.Run(ctx, remote.Command{Title: "reading containerd's settings", Script: readContainerd, Sudo: true})
		if err != nil {
			return Step{}, err
		}
		head, config, _ := strings.Cut(output, "---\n")
		found := Fields(head)
		edited, err := k.editContainerd(containerd{firstMajor.MatchString(found["version"]), config, found["pause"]})
		if err != nil {
			return Step{}, unfit{fmt.Errorf("%s on %s: %w", containerdPath, h.Name, err)}
		}
		step := rootStep(name, "systemctl is-enabled --quiet containerd\nsystemctl is-active --quiet containerd\ntest ! -e "+restartDue,
			"systemctl enable containerd\nif [ -e "+restartDue+" ]; then systemctl restart containerd; else systemctl start containerd; fi\nrm -f "+restartDue)
		if edited != config {
			backup := fmt.Sprintf("if [ -e %[1]s ] && [ ! -e %[1]s.original ]; then cp -p %[1]s %[1]s.original; fi\n", containerdPath)
			step.Check, step.Run = "", backup+"touch "+restartDue+"\n"+File{Path: containerdPath, Content: edited}.step().Run+"\n"+step.Run
		}
		return step, nil
	}}
}

// editContainerd returns the file as it is if it has all that is needed.
func (k Kubernetes) editContainerd(c containerd) (string, error) {
	before, err := parseTOML(c.config)
	if err != nil {
		return "", err
	}
	config, _ := parseTOML(c.config)
	user, _ := parseTOML(k.ContainerdConfig) // The schema has checked it.
	version, err := configVersion(c, config, user)
	if err != nil {
		return "", err
	}
	config["version"] = version
	if disabled, ok := config["disabled_plugins"].([]any); ok {
		config["disabled_plugins"] = slices.DeleteFunc(disabled, func(name any) bool { return slices.Contains(strings.Split(fmt.Sprint(name), "."), "cri") })
	}

	runtime := tableAt(config, "plugins", "io.containerd.grpc.v1.cri")
	images, sandbox, sandboxKey := runtime, runtime, "sandbox_image"
	if version > 2 {
		if len(runtime) == 0 {
			delete(tableAt(config, "plugins"), "io.containerd.grpc.v1.cri")
		}
		runtime, images = tableAt(config, "plugins", "io.containerd.cri.v1.runtime"), tableAt(config, "plugins", "io.containerd.cri.v1.images")
		sandbox, sandboxKey = tableAt(images, "pinned_images"), "sandbox"
	}
	runc := tableAt(runtime, "containerd", "runtimes", "runc")
	tableAt(runc, "options")["SystemdCgroup"] = true
	setDefault(runc, "runtime_type", "io.containerd.runc.v2")
	setDefault(runtime, "device_ownership_from_security_context", true)     // CDI's importers write block devices without root.
	if cni, _ := runtime["cni"].(table); cni["bin_dir"] == "/usr/lib/cni" { // Debian's choice, where no pod network installs itself.
		cni["bin_dir"] = "/opt/cni/bin"
	}
	if k.ImageRepository != "" {
		sandbox[sandboxKey] = k.ImageRepository + "/" + c.pause
	}
	setDefault(sandbox, sandboxKey, "registry.k8s.io/"+c.pause)
	if len(k.Registries) > 0 {
		if registry := tableAt(images, "registry"); !strings.Contains(fmt.Sprint(registry["config_path"]), registriesDir) {
			registry["config_path"] = registriesDir
		}
		if mirrors, _ := tableAt(images, "registry")["mirrors"].(table); len(mirrors) > 0 {
			return "", errors.New("it has registry.mirrors, which containerd refuses beside registries. Move those to registries, and delete them there")
		}
	}
	if c.pause == "" {
		return "", errors.New("kubeadm does not tell its pause image")
	}
	if mergeTables(config, user); reflect.DeepEqual(config, before) {
		return c.config, nil
	}
	text, err := toml.Marshal(config)
	return string(text), err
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

func mergeTables(into, from table) {
	for key, value := range from {
		if nested, ok := value.(table); ok {
			mergeTables(tableAt(into, key), nested)
		} else {
			into[key] = value
		}
	}
}
