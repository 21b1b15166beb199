package manifest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"

	"go.yaml.in/yaml/v4"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/worker"
)

// trialMemory is enough to parse a single document with object.MaxValues values.
const trialMemory = 1536 << 20

var trialJob = worker.NewJob("yaml", trialParse).WithMemory(trialMemory)

func init() { trialJob.ServeIfChild() }

// trialParseIfDense parses a text in a child process first if it might hold too many values. The parser
// builds a whole document before it returns, and 60 MB of tiny values would take several GiB.
func trialParseIfDense(name string, data []byte) error {
	if maxNodesPerIndicator*countIndicators(data) <= object.MaxValues {
		return nil
	}
	tooDense, err := trialJob.Call(context.Background(), data, nil)
	switch {
	case tooDense, errors.Is(err, worker.ErrMemory):
		return fmt.Errorf("%s: %w", name, object.ErrTooManyValues)
	case err != nil:
		return fmt.Errorf("%s: checking its size: %w", name, err)
	default:
		return nil
	}
}

// trialParse runs in the child. It ignores syntax errors, because the parent stops at the same place.
func trialParse(data []byte, _ http.RoundTripper) (tooDense bool, _ error) {
	defer debug.FreeOSMemory() // The child stays alive while the parent builds the same tree.
	var budget Budget
	err := parseDocuments("", data, func(root *yaml.Node) error {
		return budget.addValues("", countValues(root))
	})
	return errors.Is(err, object.ErrTooManyValues), nil
}

// maxNodesPerIndicator is two because one indicator can introduce both a key and a value.
const maxNodesPerIndicator = 2

// countIndicators counts YAML's indicators: the characters that can introduce a list item or a map entry. It also
// counts such characters in strings and comments, so the result is an upper bound.
func countIndicators(data []byte) int {
	count := 0
	for _, indicator := range []byte("-?:,[{") {
		count += bytes.Count(data, []byte{indicator})
	}
	return count
}
