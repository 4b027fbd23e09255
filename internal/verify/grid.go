package verify

import (
	"fmt"
	"regexp"
	"slices"
	"sync"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/runs"
	"github.com/artifact/artifact/internal/text"
)

// hole is a cell that lacks runs, with those of its runs that did not finish.
type hole struct {
	*runs.Cell
	grid       *runs.Grid
	missing    int
	unfinished []*runs.Run
}

func findHoles(l *runs.Ledger) (found []hole) {
	for _, g := range l.Grids {
		for _, c := range g.Cells {
			if n := c.Missing(); n > 0 {
				found = append(found, hole{c, g, n, where(c.Runs, func(r *runs.Run) bool { return r.Uncounted == manifest.Unfinished })})
			}
		}
	}
	return found
}

// maxListed is how many holes of one grid get a finding each.
const maxListed = 100

func runMissing(p *Pass) {
	listed := map[*runs.Grid]int{}
	for _, h := range p.holes {
		if h.missing <= len(h.unfinished) {
			continue
		}
		if listed[h.grid]++; listed[h.grid] > maxListed {
			continue
		}
		faultHole(p, h)
	}
	for g, n := range listed {
		if n > maxListed {
			p.Fault(project.FileName, "%d more places in the grid have no run", n-maxListed).Line = g.Line
		}
	}
}

func faultHole(p *Pass, h hole) {
	f := p.Fault(h.Path, "no run for %s", h.Cell)
	if len(p.Project.Runs) == 0 {
		f.Remedy = "Make it under `artifact run`, or list it under exclude with the reason. If it was made elsewhere, copy .artifact/ too; if without `artifact run`, add a glob under runs."
	}
	if h.Want > 1 || len(h.Values) == 0 {
		f.Message = fmt.Sprintf("%d of the %s expected are missing", h.missing, text.Count(h.Want, "run"))
		if len(h.Values) > 0 {
			f.Message += " for " + h.String()
		}
	} else if i := slices.IndexFunc(h.Runs, func(r *runs.Run) bool { return r.Uncounted == manifest.Repeat && r.RepeatOf() == "" }); i >= 0 {
		f.Message = fmt.Sprintf("the run for %s has the inputs of %s, so it is not counted", h.Cell, p.pathOf(h.Runs[i].Of))
		f.Remedy = "Take the key that tells them apart out of ignore in artifact.yaml, or capture it in the glob."
	}
	if i := slices.IndexFunc(p.Ledger.Runs, func(r *runs.Run) bool { return r.Path == h.Path && r.Uncounted == manifest.Overwritten }); i >= 0 {
		f.Message += ": the later attempt " + p.Ledger.Runs[i].Of + " wrote over this folder"
		f.Remedy = "Make the run again, and give each run a folder of its own."
	}
	if h.Path == "" {
		f.Path, f.Line = project.FileName, h.grid.Line
	}
	if g := h.grid.Group; g != nil && (g.Kind == manifest.Pilot || g.Kind == manifest.Debug) {
		f.Message, f.Remedy = fmt.Sprintf("%s runs fill no grid, and this group has one", g.Kind), "Take expect out of this group in artifact.yaml."
	} else if key := unknownKey(p, h.grid); key != "" {
		f.Message, f.Remedy = "no run has a value for "+key, "Write the key as the config spells it, with dots for nested keys, or capture it in the glob as {"+key+"}."
	} else if dashedRange().MatchString(h.String()) {
		f.Remedy = "Write a range with two dots, as in 0..4."
	}
}

var dashedRange = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`=\d+ ?(-|:|\.\.\.) ?\d+(,|$)`) })

func unknownKey(p *Pass, g *runs.Grid) string {
	for _, key := range g.Keys {
		if len(p.Counted) > 0 && !slices.ContainsFunc(p.Ledger.Runs, func(r *runs.Run) bool { _, ok := r.Value(key); return ok }) {
			return key
		}
	}
	return ""
}

func runIncomplete(p *Pass) {
	for _, h := range p.holes {
		for _, r := range h.unfinished {
			p.Fault(r.Path, "%s", whyUnfinished(r))
		}
	}
}

func whyUnfinished(r *runs.Run) string {
	switch done := r.Reading.Done; {
	case r.Status == manifest.Failed:
		return "failed"
	case r.Record != nil && r.Record.Last() == nil:
		return "has no end record: it was killed, or is still running"
	case r.Record != nil && finding.Any(r.Findings, "log-missing"):
		return "has lost files that it wrote"
	case done != nil && done.Key == "" && done.Pattern == "" && !r.Holds(done.File):
		return "did not finish: it has no file " + done.File
	case r.Reading.Metrics != nil && r.Metrics == nil:
		return "did not finish: it has no file " + r.Reading.Metrics[0]
	}
	return "did not finish"
}

func runUnexpected(p *Pass) {
	placed := map[*runs.Run]bool{}
	for _, g := range p.Ledger.Grids {
		for _, c := range g.Cells {
			for _, r := range c.Runs {
				placed[r] = true
			}
		}
	}
	p.FaultRuns(where(p.Counted, func(r *runs.Run) bool { return !placed[r] && p.hasGrid(r) }), "is counted, and lies outside the expected grid")
}

// hasGrid reports whether the project, or the run's group, says which runs it expects.
func (e *Evidence) hasGrid(r *runs.Run) bool {
	return len(e.Project.Expect) > 0 || r.Group != nil && len(r.Group.Expect) > 0
}
