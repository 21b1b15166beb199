package compare

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"
)

// Format is what the folder of a version holds.
type Format string

// The formats. A folder is a chart or a kustomization if it has the file that marks one.
const (
	Chart         Format = "chart"
	Kustomization Format = "kustomization"
	Manifests     Format = "manifests"
)

// Input is a chart or a set of manifests in one or more versions, read from the folders NAME/VERSION.
type Input struct {
	Name   string
	Format Format
	// Versions are the absolute paths of the versions' folders, oldest first.
	Versions []string
	// Values are the names of the values files in the ci folder of any version.
	Values []string
	// Setup is the path of NAME/setup.yaml, which holds objects that must exist first. It may be empty.
	Setup string
	// Expected is the content of NAME/expected.yaml.
	Expected []Expectation
}

// Expectation names differences that are intended.
type Expectation struct {
	// Object is a name such as Secret/compare/login.
	Object string `json:"object"`
	// Path covers a field and all that is below it. If it is empty, only the object's existence may differ.
	Path string `json:"path"`
	// Version is the one version after which the field may differ. If it is empty, any will do.
	Version string `json:"version"`
	// Kubewright is the value that Kubewright must give, as the report prints it. If it is empty, any will do.
	Kubewright string `json:"kubewright"`
	Reason     string `json:"reason"`
}

func (input Input) covers(e Expectation, d difference) bool {
	switch {
	case e.Object != d.object:
		return false
	case e.Version != "" && e.Version != filepath.Base(input.Versions[d.step]):
		return false
	case e.Kubewright != "" && e.Kubewright != d.ours:
		return false
	case e.Path == "":
		return d.path == ""
	}
	return d.path == e.Path || strings.HasPrefix(d.path, e.Path+".") || strings.HasPrefix(d.path, e.Path+"[")
}

// ReadInputs reads every input in a folder, in the order of their names.
func ReadInputs(dir string) ([]Input, error) {
	dirs, err := subfolders(dir)
	if err != nil {
		return nil, err
	}
	if len(dirs) == 0 {
		return nil, fmt.Errorf("%s has no inputs: lay them out as NAME/VERSION/", dir)
	}
	inputs := make([]Input, len(dirs))
	for i, dir := range dirs {
		inputs[i], err = readInput(dir)
		if err != nil {
			return nil, err
		}
	}
	return inputs, nil
}

func readInput(dir string) (Input, error) {
	versions, err := readVersions(dir)
	if err != nil {
		return Input{}, err
	}
	input := Input{Name: filepath.Base(dir), Format: formatOf(versions[0]), Versions: versions}
	values := sets.New[string]()
	for _, version := range versions {
		if format := formatOf(version); format != input.Format {
			return Input{}, fmt.Errorf("%s mixes formats (%s and %s): split it in two", dir, input.Format, format)
		}
		files, _ := os.ReadDir(filepath.Join(version, "ci")) // The folder is optional.
		for _, file := range files {
			if ext := filepath.Ext(file.Name()); input.Format == Chart && (ext == ".yaml" || ext == ".yml") {
				values.Insert(file.Name())
			}
		}
	}
	input.Values = sets.List(values)
	input.Setup = existing(dir, "setup.yaml")
	input.Expected, err = readExpectations(filepath.Join(dir, "expected.yaml"))
	return input, err
}

func readVersions(dir string) ([]string, error) {
	versions, err := subfolders(dir)
	if err != nil {
		return nil, err
	}
	if len(versions) == 0 {
		return nil, fmt.Errorf("%s has no versions: put its files in a folder such as 1.0.0", dir)
	}
	numbers := map[string]*semver.Version{}
	for _, version := range versions {
		numbers[version], err = semver.NewVersion(filepath.Base(version))
		if err != nil {
			return nil, fmt.Errorf("%s is not named after a version: lay inputs out as NAME/VERSION/", version)
		}
	}
	slices.SortFunc(versions, func(a, b string) int { return numbers[a].Compare(numbers[b]) })
	return versions, nil
}

func readExpectations(path string) ([]Expectation, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var expected []Expectation
	if err := yaml.UnmarshalStrict(text, &expected); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for i, e := range expected {
		if e.Object == "" || e.Reason == "" {
			return nil, fmt.Errorf("%s: entry %d needs an object and a reason", path, i+1)
		}
	}
	return expected, nil
}

func formatOf(dir string) Format {
	switch {
	case existing(dir, "Chart.yaml") != "":
		return Chart
	case existing(dir, "kustomization.yaml") != "":
		return Kustomization
	default:
		return Manifests
	}
}

// subfolders returns the absolute paths of the folders in dir that are not hidden. It follows links.
func subfolders(dir string) ([]string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var folders []string
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		if info.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			folders = append(folders, path)
		}
	}
	return folders, nil
}

// existing joins the elements of a path, and returns "" if no file is there.
func existing(elements ...string) string {
	path := filepath.Join(elements...)
	if _, err := os.Stat(path); err != nil {
		return ""
	}
	return path
}
