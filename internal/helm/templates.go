package helm

import (
	"encoding/json"
	"regexp"

	helmchart "helm.sh/helm/v3/pkg/chart"
)

// templateUsage is what a chart's output depends on besides its values. It comes from a text search, so
// either field may be a false positive.
type templateUsage struct {
	// readsCluster is true if a template uses lookup or .Capabilities, or the installed revision's values.
	readsCluster bool
	// nondeterministic is true if two renders of the same configuration may differ.
	nondeterministic bool
}

var (
	templateAction  = regexp.MustCompile(`(?s)\{\{.*?\}\}`)
	templateComment = regexp.MustCompile(`(?s)\{\{-?\s*/\*.*?\*/\s*-?\}\}`)
	clusterCall     = regexp.MustCompile(`\blookup\b|Capabilities`)
	// The template functions `keys` and `values` are listed because they return a map's entries in random order.
	nondeterministicCall = regexp.MustCompile(`Revision|[^\w.$"/-](rand[A-Z]\w*|gen[A-Z]\w*|uuidv4|shuffle|` +
		`htpasswd|bcrypt|encryptAES|now|ago|date\w*|htmlDate\w*|durationRound|keys|values)\b`)
)

// scanTemplates searches the values and every file of the chart, because tpl can render any of them.
func (s Spec) scanTemplates() (templateUsage, error) {
	usage := templateUsage{readsCluster: s.ReuseValues, nondeterministic: s.WriteOnly}
	opened, err := s.Chart.Open()
	if err != nil {
		return usage, err
	}
	values, err := json.Marshal(s.Values)
	usage.scan(values)
	usage.scanChart(opened)
	return usage, err
}

func (u *templateUsage) scanChart(chart *helmchart.Chart) {
	for _, file := range chart.Raw {
		u.scan(file.Data)
	}
	for _, subchart := range chart.Dependencies() {
		u.scanChart(subchart)
	}
}

func (u *templateUsage) scan(text []byte) {
	for _, action := range templateAction.FindAll(templateComment.ReplaceAll(text, nil), -1) {
		u.readsCluster = u.readsCluster || clusterCall.Match(action)
		u.nondeterministic = u.nondeterministic || nondeterministicCall.Match(action)
	}
}
