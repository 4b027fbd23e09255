// Package result holds the [Result] that check, pack and verify report, which is
// all that a renderer sees. Fields that are not in the JSON are detail for the
// HTML page.
package result

import (
	"slices"

	"github.com/artifact/artifact/internal/compare"
	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/rlevel"
)

// The exit codes that a result stands for.
const (
	ExitOK        = 0
	ExitFailed    = 1
	ExitUnchecked = 3
)

// ExitFor returns the exit code that follows from some findings.
func ExitFor(found []finding.Finding) int {
	switch {
	case slices.ContainsFunc(found, func(f finding.Finding) bool { return f.Severity == finding.Error }):
		return ExitFailed
	case slices.ContainsFunc(found, func(f finding.Finding) bool { return f.Unchecked }):
		return ExitUnchecked
	}
	return ExitOK
}

// Result is the outcome of check, pack or verify.
type Result struct {
	Format int `json:"format"`
	// The artifact's ID, or the one that the project would get. Empty if there is none to give.
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
	// The command exits with 0.
	OK       bool              `json:"ok"`
	Level    Levels            `json:"level"`
	Reports  []*Report         `json:"reports"`
	Claims   []*Claim          `json:"claims"`
	Findings []finding.Finding `json:"findings"`

	Files Files  `json:"files"`
	Runs  Ledger `json:"runs"`
	// For each of the six inputs, how many counted runs know it on each basis.
	Inputs map[string]map[manifest.Basis]int `json:"inputs,omitempty"`
	// What the level does not cover: illustrations, quoted numbers, declared inputs.
	Notes []string `json:"notes,omitempty"`
	Execution
	Trust

	// Exit is the exit code.
	Exit int `json:"-"`
	// Author says that a project was checked, so that the supported level is the one that counts.
	Author bool `json:"-"`
	// Elsewhere says that the command has no flags to run more: those are check's, or verify's.
	Elsewhere bool `json:"-"`
	// Obstacles holds the gaps of every level, where Findings stops at the next one.
	Obstacles []finding.Finding `json:"-"`
	// Detail is nil for an artifact that could not be read.
	Detail *Detail `json:"-"`
}

// Levels are the levels of an artifact or of one report.
type Levels struct {
	Claimed rlevel.Level `json:"claimed" jsonschema:"enum=none,enum=R0,enum=R1,enum=R2,enum=R3"`
	// What the artifact holds.
	Supported rlevel.Level `json:"supported" jsonschema:"enum=none,enum=R0,enum=R1,enum=R2,enum=R3,enum=R4,enum=R5"`
	// What this check saw.
	Confirmed rlevel.Level `json:"confirmed" jsonschema:"enum=none,enum=R0,enum=R1,enum=R2,enum=R3,enum=R4,enum=R5"`
}

// Reached is the level that --require is compared with.
func (r *Result) Reached() rlevel.Level {
	if r.Author {
		return r.Level.Supported
	}
	return r.Level.Confirmed
}

// Blocking returns what stands in the way of a level.
func (r *Result) Blocking(level rlevel.Level) []finding.Finding {
	return slices.DeleteFunc(slices.Clone(r.Obstacles), func(f finding.Finding) bool { return f.Blocks != level })
}

// Files counts what is packed.
type Files struct {
	Count int   `json:"count"`
	Bytes int64 `json:"bytes"`
	// Every file was read and has its digest.
	Intact bool `json:"intact"`
}

// Ledger counts the runs.
type Ledger struct {
	Expected int `json:"expected"`
	Counted  int `json:"counted"`
	// Expected, and neither counted nor excluded.
	Missing int `json:"missing"`
	// Counted runs of which nothing says that they finished.
	Unchecked int `json:"completion_unchecked,omitempty"`
	// How many runs are not counted, by cause.
	Uncounted map[string]int `json:"uncounted,omitempty"`
	// How many runs are excluded, by the author's reason.
	Excluded map[string]int `json:"excluded,omitempty"`
	// Of all runs, failed ones included, as far as they recorded it.
	Seconds  float64 `json:"seconds,omitempty"`
	GPUHours float64 `json:"gpu_hours,omitempty"`
}

