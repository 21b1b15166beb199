package compare

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// This file reads the attribute `changes` as a user's policy would. It shares no code with the provider, so that a
// fault there cannot hide itself.

// plan maps an action and an object, such as "update Service/shop/web", to its entry.
type plan map[string]entry

// entry maps paths to texts such as "2 -> 3". The key "note" holds a remark.
type entry map[string]string

// readPlan returns what a saved plan adds to `changes`, given the output of `terraform show -json`.
func readPlan(shown []byte) (plan, error) {
	var saved struct {
		Resources []struct {
			Change struct{ Before, After struct{ Changes []*string } }
		} `json:"resource_changes"`
	}
	if err := json.Unmarshal(shown, &saved); err != nil {
		return nil, fmt.Errorf("reading the saved plan: %w", err)
	}
	var added struct{ Objects plan }
	for _, resource := range saved.Resources {
		prior, planned := resource.Change.Before.Changes, resource.Change.After.Changes
		if planned == nil || slices.Contains(planned, nil) {
			return nil, errors.New("the plan's changes are known only after apply")
		}
		for _, text := range planned {
			if slices.ContainsFunc(prior, func(earlier *string) bool { return *earlier == *text }) {
				continue
			}
			if err := json.Unmarshal([]byte(*text), &added); err != nil {
				return nil, fmt.Errorf("reading the plan's changes: %w", err)
			}
		}
	}
	return added.Objects, nil
}

// find returns the key that announces an action, or "". A name that ends in * is random.
func (p plan) find(action, name string) string {
	key := action + " " + name
	if p[key] != nil {
		return key
	}
	if recreation := p["recreate "+name]; action == "update" && recreation.mayOnlyUpdate() {
		return "recreate " + name
	}
	for listed := range p {
		if prefix, isRandom := strings.CutSuffix(listed, "*"); isRandom && strings.HasPrefix(key, prefix) {
			return listed
		}
	}
	return ""
}

// mayOnlyUpdate reports whether only unknown values force a recreation.
func (e entry) mayOnlyUpdate() bool {
	text := jsonOf(e)
	return strings.Contains(text, "(forces recreation if it changes)") && !strings.Contains(text, "(forces recreation)")
}

// isCertain reports whether the plan promises the action. An unknown value may turn out to be the old one.
func (e entry) isCertain() bool {
	if strings.Contains(e["note"], "known only after apply") || strings.Contains(e["note"], "it exists") {
		return false
	}
	claims := e.claims()
	return len(claims) == 0 || slices.ContainsFunc(claims, func(c claim) bool { return c.to != unknownText })
}

const (
	absentText    = "(none)"
	hiddenText    = "(hidden)"
	unknownText   = "(known after apply)"
	reorderedText = "reordered"
)

// claim is what a plan says about one field, or about one line of it.
type claim struct {
	key, text string
	path      []selector
	// from and to are empty if the text gives no values.
	from, to string
	// line counts from 1. It is a line of the old text if to is absent, and otherwise of the new one.
	line int
}

func (c claim) textOn(s side) string { return [...]string{before: c.from, after: c.to}[s] }

func (c claim) hidesNewValue() bool { return c.to == hiddenText || c.to == unknownText }

var (
	lineSuffix = regexp.MustCompile(` line +(\d+)(?: \(old\))?$`)
	// Two list items can have one path. Their texts are then joined by a semicolon.
	transition = regexp.MustCompile(`^('.*?'|.*?) -> ('.*?'|.*?)(?: \(forces recreation[a-z ]*\))?(?:; (.+ -> .+))?$`)
)

func (e entry) claims() (claims []claim) {
	for key, text := range e {
		if key == "note" {
			continue
		}
		c := claim{key: key, text: text, path: parsePath(lineSuffix.ReplaceAllString(key, ""))}
		if match := lineSuffix.FindStringSubmatch(key); match != nil {
			c.line, _ = strconv.Atoi(match[1]) // It is digits.
		}
		match := transition.FindStringSubmatch(text)
		if match == nil {
			claims = append(claims, c)
		}
		for ; match != nil; match = transition.FindStringSubmatch(match[3]) {
			c.from, c.to = match[1], match[2]
			claims = append(claims, c)
		}
	}
	return claims
}

// selector is a step of a plan's path. It selects a map's key, a list item whose key has a value, or a position.
type selector struct {
	isItem     bool
	key, value string
}

var (
	segment = regexp.MustCompile(
		`\.((?:\\(?s:.)|[^.\[])*)|\['([^']*)'\]|\[(\d+)\]|\[\?\(@\.(\w+)==('[^']*'|"(?:\\.|[^"])*"|[^)]*)\)\]`,
	)
	escape = regexp.MustCompile(`\\([.,\[\]$@{}\s*])`)
)

func parsePath(text string) (path []selector) {
	for _, match := range segment.FindAllStringSubmatch(text, -1) {
		value := match[3] + strings.Trim(match[5], "'")
		if unquoted, err := strconv.Unquote(match[5]); err == nil && match[5][0] == '"' {
			value = unquoted
		}
		key := escape.ReplaceAllString(match[1], "$1") + match[2] + match[4]
		path = append(path, selector{isItem: match[3]+match[4] != "", key: key, value: value})
	}
	return path
}

// shows reports whether a plan's text stands for a value. It may be quoted, escaped, or cut at either end.
func shows(text string, value any) bool {
	if text == hiddenText || text == unknownText {
		return true
	}
	if content, isMap := value.(map[string]any); isMap { // The server reads a null as an absent field.
		isSet := func(child any) bool { return child != nil }
		return text == "{}" && !slices.ContainsFunc(slices.Collect(maps.Values(content)), isSet)
	}
	plain, isText := value.(string)
	if !isText {
		return text == jsonOf(value)
	}
	quoted := strconv.Quote(plain)
	escaped := strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`)
	excerpt := strings.TrimSuffix(strings.TrimPrefix(text, "..."), "...")
	forms := []string{plain, escaped, "'" + plain + "'", "'" + escaped + "'"}
	return slices.ContainsFunc(forms, func(form string) bool {
		return form == text || excerpt != text && strings.Contains(form, excerpt)
	})
}

func jsonOf(value any) string {
	text, _ := json.Marshal(value) // It holds only JSON's types.
	return string(text)
}
