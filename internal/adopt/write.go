package adopt

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/runs"
	"github.com/artifact/artifact/internal/survey"
	"github.com/artifact/artifact/internal/text"
)

const confirmGrid = "The runs that must exist. Confirm this: it was read from the disk, so it cannot show a deleted run."

func (s *study) projectFile() []byte {
	p := &page{}
	p.line("# Written by `artifact init`. A setting that is a comment is a guess: uncomment it only if it is true.")
	p.line("name: %s", scalar(filepath.Base(s.root)))
	s.writeRuns(p)
	s.writeLedger(p)
	s.writeInputs(p)
	s.writeReports(p)
	p.indent = ""
	p.line("\n# For R2, add a command that trains for a few steps, as in `smoke: python3 train.py --steps 5`.")
	if s.omit != nil {
		p.section("Not packed: Git LFS pointers, clutter, and what an artifact cannot hold.", "omit:")
		for _, name := range s.omit {
			p.line("- %s", scalar(name))
		}
	}
	return []byte(p.String())
}

func (s *study) writeRuns(p *page) {
	if len(s.groups) > 0 {
		p.section("One run for each match.", "runs:")
	} else if s.aside != nil {
		p.section("One run for each match.", "# runs:")
	}
	for _, g := range s.groups {
		p.indent = "  "
		p.line("- glob: %s  # %s, %s", scalar(g.Glob), text.Count(len(g.runs), "run"), g.layout)
		p.indent = "    "
		g.writeReading(p)
		if len(s.allGroups()) > 1 && g.expect.grids != nil {
			p.line("# %s", confirmGrid)
			g.expect.write(p)
		}
		s.writeDeclare(p, g)
	}
	for _, g := range s.aside {
		p.indent = "  "
		p.line("# These have no config, and may be logs of the same runs.")
		p.line("# - glob: %s", scalar(g.Glob))
		p.indent = "  #   "
		g.writeReading(p)
	}
	if g := s.recorded; g != nil {
		p.section("How to read the runs made under `artifact run`, which are found by themselves.", "record:")
		g.writeReading(p)
		if len(s.Data) > 0 {
			p.line("# data: %s", bracketed(s.Data))
		}
	} else if len(s.groups) == 0 {
		p.indent = ""
		p.line("\n# For runs made under `artifact run`, name their files, as in `record: {config: config.yaml, seed: seed, ignore: [output_dir], metrics: metrics.jsonl}`.")
	}
}

func (g *group) writeReading(p *page) {
	if g.Split != nil {
		p.list("split", g.Split.Columns)
	}
	p.list("config", g.Config)
	p.list("seed", g.Seed)
	if g.Ignore != nil {
		p.line("ignore: %s", bracketed(g.Ignore))
	}
	p.list("metrics", g.Metrics)
	switch done := g.Done; {
	case done != nil && done.Key != "":
		p.line("done: {file: %s, key: %s, value: %s}", scalar(done.File), scalar(done.Key), value(done.Value))
	case done != nil:
		p.line("done: %s", scalar(done.File))
	case g.doneGuess != "":
		p.line("# done: %s  # Where most runs end.", g.doneGuess)
	}
	if g.Recover != nil {
		writeRecover(p, g.Recover)
	}
}

// writeDeclare guesses the inputs that a group's runs do not record.
func (s *study) writeDeclare(p *page, g *group) {
	lacks := func(input func(*runs.Run) manifest.Input) bool {
		return slices.ContainsFunc(g.runs, func(r *runs.Run) bool { return r.Counted && !input(r).Known() })
	}
	p.line("declare:  # What the runs do not record, on your word.")
	if lacks(func(r *runs.Run) manifest.Input { return r.Inputs.Commit }) {
		if s.repo == nil {
			p.line("  # commit: %s  # The source as it is today.", survey.TreeName)
		} else if commit := s.commitByDate(g); commit != "" {
			p.line("  # commit: %s  # The last one before the first run, by the dates of files.", strconv.Quote(commit))
		}
	}
	if len(s.Environment) > 0 && slices.ContainsFunc(g.runs, func(r *runs.Run) bool { return r.Environment == nil || !r.Environment.Grade.Exact() }) {
		p.line("  # environment: %s  # Only if the runs had these very versions.", flow(s.Environment))
	}
	if len(s.Data) > 0 {
		p.line("  # data: %s", bracketed(s.Data))
	} else {
		p.line("  # data: %s  # Only if they read no data set.", project.None)
	}
	if lacks(func(r *runs.Run) manifest.Input { return r.Inputs.Parent }) && !slices.ContainsFunc(g.runs, func(r *runs.Run) bool { return r.Parents != nil }) {
		p.line("  # parent: %s  # Only if they started from no checkpoint.", project.None)
	}
}

