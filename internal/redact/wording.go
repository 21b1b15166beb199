package redact

import "strings"

// templateWording has the fixed parts of the errors of Go's templates, Helm, and its YAML and schema libraries.
// Each line is one phrase. A phrase ends where its message quotes a value.
var templateWording = typePhrases() + `
template: gotpl: executing "gotpl" at
range can't iterate over
if/with can't use
to iterate over more than one variable
can't evaluate field
can't give argument to non-function
can't index item of type
can't slice item of type
cannot index slice/array with nil
cannot index slice/array with type
index of untyped nil
index of nil pointer
index out of range
slice bounds out of range
invalid slice index
len of nil pointer
len of type
nil pointer evaluating interface {}
nil data; no entry for key
map has no entry for key
is not a method but has arguments
wrong number of args for
wrong type for value; expected
invalid value; expected
value has type
value is nil; should be of type
incompatible types for comparison
invalid type for comparison
missing argument for comparison
non-comparable type
interface conversion: interface {} is
runtime error: invalid memory address or nil pointer dereference
integer divide by zero
illegal base64 data at input byte
invalid syntax
undefined variable
unexpected EOF
unclosed action
not defined
no template
associated with template
exceeded maximum template depth
error calling include
error calling lookup
error calling tpl: error during tpl function execution for
cannot parse template
rendering template has a nested reference name
unable to execute template
execution error at
parse error at
YAML parse error on
error converting YAML to JSON: yaml: line
error unmarshaling JSON: while decoding JSON: json: cannot unmarshal
into Go value of type
into Go struct field
did not find expected key
could not find expected
mapping values are not allowed in this context
found character that cannot start any token
found unexpected end of stream
unknown anchor: a value may need quotes in the template
values don't meet the specifications of the schema(s) in the following chart(s)
value must be one of
does not match pattern
is not valid
missing property
missing properties
additional properties
not allowed
validation failed
`

// typePhrases returns the phrases that name a type. A user's value is often such a word, as in `type: string`.
func typePhrases() string {
	types := strings.Fields("string bool boolean int int64 integer float64 number array object null " +
		"[]string []interface map[string]interface interface")
	var phrases strings.Builder
	for _, name := range types {
		for lead := range strings.SplitSeq("type,expected,got,want,should be,{} is,not,unmarshal,or,and", ",") {
			phrases.WriteString(lead + " " + name + "\n")
		}
		phrases.WriteString("comparison: " + name + "\n")
	}
	return phrases.String()
}

// ForTemplates returns a Redactor that leaves the wording of Go's and Helm's template errors whole.
func ForTemplates() *Redactor { return &Redactor{sources: []string{templateWording}} }
