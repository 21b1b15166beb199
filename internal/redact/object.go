package redact

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Add registers an object's values, except for names such as those of images and other objects.
func (r *Redactor) Add(u *unstructured.Unstructured) {
	r.add(u, leaf.isName)
	r.ShowNames(u)
}

// ShowNames registers the names in an object as public.
func (r *Redactor) ShowNames(u *unstructured.Unstructured) {
	r.Show(u.GetName(), u.GetNamespace())
	if r.keys == nil {
		r.keys = map[string]bool{}
	}
	walk(contentOf(u), func(l leaf) {
		r.keys[l.key(0)] = true
		if l.isName() {
			r.Show(l.text)
		}
	})
}

// AddSensitiveObject registers all of an object's values except its own name, namespace and type.
func (r *Redactor) AddSensitiveObject(u *unstructured.Unstructured) {
	r.add(u, leaf.isReleaseName)
	if object.IDOf(u).GroupKind() != object.Secret {
		return
	}
	data := slices.Collect(maps.Values(object.SecretData(u)))
	for _, value := range append(data, Strings([]any{u.Object["data"], u.Object["stringData"]})...) {
		r.addValue(value, rule{replacement: Hidden, always: true})
	}
}

func (r *Redactor) add(u *unstructured.Unstructured, isPublic func(leaf) bool) {
	names := map[string]bool{}
	var values []string
	walk(contentOf(u), func(l leaf) {
		if isPublic(l) {
			names[l.text] = true
		} else {
			values = append(values, l.text)
		}
	})
	for _, value := range values {
		if !names[value] && !isIdentity(u, value) {
			r.AddValue(value)
		}
	}
}

// isIdentity reports whether a text is in the object's name, or is its namespace or type. Hiding part of the name
// would also garble the names of its pods.
func isIdentity(u *unstructured.Unstructured, text string) bool {
	return strings.Contains(u.GetName(), text) ||
		slices.Contains([]string{u.GetNamespace(), u.GetKind(), u.GetAPIVersion()}, text)
}

// contentOf returns the parts of an object that can hold a user's values.
func contentOf(u *unstructured.Unstructured) map[string]any {
	content := maps.Clone(u.Object)
	delete(content, "status")
	content["metadata"] = map[string]any{
		"labels":      object.Field(content, "metadata", "labels"),
		"annotations": object.Field(content, "metadata", "annotations"),
	}
	return content
}

// Strings returns the strings and numbers within a JSON value.
func Strings(value any) (texts []string) {
	walk(value, func(l leaf) { texts = append(texts, l.text) })
	return texts
}

// leaf is a string or a number within a JSON value.
type leaf struct {
	text  string
	value any
	// path has a string for each map key, and an int for each list index. It is valid only during the visit.
	path []any
	// siblings is the nearest map around the leaf.
	siblings map[string]any
}

func walk(value any, visit func(leaf)) { leaf{value: value}.walk(visit) }

func (l leaf) walk(visit func(leaf)) {
	switch value := l.value.(type) {
	case map[string]any:
		for key, field := range value {
			leaf{value: field, path: append(l.path, key), siblings: value}.walk(visit)
		}
		return
	case []any:
		for i, item := range value {
			leaf{value: item, path: append(l.path, i), siblings: l.siblings}.walk(visit)
		}
		return
	case string:
		l.text = value
	case int64:
		l.text = strconv.FormatInt(value, 10)
	case float64:
		l.text = strconv.FormatFloat(value, 'f', -1, 64)
	default:
		return
	}
	visit(l)
}

// key returns the leaf's own map key for 0, its parent's for 1, and so on. It returns "" above the root.
func (l leaf) key(up int) string {
	for _, step := range slices.Backward(l.path) {
		if key, isKey := step.(string); isKey {
			if up == 0 {
				return key
			}
			up--
		}
	}
	return ""
}

func (l leaf) isIndex(i int) bool {
	if i < 0 || i >= len(l.path) {
		return false
	}
	_, isIndex := l.path[i].(int)
	return isIndex
}

var (
	// freeFormMaps are the maps whose keys the user chooses, so that a key says nothing about its value.
	freeFormMaps = []string{
		"data", "stringData", "binaryData", "labels", "annotations", "matchLabels", "selector", "nodeSelector",
		"parameters", "options", "volumeAttributes", "env", "config", "values", "valuesObject",
	}
	// referent matches what a name can refer to in a cluster, unlike a userName or a Service's externalName.
	referent = regexp.MustCompile(`(?i)(ref|reference|metadata|namespace|secret|configMap|service|serviceAccount|` +
		`volume|claim|class|node|pool|scheduler|container|port|network|issuer|cluster)$`)
	keyReference = regexp.MustCompile(`(?i)(secret|configMap)(Key)?Ref$`)
	// listKeys are the fields other than name that identify a list's item, as in a field's path. Each has its valid
	// form, because anything else is a misplaced value, which the server would never store.
	listKeys = map[string]*regexp.Regexp{
		"ports.containerPort":                   portNumber,
		"ports.port":                            portNumber,
		"ports.protocol":                        regexp.MustCompile(`^(TCP|UDP|SCTP)$`),
		"volumeMounts.mountPath":                absolutePath,
		"volumeDevices.devicePath":              absolutePath,
		"hostAliases.ip":                        regexp.MustCompile(`^[\d.]+$|^[\da-f]*:[\da-f:]+$`),
		"topologySpreadConstraints.topologyKey": regexp.MustCompile(`^[a-z.]+/[a-z-]+$`),
	}
	portNumber   = regexp.MustCompile(`^\d{1,5}$`)
	absolutePath = regexp.MustCompile(`^/`)
)

// isName reports whether the leaf names an object, an image, a key of a Secret or ConfigMap, or a list's item.
func (l leaf) isName() bool {
	if l.isInFreeFormMap() {
		return l.isReleaseName()
	}
	key, parent := l.key(0), l.key(1)
	inListItem := l.isIndex(len(l.path) - 2)
	switch key {
	case "apiVersion", "apiGroup", "kind", "namespace", "image":
		return true
	case "name":
		return inListItem || referent.MatchString(parent) || l.siblings["kind"] != nil || l.siblings["namespace"] != nil
	case "key":
		return keyReference.MatchString(parent) || (parent == "items" && referent.MatchString(l.key(2)))
	}
	if what, isName := strings.CutSuffix(key, "Name"); isName {
		return referent.MatchString(what)
	}
	form, isListKey := listKeys[parent+"."+key]
	return inListItem && isListKey && form.MatchString(l.text)
}

func (l leaf) isInFreeFormMap() bool {
	for i, step := range l.path {
		if key, _ := step.(string); slices.Contains(freeFormMaps, key) && !l.isIndex(i+1) {
			return true
		}
	}
	return false
}

func (l leaf) isReleaseName() bool {
	return l.key(1) == "annotations" && strings.HasPrefix(l.key(0), "meta.helm.sh/release-name")
}
