package verify

import (
	"cmp"
	"slices"
	"strings"

	"github.com/artifact/artifact/internal/analysis"
	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/glob"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/result"
	"github.com/artifact/artifact/internal/rlevel"
	"github.com/artifact/artifact/internal/runs"
	"github.com/artifact/artifact/internal/survey"
	"github.com/artifact/artifact/internal/text"
)

// A Snapshot is what an earlier check of the whole project saw, and how this copy differs.
type Snapshot struct {
	// Ledger holds the runs, and Picked, by attempt, the reports with a selection that pick each.
	Ledger *runs.Ledger
	Picked map[string][]string
	// Findings and Claims are those of that check.
	Findings []finding.Finding
	Claims   []*result.Claim
	// Rebuilt holds the outcomes that still stand. Outdated names the reports that were rebuilt with other code.
	Rebuilt  map[string]result.Rebuild
	Outdated []string

	// Faults are the ways in which this copy contradicts the snapshot.
	Faults []finding.Finding
	// Absent lists the files that this copy may lack, and does.
	Absent project.Files
	// LacksLogs and LacksData say that those are not all here, byte for byte.
	LacksLogs, LacksData bool
	// Stored reports whether a path is one of the logs or the data.
	Stored func(name string) bool
}

const snapshotAgain = "Run `artifact snapshot` where the logs are, and commit the result."

func snapshotChecks() []*Check {
	local := func(code string, severity finding.Severity, blocks rlevel.Level, summary, remedy string) *Check {
		return &Check{Code: code, Severity: severity, Blocks: blocks, Local: true, Confirms: severity == finding.Gap, Summary: summary, Remedy: remedy}
	}
	return []*Check{
		local("snapshot-missing", finding.Error, rlevel.R0, "With --from-snapshot, the project has a snapshot.", snapshotAgain),
		local("snapshot-damaged", finding.Error, rlevel.R0, "The snapshot is as `artifact snapshot` wrote it.", snapshotAgain),
		local("snapshot-stale", finding.Error, rlevel.R1, "artifact.yaml, and the logs and data that are here, are those of the snapshot.", snapshotAgain),
		local("output-edited", finding.Error, rlevel.R2, "Each table and figure is the one that the snapshot saw.",
			"Undo the edit. Or, where the logs are, run `artifact build` and `artifact snapshot`, and commit both."),
		local("snapshot-cannot-run", finding.Gap, rlevel.R2, "The files that a command needs are here. A snapshot cannot stand in for them.",
			"Run it where the logs and data are, or check from the snapshot without running anything."),
		local("snapshot-used", finding.Gap, rlevel.R1, "This check saw all the files by itself.",
			"To confirm it, run `artifact check` where the logs, the data and the history are."),
		local("snapshot-outdated", finding.Warning, "", "The code is that with which the snapshot rebuilt the reports.", snapshotAgain),
		local("snapshot-unused", finding.Warning, "", "A clone without the logs is checked from its snapshot.", "In a clone, run `artifact check --from-snapshot`."),
	}
}

// Lasting returns the findings of a result that hold on any machine and at any line of artifact.yaml.
func Lasting(r *result.Result) []finding.Finding {
	found := slices.DeleteFunc(Complete(slices.Concat(r.Obstacles, slices.DeleteFunc(slices.Clone(r.Findings), func(f finding.Finding) bool {
		return bears(f, r.Reports)
	}))), func(f finding.Finding) bool { return confirmsOnly(f) || CheckOf(f).Local || among(f, receiptChecks()) })
	for i := range found {
		if found[i].Path == project.FileName {
			found[i].Line = 0
		}
	}
	return found
}

// lacksLogs reports whether the runs are known only from the snapshot. That is also so where,
// for want of data or commits, the same logs are counted in another way.
func (e *Evidence) lacksLogs() bool {
	s := e.Options.Snapshot
	return s != nil && (s.LacksLogs || !slices.EqualFunc(s.Ledger.Runs, e.Ledger.Runs, func(a, b *runs.Run) bool {
		return a.Attempt == b.Attempt && a.Uncounted == b.Uncounted
	}))
}

