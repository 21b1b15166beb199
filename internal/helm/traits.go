package helm

import (
	"encoding/json"
	"regexp"

	helmchart "helm.sh/helm/v3/pkg/chart"
)

// traits are what a chart's templates draw on beyond their values. They err towards true.
type traits struct{ asksCluster, varies bool }

var (
	templateAction = regexp.MustCompile(`(?s)\{\{.*?\}\}`)
	templateRemark = regexp.MustCompile(`(?s)\{\{-?\s*/\*.*?\*/\s*-?\}\}`)
	clusterWords   = regexp.MustCompile(`\blookup\b|Capabilities`)
	// These give another result each time. The functions keys and values do by their order.
	varyingWords = regexp.MustCompile(`Revision|[^\w.$"/-](rand[A-Z]\w*|gen[A-Z]\w*|uuidv4|shuffle|htpasswd|bcrypt|encryptAES|` +
		`now|ago|date\w*|htmlDate\w*|durationRound|keys|values)\b`)
)

// traits reads every file and the values, as tpl can make a template of any of them.
func (s Spec) traits() (found traits, err error) {
	opened, err := s.Chart.Open()
	if err != nil {
		return found, err
	}
	values, err := json.Marshal(s.Values)
	found.scan(values)
	found.scanChart(opened)
	found.varies = found.varies || s.WriteOnly
	return found, err
}

func (t *traits) scanChart(chart *helmchart.Chart) {
	for _, file := range chart.Raw {
		t.scan(file.Data)
	}
	for _, subchart := range chart.Dependencies() {
		t.scanChart(subchart)
	}
}

func (t *traits) scan(text []byte) {
	for _, action := range templateAction.FindAll(templateRemark.ReplaceAll(text, nil), -1) {
		t.asksCluster = t.asksCluster || clusterWords.Match(action)
		t.varies = t.varies || varyingWords.Match(action)
	}
}
