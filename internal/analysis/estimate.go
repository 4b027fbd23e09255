package analysis

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/runs"
	"github.com/artifact/artifact/internal/stats"
	"github.com/artifact/artifact/internal/text"
)

// An estimate is what a cell shows. What its form does not have, or its runs do not define, is NaN.
type estimate struct {
	centre, spread, low, high float64
	// n counts the seeds, on the task with fewest.
	n      int
	points []float64
}

// tableSeed lets a run of unknown seed stand alone. The report's note says so, and no verdict rests on it.
func tableSeed(r *runs.Run) string {
	if seedless(r) {
		return ownSeed(r)
	}
	return seedOf(r)
}

// strata returns a cell's seeds, task by task.
func (v *view) strata(c *cell) [][]unit {
	if c.tasks == nil {
		for _, task := range groupBy(c.runs, v.Across) {
			c.tasks = append(c.tasks, units(task.runs, tableSeed))
		}
	}
	return c.tasks
}

func values(tasks [][]unit, value func(*runs.Run) float64) [][]float64 {
	all := make([][]float64, len(tasks))
	for t, seeds := range tasks {
		all[t] = means(seeds, value)
	}
	return all
}

func (v *view) valueOf(m *project.Measure) func(*runs.Run) float64 {
	return func(r *runs.Run) float64 { return v.a.logs.value(r, m.Metric) }
}

func bootstrapped(form string) bool { return form == "iqm" || form == "median" }

// checkTasks makes sure that the cells of a column are over the same tasks and, if the form needs it, as many seeds on each.
func (v *view) checkTasks(balanced bool) {
	all := map[*column][]*group{}
	v.eachCell(func(row int, col *column, c *cell) {
		if v.failed || v.Across == nil || c.quoted != "" {
			return
		}
		if all[col] == nil {
			all[col] = groupBy(filter(col.runs, func(r *runs.Run) bool { return r.Counted }), v.Across)
		}
		own, tasks := groupBy(c.runs, v.Across), v.strata(c)
		for t, task := range all[col] {
			switch {
			case t >= len(own) || own[t].id != task.id:
				v.fail("%s has no runs on %s, so it cannot be set beside the other rows; narrow the tasks with where", v.cellName(row, col), task)
			case balanced && len(tasks[t]) != len(tasks[0]):
				v.fail("%s has %s on %s and %d on %s, so it has no mean over tasks for each seed; run those that are missing, or write `cell: iqm`",
					v.cellName(row, col), text.Count(len(tasks[0]), "seed"), own[0], len(tasks[t]), task)
			default:
				continue
			}
			return
		}
	})
}

// checkMix warns, once, if the cells of a column average over unlike runs within their seeds.
func (v *view) checkMix() {
	for _, col := range v.columns {
		var names []string
		var cells [][]unit
		for row, c := range col.cells {
			if c.runs != nil && c.quoted == "" {
				names, cells = append(names, v.cellName(row, col)), append(cells, slices.Concat(v.strata(c)...))
			}
		}
		keys := averagedOver(slices.Concat(cells...))
		for i := 0; keys != nil && i < len(cells); i++ {
			why := unlikeMix("it", cells[i], names[0], cells[0], keys)
			if why = cmp.Or(why, unevenSeeds(cells[i])); why != "" {
				v.warn(v.about("cell-unbalanced", "averages over %s in %s, and %s", text.Some(keys, 5), names[i], why))
				return
			}
		}
	}
}

// estimateCells works out every cell, and reports whether it could.
func (v *view) estimateCells() bool {
	if v.checkTasks(!bootstrapped(v.form()) && v.form() != "mean"); v.failed {
		return false
	}
	v.checkMix()
	v.eachCell(func(_ int, col *column, c *cell) {
		c.estimate = summarise(v.form(), values(v.strata(c), v.valueOf(col.measure)), stats.Resampling{})
	})
	return true
}

