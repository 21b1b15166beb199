package fieldtree

import (
	"fmt"
	"reflect"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kubewright/terraform-provider-kubewright/internal/diff"
)

// There are few keys and values, so that two objects have much in common.
var (
	someKeys   = []string{"a", "name", "port", "secretKey"}
	someValues = []any{nil, true, false, "", "a", "1", "secret1", "secret2", int64(0), int64(1), 0.5, 1e18, 1e30}
)

func drawMap(t *rapid.T, depth int) map[string]any {
	fields := map[string]any{}
	for range rapid.IntRange(0, 3).Draw(t, "fields") {
		fields[rapid.SampledFrom(someKeys).Draw(t, "key")] = drawValue(t, depth)
	}
	return fields
}

func drawValue(t *rapid.T, depth int) any {
	switch rapid.IntRange(0, min(depth, 2)).Draw(t, "type") {
	case 1:
		return drawMap(t, depth-1)
	case 2:
		items := make([]any, rapid.IntRange(0, 3).Draw(t, "items"))
		for i := range items {
			items[i] = drawValue(t, depth-1)
		}
		return items
	default:
		return rapid.SampledFrom(someValues).Draw(t, "value")
	}
}

func drawObject(t *rapid.T) map[string]any { return map[string]any{"spec": drawValue(t, 4)} }

func drawTree(t *rapid.T, content map[string]any) *Node {
	visibility := rapid.SampledFrom([]Visibility{{}, {HideItemNames: true}, ShowAll, ShowOnRequest, public})
	return salt.Build(content, nil, visibility.Draw(t, "visibility"))
}

func TestStoredTreeEqualsItselfWhateverIsHidden(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		content := drawObject(t)
		require.Empty(t, compare(drawTree(t, content), drawTree(t, content), Options{}))
	})
}

func TestUnchangedLiveObjectEqualsItsManifest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		content := drawObject(t)
		declared := drawTree(t, content)
		require.Empty(t, compare(salt.Observe(declared, Observation{Live: content, Whole: true}), declared, Options{}))
	})
}

// withoutNulls drops what Kubernetes takes for an absent field: a null, and a map or list that has only nulls.
func withoutNulls(value any) any {
	switch value := value.(type) {
	case map[string]any:
		fields := map[string]any{}
		for name, field := range value {
			if field = withoutNulls(field); field != nil {
				fields[name] = field
			}
		}
		if len(fields) == 0 && len(value) > 0 {
			return nil
		}
		return fields
	case []any:
		items := []any{}
		for _, item := range value {
			if item = withoutNulls(item); item != nil {
				items = append(items, item)
			}
		}
		if len(items) == 0 && len(value) > 0 {
			return nil
		}
		return items
	default:
		return value
	}
}

func TestDifferentObjectsHaveAChange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before := map[string]any{"spec": withoutNulls(drawValue(t, 4))}
		after := map[string]any{"spec": withoutNulls(drawValue(t, 4))}
		changes := compare(drawTree(t, before), drawTree(t, after), Options{})
		require.Equal(t, reflect.DeepEqual(before, after), changes == "", changes)
	})
}

func TestChangedFieldsDoNotDependOnWhichValuesAreHidden(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before := drawObject(t)
		after := drawObject(t)
		// How a path selects an item depends on whether its key is shown, and so does a line for its name.
		changed := func(v Visibility) (fields []string) {
			for _, c := range salt.Compare(salt.Build(before, nil, v), salt.Build(after, nil, v), Options{}) {
				for i, step := range c.Path {
					if _, isField := step.(diff.Field); !isField {
						c.Path[i] = diff.UnknownItem{}
					}
				}
				if !namesAnItem.MatchString(c.Path.String()) {
					fields = append(fields, fmt.Sprint(c.Path, c.Added, c.Removed, c.Reordered))
				}
			}
			return fields
		}
		require.Equal(t, changed(ShowAll), changed(Visibility{}))
	})
}

var namesAnItem = regexp.MustCompile(`\[\*\]\.name$`)

func TestNoHiddenValueOrNameAppears(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before := salt.Build(drawObject(t), nil, public)
		after := salt.Either(salt.Build(drawObject(t), nil, public), salt.Build(drawObject(t), nil, public))
		changes := salt.Compare(before, after, Options{Reveal: true})
		require.NotContains(t, fmt.Sprintf("%s %s %#v", before.Encode(), after.Encode(), changes), "secret")
	})
}
