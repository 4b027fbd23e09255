package analysis

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/artifact/artifact/internal/config"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/result"
	"github.com/artifact/artifact/internal/runs"
	"github.com/artifact/artifact/internal/stats"
	"github.com/artifact/artifact/internal/text"
)

// timeTolerance is the share by which recorded times may differ, unless the claim gives another.
const timeTolerance = 0.1

// A budget is one entry of matched.
type budget struct {
	kind, key string
	// implied marks one that `matched: true` compares if it can.
	implied bool
}

func (c *claim) budgets() (all []budget) {
	m := c.Matched
	for _, key := range m.Keys {
		if key != project.AllBudgets {
			all = append(all, budget{key: key})
			continue
		}
		for _, kind := range []string{"data", "updates", "evaluation", "tuning"} {
			all = append(all, budget{kind, kind, true})
		}
	}
	kinds := map[string][]string{"compute": m.Compute, "data": m.Data, "updates": m.Updates, "evaluation": m.Evaluation, "tuning": m.Tuning}
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		for _, key := range kinds[kind] {
			if key == project.AllBudgets {
				key = kind
			}
			all = append(all, budget{kind: kind, key: key})
		}
	}
	return all
}

func (c *claim) counted() []*runs.Run { return slices.Concat(c.arms[0].counted, c.arms[1].counted) }

func (c *claim) inConfig(b budget) bool {
	return !b.implied && len(lacking(c.counted(), b.key)) < len(c.counted())
}

func (a *Analysis) askBudgets(c *claim) {
	for _, b := range c.budgets() {
		if c.inConfig(b) {
			continue
		}
		if !b.implied {
			a.logs.ask(c.counted(), project.Metric{Name: b.key}, false)
		}
		a.logs.ask(c.counted(), c.Metric, b.key == "updates" || b.key == "evaluation")
	}
}

// checkBudgets compares what matched names, and lists the config keys in which the arms differ.
func (a *Analysis) checkBudgets(c *claim) {
	c.out.Differences = c.differences()
	for _, b := range c.budgets() {
		got := a.weigh(c, b)
		got.Kind = cmp.Or(got.Kind, b.kind)
		c.out.Budgets = append(c.out.Budgets, got)
		switch {
		case got.Outcome == result.Unequal:
			a.noteAt(c.at("matched"), "budget-unequal", "%s is not matched in %s: %s has %s, and %s has %s",
				c.out.Name, got.Key, c.arms[0].name, got.First, c.arms[1].name, got.Second)
		case got.Outcome == result.BudgetUnknown && b.implied:
			c.notef("its %s budget is not known, so it was not compared", b.kind)
		case got.Outcome == result.BudgetUnknown:
			a.noteAt(c.at("matched"), "budget-unknown", "%s is matched in %s, which not all of its runs have as a config key, a metric or a record",
				c.out.Name, b.key)
		}
	}
	if all := c.budgets(); all != nil && !slices.ContainsFunc(all, func(b budget) bool { return !b.implied }) &&
		!slices.ContainsFunc(c.out.Budgets, func(b result.Budget) bool { return b.Outcome != result.BudgetUnknown }) {
		a.noteAt(c.at("matched"), "budget-unknown", "%s is said to be matched, and its logs show no budget to compare", c.out.Name)
	}
}

// weigh reads a budget as a config key, else as a metric, else as something that the tool knows of runs.
func (a *Analysis) weigh(c *claim, b budget) result.Budget {
	if c.inConfig(b) {
		return c.sameValues(b.key, func(r *runs.Run) (any, bool) { return r.Value(b.key) })
	}
	logged := func(r *runs.Run) (float64, bool) {
		v, ok, _ := a.logs.Value(r, project.Metric{Name: b.key})
		return v, ok && usable(v)
	}
	if !b.implied && slices.ContainsFunc(c.counted(), func(r *runs.Run) bool { _, ok := logged(r); return ok }) {
		return c.sameMeans(b.key, 0, logged)
	}
	series := func(r *runs.Run) reading { return a.logs.byRun[r].readings[c.Metric] }
	switch b.key {
	case "compute", "seconds":
		return c.sameMeans("seconds", timeTolerance, func(r *runs.Run) (float64, bool) { return r.Seconds, r.Seconds > 0 })
	case "gpu_hours":
		return c.sameMeans(b.key, timeTolerance, func(r *runs.Run) (float64, bool) { return r.GPUHours, r.GPUHours > 0 })
	case "data":
		return c.sameValues("data sets", dataOf)
	case "updates":
		return c.sameMeans("the last step", 0, func(r *runs.Run) (float64, bool) { return series(r).lastStep, series(r).lastStep > 0 })
	case "evaluation":
		// Logs that hold only a result say nothing of how often it was measured.
		known := slices.ContainsFunc(c.counted(), func(r *runs.Run) bool { return series(r).count > 1 })
		return c.sameMeans("evaluations logged", 0, func(r *runs.Run) (float64, bool) { return float64(series(r).count), known })
	case "tuning":
		return c.samePilots()
	}
	return result.Budget{Key: b.key, Outcome: result.BudgetUnknown}
}

