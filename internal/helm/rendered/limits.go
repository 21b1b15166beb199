package rendered

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// CheckDocuments checks the size limits one document at a time, split as Helm splits them. A check of the
// whole text would stop at the first document that only Helm's parser accepts.
func CheckDocuments(budget *manifest.Budget, name, text string) error {
	if len(text) > object.MaxBytes {
		return fmt.Errorf("%s: its size is %w", name, object.ErrTooLarge)
	}
	documents, _ := Split(text) // Decode reports the error.
	for _, document := range documents {
		name = cmp.Or(Source(document), name)
		if err := budget.Check(name, []byte(document)); err != nil {
			return err
		}
	}
	return nil
}

// AreSmall reports whether the texts together are sure to be within the limits on size, whatever they hold. It takes
// far less time than a Budget, which parses them. It says nothing about their depth.
func AreSmall(texts ...string) bool {
	var size manifest.MaxSize
	for _, text := range texts {
		isUTF16 := strings.ContainsRune(text, 0)
		if isUTF16 || mayHaveAlias(text) {
			return false
		}
		size.Add([]byte(text))
	}
	return size.IsWithinLimits()
}

// mayHaveAlias also counts what only looks like an anchor and its alias, in a string or a comment.
func mayHaveAlias(text string) bool {
	return namesAfter("&", text).Intersection(namesAfter("*", text)).Len() > 0
}

// namesAfter returns the names that follow an indicator, as Helm's parser reads them.
func namesAfter(indicator, text string) sets.Set[string] {
	const nameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	names := sets.New[string]()
	for _, rest, found := strings.Cut(text, indicator); found; _, rest, found = strings.Cut(rest, indicator) {
		names.Insert(strings.TrimSuffix(rest, strings.TrimLeft(rest, nameCharacters)))
	}
	return names.Delete("")
}

// isDeeperThan reports whether maps and lists are nested more than this many levels deep.
func isDeeperThan(levels int, value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for _, field := range value {
			if isDeeperThan(levels-1, field) {
				return true
			}
		}
	case []any:
		for _, item := range value {
			if isDeeperThan(levels-1, item) {
				return true
			}
		}
	default:
		return false
	}
	return levels < 1
}
