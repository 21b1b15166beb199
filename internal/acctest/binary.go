package acctest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

var scratchDir string

// Main runs a package's tests, and removes the provider binary that they share.
func Main(m *testing.M) {
	var err error
	if scratchDir, err = os.MkdirTemp("", "kubewright-test-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratchDir)
	m.Run()
}

// cliConfig builds the provider once, and returns a CLI configuration that uses that build.
var cliConfig = sync.OnceValues(func() (string, error) {
	build := exec.Command("go", "build", "-o", filepath.Join(scratchDir, "terraform-provider-kubewright"),
		"github.com/kubewright/terraform-provider-kubewright")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the provider: %w\n%s", err, out)
	}
	path := filepath.Join(scratchDir, "terraformrc")
	config := fmt.Sprintf("provider_installation {\n  dev_overrides { \"kubewright/kubewright\" = %q }\n}\n", scratchDir)
	return path, os.WriteFile(path, []byte(config), 0o600)
})
