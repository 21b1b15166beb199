package manifest

import (
	"crypto/rand"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

var placeholder = regexp.MustCompile(`\{\{[\p{Zs}\t]*([A-Za-z_][\w.-]*)[\p{Zs}\t]*\}\}`)

// template fills placeholders after the YAML is parsed, so that no value can change the structure
// around it. Before parsing, mask replaces each placeholder's braces with a random marker, which YAML
// reads as plain text. A nil template leaves text alone.
type template struct {
	variables map[string]string
	marker    string
}

func newTemplate(variables map[string]string) *template {
	// The marker starts with w because \w is not a YAML escape: a backslash cannot alter the marker.
	return &template{variables: variables, marker: "w" + rand.Text() + "_"}
}

func (t *template) mask(data []byte) []byte {
	return placeholder.ReplaceAll(data, []byte(t.marker+"${1}"+t.marker))
}

func (t *template) hasPlaceholder(text string) bool {
	return t != nil && strings.Contains(text, t.marker)
}

// pieces returns the parts of the filled text, and an error for the first placeholder that has no value.
func (t *template) pieces(text string) (pieces []string, err error) {
	pieces = strings.Split(text, t.marker)
	for i := 1; i < len(pieces); i += 2 { // Every second piece is a variable's name.
		name := pieces[i]
		value, found := t.variables[name]
		pieces[i] = value
		if !found && err == nil {
			err = fmt.Errorf("{{ %s }} has no value in template_variables", name)
		}
	}
	return pieces, err
}

func (t *template) fill(text string) (string, error) {
	if !t.hasPlaceholder(text) {
		return text, nil
	}
	pieces, err := t.pieces(text)
	return strings.Join(pieces, ""), err
}

func (t *template) filledLength(text string) (length int) {
	if !t.hasPlaceholder(text) {
		return len(text)
	}
	pieces, _ := t.pieces(text)
	for _, piece := range pieces {
		length += len(piece)
	}
	return length
}

// inferType converts an unquoted, filled value to a number or boolean only if no information is lost:
// 2 and true are converted, while 007, 1.10 and no stay text.
func inferType(text string) any {
	if text == "true" || text == "false" {
		return text == "true"
	}
	integer, err := strconv.ParseInt(text, 10, 64)
	if err == nil && strconv.FormatInt(integer, 10) == text {
		return integer
	}
	number, err := strconv.ParseFloat(text, 64)
	_, fraction := math.Modf(number)
	if err == nil && math.Abs(fraction) > 0 && strconv.FormatFloat(number, 'f', -1, 64) == text {
		return number
	}
	return text
}
