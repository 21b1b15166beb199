package manifest

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/download"
	"github.com/kubewright/terraform-provider-kubewright/internal/redact"
)

var (
	// A component's error is quoted, once for each level.
	componentError = regexp.MustCompile(`(?s)(accumulateDirectory:|loader\.New) (".*")$`)
	// These come before the cause: a plugin's whole configuration, and a generator's.
	dumps       = regexp.MustCompile("(?s) with config: `\n.*\n`|&\\{0x[0-9a-f]+ [^}]*\\}+")
	inlinePatch = regexp.MustCompile(`\[patch: ("(?:[^"\\]|\\.)*")\]`)
	// A resource is tried as a file before it is tried as a folder.
	triedAsFile = regexp.MustCompile(`accumulation err='[^']*'[^']*': '[^']*' must resolve to a file': `)
	resourceID  = regexp.MustCompile(`resid\.ResId\{.*?Kind:"([^"]*)".*?Name:"([^"]*)"[^}]*\}`)
	basePath    = regexp.MustCompile(`path '([^']+)'`)
	// Anything may follow these: further lines, or a Go value.
	quoteStart = regexp.MustCompile(`(?s)(: node contents:)?(\n|\{|map\[|\[\]string|\[patch: ).*`)
)

// quotingErrors are the errors that quote a value in running text, and what to say in their place.
var quotingErrors = []struct {
	pattern *regexp.Regexp
	instead string
}{
	{fromOn(`literal sources `), "a generator's literal is not of the form key=value"},
	{fromOn(`line \[[\d ]*\] has invalid utf8`), "a line is not UTF-8: save the file as UTF-8 text"},
	{fromOn(`is out of bounds for value`), "is out of bounds: the replacement's source has fewer parts"},
	{fromOn(`must specify a target for patch`), "a JSON patch needs a target"},
	{fromOn(`patch appears to be empty`), "a patch is empty"},
	{fromOn(`: decoding `), ": a JSON patch must be a list of operations"},
	{fromOn(`is not a string: `), "is not a string"},
	{fromOn(`, content summary: `), ""},
	{fromOn(`expected 1 resource, found`), "a text must hold exactly one object"},
	{fromOn(`evalsymlink failure on '[^']*:\s`), "an inline text is neither a valid object nor the path of a file"},
}

func fromOn(start string) *regexp.Regexp { return regexp.MustCompile(`(?s)` + start + `.*`) }

// explain names the file and the cause of kustomize's error, which may print whole Secrets. It
// prefers our own account of a fault, which has the line and quotes nothing.
func (s *kustomizeSources) explain(name string, err error) error {
	message := triedAsFile.ReplaceAllString(dumps.ReplaceAllString(unquoteComponents(err.Error()), ""), "")
	for _, file := range slices.Sorted(maps.Keys(s.faults)) {
		fault := s.faults[file]
		isNamed := strings.Contains(message, file) ||
			(isKustomization(file) && strings.Contains(message, "invalid Kustomization: yaml:"))
		if isNamed || (isDuplicateKey(err) && isDuplicateKey(fault)) {
			return fault
		}
	}
	for _, base := range basePath.FindAllStringSubmatch(message, -1) { // The last is the innermost.
		if file := s.kustomizations[base[1]]; file != "" {
			name = file
		}
	}
	message = inlinePatch.ReplaceAllStringFunc(message, s.namePatch)
	// No list of kustomize's errors is complete, so the values that it has read are hidden as well.
	message = withoutQuotes(resourceID.ReplaceAllString(message, "$1/$2"), s.secrets())
	return fmt.Errorf("%s: %s", name, strings.TrimRight(strings.TrimPrefix(message, name+": "), `: [`))
}

func unquoteComponents(message string) string {
	for {
		match := componentError.FindStringSubmatchIndex(message)
		if match == nil {
			return message
		}
		inner, err := strconv.Unquote(message[match[4]:match[5]])
		if err != nil {
			return message
		}
		message = message[:match[0]] + inner
	}
}

func (s *kustomizeSources) namePatch(quote string) string {
	text, _ := strconv.Unquote(inlinePatch.FindStringSubmatch(quote)[1])
	if origin := s.patches[text]; origin != "" {
		return "[at " + origin + "]"
	}
	return "[inline]"
}

func withoutQuotes(message string, secrets *redact.Redactor) string {
	cause := ""
	for _, known := range quotingErrors {
		if match := known.pattern.FindStringIndex(message); match != nil {
			message, cause = message[:match[0]], known.instead
		}
	}
	message = redact.YAMLError(strings.ReplaceAll(message, "unmarshal errors:\n ", ""))
	message = download.Scrub(secrets.Text(message))
	if cut := quoteStart.ReplaceAllString(message, ""); cut != message {
		return strings.TrimSuffix(cut, `\n`) + " " + cause
	}
	return message + cause
}

func isDuplicateKey(err error) bool {
	return strings.Contains(err.Error(), "duplicate key") || strings.Contains(err.Error(), "already defined")
}
