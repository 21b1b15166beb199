package drift

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// A step leads from a value to one below it. It is a key of the server's managed fields:
//
//	f:name          a key of a map
//	k:{"name":"a"}  the list item with these fields
//	i:2             the list item at this position
//
// or, where that key would put a user's value into state, one of our own:
//
//	#:hash          the list item with this hash
//	#a,b:hash       the list item whose fields a and b have this hash

// publicKeys are the fields that may stand for a list item in state and in a plan, best first.
var publicKeys = []string{"name", "containerPort", "port", "mountPath", "type", "protocol"}

func (t Tracker) stepFor(key string) string {
	var value any
	switch kind, text, _ := strings.Cut(key, ":"); {
	case (kind != "k" && kind != "v") || json.Unmarshal([]byte(text), &value) != nil:
		return key
	case kind == "v":
		return "#:" + Hash(t.Salt, value)
	}
	fields, _ := value.(map[string]any)
	names := slices.Sorted(maps.Keys(fields))
	if t.Confidential || slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(publicKeys, name) }) {
		return "#" + strings.Join(names, ",") + ":" + Hash(t.Salt, fields)
	}
	return key
}

// follow returns the value one step down, or nil, and that step as it is written in a path.
func (t Tracker) follow(value any, step string) (below any, written string) {
	kind, text, _ := strings.Cut(step, ":")
	if kind == "f" {
		content, _ := value.(map[string]any)
		return content[text], object.KeyPath(text)
	}
	list, _ := value.([]any)
	var position int
	switch kind {
	case "i":
		position, _ = strconv.Atoi(text)
	case "k":
		var fields map[string]any
		_ = json.Unmarshal([]byte(text), &fields) // stepFor has parsed it before.
		names := slices.Collect(maps.Keys(fields))
		position = slices.IndexFunc(list, func(item any) bool { return reflect.DeepEqual(project(item, names), fields) })
		written = filterFor(fields)
	case "#":
		position = slices.IndexFunc(list, func(item any) bool { return Hash(t.Salt, item) == text })
	default:
		names := strings.Split(kind[1:], ",")
		position = slices.IndexFunc(list, func(item any) bool { return Hash(t.Salt, project(item, names)) == text })
	}
	found := position >= 0 && position < len(list)
	if found {
		below = list[position]
	}
	switch {
	case written != "":
		return below, written
	case found:
		return below, fmt.Sprintf("[%d]", position)
	default:
		return nil, "[*]"
	}
}

func project(item any, names []string) map[string]any {
	content, _ := item.(map[string]any)
	projection := make(map[string]any, len(names))
	for _, name := range names {
		projection[name] = content[name]
	}
	return projection
}

// filterFor uses one field only, as kubectl's JSONPath has no "and".
func filterFor(fields map[string]any) string {
	for _, name := range publicKeys {
		if value, ok := fields[name]; ok {
			return fmt.Sprintf("[?(@.%s==%#v)]", name, value)
		}
	}
	return ""
}
