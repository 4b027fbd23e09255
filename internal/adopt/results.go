package adopt

import (
	"bytes"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/artifact/artifact/internal/metrics"
	"github.com/artifact/artifact/internal/sheet"
)

// resultsFile is the table that stands in for the paper's until the author names one.
const resultsFile = "artifact-results.csv"

var scoreName = pattern(`(?i)acc|score|reward|return|f1|auc|bleu|error|loss`)

// maxColumns is the most metrics in that table.
const maxColumns = 100

// listResults makes the results of a project with no table visible, as each counted run's last values.
func (s *study) listResults() {
	const remedy = "Name the paper's own table under reports, with the command that makes it."
	table := s.lastValues()
	if table == nil || exists(s.root, resultsFile) {
		s.note("reports-none", nil, "no table or figure was found, and without one there is no level", remedy)
		return
	}
	var b bytes.Buffer
	_ = sheet.Write(&b, table) // a buffer takes all
	s.add(resultsFile, b.Bytes())
	if groups, i := s.allGroups(), slices.IndexFunc(table[0], scoreName().MatchString); len(groups) == 1 && groups[0].expect.settings != nil && i > 0 {
		s.tableGuess = "{rows: " + bracketed(groups[0].expect.settings) + ", metric: " + scalar(table[0][i]) + "}"
	}
	s.Reports = append(s.Reports, Report{Name: "results", Outputs: []string{resultsFile}})
	s.note("reports-none", []string{resultsFile}, "lists each run's last values, since no table or figure was found; it is not kept up to date", remedy)
}

// lastValues returns a header and a row for each counted run, or nil if none has metrics.
func (s *study) lastValues() [][]string {
	loader, counted := metrics.NewLoader(s.files.Open), s.ledger.Counted()
	values, names := make([]map[string]float64, len(counted)), map[string]bool{}
	for i, r := range counted {
		values[i], _ = loader.Last(r.Metrics) // a file that cannot be read leaves its row empty
		for name := range values[i] {
			if top, _, _ := strings.Cut(name, "."); !slices.Contains(configKeys, top) {
				names[name] = true
			}
		}
	}
	if len(names) == 0 {
		return nil
	}
	columns := slices.Sorted(maps.Keys(names))[:min(len(names), maxColumns)]
	table := [][]string{append([]string{"run"}, columns...)}
	for i, r := range counted {
		row := make([]string, 1+len(columns))
		row[0] = r.Path
		for k, name := range columns {
			if v, ok := values[i][name]; ok {
				row[k+1] = strconv.FormatFloat(v, 'g', -1, 64)
			}
		}
		table = append(table, row)
	}
	return table
}
