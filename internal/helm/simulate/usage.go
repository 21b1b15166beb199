package simulate

import (
	"bytes"
	"encoding/json"
	"regexp"

	helmchart "helm.sh/helm/v3/pkg/chart"
)

// Usage is what a chart's output depends on besides its values. It comes from a text search, so any field may be a
// false positive.
type Usage struct {
	Capabilities, Lookups bool
	// KubeVersion is true if the chart supports only some versions of Kubernetes.
	KubeVersion bool
	// History is true if an install may differ from an upgrade.
	History bool
	// Nondeterministic is true if two renders of the same configuration may differ.
	Nondeterministic bool
}

// ReadsCluster reports whether the output may depend on the cluster.
func (u Usage) ReadsCluster() bool { return u.Capabilities || u.Lookups }

var (
	openBraces   = []byte("{{")
	commentStart = regexp.MustCompile(`^\{\{-?\s*/\*`)
	commentEnd   = regexp.MustCompile(`^\s*-?\}\}`)
	lookupCall   = regexp.MustCompile(`\blookup\b`)
	historyField = regexp.MustCompile(`IsInstall|IsUpgrade|Revision`)
	// escapedSpace would join the next word. It occurs where a template is in a quoted value.
	escapedSpace = regexp.MustCompile(`\\[nrt]`)
	// The template functions `keys` and `values` are listed because they return a map's entries in random order.
	nondeterministicCall = regexp.MustCompile(`Revision|[^\w.$"/-](rand[A-Z]\w*|gen[A-Z]\w*|uuidv4|shuffle|` +
		`htpasswd|bcrypt|encryptAES|now|ago|date\w*|htmlDate\w*|durationRound|keys|values)\b`)
)

// Scan searches the values and every file of the chart, because tpl can render any of them.
func Scan(chart *helmchart.Chart, values map[string]any) (Usage, error) {
	u := Usage{KubeVersion: chart.Metadata.KubeVersion != ""}
	seen := map[string]bool{}
	scan := func(action []byte) {
		if seen[string(action)] {
			return
		}
		seen[string(action)] = true
		action = escapedSpace.ReplaceAll(action, []byte(" "))
		u.Capabilities = u.Capabilities || bytes.Contains(action, []byte("Capabilities"))
		u.Lookups = u.Lookups || lookupCall.Match(action)
		u.History = u.History || historyField.Match(action)
		u.Nondeterministic = u.Nondeterministic || nondeterministicCall.Match(action)
	}
	text, err := json.Marshal(values)
	eachActionIn(text, scan)
	eachAction(chart, scan)
	return u, err
}

func eachAction(chart *helmchart.Chart, visit func(action []byte)) {
	for _, file := range chart.Raw {
		eachActionIn(file.Data, visit)
	}
	for _, subchart := range chart.Dependencies() {
		eachAction(subchart, visit)
	}
}

// eachActionIn finds the braces itself, because a regular expression is slow on a large CRD.
func eachActionIn(text []byte, visit func(action []byte)) {
	text = withoutComments(text)
	for start := bytes.Index(text, openBraces); start >= 0; start = bytes.Index(text, openBraces) {
		action, rest, isClosed := bytes.Cut(text[start:], []byte("}}"))
		if isClosed {
			visit(action)
		}
		text = rest
	}
}

func withoutComments(text []byte) (kept []byte) {
	for start := bytes.Index(text, openBraces); start >= 0; start = bytes.Index(text, openBraces) {
		end := start + len(openBraces)
		if commentStart.Match(text[start:]) {
			_, rest, _ := bytes.Cut(text[start:], []byte("*/"))
			if braces := commentEnd.Find(rest); braces != nil {
				kept = append(kept, text[:start]...)
				text = rest[len(braces):]
				continue
			}
			end = len(text) - len(rest)
		}
		kept = append(kept, text[:end]...)
		text = text[end:]
	}
	return append(kept, text...)
}