func (e expectation) write(p *page) {
	if len(e.grids) == 1 && e.holes == nil {
		p.line("expect: %s", e.grids[0])
		return
	}
	p.line("expect:")
	for _, grid := range e.grids {
		p.line("  - %s", grid)
	}
	if e.holes != nil {
		p.line("  # No finished run for %s. If the plan was the full grid:", text.Printable(text.Some(e.holes, 4)))
		p.line("  # - %s", e.full)
	}
}

func (s *study) writeLedger(p *page) {
	p.indent = ""
	if all := s.allGroups(); len(all) == 1 && all[0].expect.grids != nil {
		p.line("\n# %s", confirmGrid)
		all[0].expect.write(p)
	}
	if s.exclude != nil {
		p.section("Runs that are not counted. Replace each reason with your own.", "exclude:")
	}
	seen := map[string]bool{}
	for _, e := range s.exclude {
		if line := strconv.Quote(e.path) + ": " + scalar(e.reason); !seen[e.path] && e.offered {
			p.line("# %s", line)
		} else if !seen[e.path] {
			p.line("%s", line)
		}
		seen[e.path] = true
	}
}

func (s *study) writeInputs(p *page) {
	if len(s.Environment) > 0 {
		p.section("The locks that describe the project today.", "environment: %s", bracketed(s.Environment))
	}
	if s.data != nil {
		p.section("For R2, give each a license. With a uri, it is not packed.", "data:")
	}
	for _, d := range s.data {
		if d.size > maxPacked {
			p.line("# %s: {path: %s}", strconv.Quote(d.name), scalar(d.path))
		} else {
			p.line("%s: {path: %s}", scalar(d.name), scalar(d.path))
		}
	}
	if len(s.Checkpoints) > 0 {
		p.section("These are packed. To leave them out, add a uri, as in `uri: \"s3://bucket/{path}\"`.", "checkpoints:")
	}
	for _, pattern := range s.Checkpoints {
		p.line("- glob: %s", scalar(pattern))
	}
}

func (s *study) writeReports(p *page) {
	if len(s.Reports) == 0 {
		p.indent = ""
		p.line("\n# No table was found. Name one, as in `reports: {table1: {run: python3 table.py, outputs: table.csv}}`.")
		return
	}
	comment := "The paper's tables and figures. Remove any that are not in it; mark a diagram with `illustration: true`."
	if slices.Contains(s.Files, resultsFile) {
		comment = "No table was found, so this lists each run's last values. Name the paper's own in its place."
	}
	p.section(comment, "reports:")
	for _, r := range s.Reports {
		p.line("%s:", scalar(r.Name))
		if r.Guess != "" {
			p.line("  # run: %s", scalar(r.Guess))
		}
		if line := bracketed(r.Outputs); len(line) < 100 {
			p.line("  outputs: %s", line)
		} else {
			p.line("  outputs:\n      - %s", strings.Join(each(r.Outputs, scalar), "\n      - "))
		}
	}
	if s.tableGuess != "" {
		p.line("# Or have `artifact build` make one from the logs, which a reviewer can rebuild:")
		p.line("# table1: {table: %s, outputs: [tables/table1.csv]}", s.tableGuess)
	}
}

func each(items []string, change func(string) string) []string {
	changed := make([]string, len(items))
	for i, item := range items {
		changed[i] = change(item)
	}
	return changed
}
