package verify

import (
	"context"
	"regexp"
	"strings"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/rlevel"
	"github.com/artifact/artifact/internal/runs"
	"github.com/artifact/artifact/internal/tree"
)

func ledgerChecks() []*Check {
	return []*Check{{
		Code: "run-missing", Severity: finding.Error, Blocks: rlevel.R1,
		Summary: "Every run in the expected grid is counted, or excluded with a reason.",
		Remedy:  "Finish the run, or list it under exclude in artifact.yaml with the reason.",
		Run:     runMissing,
	}, {
		Code: "run-incomplete", Severity: finding.Error, Blocks: rlevel.R1,
		Summary: "Every expected run finished, or is excluded with a reason.",
		Remedy:  "Finish the run, or list it under exclude in artifact.yaml with the reason.",
		Run:     runIncomplete,
	}, {
		Code: "run-duplicate", Severity: finding.Error, Blocks: rlevel.R1,
		Summary: "No run is a copy of another.",
		Remedy:  "Delete the copy, or list it under exclude in artifact.yaml with the reason.",
		Run: func(p *Pass) {
			for _, r := range uncounted(p, manifest.Duplicate) {
				if !foundInstead(p, r) {
					p.Fault(r.Path, "is a copy of the run %s", p.pathOf(r.Of))
				}
			}
		},
	}, {
		Code: "exclude-unmatched", Severity: finding.Error, Blocks: rlevel.R1,
		Summary: "Each exclusion names a run, or a place in the expected grid.",
		Remedy:  "Give the run's path as `artifact ls` shows it. For a run that left no files, write key=value,key=value.",
	}, {
		Code: "record-invalid", Severity: finding.Error, Blocks: rlevel.R1,
		Summary: "Each folder under .artifact/runs holds a start record that can be read.",
		Remedy:  "Restore the folder from a backup, or remove it.",
	}, {
		Code: "log-edited", Severity: finding.Error, Blocks: rlevel.R1,
		Summary: "What a recorded run wrote has not changed since it ended.",
		Remedy:  "Restore the file, or run it again under `artifact run`. Write later results to a folder of their own.",
	}, {
		Code: "log-missing", Severity: finding.Error, Blocks: rlevel.R1,
		Summary: "What a recorded run wrote is still there, apart from checkpoints.",
		Remedy:  "Restore the file or exclude the run. If no table needs the file, name it under omit in artifact.yaml.",
	}, {
		Code: "metrics-invalid", Severity: finding.Error, Blocks: rlevel.R1,
		Summary: "A metrics file that something rests on can be read.",
		Remedy:  "Correct the file, or exclude the run.",
	}, {
		Code: "runs-none", Severity: finding.Gap, Blocks: rlevel.R1,
		Summary: "Each report rests on at least one counted run.",
		Remedy:  "Name the runs under runs in artifact.yaml (`artifact init` finds them), or train under `artifact run`.",
		Run:     runsNone,
	}, {
		Code: "expect-missing", Severity: finding.Gap, Blocks: rlevel.R2,
		Summary: "The project says which runs must exist, so that a missing one shows.",
		Remedy:  "Add the grid to artifact.yaml, as in `expect: {method: [base, ours], seed: 0..4}`.",
		Run: func(p *Pass) {
			open := where(p.Counted, func(r *runs.Run) bool { return !p.hasGrid(r) })
			if open != nil {
				p.Fault(project.FileName, "does not say which runs are expected").Runs = runs.Attempts(open)
			}
		},
	}, {
		Code: "run-unexpected", Severity: finding.Warning,
		Summary: "Each counted run has a place in the expected grid.",
		Remedy:  "Widen expect, exclude the run, or give it the kind pilot.",
		Run:     runUnexpected,
	}, {
		Code: "run-dropped", Severity: finding.Warning,
		Summary: "A research run that is left out has a stated reason, or a finished attempt in its place.",
		Remedy:  "List it under exclude in artifact.yaml with the reason.",
		Run:     runDropped,
	}, {
		Code: "seed-reused", Severity: finding.Warning,
		Summary: "No two counted runs have the same config, data, seed and parent.",
		Remedy:  "They differ only in code or environment. Exclude the older, unless the paper compares the two.",
		Run:     seedReused,
	}, {
		Code: "metrics-identical", Severity: finding.Warning,
		Summary: "Runs with different seeds or configs have different logs.",
		Remedy:  "Make sure that none is a copy, and that the seed is used.",
	}, {
		Code: "log-added", Severity: finding.Warning,
		Summary: "A recorded run's folder holds only what the run wrote.",
		Remedy:  "Make such files under `artifact run`, in a folder of their own.",
	}, {
		Code: "resume-changed", Severity: finding.Warning,
		Summary: "A run that resumed had the same inputs in each segment.",
		Remedy:  "Its RunID names the first segment's. If the change bears on the results, delete its folder and run it again.",
	}, {
		Code: "repeat-unlike", Severity: finding.Warning,
		Summary: "A run made with --repeat has the config, seed, data and parent of its original.",
		Remedy:  "`artifact diff` shows the difference. List config keys that do not matter under ignore, or repeat the run again.",
		Run:     repeatUnlike,
	}, {
		Code: "run-unpinned", Severity: finding.Warning,
		Summary: "A recorded command is one run, or a sweep whose folders are named.",
		Remedy:  "Give `artifact run` the run's folder with --out, or a sweep's folders with --each.",
		Run: func(p *Pass) {
			p.FaultRuns(where(uncounted(p, manifest.Duplicate), func(r *runs.Run) bool { return foundInstead(p, r) }),
				"wrote runs that a glob matches, which are counted in its place and lack its inputs")
		},
	}}
}

