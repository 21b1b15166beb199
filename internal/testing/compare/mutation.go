package compare

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	structfields "k8s.io/apimachinery/third_party/forked/golang/json"
)

// These are the values that a mutation tries. Most do not suit a given field, and the server says which do.
var (
	sampleKeys    = []string{"a", "b", "c", "example.com/d"}
	sampleNumbers = []any{int64(0), int64(1), int64(2), int64(80), int64(3600)}
	sampleStrings = []any{
		"", "a", "b", "c", "/a", "007", "true", "$(a)", "192.0.2.1", "192.0.2.0/24",
		"None", "Always", "Never", "Local", "UDP", "Exists", "In", "NodePort", "ClientIP", "Recreate", "OnDelete",
	}
	// samplesByType covers the types whose JSON does not follow their Go fields.
	samplesByType = map[reflect.Type][]any{
		reflect.TypeFor[resource.Quantity]():  {int64(0), int64(1), 0.5, "1000m", "1024Mi"},
		reflect.TypeFor[intstr.IntOrString](): {int64(0), int64(80), "a", "50%"},
		reflect.TypeFor[[]byte]():             {"", "YQ==", "/wA="},
	}
)

// skippedFields are the JSON names that no mutation sets. Dropping a key from stringData differs on purpose,
// and so does changing the deprecated serviceAccount.
var skippedFields = []string{"", "-", "status", "stringData", "serviceAccount"}

// mutator changes objects at random, guided by the Go types of the Kubernetes API.
type mutator struct {
	*rand.Rand
	// nulls makes a mutation write a null in place of a value, and sometimes of a whole map or list.
	nulls bool
}

func pick[T any](m mutator, choices []T) T { return choices[m.IntN(len(choices))] }

func (m mutator) oneIn(n int) bool { return m.IntN(n) == 0 }

// mutate returns a value of the type with one thing set, emptied, removed or reordered. It may modify value.
func (m mutator) mutate(value any, t reflect.Type) any {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	samples, isSampled := samplesByType[t]
	isLeaf := isSampled || !slices.Contains([]reflect.Kind{reflect.Struct, reflect.Map, reflect.Slice}, t.Kind())
	if m.nulls && (isLeaf || m.oneIn(20)) {
		return nil
	}
	if isSampled {
		return pick(m, samples)
	}
	switch t.Kind() {
	case reflect.Struct, reflect.Map:
		content, _ := value.(map[string]any)
		return m.mutateFields(content, t)
	case reflect.Slice:
		items, _ := value.([]any)
		return m.mutateItems(items, t.Elem())
	case reflect.Bool:
		return m.oneIn(2)
	case reflect.String:
		return pick(m, sampleStrings)
	default:
		return pick(m, sampleNumbers)
	}
}

func (m mutator) mutateFields(content map[string]any, t reflect.Type) map[string]any {
	types := fieldTypes(t)
	// Only repeatItem gives two items one name. The server stores some list items without one but then refuses
	// every apply, and Helm's upgrade merges items that share one.
	_, named := types["name"]
	delete(types, "name")
	if content == nil {
		content = map[string]any{}
		if named {
			content["name"] = fmt.Sprint("n", m.IntN(1e6))
		}
		if m.oneIn(8) {
			return content
		}
	}
	if len(types) == 0 {
		return content
	}
	name := m.pickField(content, types)
	if _, present := content[name]; present && m.oneIn(12) {
		delete(content, name)
	} else {
		content[name] = m.mutate(content[name], types[name])
	}
	return content
}

// pickField favours the fields that hold the most, so that it reaches deep ones such as a container's.
func (m mutator) pickField(content map[string]any, types map[string]reflect.Type) string {
	names := allKeys(types, nil)
	tickets := []string{pick(m, names), pick(m, names), pick(m, names)}
	for _, name := range names {
		if value, present := content[name]; present {
			leaves := fields{}
			leaves.add("", value)
			tickets = append(tickets, slices.Repeat([]string{name}, len(leaves))...)
		}
	}
	return pick(m, tickets)
}

func (m mutator) mutateItems(items []any, t reflect.Type) []any {
	switch {
	case m.oneIn(10):
		return []any{}
	case len(items) == 0 || m.oneIn(4):
		return append(items, m.mutate(nil, t))
	case len(items) > 1 && m.oneIn(4):
		return append(items[1:], items[0])
	case len(items) > 1 && m.oneIn(3):
		return items[1:]
	}
	i := m.IntN(len(items))
	items[i] = m.mutate(items[i], t)
	return items
}

// list is a field whose items are merged by a key, and that holds at least one.
type list struct {
	parent   map[string]any
	name     string
	itemType reflect.Type
}

// repeatItem inserts into one list a copy of one of its items, mutated but with the same name, and mostly the same
// key. It reports false if the object has no such list.
func (m mutator) repeatItem(content map[string]any, t reflect.Type) bool {
	lists := listsIn(content, t)
	if len(lists) == 0 {
		return false
	}
	l := pick(m, lists)
	items, _ := l.parent[l.name].([]any)
	repeat := m.mutate(runtime.DeepCopyJSONValue(pick(m, items)), l.itemType)
	l.parent[l.name] = slices.Insert(items, m.IntN(len(items)+1), repeat)
	return true
}

func listsIn(value any, t reflect.Type) (lists []list) {
	content, isMap := value.(map[string]any)
	if !isMap {
		return nil
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	types := fieldTypes(t)
	for _, name := range allKeys(types, nil) {
		lists = append(lists, listsIn(content[name], types[name])...)
		items, _ := content[name].([]any)
		if _, _, key, _ := structfields.LookupPatchMetadataForStruct(t, name); key != "" && len(items) > 0 {
			lists = append(lists, list{content, name, types[name].Elem()})
		}
		for _, item := range items {
			lists = append(lists, listsIn(item, types[name].Elem())...)
		}
	}
	return lists
}

// fieldTypes returns the types of the fields that a user may write, by their JSON names.
func fieldTypes(t reflect.Type) map[string]reflect.Type {
	types := map[string]reflect.Type{}
	if t.Kind() == reflect.Map {
		for _, key := range sampleKeys {
			types[key] = t.Elem()
		}
		return types
	}
	if t == reflect.TypeFor[metav1.ObjectMeta]() {
		text := reflect.TypeFor[map[string]string]()
		return map[string]reflect.Type{"labels": text, "annotations": text}
	}
	for _, f := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if !slices.Contains(skippedFields, name) && (len(f.Index) == 1 || isInline(t.Field(f.Index[0]))) {
			types[name] = f.Type
		}
	}
	return types
}

func isInline(f reflect.StructField) bool {
	name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
	return name == "" && f.Type != reflect.TypeFor[metav1.TypeMeta]()
}
