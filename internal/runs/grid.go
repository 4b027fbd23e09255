package runs

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/artifact/artifact/internal/config"
	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/glob"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/project"
)

// A Grid is one entry of expect, filled with the runs that there are.
type Grid struct {
	// Keys are the keys with listed values, in the order written.
	Keys []string
	// Cells has one entry for each combination of their values.
	Cells []*Cell
	// Line is where the project file gives it.
	Line int
	// Group is the group of runs that it is for, or nil for all.
	Group *project.Group

	// distinct are the keys of which only the number of values is given.
	distinct []string
	axes     [][]any
	byValues map[string]*Cell
}

// A Cell is one combination of values.
type Cell struct {
	Values []any
	// Want is how many runs it needs.
	Want int
	// Runs are all the runs with these values, counted or not.
	Runs []*Run
	// Absent gives the reason for each excluded run that left no files.
	Absent []string
	// Path is where its run would lie, if it has too few and that can be told.
	Path string

	grid *Grid
	have int
}

func (l *Ledger) fillGrids(w *World) {
	add := func(grids []project.Grid, group *project.Group, at ...string) {
		for i, spec := range grids {
			l.Grids = append(l.Grids, newGrid(w.Project, spec, group, slices.Concat(at, []string{strconv.Itoa(i)})))
		}
	}
	add(w.Project.Expect, nil, "expect")
	for i, group := range w.Project.Runs {
		add(group.Expect, group, "runs", strconv.Itoa(i), "expect")
	}
	absent := slices.DeleteFunc(slices.Clone(l.exclusions), func(e *exclusion) bool { return e.used })
	for _, g := range l.Grids {
		g.fill(l.Runs, absent)
	}
	omitted := glob.NewSet(w.Project.Omit...)
	for _, e := range absent {
		if !e.used && !omitted.Covers(e.pattern.Literal, true) {
			l.Findings = append(l.Findings, finding.New("exclude-unmatched", project.FileName,
				"%s is neither a run nor a place in the expected grid", e.raw).At(w.Project.Line("exclude", e.raw)))
		}
	}
}

func newGrid(f *project.File, spec project.Grid, group *project.Group, at []string) *Grid {
	g := &Grid{Line: f.Line(at...), Group: group, byValues: map[string]*Cell{}}
	keys := slices.Sorted(maps.Keys(spec))
	slices.SortStableFunc(keys, func(a, b string) int { return f.Line(append(at, a)...) - f.Line(append(at, b)...) })
	want, combinations := 1, [][]any{nil}
	for _, key := range keys {
		axis := spec[key]
		if axis.Values == nil {
			if want *= axis.Count; key != "count" {
				g.distinct = append(g.distinct, key)
			}
			continue
		}
		g.Keys, g.axes = append(g.Keys, key), append(g.axes, axis.Values)
		var longer [][]any
		for _, before := range combinations {
			for _, value := range axis.Values {
				longer = append(longer, append(slices.Clip(before), value))
			}
		}
		combinations = longer
	}
	for _, values := range combinations {
		if key := valuesKey(values); g.byValues[key] == nil {
			g.byValues[key] = &Cell{Values: values, Want: want, grid: g}
			g.Cells = append(g.Cells, g.byValues[key])
		}
	}
	return g
}

func valuesKey(values []any) string {
	var b strings.Builder
	for _, v := range values {
		b.WriteString(config.Key(v) + "\x00")
	}
	return b.String()
}

func (r *Run) values(keys []string) ([]any, bool) {
	values := make([]any, len(keys))
	for i, key := range keys {
		var ok bool
		if values[i], ok = r.Value(key); !ok {
			return nil, false
		}
	}
	return values, true
}

func (g *Grid) fill(runs []*Run, absent []*exclusion) {
	unplaced := map[string]*Run{}
	for _, r := range runs {
		if g.Group != nil && r.Group != g.Group || r.Kind == manifest.Pilot || r.Kind == manifest.Debug {
			continue
		}
		if values, ok := r.values(g.Keys); !ok {
			unplaced[r.Path] = r
		} else if cell := g.byValues[valuesKey(values)]; cell != nil {
			cell.Runs = append(cell.Runs, r)
		}
	}
	for _, cell := range g.Cells {
		if cell.count(); cell.Missing() == 0 {
			continue
		}
		// A run that died before it wrote its config is known by its path alone.
		if cell.Path = cell.predictPath(); unplaced[cell.Path] != nil && !unplaced[cell.Path].Usable() {
			cell.Runs = append(cell.Runs, unplaced[cell.Path])
			cell.count()
		}
		for _, e := range absent {
			if cell.Missing() > 0 && e.explains(cell) {
				e.used, cell.Absent = true, append(cell.Absent, e.reason)
			}
		}
	}
}