// A recollection merges what this check found with what the snapshot holds.
type recollection struct {
	*Evidence
	snapshot *Snapshot
	// logs says that the runs rest on the snapshot, and inputs that what they were made from does.
	logs, inputs bool
	// history says that the code of some run is not here.
	history bool
	// ofLogs, ofInputs and ofCommands are the checks that need the logs, those that need more, and those that run code.
	ofLogs, ofInputs, ofCommands []*Check
	// unseen holds the reports that lack an output.
	unseen    map[string]bool
	anyUnseen bool
	added     []finding.Finding
}

// recall replaces, in the findings and in the evidence, what is due to absent files with the snapshot's word.
func (e *Evidence) recall(found []finding.Finding) []finding.Finding {
	s := e.Options.Snapshot
	history := finding.Any(found, "code-missing", "commit-unresolved")
	c := &recollection{
		Evidence: e, snapshot: s, logs: e.lacksLogs(), history: history, unseen: map[string]bool{}, ofCommands: slices.Concat(executionChecks(), repeatChecks()),
		ofLogs: slices.Concat(ledgerChecks(), claimChecks()), ofInputs: slices.Concat(inputChecks(), sourceChecks(), dataChecks(), lineageChecks(), repeatChecks()),
	}
	c.inputs = c.logs || s.LacksData || history
	for _, r := range e.Reports {
		c.unseen[r.Name] = len(s.Absent.Expand(r.Made()...)) > 0
		c.anyUnseen = c.anyUnseen || c.unseen[r.Name]
	}
	if c.logs {
		found = append(slices.DeleteFunc(found, aboutPaper), analysis.PaperFindings(e.Survey, s.Claims, e.outputs)...)
	}
	found = slices.DeleteFunc(found, c.dismiss)
	for _, f := range s.Findings {
		if c.rests(f) {
			found = append(found, f)
		}
	}
	if c.inputs {
		c.recallRuns()
	}
	c.recallReports()
	return slices.Concat(found, s.Faults, c.added)
}

func aboutPaper(f finding.Finding) bool { return strings.HasPrefix(f.Code, "paper-") }

// rests reports whether the snapshot, and not this check, decides on a finding.
func (c *recollection) rests(f finding.Finding) bool {
	switch {
	case confirmsOnly(f):
		return false
	case f.Code == "glob-unmatched":
		_, pattern, _ := strings.Cut(f.Message, "nothing matches ")
		return c.absent(pattern)
	case f.Code == "allow-unused":
		return len(c.snapshot.Absent.Listing) > 0
	case aboutPaper(f):
		return c.anyUnseen
	case f.Code == "lfs-pointer":
		return c.snapshot.Stored(f.Path)
	case f.Code == "output-missing" && c.unseen[f.Report], c.absent(f.Path):
		return true
	case strings.HasPrefix(f.Code, "lock-") && f.Code != "lock-drift" && f.Runs == nil:
		return false // the project's own locks are here
	}
	return c.logs && among(f, c.ofLogs) || c.inputs && among(f, c.ofInputs)
}

func (c *recollection) absent(pattern string) bool {
	return pattern != "" && (c.snapshot.Absent.Glob(glob.New(pattern)) != nil || len(c.snapshot.Absent.At(pattern)) > 0)
}

// dismiss reports whether a finding of this check says only that something is absent.
// A command that fails without the data or the old commits shows nothing either way.
func (c *recollection) dismiss(f finding.Finding) bool {
	if CheckOf(f).Severity != finding.Error || !among(f, c.ofCommands) {
		return c.rests(f)
	}
	if c.logs || c.unseen[f.Report] {
		return true
	}
	if !c.inputs || !c.Options.Asked() || !c.snapshot.LacksData && !among(f, repeatChecks()) {
		return c.rests(f)
	}
	c.cannotRun(f.Report, f.Path, f.Message+", in a copy that lacks data or old commits")
	for i, smoke := range c.execution.Smoke {
		if smoke.Outcome == result.Broke {
			c.execution.Smoke[i].Outcome = result.Skipped
		}
	}
	return true
}

