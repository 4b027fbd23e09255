package verify

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/result"
	"github.com/artifact/artifact/internal/rlevel"
	"github.com/artifact/artifact/internal/runs"
)

func levelChecks() []*Check {
	return []*Check{{
		Code: "level-overclaimed", Severity: finding.Error,
		Summary: "The level that the paper claims is no higher than the artifact supports.",
		Remedy:  "Close the gaps listed, or lower level in artifact.yaml.",
	}, {
		Code: "level-below-required", Severity: finding.Error,
		Summary: "The level reached is at least the one given with --require.",
		Remedy:  "Close the gaps listed, or require less.",
	}}
}

// judge gives the result. A portable result leaves out what only the author's disk shows.
func (e *Evidence) judge(portable bool) *result.Result {
	found := slices.Concat(e.Findings, e.Gathered, e.runChecks(true))
	if e.Options.Snapshot != nil {
		found = e.recall(found)
	}
	r := e.describe()
	if portable {
		r.Author = false
		found = slices.DeleteFunc(found, func(f finding.Finding) bool { return CheckOf(f).Local })
	}
	grade(r, found, e.trust.vouched, e.Options.Require, e.Project.Line("level"))
	return r
}

// grade gives a described result its levels, its findings and its exit code.
// What this check did not see, up to the level vouched, is taken on a trusted signer's word.
func grade(r *result.Result, found []finding.Finding, vouched, required rlevel.Level, levelLine int) {
	seen := func(f finding.Finding) bool { return confirmsOnly(f) && f.Blocks.Valid() && !vouched.Below(f.Blocks) }
	found = slices.DeleteFunc(Complete(found), func(f finding.Finding) bool { return seen(f) && !f.Unchecked })
	standing := slices.DeleteFunc(slices.Clone(found), seen)
	// What would be confirmed, had all that was asked for run here and passed.
	_, possible := setLevels(r, slices.DeleteFunc(slices.Clone(standing), func(f finding.Finding) bool { return f.Unchecked }))
	r.Level.Supported, r.Level.Confirmed = setLevels(r, standing)
	r.Obstacles = slices.DeleteFunc(standing, func(f finding.Finding) bool { return !bears(f, r.Reports) })
	found = relevant(r.Level, required, found)
	if r.Level.Supported.Below(r.Level.Claimed) {
		found = append(found, finding.New("level-overclaimed", project.FileName, "claims %s, and supports %s", r.Level.Claimed, r.Level.Supported).At(levelLine))
	}
	if r.Reached().Below(required) {
		f := finding.New("level-below-required", "", "%s is required, and %s", required, reached(r))
		if !r.Author && !possible.Below(required) {
			f.Severity, f.Unchecked, f.Remedy = finding.Gap, true, "Check it where what could not run here can run."
		}
		found = append(found, f)
	}
	settle(r, found)
}

// settle gives a result its findings, and the exit code that follows from them.
func settle(r *result.Result, found []finding.Finding) {
	r.Findings = Complete(found)
	r.Exit = result.ExitFor(r.Findings)
	r.OK = r.Exit == result.ExitOK
}

// runChecks runs the late checks, or the others.
func (e *Evidence) runChecks(late bool) []finding.Finding {
	p := newPass(e)
	for _, p.check = range Checks() {
		if c := p.check; c.Run != nil && c.Late == late && (!c.Local || e.Dir != "") {
			c.Run(p)
		}
	}
	return p.found
}

// faultsOfRuns returns what the survey found wrong with the runs that something rests on.
func (e *Evidence) faultsOfRuns() (found []finding.Finding) {
	used := map[*runs.Run]bool{}
	for _, report := range e.Reports {
		for _, r := range report.Selected {
			used[r] = used[r] || report.Uncounted != ""
		}
	}
	for _, r := range e.Ledger.Runs {
		if !r.Usable() && r.Uncounted != manifest.Repeat && !used[r] {
			continue
		}
		for _, f := range r.Findings {
			if r.Counted {
				f.Runs = []string{r.Attempt}
			}
			found = append(found, f)
		}
	}
	return found
}

func confirmsOnly(f finding.Finding) bool { return f.Unchecked || CheckOf(f).Confirms }

// applies reports whether a finding, with its runs sorted, bears on a report.
func applies(f finding.Finding, report *result.Report) bool {
	if f.Report != "" {
		return f.Report == report.Name
	}
	return f.Runs == nil || slices.ContainsFunc(report.Attempts, func(attempt string) bool {
		_, ok := slices.BinarySearch(f.Runs, attempt)
		return ok
	})
}

func bears(f finding.Finding, reports []*result.Report) bool {
	return f.Blocks.Valid() && (len(reports) == 0 || slices.ContainsFunc(reports, func(r *result.Report) bool { return applies(f, r) }))
}

// setLevels gives each report its levels, and returns the lowest.
func setLevels(r *result.Result, found []finding.Finding) (supported, confirmed rlevel.Level) {
	supported, confirmed = rlevel.R5, rlevel.R5
	resting := false
	for _, report := range r.Reports {
		l := result.Levels{Claimed: r.Level.Claimed, Supported: rlevel.R5, Confirmed: rlevel.R5}
		for _, f := range found {
			if !applies(f, report) {
				continue
			}
			if l.Confirmed = l.Confirmed.Blocked(f.Blocks); !confirmsOnly(f) {
				l.Supported = l.Supported.Blocked(f.Blocks)
			}
		}
		// What rests on no run is visible and no more, and holds the rest down only if it is not even that.
		aside := report.Illustration || report.Quoted != ""
		if resting = resting || !aside; aside {
			l.Supported, l.Confirmed = rlevel.Min(l.Supported, rlevel.R0), rlevel.Min(l.Confirmed, rlevel.R0)
		}
		if report.Level = l; !aside || l.Supported == rlevel.None {
			supported = rlevel.Min(supported, l.Supported)
		}
		if !aside || l.Confirmed == rlevel.None {
			confirmed = rlevel.Min(confirmed, l.Confirmed)
		}
	}
	if len(r.Reports) == 0 {
		return rlevel.None, rlevel.None
	} else if !resting {
		return rlevel.Min(supported, rlevel.R0), rlevel.Min(confirmed, rlevel.R0)
	}
	return supported, confirmed
}

// horizon is the highest level whose gaps are listed: R2, the next one, or one that was asked for.
func horizon(l result.Levels, required rlevel.Level) rlevel.Level {
	return rlevel.Max(rlevel.Max(rlevel.R2, cmp.Or(l.Supported.Next(), rlevel.R5)), rlevel.Max(l.Claimed, required))
}

// relevant leaves out the gaps beyond the horizon. A contradiction is never left out.
func relevant(l result.Levels, required rlevel.Level, found []finding.Finding) []finding.Finding {
	return slices.DeleteFunc(found, func(f finding.Finding) bool {
		if f.Severity != finding.Gap || f.Unchecked || f.Code == contradicted {
			return false
		}
		return horizon(l, required).Below(f.Blocks) || confirmsOnly(f) && l.Supported.Below(f.Blocks)
	})
}

func reached(r *result.Result) string {
	if r.Author {
		return fmt.Sprintf("%s is supported", r.Level.Supported)
	}
	return fmt.Sprintf("%s is confirmed", r.Level.Confirmed)
}
