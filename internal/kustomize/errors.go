package kustomize

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kubewright/terraform-provider-kubewright/internal/download"
	"github.com/kubewright/terraform-provider-kubewright/internal/manifest"
	"github.com/kubewright/terraform-provider-kubewright/internal/redact"
)

var (
	// componentError matches the error of a component, which kustomize quotes again at each level of nesting.
	componentError = regexp.MustCompile(`(?s)(accumulateDirectory:|loader\.New) (".*")$`)
	// configDump matches the configuration of a plugin or generator, which kustomize prints before the cause.
	configDump  = regexp.MustCompile("(?s) with config: `\n.*\n`|&\\{0x[0-9a-f]+ [^}]*\\}+")
	inlinePatch = regexp.MustCompile(`\[patch: ("(?:[^"\\]|\\.)*")\]`)
	// triedAsFile matches the irrelevant error from trying to read a folder as a file first.
	triedAsFile = regexp.MustCompile(`accumulation err='[^']*'[^']*': '[^']*' must resolve to a file': `)
	resourceID  = regexp.MustCompile(`resid\.ResId\{.*?Kind:"([^"]*)".*?Name:"([^"]*)"[^}]*\}`)
	basePath    = regexp.MustCompile(`path '([^']+)'`)
	// valueDump matches the rest of a message from its second line or from a printed Go value. That part may hold
	// secrets.
	valueDump = regexp.MustCompile(`(?s)(: node contents:)?(\n|\{|map\[|\[\]string|\[patch: ).*`)
)

// errorsWithValues lists kustomize's errors that include a user's value in a sentence, with a safe replacement.
var errorsWithValues = []struct {
	pattern     *regexp.Regexp
	replacement string
}{
	{restOfMessage(`literal sources `), "a generator's literal is not of the form key=value"},
	{restOfMessage(`line \[[\d ]*\] has invalid utf8`), "a line is not UTF-8: save the file as UTF-8 text"},
	{restOfMessage(`is out of bounds for value`), "is out of bounds: the replacement's source has fewer parts"},
	{restOfMessage(`must specify a target for patch`), "a JSON patch needs a target"},
	{restOfMessage(`patch appears to be empty`), "a patch is empty"},
	{restOfMessage(`: decoding `), ": a JSON patch must be a list of operations"},
	{restOfMessage(`is not a string: `), "is not a string"},
	{restOfMessage(`, content summary: `), ""},
	{restOfMessage(`expected 1 resource, found`), "a text must hold exactly one object"},
	{restOfMessage(`evalsymlink failure on '[^']*:\s`), "inline text is neither a valid object nor the path of a file"},
}

func restOfMessage(start string) *regexp.Regexp { return regexp.MustCompile(`(?s)` + start + `.*`) }

// explain rewrites an error from kustomize, which may print whole Secrets, as a file name and a cause. If this
// package's parser rejected the same file, explain returns the parser's error, which gives the line.
func (s *sourceReader) explain(name string, err error) error {
	message := unquoteComponentErrors(err.Error())
	message = configDump.ReplaceAllString(message, "")
	message = triedAsFile.ReplaceAllString(message, "")
	for _, file := range slices.Sorted(maps.Keys(s.parseErrors)) {
		parseErr := s.parseErrors[file]
		isNamed := strings.Contains(message, file) ||
			(manifest.IsKustomization(file) && strings.Contains(message, "invalid Kustomization: yaml:"))
		if isNamed || (isDuplicateKey(err) && isDuplicateKey(parseErr)) {
			return parseErr
		}
	}
	for _, base := range basePath.FindAllStringSubmatch(message, -1) { // The last is the innermost.
		if file, ok := s.kustomizations[base[1]]; ok {
			name = file
		}
	}
	message = inlinePatch.ReplaceAllStringFunc(message, s.patchLocation)
	message = resourceID.ReplaceAllString(message, "$1/$2")
	message = redactMessage(message, s.secrets())
	return fmt.Errorf("%s: %s", name, strings.TrimRight(strings.TrimPrefix(message, name+": "), `: [`))
}

func unquoteComponentErrors(message string) string {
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

// patchLocation replaces the quoted text of an inline patch with its file and line.
func (s *sourceReader) patchLocation(quote string) string {
	text, _ := strconv.Unquote(inlinePatch.FindStringSubmatch(quote)[1])
	if origin, ok := s.patchOrigins[text]; ok {
		return "[at " + origin + "]"
	}
	return "[inline]"
}

// redactMessage removes users' values from a message. errorsWithValues cannot be complete,
// so it also hides every secret value that the build has read.
func redactMessage(message string, secrets *redact.Redactor) string {
	cause := ""
	for _, known := range errorsWithValues {
		match := known.pattern.FindStringIndex(message)
		if match != nil {
			message = message[:match[0]]
			cause = known.replacement
		}
	}
	message = redact.YAMLError(strings.ReplaceAll(message, "unmarshal errors:\n ", ""))
	message = download.RedactURLs(secrets.Redact(message))
	cut := valueDump.ReplaceAllString(message, "")
	if cut != message {
		return strings.TrimSuffix(cut, `\n`) + " " + cause
	}
	return message + cause
}

func isDuplicateKey(err error) bool {
	return strings.Contains(err.Error(), "duplicate key") || strings.Contains(err.Error(), "already defined")
}