// foundInstead reports whether a recorded run gave way to runs that a glob finds in what it wrote.
func foundInstead(p *Pass, r *runs.Run) bool {
	other := p.Ledger.Attempt(r.Of)
	return r.Record != nil && other != nil && other.Record == nil
}

func repeatUnlike(p *Pass) {
	for _, r := range uncounted(p, manifest.Unlike) {
		if original := p.Ledger.Attempt(r.Of); original != nil && r.Departs(original) != nil {
			p.Fault(r.Path, "was made to repeat %s, and has another %s", original.Path, strings.Join(r.Departs(original), " and "))
		} else {
			p.Fault(r.Path, "was made to repeat a run that is gone or unfinished")
		}
	}
}

func uncounted(p *Pass, why string) []*runs.Run {
	return where(p.Ledger.Runs, func(r *runs.Run) bool { return r.Uncounted == why })
}

func (e *Evidence) pathOf(attempt string) string {
	if r := e.Ledger.Attempt(attempt); r != nil {
		return r.Path
	}
	return attempt
}

func runsNone(p *Pass) {
	resting := 0
	for _, r := range p.Reports {
		if !r.RestsOnRuns() {
			continue
		}
		if resting++; r.Counted() == 0 && len(p.Counted) > 0 {
			f := p.Fault(project.FileName, "%s selects no counted run", r.Name)
			f.Report, f.Line, f.Remedy = r.Name, p.Project.Line("reports", r.Name, "runs"), "Correct its runs in artifact.yaml."
		}
	}
	if len(p.Counted) == 0 {
		p.Fault(project.FileName, "there is no counted run")
	} else if resting == 0 && len(p.Reports) > 0 {
		p.Fault(project.FileName, "no report rests on the runs").Remedy = "Name a table or figure under reports in artifact.yaml."
	}
}

func runDropped(p *Pass) {
	reported := map[*runs.Run]bool{}
	for _, h := range p.holes {
		for _, r := range h.unfinished {
			reported[r] = true
		}
	}
	for _, r := range p.Ledger.Runs {
		switch {
		case r.Uncounted == manifest.Unfinished && !reported[r]:
			p.Fault(r.Path, "%s, so it is not counted", whyUnfinished(r))
		case r.Uncounted == manifest.Overwritten && r.Done():
			p.Fault(r.Path, "held a finished attempt that a later one wrote over").Remedy = "Give each run a folder of its own. Exclude the attempt by its id to say why it was replaced."
		case r.Uncounted == manifest.Repeat && r.Record == nil:
			p.Fault(r.Path, "has the same inputs as %s, so it is not counted", p.pathOf(r.Of))
		case r.Uncounted == manifest.Repeat && r.RepeatOf() == "" && r.OtherCommand(p.Ledger.Attempt(r.Of)):
			p.Fault(r.Path, "has the inputs of %s although its command differs, so it is not counted", p.pathOf(r.Of)).Remedy = "Have the command save its resolved config, with every override, and name that file under record.config."
		}
	}
}

func seedReused(p *Pass) {
	for _, g := range runs.SameAs(p.Counted, func(r *runs.Run) string {
		if in := r.Inputs; r.Mergeable() {
			return in.Config.Digest + in.Data.Digest + in.Seed.Digest + in.Parent.Digest + r.Setting()
		}
		return ""
	}) {
		p.FaultRuns(g[1:], "has the config and seed of %s, and both are counted", g[0].Path)
	}
}

// compareMetrics finds counted runs whose metrics are the same bytes, and long or exact enough for that to tell.
func (e *Evidence) compareMetrics(context.Context) error {
	file := func(r *runs.Run) (entry tree.Entry) {
		if len(r.Metrics) > 0 && r.Part == nil {
			entry, _ = e.Files.Listing.Find(r.Metrics[0].Path)
		}
		return entry
	}
	exact := regexp.MustCompile(`\.\d{6}`)
	for _, g := range runs.SameAs(e.Ledger.Counted(), func(r *runs.Run) string { return file(r).Digest.String() }) {
		if first := file(g[0]); first.Size < runs.MinTelling {
			data, err := e.Files.Read(first.Path)
			if err != nil {
				return err
			} else if !exact.Match(data) {
				continue
			}
		}
		f := finding.New("metrics-identical", g[1].Path, "has byte for byte the metrics of %s", g[0].Path)
		scope(&f, g[1:])
		e.note(f)
	}
	return nil
}