// summarise takes one value for each seed, task by task.
func summarise(form string, tasks [][]float64, r stats.Resampling) estimate {
	nan := math.NaN()
	e := estimate{spread: nan, low: nan, high: nan, n: len(slices.MinFunc(tasks, func(a, b []float64) int { return len(a) - len(b) }))}
	if bootstrapped(form) {
		e.points = slices.Concat(tasks...)
		all := stats.BootstrapAggregates(tasks, r)
		got := all.IQM
		if form == "median" {
			got = median(tasks, all)
		}
		if e.centre = float64(got.Value); e.n > 1 {
			e.low, e.high = float64(got.Low), float64(got.High)
		}
		return e
	}
	e.points = make([]float64, e.n)
	across := make([]float64, len(tasks))
	for seed := range e.points {
		for t := range tasks {
			across[t] = tasks[t][seed]
		}
		e.points[seed] = mean(across)
	}
	s := stats.Summarize(e.points, 0.95)
	e.centre = stats.Mean(stats.Means(tasks))
	if spread, ok := map[string]stats.Number{"sd": s.SD, "se": s.SE, "ci95": s.Interval.High - s.Mean}[form]; ok {
		e.spread = float64(spread)
		e.low, e.high = e.centre-e.spread, e.centre+e.spread
	}
	return e
}

// median is that of the tasks' means. On one task it is that of the seeds, between their quartiles.
func median(tasks [][]float64, all stats.Aggregates) stats.Estimate {
	if len(tasks) > 1 {
		return all.Median
	}
	q := func(share float64) stats.Number { return stats.Number(stats.Quantile(tasks[0], share)) }
	return stats.Estimate{Value: q(0.5), Low: q(0.25), High: q(0.75)}
}

// fixed prints a value as a person would round its decimal digits: halves go away from zero.
func fixed(value float64, digits int) string {
	exact, ok := new(big.Rat).SetString(strconv.FormatFloat(value, 'e', 13, 64))
	if !ok {
		return noValue
	}
	s := exact.FloatString(digits)
	if strings.Trim(s, "-0.") == "" {
		return strings.TrimPrefix(s, "-")
	}
	return s
}

// noValue stands in an empty cell.
const noValue = "–"

// sizes returns the seeds of the cells that are not quoted, if all have as many.
func (v *view) sizes() (n int, same bool) {
	same = true
	v.eachCell(func(_ int, _ *column, c *cell) {
		if c.quoted == "" {
			n, same = c.n, same && (n == 0 || n == c.n)
		}
	})
	return n, same
}

// The sentences below are in tables that later releases must make again, so their words are part of the format.

// formNote says what a cell's numbers are.
func (v *view) formNote() string {
	words := map[string]string{
		"sd": "Mean ± standard deviation", "se": "Mean ± standard error", "ci95": "Mean ± half the 95% t interval", "mean": "Mean",
		"iqm": "Interquartile mean [95% bootstrap interval]", "median": "Median [quartiles]",
	}[v.form()]
	if v.form() == "median" && len(groupBy(v.runs, v.Across)) > 1 {
		words = "Median of task means [95% bootstrap interval]"
	}
	return words + " over " + v.sizeNote() + "."
}

func (v *view) sizeNote() string {
	noun := "seed"
	if slices.ContainsFunc(v.runs, func(r *runs.Run) bool { return r.Counted && seedless(r) }) {
		noun = "run"
	}
	words := "n " + noun + "s"
	if n, same := v.sizes(); same && n > 0 {
		words = "n = " + text.Count(n, noun)
	}
	if v.Across != nil {
		words += " for each " + oneLine(strings.Join(v.Across, " and "))
	}
	return words
}

// valueNotes says which of a run's values is taken, and what is averaged within a seed.
func (v *view) valueNotes() (notes []string) {
	var taken []string
	for i := range v.Metric {
		m := &v.Metric[i]
		words := oneLine(describe(m.Metric, m.Name))
		if m.Best == "" && !v.isCurves() {
			words = "last " + words
		}
		if v.scale(m) != 1 {
			words += fmt.Sprintf(" × %g", v.scale(m))
		}
		taken = append(taken, words)
	}
	notes = append(notes, "Each run gives its "+strings.Join(taken, ", ")+".")
	var shared []unit
	v.eachCell(func(_ int, _ *column, c *cell) {
		if v.Noise == "" {
			shared = append(shared, filter(slices.Concat(v.strata(c)...), func(u unit) bool { return len(u.runs) > 1 })...)
		}
	})
	if shared != nil {
		notes = append(notes, "Runs that share a seed are averaged first, over "+oneLine(cmp.Or(text.Some(averagedOver(shared), 5), "repeats"))+".")
	}
	if slices.ContainsFunc(v.runs, func(r *runs.Run) bool { return r.Counted && seedOf(r) == unknownSeed }) {
		notes = append(notes, "Runs of unknown seed may share one.")
	}
	return notes
}
