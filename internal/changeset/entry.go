package changeset

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/diff"
	"github.com/kubewright/terraform-provider-kubewright/internal/fieldtree"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Entry maps the path of each changed field to a text such as "2 -> 3". A key that is not a path is a remark.
type Entry map[string]string

const (
	noteKey  = "note"
	rootPath = "."
	arrow    = " -> "

	absentText  = "(none)"
	unknownText = "(known after apply)"

	// maxValue is the number of characters that are shown of one value.
	maxValue = 300
	// maxLines is the number of changed lines that are shown of one text.
	maxLines = 50
)

// Note adds a remark about the whole object.
func (e Entry) Note(text string) { e.set(noteKey, text) }

const doubtNote = "whether and under which name is known only after apply"

// Doubt marks an action that the apply may not take.
func (e Entry) Doubt() { e[noteKey] = doubtNote }

// AddAll adds the fields of another entry, which may be nil.
func (e Entry) AddAll(other Entry) { maps.Copy(e, other) }

func (e Entry) set(key, text string) {
	if e[key] != "" { // Two items of a list can have the same name, or the same position before and after.
		text = e[key] + "; " + text
	}
	e[key] = text
}

// Add adds a changed field. The remark may be empty.
func (e Entry) Add(change diff.Change, remark string) {
	if remark != "" {
		remark = " (" + remark + ")"
	}
	path := cmp.Or(change.Path.SingleQuoted(), rootPath)
	before, wasText := change.Before.JSON.(string)
	after, isText := change.After.JSON.(string)
	switch {
	case change.Reordered:
		e.set(path, "reordered"+remark)
	case wasText && isText && strings.Contains(strings.TrimSpace(before)+strings.TrimSpace(after), "\n"):
		e.addLines(path, strings.Split(before, "\n"), strings.Split(after, "\n"), remark)
	default:
		e.set(path, describe(change.Before, change.After)+remark)
	}
}

// AddPath adds a field whose values are not known.
func (e Entry) AddPath(path, remark string) { e.set(path, "("+remark+")") }

// addLines adds the changed lines of a text, such as a configuration file in a ConfigMap.
func (e Entry) addLines(path string, before, after []string, remark string) {
	width := len(strconv.Itoa(max(len(before), len(after)))) // Terraform sorts the keys as text.
	count := 0
	for _, match := range diff.Align(before, after, nil) {
		from := lineAt(before, match.Before)
		to := lineAt(after, match.After)
		if from == to {
			continue
		}
		count++
		if count > maxLines {
			continue
		}
		key := fmt.Sprintf("%s line %*d", path, width, match.After+1)
		if to.State == diff.Absent {
			key = fmt.Sprintf("%s line %*d (old)", path, width, match.Before+1)
		}
		e.set(key, describe(from, to)+remark)
	}
	if count > maxLines {
		e.set(path, fmt.Sprintf("%d lines change, of which %d are shown", count, maxLines))
	}
}

func lineAt(lines []string, index int) diff.Value {
	if index < 0 {
		return diff.Value{}
	}
	return diff.Value{State: diff.Shown, JSON: lines[index]}
}

func describe(before, after diff.Value) string {
	from := []rune(textOf(before, after))
	to := []rune(textOf(after, before))
	common := 0
	for common < min(len(from), len(to)) && from[common] == to[common] {
		common++
	}
	start := 0
	if max(len(from), len(to)) > maxValue && common > maxValue/2 { // The difference must be in the part that is shown.
		start = common - maxValue/4
	}
	return excerpt(from, start) + arrow + excerpt(to, start)
}

func excerpt(text []rune, start int) string {
	end := min(len(text), start+maxValue)
	result := string(text[start:end])
	if start > 0 {
		result = "..." + result
	}
	if end < len(text) {
		result += "..."
	}
	return result
}

// textOf quotes a string only if it could be misread, because Terraform quotes the whole line again.
func textOf(value, other diff.Value) string {
	switch value.State {
	case diff.Absent:
		return absentText
	case diff.Hidden:
		return fieldtree.HiddenText
	case diff.Unknown:
		return unknownText
	}
	text, isText := value.JSON.(string)
	if !isText {
		encoded, _ := json.Marshal(value.JSON) // The value came from JSON.
		return string(encoded)
	}
	if !strconv.CanBackquote(strings.ReplaceAll(text, "`", "")) { // It has a line break or a control character.
		quoted := strconv.Quote(text)
		text = strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`)
	}
	_, isOtherText := other.JSON.(string)
	looksLikeOther := other.State == diff.Shown && !isOtherText && textOf(other, diff.Value{}) == text
	looksLikeRemark := strings.HasPrefix(text, "(") || strings.Contains(text, arrow)
	if text == "" || text != strings.TrimSpace(text) || looksLikeOther || looksLikeRemark {
		return "'" + text + "'"
	}
	return text
}

// lineSuffix matches what addLines appends to a path.
var lineSuffix = regexp.MustCompile(` line +\d+( \(old\))?$`)

// covers reports whether a planned entry has announced a field's change, with or without a remark.
func (e Entry) covers(path, text string) bool {
	if path == noteKey || e[path] == text || strings.HasPrefix(e[path], text+" (") {
		return true
	}
	path = lineSuffix.ReplaceAllString(path, "")
	for planned, plannedText := range e {
		isRelated := planned == rootPath || object.IsWithin(path, planned) || object.IsWithin(planned, path)
		isHidden := strings.Contains(plannedText, arrow+fieldtree.HiddenText)
		if isRelated && (isHidden || isUnknown(plannedText)) {
			return true
		}
	}
	return false
}

func isUnknown(text string) bool { return strings.Contains(text, arrow+unknownText) }

// Fields returns the entry without its remarks.
func (e Entry) Fields() Entry {
	fields := maps.Clone(e)
	delete(fields, noteKey)
	return fields
}

// HasKnownChange reports whether any field is certain to change.
func (e Entry) HasKnownChange() bool {
	return len(slices.DeleteFunc(slices.Collect(maps.Values(e.Fields())), isUnknown)) > 0
}
