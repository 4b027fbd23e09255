package verify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/artifact/artifact/internal/compare"
	"github.com/artifact/artifact/internal/config"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/result"
	"github.com/artifact/artifact/internal/rlevel"
	"github.com/artifact/artifact/internal/runs"
	"github.com/artifact/artifact/internal/survey"
	"github.com/artifact/artifact/internal/text"
)

// describe returns a result with all but the findings and the levels.
func (e *Evidence) describe() *result.Result {
	r := newResult(e.Dir != "")
	r.ID, r.Name, r.Level.Claimed = e.ID.String(), e.Project.Name, cmp.Or(e.Project.Level, rlevel.None)
	r.Files = result.Files{Count: len(e.Listing), Bytes: survey.Size(e.Listing), Intact: true}
	r.Detail = &result.Detail{Manifest: e.Manifest, Checkpoints: e.Index.Checkpoints, Values: e.Ledger.Varying}
	r.Claims, r.Execution, r.Trust = append(r.Claims, e.analysis.claims...), e.execution.Execution, e.trust.Trust
	e.describeRuns(r)
	e.describeGrids(r)
	for _, report := range e.Reports {
		r.Reports = append(r.Reports, e.describeReport(report))
	}
	r.Notes = e.notes(r)
	return r
}

func compareOptions(report *survey.Report) compare.Options {
	return compare.Options{Tolerance: report.Tolerance, Lines: string(report.Compare.Lines), Last: report.Compare.Last}
}

func (e *Evidence) describeReport(report *survey.Report) *result.Report {
	r := &result.Report{
		Name: report.Name, Outputs: append([]*result.Output{}, e.outputs[report.Name]...), Runs: report.Counted(),
		Command: report.Run, BuiltIn: report.IsBuiltIn(), Tolerance: report.Tolerance, Uncounted: report.Uncounted,
		Illustration: report.Illustration, Quoted: report.Quoted, Attempts: runs.Attempts(report.Rests), Options: compareOptions(report),
	}
	r.Rebuild = cmp.Or(e.execution.rebuilt[report.Name], e.analysis.rebuilt[report.Name], result.NotRun)
	return r
}

func (e *Evidence) describeRuns(r *result.Result) {
	ledger := &r.Runs
	ledger.Uncounted, ledger.Excluded = map[string]int{}, map[string]int{}
	r.Inputs = map[string]map[manifest.Basis]int{}
	for _, run := range e.Ledger.Runs {
		ledger.Seconds, ledger.GPUHours = ledger.Seconds+run.Seconds, ledger.GPUHours+run.GPUHours
		switch run.Uncounted {
		case manifest.Excluded:
			ledger.Excluded[run.Reason]++
		case manifest.OtherKind:
			ledger.Uncounted[run.Kind]++
		case "":
			ledger.Counted++
			if run.Status == manifest.Unchecked {
				ledger.Unchecked++
			}
			for name, in := range run.Inputs.All() {
				if r.Inputs[name] == nil {
					r.Inputs[name] = map[manifest.Basis]int{}
				}
				r.Inputs[name][in.Basis]++
			}
		default:
			ledger.Uncounted[run.Uncounted]++
		}
	}
}

func (e *Evidence) describeGrids(r *result.Result) {
	// Grids may overlap, and a run that several ask for is expected once.
	type place struct {
		group  *project.Group
		values string
		want   int
	}
	seen := map[place]bool{}
	for _, g := range e.Ledger.Grids {
		grid := result.Grid{Keys: g.Keys}
		for _, c := range g.Cells {
			cell := result.Cell{Want: c.Want, Missing: c.Missing(), Attempts: runs.Attempts(c.Runs), Absent: c.Absent, Path: c.Path}
			for _, v := range c.Values {
				cell.Values = append(cell.Values, config.Text(v))
			}
			grid.Cells = append(grid.Cells, cell)
			at := place{g.Group, c.Place(), c.Want}
			if seen[at] {
				continue
			}
			seen[at] = true
			for _, reason := range c.Absent {
				r.Runs.Excluded[reason]++
			}
			r.Runs.Expected, r.Runs.Missing = r.Runs.Expected+cell.Want, r.Runs.Missing+cell.Missing
		}
		r.Detail.Grids = append(r.Detail.Grids, grid)
	}
}

// notes lists what the level takes on the author's word, or does not cover.
func (e *Evidence) notes(r *result.Result) (notes []string) {
	var declared []string
	for name := range new(manifest.Inputs).All() {
		if r.Inputs[name][manifest.Declared] > 0 {
			declared = append(declared, name)
		}
	}
	if declared != nil {
		notes = append(notes, "on the author's word: "+strings.Join(declared, ", "))
	}
	if e.Store.Facts.Redacted {
		notes = append(notes, "packed from a redacted copy, so the code is not tied to git commits")
	}
	for _, report := range e.Reports {
		switch {
		case report.Illustration:
			notes = append(notes, report.Name+" is an illustration")
		case report.Quoted != "":
			notes = append(notes, fmt.Sprintf("%s is quoted from %s", report.Name, report.Quoted))
		case report.Uncounted != "":
			notes = append(notes, fmt.Sprintf("%s also uses runs that are not counted: %s", report.Name, report.Uncounted))
		}
	}
	for _, g := range e.Project.Runs {
		if n := len(where(e.Ledger.Runs, func(run *runs.Run) bool { return run.Group == g })); g.Quoted != "" && n > 0 {
			notes = append(notes, fmt.Sprintf("%s quoted from %s", text.Count(n, "run"), g.Quoted))
		}
	}
	return slices.Compact(notes)
}
