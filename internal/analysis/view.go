package analysis

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/artifact/artifact/internal/config"
	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/rlevel"
	"github.com/artifact/artifact/internal/runs"
	"github.com/artifact/artifact/internal/survey"
	"github.com/artifact/artifact/internal/text"
)

// The most cells in a table, and the most rows times panels in a plot.
const (
	maxTableCells = 100_000
	maxPlotCells  = 2_000
)

// A view is a built-in report's runs, laid out in rows and columns.
type view struct {
	*project.View
	a      *Analysis
	report *survey.Report

	runs    []*runs.Run
	rows    []*group
	columns []*column
	// failed says that an error was reported, and that the report cannot be made.
	failed bool
}

// A column is one metric of one group of runs.
type column struct {
	*group
	measure *project.Measure
	label   string
	// cells has one entry for each row.
	cells []*cell
}

// A cell is the runs of one row and column. It has none if it is empty.
type cell struct {
	runs []*runs.Run
	// quoted is the paper that its numbers are taken from.
	quoted string
	// tasks holds what [view.strata] has worked out.
	tasks [][]unit
	estimate
}

// selectView finds a report's runs, and asks for their logs.
func (a *Analysis) selectView(report *survey.Report) *view {
	v := &view{View: report.View(), a: a, report: report}
	v.runs = filter(report.Rests, func(r *runs.Run) bool { return r.Has(v.Where) })
	for _, m := range v.Metric {
		if a.logs.ask(v.runs, m.Metric, false); v.isCurves() {
			a.logs.askCurve(v.runs, m.Name)
			a.logs.askCurve(v.runs, cmp.Or(report.Plot.X, m.Name))
		}
	}
	return v
}

func (v *view) isCurves() bool { return v.report.Plot != nil && v.report.Plot.Kind == project.Curves }

// warn keeps a finding that bears on this report alone.
func (v *view) warn(f finding.Finding) {
	f.Report = v.report.Name
	v.a.note(f)
}

// refuse keeps an error that stops the report from being made.
func (v *view) refuse(f finding.Finding) {
	f.Blocks, v.failed = rlevel.R2, true
	v.warn(f)
}

func (v *view) about(code, format string, args ...any) finding.Finding {
	return v.a.about([]string{"reports", v.report.Name}, code, "%s %s", v.report.Name, fmt.Sprintf(format, args...))
}

func (v *view) fail(format string, args ...any) {
	v.refuse(v.about("table-invalid", "cannot be made: "+format, args...))
}

// layOut fills in the rows and columns, and reports whether every cell can be worked out.
func (v *view) layOut(limit int) bool {
	if v.place(); v.failed {
		return false
	}
	v.rows = v.ordered(v.Rows)
	groups := v.ordered(v.Columns)
	if len(v.rows)*len(groups)*len(v.Metric) > limit {
		v.fail("its %d rows and %d columns pass the limit of %d cells", len(v.rows), len(groups)*len(v.Metric), limit)
		return false
	}
	for _, g := range groups {
		byRow := map[string][]*runs.Run{}
		for _, part := range groupBy(g.runs, v.Rows) {
			byRow[part.id] = part.runs
		}
		for i := range v.Metric {
			c := &column{group: g, measure: &v.Metric[i], label: v.columnLabel(g, &v.Metric[i])}
			for _, row := range v.rows {
				c.cells = append(c.cells, &cell{runs: byRow[row.id]})
			}
			v.columns = append(v.columns, c)
		}
	}
	// A plot may show one seed as an example.
	if passed := passedOver(v.report.Rests, v.Where); passed != nil && v.report.Table != nil {
		v.warn(v.about("seeds-picked", "chooses among seeds, and leaves out %s", text.Some(paths(passed), 3)))
	}
	v.checkCells()
	return !v.failed
}

// place leaves out, and names, the runs that lack one of the keys.
func (v *view) place() {
	if v.runs == nil {
		var selected map[string][]any
		if v.report.Runs != nil {
			selected = v.report.Runs.Where
		}
		v.fail("%s", whyNone(v.a.survey.Ledger.Counted(), selected, v.Where))
		return
	}
	for _, key := range filter(slices.Concat(v.Rows, v.Columns, v.Across, []string{v.Noise}), func(key string) bool { return key != "" }) {
		without := lacking(v.runs, key)
		if len(without) == len(v.runs) {
			v.fail("none of its runs has the key %q; %s", key, suggestKey(v.runs, key))
			return
		}
		for _, r := range without {
			v.warn(finding.New("run-unplaced", r.Path, "has no %s, so it is in no cell of %s", key, v.report.Name))
		}
		v.runs = filter(v.runs, func(r *runs.Run) bool { _, ok := r.Value(key); return ok })
	}
}

// ordered groups the runs: first the values under order, then those under expect, then the rest.
func (v *view) ordered(keys []string) []*group {
	ranks := make([]map[string]int, len(keys))
	for i, key := range keys {
		listed := slices.Clone(v.Order)
		for _, grid := range v.a.survey.Project.Expect {
			listed = append(listed, grid[key].Values...)
		}
		ranks[i] = map[string]int{}
		for place, value := range slices.Backward(listed) {
			ranks[i][config.Key(value)] = place - len(listed)
		}
	}
	groups := groupBy(v.runs, keys)
	slices.SortStableFunc(groups, func(x, y *group) (order int) {
		for i := range keys {
			a, b := x.values[i], y.values[i]
			order = cmp.Or(order, ranks[i][config.Key(a)]-ranks[i][config.Key(b)], natural(config.Text(a), config.Text(b)))
		}
		return order
	})
	return groups
}

