package verify

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/glob"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/rebuild"
	"github.com/artifact/artifact/internal/survey"
)

// Build makes the reports' outputs from the counted runs, and returns them by
// project path, with the faults of the reports that it could not make.
func Build(ctx context.Context, s *survey.Survey, o Options) (map[string][]byte, []finding.Finding, error) {
	if unread := s.Ledger.Unread; len(unread) > 0 {
		return nil, Complete(unread), nil
	}
	files, faults, s, err := buildBuiltIn(ctx, s)
	if err != nil || !slices.ContainsFunc(s.Reports, func(r *survey.Report) bool { return r.Run != "" }) {
		return files, Complete(faults), err
	}
	e := &Evidence{Survey: s, Options: o, Gathered: faults}
	runner, err := e.newRunner(ctx)
	if err != nil {
		return nil, nil, err
	}
	defer runner.Close()
	// With nothing to compare with, a table made without the checkpoints cannot be known to be right.
	all, err := runner.Reports(ctx, nil)
	if err != nil {
		return nil, nil, err
	}
	for _, report := range s.Reports {
		made := all[report.Name]
		if made == nil {
			continue
		}
		// In a clone without the logs, a script may well succeed, and its output would replace the true table.
		if len(s.Ledger.Runs) == 0 && len(s.Project.Runs)+len(s.Project.Expect) > 0 && !report.Illustration && report.Quoted == "" {
			e.Gathered = append(e.Gathered, finding.New("run-missing", project.FileName, "none of the runs is here, so %s was not written", report.Name).
				At(s.Project.Line("reports", report.Name)).Remedied("Build where the logs are, or correct the glob under runs."))
			continue
		}
		if err := runner.BlameAbsent(ctx, report, all, alike); err != nil {
			return nil, nil, err
		}
		if failure := cmp.Or(made.Failure, unwritten(report, made.Files)); failure != nil {
			e.noteCommand(report, failure)
			continue
		}
		maps.Copy(files, made.Files)
	}
	return files, Complete(e.Gathered), nil
}

func unwritten(report *survey.Report, files map[string][]byte) *rebuild.Failure {
	for _, pattern := range report.Made() {
		p := glob.New(pattern)
		if !slices.ContainsFunc(slices.Collect(maps.Keys(files)), func(name string) bool { return p.Covers(name, false) && len(files[name]) > 0 }) {
			return &rebuild.Failure{Why: "ended without writing " + pattern}
		}
	}
	return nil
}
