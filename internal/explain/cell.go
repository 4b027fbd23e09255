package explain

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/artifact/artifact/internal/analysis"
	"github.com/artifact/artifact/internal/compare"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/result"
	"github.com/artifact/artifact/internal/survey"
	"github.com/artifact/artifact/internal/text"
)

type cellAnswer struct {
	Subject string `json:"subject"`
	Report  string `json:"report"`
	Path    string `json:"path"`
	Row     string `json:"row"`
	Column  string `json:"column"`
	// Text is the cell as the packed file has it.
	Text    string `json:"text,omitempty"`
	Command string `json:"command,omitempty"`
	// Rebuild says, for a built-in table, whether the file is what the logs give.
	Rebuild result.Rebuild `json:"rebuild"`
	// Exact says that Runs are those behind the cell. Otherwise they are all that the report may use.
	Exact bool     `json:"exact"`
	Runs  []runRef `json:"runs"`

	origin string
}

// A cell is one place in a report's tables.
type cell struct {
	path, row, column, text string
	// traced is nil unless the tool made the table.
	traced *result.TableCell
}

// Cell explains one cell of a report, which is named by its name or by one of its outputs.
func Cell(ctx context.Context, s *survey.Survey, name, row, column string) (Answer, error) {
	x, err := one(s, reportSubjects(s), name, "report")
	if err != nil {
		return nil, err
	}
	ctx = analysis.ReadingOnce(ctx)
	r, err := judge(ctx, s)
	if err != nil {
		return nil, err
	}
	report := reportNamed(r, x.names[0])
	outputs := where(report.Outputs, func(o *result.Output) bool { return slices.Contains(spellings(s, name), o.Path) })
	if outputs == nil {
		outputs = report.Outputs
	}
	c, err := findCell(report, outputs, row, column)
	if err != nil {
		return nil, err
	}
	a := &cellAnswer{
		Subject: "cell", Report: report.Name, Path: c.path, Row: c.row, Column: c.column, Text: c.text,
		Command: report.Command, Rebuild: report.Rebuild, Exact: c.traced != nil, origin: origin(report),
	}
	if !a.Exact {
		a.Runs = referAll(byAttempts(s, report.Attempts))
		return a, nil
	}
	var shown []project.Metric
	for _, m := range s.Report(report.Name).Table.Metric {
		shown = append(shown, m.Metric)
	}
	a.Runs, err = measured(ctx, s, c.traced.Attempts, shown...)
	return a, err
}

// measured names runs, each with its values of some metrics.
func measured(ctx context.Context, s *survey.Survey, attempts []string, metrics ...project.Metric) ([]runRef, error) {
	of := byAttempts(s, attempts)
	refs := referAll(of)
	for i := range refs {
		refs[i].Values = map[string]float64{}
	}
	for _, m := range metrics {
		logs, err := analysis.ReadLogs(ctx, s.Files, of, m)
		if err != nil {
			return nil, err
		}
		name := sentence(" by ", sentence(" ", m.Best, m.Name), m.By)
		for i, r := range of {
			// JSON has no NaN, and a table that met one has its finding.
			if value, logged, err := logs.Value(r, m); err == nil && logged && math.Abs(value) <= math.MaxFloat64 {
				refs[i].Values[name] = value
			}
		}
	}
	return refs, nil
}

func findCell(report *result.Report, outputs []*result.Output, row, column string) (cell, error) {
	var cells []cell
	for _, o := range outputs {
		cells = append(cells, cellsOf(o, report.Options)...)
	}
	if traced := where(cells, func(c cell) bool { return c.traced != nil }); traced != nil {
		cells = traced
	} else if cells == nil {
		return cell{}, unanswerable("%s has no table that can be read; `artifact explain %[1]s` lists its outputs and runs", report.Name)
	}
	cells, err := called(cells, row, "row of "+report.Name, func(c cell) string { return c.row })
	if err == nil {
		cells, err = called(cells, column, "column of "+report.Name, func(c cell) string { return c.column })
	}
	if err != nil {
		return cell{}, err
	}
	if cells = where(cells, func(c cell) bool { return c.path == cells[0].path }); len(cells) > 1 {
		names := some(cells, func(c cell) string { return `"` + c.row + `"` })
		return cell{}, unanswerable("%s has %d cells of that name, in the rows %s", cells[0].path, len(cells), strings.Join(names, ", "))
	}
	return cells[0], nil
}

// called keeps the cells whose row or column has a name: exactly, or else
// whatever its case and separators, or else as its first parts.
func called(cells []cell, word, what string, name func(cell) string) ([]cell, error) {
	loose := func(s string) string {
		return strings.Join(strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return strings.ContainsRune(" ,/", r) }), " ")
	}
	for _, fits := range []func(string) bool{
		func(own string) bool { return own == word },
		func(own string) bool { return loose(own) == loose(word) },
		func(own string) bool { return strings.HasPrefix(loose(own), loose(word)+" ") },
	} {
		if hits := where(cells, func(c cell) bool { return fits(name(c)) }); hits != nil {
			return hits, nil
		}
	}
	names := make([]string, len(cells))
	for i, c := range cells {
		names[i] = name(c)
	}
	return nil, unknown(word, what, names)
}

// cellsOf lists the cells of one output.
func cellsOf(o *result.Output, options compare.Options) (cells []cell) {
	tables, _ := compare.Tables(o.Path, o.Packed, options) // what cannot be read has no cells
	for _, t := range tables {
		labels := labelColumns(t.Rows)
		for _, row := range t.Rows {
			name := strings.Join(row[:min(labels, len(row))], ", ")
			for i := labels; i < min(len(row), len(t.Header)); i++ {
				cells = append(cells, cell{path: o.Path, row: name, column: t.Header[i], text: row[i]})
			}
		}
	}
	texts := map[[2]string]string{}
	for _, c := range cells {
		texts[[2]string{c.row, c.column}] = c.text
	}
	for i, c := range o.Cells {
		cells = append(cells, cell{o.Path, c.Row, c.Column, texts[[2]string{c.Row, c.Column}], &o.Cells[i]})
	}
	return cells
}

// labelColumns returns how many leading columns it takes to tell the rows apart.
func labelColumns(rows [][]string) int {
	const most = 4
	for n := 1; n <= most; n++ {
		seen := map[string]bool{}
		for _, row := range rows {
			if n < len(row) {
				seen[strings.Join(row[:n], "\x00")] = true
			}
		}
		if len(seen) == len(where(rows, func(row []string) bool { return len(row) > 1 })) {
			return n
		}
	}
	return 1
}

func (a *cellAnswer) write(p *page) {
	p.line("Row %q, column %q of %s", a.Row, a.Column, a.Report)
	p.field("File", a.Path)
	p.field("Says", a.Text)
	p.field("Made by", a.origin, stale(a.Rebuild))
	if a.Exact {
		p.heading("It is made from " + text.Count(len(a.Runs), "run"))
	} else {
		p.heading("Which runs are behind one cell is known only for a built-in table. The whole report rests on " + text.Count(len(a.Runs), "run"))
	}
	for _, line := range some(a.Runs, runRef.String) {
		p.line("  %s", line)
	}
}