func dataOf(r *runs.Run) (any, bool) {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(r.Data)) {
		names = append(names, fmt.Sprintf("%s@%.12s", name, strings.TrimPrefix(r.Data[name].String(), digest.SHA256.String()+":")))
	}
	return cmp.Or(strings.Join(names, "+"), manifest.None), r.Inputs.Data.Known()
}

func outcome(known, equal bool) string {
	switch {
	case !known:
		return result.BudgetUnknown
	case equal:
		return result.Equal
	}
	return result.Unequal
}

// sameValues compares the sets of values that the arms have, task by task.
func (c *claim) sameValues(key string, value func(*runs.Run) (any, bool)) result.Budget {
	var shown [2]string
	var sets [2]map[string]bool
	known := true
	for i, m := range c.arms {
		sets[i] = map[string]bool{}
		texts := map[string]bool{}
		for _, task := range groupBy(m.counted, c.Across) {
			for _, r := range task.runs {
				if v, ok := value(r); ok {
					sets[i][task.id+config.Key(v)], texts[config.Text(v)] = true, true
				} else {
					known, sets[i][task.id], texts["nothing"] = false, true, true
				}
			}
		}
		shown[i] = text.Some(slices.SortedFunc(maps.Keys(texts), natural), 6)
	}
	return result.Budget{Key: key, First: shown[0], Second: shown[1], Outcome: outcome(known, maps.Equal(sets[0], sets[1]))}
}

// sameMeans compares what a run of each arm spent on average, with the same weight for each task.
func (c *claim) sameMeans(key string, tolerance float64, value func(*runs.Run) (float64, bool)) result.Budget {
	if c.Matched.Tolerance != nil {
		tolerance = *c.Matched.Tolerance
	}
	var spent [2]float64
	for i, m := range c.arms {
		var tasks []unit
		for _, task := range groupBy(m.counted, c.Across) {
			tasks = append(tasks, unit{runs: task.runs})
		}
		spent[i] = stats.Mean(means(tasks, func(r *runs.Run) float64 {
			if v, ok := value(r); ok {
				return v
			}
			return math.NaN()
		}))
	}
	gap := math.Abs(spent[0] - spent[1])
	return result.Budget{
		Key: key, First: stats.Number(spent[0]).String(), Second: stats.Number(spent[1]).String(),
		Outcome: outcome(!math.IsNaN(gap), gap <= tolerance*max(math.Abs(spent[0]), math.Abs(spent[1]))),
	}
}

// samePilots compares the arms' numbers of pilot runs. With none at all, nothing is known of tuning.
func (c *claim) samePilots() result.Budget {
	var n [2]int
	for i, m := range c.arms {
		n[i] = len(filter(m.all, func(r *runs.Run) bool { return r.Kind == manifest.Pilot }))
	}
	return result.Budget{
		Key: "pilot runs", First: fmt.Sprint(n[0]), Second: fmt.Sprint(n[1]),
		Outcome: outcome(n[0]+n[1] > 0, n[0] == n[1]),
	}
}

func (c *claim) differences() (all []result.Contrast) {
	own, keys := map[*runs.Run]map[string]any{}, map[string]bool{}
	for _, r := range c.counted() {
		own[r] = settings(r)
		for key := range own[r] {
			keys[key] = c.Compare[key] == nil
		}
	}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if !keys[key] {
			continue
		}
		got := c.sameValues(key, func(r *runs.Run) (any, bool) { v, ok := own[r][key]; return v, ok })
		if got.Outcome == result.Unequal || got.First != got.Second {
			all = append(all, got.Contrast)
		}
	}
	return all
}
