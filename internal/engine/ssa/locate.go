package ssa

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Location is a field of a manifest that the API server has complained about.
type Location struct {
	// Pointer is the field's JSON Pointer, as a JSON patch takes it.
	Pointer string
	// Parent is the map that holds the field under Key.
	Parent map[string]any
	Key    string
}

var (
	// undeclaredField is how a server-side apply reports an unknown field, and strictField is how other writes do.
	undeclaredField = regexp.MustCompile(`(?m)(?:^\s*|\): )(\..*): field not declared in schema$`)
	strictField     = regexp.MustCompile(`unknown field "([^"]+)"`)
	// itemSelector matches [0] and [name="web"].
	itemSelector  = regexp.MustCompile(`^\[(?:[^\]"]|"(?:[^"\\]|\\.)*")*\]`)
	pointerEscape = strings.NewReplacer("~", "~0", "/", "~1")
)

// UnknownFields returns the fields of a manifest that an error says are not in the kind's schema.
func UnknownFields(err error, manifest map[string]any) (found []Location) {
	if _, fromServer := errors.AsType[*apierrors.StatusError](err); !fromServer {
		return nil
	}
	for _, match := range undeclaredField.FindAllStringSubmatch(err.Error(), -1) {
		found = append(found, locate(manifest, match[1], "")...)
	}
	for _, match := range strictField.FindAllStringSubmatch(err.Error(), -1) {
		found = append(found, locate(manifest, "."+match[1], "")...)
	}
	return found
}

// DropRejectedNulls removes the fields that server-side apply has rejected in a custom object, but that the server
// would have pruned from Helm's create: nulls that the schema does not allow, and patch directives. It reports
// whether it removed any.
func DropRejectedNulls(rejection error, content map[string]any) (dropped bool) {
	rejected := UnknownFields(rejection, content)
	for _, cause := range InvalidFields(rejection) {
		rejected = append(rejected, locate(content, "."+cause.Field, "")...)
	}
	for _, field := range rejected {
		if field.Parent[field.Key] == nil || field.Key == "$patch" {
			delete(field.Parent, field.Key)
			dropped = true
		}
	}
	return dropped
}

// locate finds a path that the server wrote. Such a path does not escape the dots in a key, so it is matched against
// the keys that exist. Its indexes count in the merged list, so every item is searched: they all have one schema.
func locate(value any, path, pointer string) (found []Location) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			rest, matches := strings.CutPrefix(path, "."+key)
			if !matches {
				rest, matches = strings.CutPrefix(path, "["+key+"]")
			}
			keyPointer := pointer + "/" + pointerEscape.Replace(key)
			if matches && rest == "" {
				found = append(found, Location{Pointer: keyPointer, Parent: value, Key: key})
			} else if matches {
				found = append(found, locate(value[key], rest, keyPointer)...)
			}
		}
	case []any:
		selector := itemSelector.FindString(path)
		if selector == "" {
			return nil
		}
		for i, item := range value {
			found = append(found, locate(item, path[len(selector):], pointer+"/"+strconv.Itoa(i))...)
		}
	}
	return found
}