func (c *recollection) cannotRun(report, path, why string) {
	c.added = append(c.added, finding.Finding{Code: "snapshot-cannot-run", Path: path, Message: why, Report: report, Unchecked: true})
	if report != "" {
		c.setRebuild(report, result.CouldNotRun)
	}
}

func (c *recollection) setRebuild(report string, outcome result.Rebuild) {
	if c.execution.rebuilt == nil {
		c.execution.rebuilt = map[string]result.Rebuild{}
	}
	c.execution.rebuilt[report] = outcome
	for _, out := range c.outputs[report] {
		*out = result.Output{Path: out.Path, Packed: out.Packed, Rebuild: outcome}
	}
}

// borrow says what rests on the snapshot, which this check therefore does not confirm.
func (c *recollection) borrow(report string, blocks rlevel.Level, what ...string) {
	c.trust.FromSnapshot = append(c.trust.FromSnapshot, what...)
	c.added = append(c.added, finding.Finding{
		Code: "snapshot-used", Path: project.SnapshotName, Message: "stands in for " + strings.Join(what, ", "), Report: report, Blocks: blocks,
	})
}

// recallRuns puts the snapshot's ledger in place of the one here, and looks for holes in it again.
func (c *recollection) recallRuns() {
	c.Ledger, c.Manifest.Runs = c.snapshot.Ledger, []*manifest.Run{}
	for _, r := range c.Ledger.Runs {
		c.Manifest.Runs = append(c.Manifest.Runs, &r.Run)
	}
	for _, report := range c.Reports {
		report.Selected = where(c.Ledger.Runs, func(r *runs.Run) bool {
			return report.RestsOnRuns() && (report.Runs == nil || slices.Contains(c.snapshot.Picked[r.Attempt], report.Name))
		})
		report.Rests = where(report.Selected, (*runs.Run).Usable)
	}
	if c.logs {
		p := newPass(c.Evidence)
		for _, code := range []string{"run-missing", "run-incomplete", "runs-none"} {
			p.check = Lookup(code)
			p.check.Run(p)
		}
		c.added, c.analysis.claims = append(c.added, p.found...), c.snapshot.Claims
		what := []string{"logs", "configs"}
		if len(c.snapshot.Claims) > 0 {
			what = append(what, "claims")
		}
		c.borrow("", rlevel.R1, what...)
	}
	what := []string{"inputs", "repeats"}
	if c.snapshot.LacksData {
		what = append(what, "data or checkpoints")
	}
	if c.logs || c.history {
		what = append(what, "old commits")
	}
	c.borrow("", rlevel.R2, what...)
}

func (c *recollection) recallReports() {
	if c.logs && c.Options.Asked() {
		c.cannotRun("", project.SnapshotName, "holds no logs, so no command was run")
	}
	var outdated []string
	for _, r := range c.Reports {
		if c.unseen[r.Name] {
			c.borrow(r.Name, rlevel.R0, "the outputs of "+r.Name)
		}
		if !c.recallRebuild(r) && slices.Contains(c.snapshot.Outdated, r.Name) {
			outdated = append(outdated, r.Name)
		}
	}
	if outdated != nil {
		c.added = append(c.added, finding.New("snapshot-outdated", project.SnapshotName, "rebuilt %s with code that has changed since", text.Some(outdated, 3)))
	}
}

// recallRebuild settles a report's outcome, and reports whether this check saw it.
func (c *recollection) recallRebuild(r *survey.Report) bool {
	blind := c.logs || c.unseen[r.Name]
	switch outcome := cmp.Or(c.snapshot.Rebuilt[r.Name], result.NotRun); {
	case !blind && cmp.Or(c.execution.rebuilt[r.Name], c.analysis.rebuilt[r.Name]) != "":
		return true
	case r.Run == "" || !c.Options.Asked():
		if c.setRebuild(r.Name, outcome); outcome.Rebuilt() {
			c.borrow(r.Name, rlevel.R2, "the rebuild of "+r.Name)
		}
	case c.logs:
		c.setRebuild(r.Name, result.CouldNotRun)
	default:
		c.cannotRun(r.Name, r.Made()[0], "is not here to be compared")
	}
	return false
}
