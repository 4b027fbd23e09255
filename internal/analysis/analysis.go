// Package analysis recomputes tables, plots and claims from the runs' logs, as
// described in docs/tables.md and docs/claims.md.
//
// [Of] is the way in. It is a function of the survey alone: it runs none of the
// author's code and sees neither disk nor clock, so a project and its artifact
// give the same files and verdicts on any machine.
//
// The unit is the seed. A value that is missing or not a number is a finding,
// and is never passed over.
package analysis

import (
	"context"

	"github.com/opencontainers/go-digest"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/result"
	"github.com/artifact/artifact/internal/runs"
	"github.com/artifact/artifact/internal/survey"
)

// An Analysis is all that follows from the logs.
type Analysis struct {
	// Claims are in the order of the project file.
	Claims []*result.Claim
	// Reports holds the built-in reports, by name. One that could not be made is nil, and a finding says why.
	Reports map[string]*Report
	// Findings are in need of their checks' wording.
	Findings []finding.Finding

	survey *survey.Survey
	logs   *Logs
	plan   map[string]digest.Digest
}

// A Report is a built-in report as the logs give it.
type Report struct {
	// Files holds its outputs, by project path.
	Files map[string][]byte
	// Cells ties each cell of a table to its runs.
	Cells []result.TableCell
}

// Of analyses a survey. It reads each log that a claim or a built-in report needs once, and no other.
func Of(ctx context.Context, s *survey.Survey) (*Analysis, error) {
	a := &Analysis{Reports: map[string]*Report{}, survey: s, logs: newLogs(), plan: s.Project.Plan()}
	claims := a.selectClaims()
	var views []*view
	for _, report := range s.Reports {
		if report.IsBuiltIn() {
			views = append(views, a.selectView(report))
		}
	}
	if err := a.logs.read(ctx, s.Files); err != nil {
		return nil, err
	}
	a.Findings = append(a.Findings, a.logs.Warnings...)
	a.judge(claims)
	a.checkPlan()
	macroNames := map[string]bool{}
	for i, v := range views {
		if ctx.Err() == nil {
			a.Reports[v.report.Name] = v.make(macroNames)
		}
		views[i] = nil // its cells take far more memory than its files
	}
	return a, ctx.Err()
}

func (v *view) make(macroNames map[string]bool) *Report {
	made, spec := &Report{Files: map[string][]byte{}}, v.report
	var t *table
	var drawn []byte
	switch {
	case spec.Plot != nil:
		if v.layOut(maxPlotCells) {
			drawn = v.plot()
		}
	case spec.Table.Claims != nil:
		t = v.claimTable()
	case !v.layOut(maxTableCells):
	case v.Noise != "":
		t = v.noiseTable()
	default:
		t = v.scoreTable()
	}
	if v.failed {
		return nil
	}
	for _, name := range spec.Outputs {
		switch {
		case t == nil:
			made.Files[name] = drawn
		case name == spec.Table.Macros:
			made.Files[name] = t.macros(spec.Name, macroNames)
		default:
			made.Files[name] = t.write(name)
		}
	}
	if t != nil {
		made.Cells = t.cells()
	}
	return made
}

func (a *Analysis) note(f finding.Finding) { a.Findings = append(a.Findings, f) }

// about returns a finding about a key of the project file.
func (a *Analysis) about(keys []string, code, format string, args ...any) finding.Finding {
	return finding.New(code, project.FileName, format, args...).At(a.survey.Project.Line(keys...))
}

func (a *Analysis) noteAt(keys []string, code, format string, args ...any) {
	a.note(a.about(keys, code, format, args...))
}

func filter[T any](all []T, keep func(T) bool) (some []T) {
	for _, item := range all {
		if keep(item) {
			some = append(some, item)
		}
	}
	return some
}

func mapped[T any](all []T, f func(T) string) []string {
	out := make([]string, len(all))
	for i, item := range all {
		out[i] = f(item)
	}
	return out
}

func paths(of []*runs.Run) []string { return mapped(of, func(r *runs.Run) string { return r.Path }) }