func (v *view) checkCells() {
	var empty []string
	logged := map[*project.Measure]bool{}
	for _, col := range v.columns {
		for i, c := range col.cells {
			// A metric that no run of a cell logged does not apply to it.
			if !slices.ContainsFunc(c.runs, func(r *runs.Run) bool { _, ok, err := v.a.logs.Value(r, col.measure.Metric); return ok || err != nil }) {
				c.runs, empty = nil, append(empty, v.cellName(i, col))
				continue
			}
			logged[col.measure] = true
			v.require(c.runs, col.measure.Metric)
			c.quoted = citation(c.runs[0])
			if slices.ContainsFunc(c.runs, func(r *runs.Run) bool { return citation(r) != c.quoted }) {
				v.fail("%s mixes quoted numbers with others; give them a row of their own", v.cellName(i, col))
			}
		}
	}
	for i := range v.Metric {
		if !logged[&v.Metric[i]] {
			v.require(v.runs, v.Metric[i].Metric)
		}
	}
	if empty != nil && !v.failed {
		v.warn(v.about("cell-empty", "has no value for %s", text.Some(empty, 5)))
	}
}

func (v *view) require(of []*runs.Run, m project.Metric) {
	faults, warnings := v.a.logs.check(of, m, v.report.Name)
	for _, f := range faults {
		v.refuse(f)
	}
	for _, f := range warnings {
		v.warn(f)
	}
}

func citation(r *runs.Run) string {
	if r.Kind == manifest.Quoted {
		return cmp.Or(r.Reason, "elsewhere")
	}
	return ""
}

func (v *view) cellName(row int, col *column) string {
	return fmt.Sprintf("row %q, column %q", v.rowLabel(v.rows[row]), col.label)
}

// oneLine makes users' text fit a cell.
func oneLine(s string) string { return text.Printable(strings.Join(strings.Fields(s), " ")) }

func (v *view) label(name string) string { return oneLine(cmp.Or(v.Labels[name], name)) }

func (v *view) valueLabels(keys []string, g *group) []string {
	labels := make([]string, len(keys))
	for i, key := range keys {
		word := config.Text(g.values[i])
		labels[i] = oneLine(cmp.Or(v.Labels[key+"="+word], v.Labels[word], word))
	}
	return labels
}

// allRuns labels the one row of a report that has no keys for rows.
const allRuns = "all runs"

func (v *view) rowLabels(g *group) []string {
	if len(v.Rows) == 0 {
		return []string{v.label(allRuns)}
	}
	return v.valueLabels(v.Rows, g)
}

func (v *view) rowLabel(g *group) string { return strings.Join(v.rowLabels(g), ", ") }

// keyedLabels is valueLabels for where no heading gives the key, so that a bare number would mean nothing.
func (v *view) keyedLabels(keys []string, g *group) []string {
	labels := v.valueLabels(keys, g)
	for i, key := range keys {
		if _, named := config.Literal(labels[i]).(string); !named && labels[i] == config.Text(g.values[i]) {
			labels[i] = v.label(key) + "=" + labels[i]
		}
	}
	return labels
}

func (v *view) measureLabel(m *project.Measure) string {
	return cmp.Or(oneLine(m.Label), describe(project.Metric{Best: m.Best, By: oneLine(m.By)}, v.label(m.Name)))
}

func (v *view) columnLabel(g *group, m *project.Measure) string {
	labels := v.keyedLabels(v.Columns, g)
	if len(labels) == 0 || len(v.Metric) > 1 {
		labels = append(labels, v.measureLabel(m))
	}
	return strings.Join(labels, " / ")
}

func (v *view) scale(m *project.Measure) float64 { return cmp.Or(m.Scale, v.Scale, 1) }

// form is the cell form in force.
func (v *view) form() string {
	if v.report.Plot != nil {
		return cmp.Or(v.Cell, "ci95")
	}
	return cmp.Or(v.Cell, "sd")
}

// eachCell visits the cells that are not empty.
func (v *view) eachCell(visit func(row int, col *column, c *cell)) {
	for _, col := range v.columns {
		for i, c := range col.cells {
			if c.runs != nil {
				visit(i, col, c)
			}
		}
	}
}

// marks gives each paper that is quoted a footnote mark, and returns the footnotes.
func (v *view) marks() (marks map[string]string, footnotes []string) {
	marks = map[string]string{}
	v.eachCell(func(_ int, _ *column, c *cell) { marks[c.quoted] = "" })
	delete(marks, "")
	for i, paper := range slices.Sorted(maps.Keys(marks)) {
		marks[paper] = strings.Repeat([]string{"†", "‡", "§"}[i%3], min(i/3+1, 9))
		footnotes = append(footnotes, marks[paper]+" Quoted from "+strings.TrimSuffix(oneLine(paper), ".")+".")
	}
	return marks, footnotes
}

// digits is how many digits follow the point in a measure's numbers, the largest of which is given.
func (v *view) digits(m *project.Measure, largest float64) int {
	if d := cmp.Or(m.Digits, v.Digits); d != nil {
		return *d
	}
	digits := 3
	if largest = math.Abs(largest * v.scale(m)); largest > 0 {
		_, power, _ := strings.Cut(fmt.Sprintf("%.11e", largest), "e")
		exponent, _ := strconv.Atoi(power)
		digits = 2 - exponent
	}
	return min(max(digits, 0), 12)
}
