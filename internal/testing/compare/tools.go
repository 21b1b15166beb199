package compare

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// step is one install or upgrade. It is also the variable "step" of main.tf.
type step struct {
	Name   string `json:"name"`
	Format Format `json:"format"`
	Dir    string `json:"dir"`
	// Values is the path of a values file, or empty.
	Values string `json:"values"`
	Last   bool   `json:"-"`
}

// tool installs an input, and then upgrades it to each further step.
type tool func(ctx context.Context, w *workspace, s step) error

// workspace is the home and working folder of one tool, so that no setting or cache reaches another.
type workspace struct {
	dir    string
	server *server
	// providerDir holds the provider's binary.
	providerDir string
	// applied is what kubectl applied last.
	applied sets.Set[object.ID]
	// last is what Kubewright's last apply left, or nil.
	last *outcome
}

// run returns a program's standard output. An error has its standard error.
func (w *workspace) run(ctx context.Context, program string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = w.dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"),
		"HOME=" + w.dir,
		"TMPDIR=" + os.TempDir(),
		"KUBECONFIG=" + w.server.cluster.Kubeconfig,
		"CHECKPOINT_DISABLE=1",
		"TF_CLI_ARGS=-no-color",
		"TF_INPUT=0",
		"TF_DISABLE_PLUGIN_TLS=1",
		"GOGC=400",
		"GOMAXPROCS=" + os.Getenv("GOMAXPROCS"),
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return stdout, fmt.Errorf("%s %s: %w\n%s", program, args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return stdout, nil
}

func helm(ctx context.Context, w *workspace, s step) error {
	// Without --reset-values, an upgrade that has no values would keep the last ones.
	args := []string{"upgrade", "--install", "--no-hooks", "--reset-values", "--namespace", namespace}
	if s.Values != "" {
		args = append(args, "--values", s.Values)
	}
	_, err := w.run(ctx, "helm", append(args, "--", s.Name, s.Dir)...)
	return err
}

// kubectl applies on the server side, since large CRDs do not fit into client-side apply's annotation.
func kubectl(ctx context.Context, w *workspace, s step) error {
	applied, err := w.kubectlApply(ctx, sourceOf(s)...)
	if err != nil {
		return err
	}
	dropped := w.applied.Difference(applied)
	w.applied = applied
	return w.prune(ctx, dropped)
}

func sourceOf(s step) []string {
	if s.Format == Kustomization {
		return []string{"--kustomize", s.Dir}
	}
	return []string{"--recursive", "--filename", s.Dir}
}

func (w *workspace) kubectlApply(ctx context.Context, source ...string) (sets.Set[object.ID], error) {
	args := append([]string{"apply", "--server-side", "--output", "json"}, source...)
	output, err := w.run(ctx, "kubectl", args...)
	// kubectl does not sort objects, so some fail until an earlier pass has created their Namespace or CRD.
	for pass := 1; err != nil && pass < 3; pass++ {
		time.Sleep(time.Second)
		output, err = w.run(ctx, "kubectl", args...)
	}
	if err != nil {
		return nil, err
	}
	return printedObjects(output)
}

// printedObjects returns the names in kubectl's output, which is one object or a List.
func printedObjects(output []byte) (sets.Set[object.ID], error) {
	var printed unstructured.Unstructured
	if err := json.Unmarshal(output, &printed.Object); err != nil {
		return nil, fmt.Errorf("reading kubectl's output: %w", err)
	}
	if printed.GetKind() != "List" {
		return sets.New(object.IDOf(&printed)), nil
	}
	ids := sets.New[object.ID]()
	err := printed.EachListItem(func(item runtime.Object) error {
		ids.Insert(object.IDOf(item.(*unstructured.Unstructured)))
		return nil
	})
	return ids, err
}

// prune stands in for kubectl's own pruning, which needs labels that the input does not have.
func (w *workspace) prune(ctx context.Context, dropped sets.Set[object.ID]) error {
	if len(dropped) == 0 {
		return nil
	}
	objects, err := w.server.objects(ctx)
	if err != nil {
		return err
	}
	for _, live := range objects {
		if !dropped.Has(object.IDOf(live.Unstructured)) {
			continue
		}
		if err := live.delete(ctx); err != nil {
			return err
		}
	}
	return nil
}

//go:embed main.tf
var configuration string

const planFile = "saved.tfplan"

// kubewright plans main.tf and applies the saved plan. After the last step, the plan must be empty.
func kubewright(ctx context.Context, w *workspace, s step) error {
	variables, err := json.Marshal(map[string]any{
		"step": s, "namespace": namespace, "kubeconfig": w.server.cluster.Kubeconfig,
	})
	if err != nil {
		return err
	}
	const overrides = "provider_installation {\ndev_overrides {\n\"kubewright/kubewright\" = %q\n}\n}\n"
	err = writeFiles(w.dir, map[string]string{
		"main.tf":               configuration,
		"terraform.tfvars.json": string(variables),
		".terraformrc":          fmt.Sprintf(overrides, w.providerDir),
	})
	if err != nil {
		return err
	}
	if _, err := w.run(ctx, "terraform", "plan", "-out", planFile); err != nil {
		return err
	}
	if _, err := w.run(ctx, "terraform", "apply", planFile); err != nil {
		return err
	}
	if err := w.auditPlan(ctx, s); err != nil || !s.Last {
		return err
	}
	if plan, err := w.run(ctx, "terraform", "plan", "-detailed-exitcode"); err != nil {
		_, changes, _ := strings.Cut(string(plan), "will perform the following actions:")
		return fmt.Errorf("the plan after the apply is not empty: %w%s", err, changes)
	}
	return nil
}

// auditPlan holds the saved plan of an upgrade to what its apply did.
func (w *workspace) auditPlan(ctx context.Context, s step) error {
	now, err := w.observe(ctx, s)
	earlier := w.last
	w.last = &now
	if err != nil || earlier == nil {
		return err
	}
	shown, err := w.run(ctx, "terraform", "show", "-json", planFile)
	if err != nil {
		return err
	}
	p, err := readPlan(shown)
	if err != nil {
		return err
	}
	if faults := audit(p, *earlier, now); len(faults) > 0 {
		return fmt.Errorf("the plan does not say what the apply did:\n%s", strings.Join(faults, "\n"))
	}
	return nil
}

func writeFiles(dir string, files map[string]string) error {
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}