// A Rebuild is what came of making a report again.
type Rebuild string

// The outcomes of a rebuild.
const (
	Identical   Rebuild = "identical"
	Equivalent  Rebuild = "equivalent"
	Regenerated Rebuild = "regenerated"
	Differs     Rebuild = "differs"
	Failed      Rebuild = "failed"
	CouldNotRun Rebuild = "could-not-run"
	NotRun      Rebuild = "not-run"
)

var bestFirst = []Rebuild{Identical, Equivalent, Regenerated, NotRun, CouldNotRun, Differs, Failed}

// Worse returns the worse of two outcomes.
func Worse(a, b Rebuild) Rebuild {
	return bestFirst[max(slices.Index(bestFirst, a), slices.Index(bestFirst, b))]
}

// Rebuilt reports whether the report was made again and holds.
func (r Rebuild) Rebuilt() bool { return Worse(r, Regenerated) == Regenerated }

// A Report is one set of tables and figures.
type Report struct {
	Name    string    `json:"name"`
	Rebuild Rebuild   `json:"rebuild" jsonschema:"enum=identical,enum=equivalent,enum=regenerated,enum=differs,enum=failed,enum=could-not-run,enum=not-run"`
	Level   Levels    `json:"level"`
	Outputs []*Output `json:"outputs"`
	// How many counted runs it rests on.
	Runs    int    `json:"runs"`
	Command string `json:"command,omitempty"`
	// The verifier made it by itself, with none of the author's code.
	BuiltIn bool `json:"built_in,omitempty"`
	// How far the author lets a rebuilt number move.
	Tolerance map[string]compare.Tolerance `json:"tolerance,omitempty"`
	// Why it also reads runs that are not counted.
	Uncounted    string `json:"uncounted,omitempty"`
	Illustration bool   `json:"illustration,omitempty"`
	Quoted       string `json:"quoted,omitempty"`

	// Attempts are the runs that it rests on.
	Attempts []string `json:"-"`
	// Options says how its outputs are read and compared.
	Options compare.Options `json:"-"`
}

// An Output is one file of a report.
type Output struct {
	Path    string  `json:"path"`
	Rebuild Rebuild `json:"rebuild" jsonschema:"enum=identical,enum=equivalent,enum=regenerated,enum=differs,enum=failed,enum=could-not-run,enum=not-run"`
	// How many numbers differ within the tolerance.
	Tolerated int `json:"tolerated,omitempty"`
	// If it differs, a digest of the cells that do, by which a baseline knows them.
	Differing string `json:"differing,omitempty"`

	// Packed and Rebuilt are its bytes, where they were read.
	Packed, Rebuilt []byte               `json:"-"`
	Differences     []compare.Difference `json:"-"`
	// Cells gives the attempts behind the cells of a built-in table.
	Cells []TableCell `json:"-"`
}

// A TableCell ties a cell of a built-in table to its runs.
type TableCell struct {
	Row, Column string
	Attempts    []string
}

// Detail is what the HTML page shows beyond the summary.
type Detail struct {
	Manifest    *manifest.Manifest
	Checkpoints []*manifest.Checkpoint
	Grids       []Grid
	// Values gives, by attempt, the config values in which runs differ.
	Values func() map[string]map[string]string
}

// A Grid is the runs that were expected, and what became of each.
type Grid struct {
	Keys  []string
	Cells []Cell
}

// A Cell is one combination of a grid's values.
type Cell struct {
	Values []string
	// Want is how many runs it needs, and Missing how many of them are neither counted nor excluded.
	Want, Missing int
	// Attempts are its runs, counted or not.
	Attempts []string
	// Absent gives the reason for each excluded run that left no files.
	Absent []string
	// Path is where a missing run would lie, if that can be told.
	Path string
}