// explains reports whether an exclusion that matches no run stands for one that the cell lacks.
func (e *exclusion) explains(c *Cell) bool {
	if c.Path != "" && e.pattern.Covers(c.Path, true) {
		return true
	}
	if e.where != nil {
		// Keys whose values the grid leaves open cannot contradict it.
		listed := maps.Clone(e.where)
		maps.DeleteFunc(listed, func(key string, _ []any) bool { return slices.Contains(c.grid.distinct, key) })
		if has(c.Value, listed) {
			return true
		}
	}
	// Otherwise one path stands for one run, in the cell whose values it spells out.
	return !e.used && c.Path == "" && e.where == nil && e.pattern.Plain() &&
		!slices.ContainsFunc(c.Values, func(v any) bool { return occurrences(e.raw, config.Text(v)) == nil })
}

// Value returns the cell's value for one of its grid's keys.
func (c *Cell) Value(key string) (any, bool) {
	if i := slices.Index(c.grid.Keys, key); i >= 0 {
		return c.Values[i], true
	}
	return nil, false
}

// Missing is how many of the runs that the cell needs are neither counted nor excluded.
func (c *Cell) Missing() int { return max(c.Want-c.have-len(c.Absent), 0) }

// count finds how many different runs of the cell are counted or excluded.
func (c *Cell) count() {
	have := map[string]bool{}
	for _, r := range c.Runs {
		if !r.Usable() && r.Uncounted != manifest.Excluded {
			continue
		}
		key := r.Attempt
		if values, ok := r.values(c.grid.distinct); ok && c.grid.distinct != nil {
			key = valuesKey(values)
		} else if c.grid.distinct != nil && r.Usable() {
			continue
		} else if r.Mergeable() {
			key = r.recipe()
		}
		have[key] = true
	}
	c.have = len(have)
}

func (c *Cell) String() string {
	pairs := make([]string, len(c.Values))
	for i, v := range c.Values {
		pairs[i] = c.grid.Keys[i] + "=" + config.Text(v)
	}
	return strings.Join(pairs, ",")
}

// Place is the same for the cells of different grids that have the same keys and values, in any order.
func (c *Cell) Place() string {
	pairs := slices.Clone(c.grid.distinct)
	for i, v := range c.Values {
		pairs = append(pairs, c.grid.Keys[i]+"="+config.Key(v))
	}
	slices.Sort(pairs)
	return strings.Join(pairs, "\x00")
}

// maxNeighbours bounds the search for a run to learn a path from.
const maxNeighbours = 20

// predictPath tells where the cell's run would lie, from a neighbour whose path spells out the one value that differs.
func (c *Cell) predictPath() string {
	if c.Want != 1 {
		return ""
	}
	for k, axis := range slices.Backward(c.grid.axes) {
		values := slices.Clone(c.Values)
		for _, values[k] = range axis[:min(len(axis), maxNeighbours)] {
			for _, r := range c.grid.byValues[valuesKey(values)].Runs {
				if at := occurrences(r.Path, config.Text(values[k])); len(at) == 1 && r.Usable() {
					return r.Path[:at[0][0]] + respell(r.Path[at[0][0]:at[0][1]], config.Text(c.Values[k])) + r.Path[at[0][1]:]
				}
			}
		}
	}
	return ""
}

// occurrences returns where value stands in a path as a whole word or number, leading zeros included.
func occurrences(path, value string) (spans [][2]int) {
	class := func(i int) byte {
		switch {
		case i < 0 || i >= len(path):
			return 0
		case '0' <= path[i] && path[i] <= '9':
			return '0'
		case 'a' <= path[i]|0x20 && path[i]|0x20 <= 'z':
			return 'a'
		}
		return 0
	}
	for at := 0; value != "" && at+len(value) <= len(path); at++ {
		start, end := at, at+len(value)
		if path[start:end] != value {
			continue
		}
		for class(start) == '0' && start > 0 && path[start-1] == '0' {
			start--
		}
		if (class(start) == 0 || class(start-1) != class(start)) && (class(end-1) == 0 || class(end) != class(end-1)) {
			spans = append(spans, [2]int{start, end})
		}
	}
	return spans
}

// respell pads a number with zeros as its neighbour is padded.
func respell(neighbour, value string) string {
	if _, err := strconv.Atoi(value); err == nil && len(neighbour) > 1 && neighbour[0] == '0' && !strings.Contains(neighbour, ".") {
		return strings.Repeat("0", max(len(neighbour)-len(value), 0)) + value
	}
	return value
}
