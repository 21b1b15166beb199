package applier

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	smdmerge "sigs.k8s.io/structured-merge-diff/v6/merge"
	smdschema "sigs.k8s.io/structured-merge-diff/v6/schema"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/kubewright/terraform-provider-kubewright/internal/managedfields"
)

// merge returns what a server-side apply would make of the live object if it took repeated keys, and the
// fields that the manager would then own. It uses the library and the schemas that the server uses.
func merge(live, content *unstructured.Unstructured, manager string) (
	*unstructured.Unstructured, *fieldpath.Set, error,
) {
	root := rootOf(content.GroupVersionKind())
	declared := withoutKeyless(content)
	config, err := root.FromUnstructured(withoutRepeats(declared).Object)
	if err != nil {
		return nil, nil, err
	}
	applied, err := config.ToFieldSet()
	if err != nil || live == nil {
		return declared, applied, err
	}
	current, err := root.FromUnstructured(withoutKeyless(live).Object, typed.AllowDuplicates)
	if err != nil {
		return nil, nil, err
	}
	updater := (&smdmerge.UpdaterBuilder{Converter: sameVersion{}, ReturnInputOnNoop: true}).BuildUpdater()
	result, _, err := updater.Apply(current, config, anyVersion, managersOf(live, manager), manager, true)
	if err != nil {
		return nil, nil, err
	}
	merged, _ := result.AsValue().Unstructured().(map[string]any)
	root.restoreRepeats(declared.Object, merged)
	return &unstructured.Unstructured{Object: merged}, applied, nil
}

// anyVersion stands for the API version of every manager. A built-in kind's versions rarely differ in their fields.
const anyVersion fieldpath.APIVersion = "any"

type sameVersion struct{}

func (sameVersion) Convert(v *typed.TypedValue, _ fieldpath.APIVersion) (*typed.TypedValue, error) {
	return v, nil
}

func (sameVersion) IsMissingVersionError(error) bool { return false }

// managersOf returns the fields that the manager has applied, and those that anyone else owns.
func managersOf(live *unstructured.Unstructured, manager string) fieldpath.ManagedFields {
	others := fieldpath.NewSet()
	for _, entry := range managedfields.Entries(live) {
		if !entry.IsApplyBy(manager) {
			others = others.Union(entry.Fields())
		}
	}
	return fieldpath.ManagedFields{
		manager: fieldpath.NewVersionedSet(managedfields.ApplyEntry(live, manager).Fields(), anyVersion, true),
		"":      fieldpath.NewVersionedSet(others, anyVersion, false),
	}
}

// node is a position in a kind's schema.
type node struct{ typed.ParseableType }

// rootOf returns the schema of a kind. If client-go has none, no list is merged.
func rootOf(kind schema.GroupVersionKind) node {
	empty := typedEmpty(kind)
	if empty == nil {
		return node{typed.DeducedParseableType}
	}
	return node{typed.ParseableType{Schema: openSchema(), TypeRef: empty.TypeRef()}}
}

// typedEmpty is the only way to client-go's schemas, which are in an internal package. It returns nil for other kinds.
func typedEmpty(kind schema.GroupVersionKind) *typed.TypedValue {
	empty := &unstructured.Unstructured{}
	empty.SetGroupVersionKind(kind)
	value, _ := applyconfigurations.NewTypeConverter(scheme.Scheme).ObjectToTyped(empty)
	return value
}

// openSchema is client-go's schema, changed to accept any further field in any struct. The cluster may be newer than
// client-go, and it rejects the fields that it does not know itself.
var openSchema = sync.OnceValue(func() *smdschema.Schema {
	types := slices.Clone(typedEmpty(schema.GroupVersionKind{Version: "v1", Kind: "Pod"}).Schema().Types)
	for i, t := range types {
		if t.Map != nil && t.Map.ElementType == (smdschema.TypeRef{}) {
			types[i].Map = &smdschema.Map{
				Fields:              t.Fields,
				ElementRelationship: t.Map.ElementRelationship,
				ElementType:         typed.DeducedParseableType.TypeRef,
			}
		}
	}
	return &smdschema.Schema{Types: types}
})

func (n node) atom() smdschema.Atom {
	atom, _ := n.Schema.Resolve(n.TypeRef)
	return atom
}

// field returns the schema of a struct's field or a map's value.
func (n node) field(name string) node {
	fields := n.atom().Map
	if fields == nil {
		return n
	}
	n.TypeRef = fields.ElementType
	if field, ok := fields.FindField(name); ok {
		n.TypeRef = field.Type
	}
	return n
}

// item returns the schema of a list's items. It reports false for a list that is replaced as a whole.
func (n node) item() (_ node, isMerged bool) {
	list := n.atom().List
	if list == nil {
		return n, false
	}
	n.TypeRef = list.ElementType
	return n, list.ElementRelationship == smdschema.Associative
}
