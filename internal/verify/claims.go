package verify

import (
	"context"

	"github.com/artifact/artifact/internal/analysis"
	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/result"
	"github.com/artifact/artifact/internal/rlevel"
	"github.com/artifact/artifact/internal/survey"
)

// analysed is the evidence that the verifier recomputes from the logs by itself.
type analysed struct {
	claims []*result.Claim
	// rebuilt holds the outcome of each built-in report.
	rebuilt map[string]result.Rebuild
}

func (e *Evidence) analyse(ctx context.Context) error {
	a, err := analysis.Of(ctx, e.Survey)
	if err != nil {
		return err
	}
	e.analysis = analysed{claims: a.Claims, rebuilt: map[string]result.Rebuild{}}
	a.CheckPaper(e.outputs)
	e.Gathered = append(e.Gathered, a.Findings...)
	for _, report := range e.Reports {
		if made, builtIn := a.Reports[report.Name]; builtIn {
			e.analysis.rebuilt[report.Name] = e.compareBuiltIn(report, made)
		}
	}
	return nil
}

// compareBuiltIn holds a report's packed files against those that the logs give.
func (e *Evidence) compareBuiltIn(report *survey.Report, made *analysis.Report) result.Rebuild {
	if made == nil {
		for _, out := range e.outputs[report.Name] {
			out.Rebuild = result.Failed
		}
		return result.Failed
	}
	verdict, faults := e.compareOutputs(report, made.Files)
	e.Gathered = append(e.Gathered, faults...)
	for _, out := range e.outputs[report.Name] {
		if report.Table != nil && out.Path != report.Table.Macros {
			out.Cells = made.Cells
		}
		if out.Rebuild == result.Regenerated {
			f := finding.New("plot-stale", out.Path, "is not what the counted runs give now")
			if e.Dir == "" {
				f.Remedy = "It was edited, or another release drew it. `--format html` shows it beside the one that the logs give."
			}
			e.note(f)
		}
	}
	if len(e.outputs[report.Name]) < len(made.Files) {
		return result.Differs // output-missing says why
	}
	return verdict
}

func claimChecks() []*Check {
	rule := func(code string, severity finding.Severity, summary, remedy string) *Check {
		return &Check{Code: code, Severity: severity, Summary: summary, Remedy: remedy}
	}
	return []*Check{
		{
			Code: "table-invalid", Severity: finding.Error, Blocks: rlevel.R2,
			Summary: "Each built-in table or plot can be made from the counted runs.",
			Remedy:  "Correct its keys in artifact.yaml; `artifact ls` shows the runs.",
		},
		{
			Code: "plot-stale", Severity: finding.Warning,
			Summary: "Each built-in plot is the one that this release draws from the counted runs.",
			Remedy:  "Run `artifact build`.",
		},
		rule("cell-empty", finding.Warning, "Each cell of a built-in table or plot has runs that logged its metric.",
			"Make the runs, or narrow the report with where. If the cell does not apply, say so in the caption."),
		rule("cell-unbalanced", finding.Warning, "Where a column averages runs within a seed, each seed and each row has the same ones.",
			"Make the missing runs, name the key under columns or across, or fix its value under where."),
		rule("run-unplaced", finding.Warning, "Each run that a built-in report rests on has its place in it.",
			"Narrow the report with where or runs."),
		rule("metric-missing", finding.Error, "Each run in a built-in report or a claim logged its metric.",
			"Correct the metric's name, narrow the runs with where, or exclude the run with a reason."),
		rule("metric-not-finite", finding.Error, "Each run in a built-in report or a claim has a finite value.",
			"If the run diverged, list it under exclude with that reason, and say so in the paper."),
		rule("metric-nan-passed", finding.Warning, "A best value is chosen among numbers only.",
			"If the run diverged, say so in the paper."),
		rule("metrics-cut-short", finding.Warning, "Each log that is read for a built-in report, a claim or a repeat ends with a whole record.",
			"Check that the run finished. If it did not, run it again or exclude it."),
		rule("claim-untestable", finding.Error, "Each claim names two arms that have counted runs on the same tasks.",
			"Correct compare, where, across or paired, or make the runs that it needs."),
		rule("claim-differs", finding.Error, "Each claim's verdict is the one that the paper states.",
			"State the verdict that the runs give, in the paper and under says."),
		rule("budget-unequal", finding.Error, "The arms of a claim had as much of each budget that matched names.",
			"Run both arms on one budget; or take it out of matched, or give a tolerance, and say so in the paper."),
		rule("budget-unknown", finding.Error, "Each budget that matched names is known for all the claim's runs.",
			"Name a config key or a metric that all the runs have. Times are known only of recorded runs."),
		rule("pair-unmatched", finding.Warning, "In a paired claim, each seed was run in both arms.",
			"Run the missing partners, or write `paired: false`."),
		rule("claim-seed-unknown", finding.Warning, "The seed of each run in a claim is known.",
			"Name the config key under seed; or write `seed: none` if each run drew its own randomness."),
		rule("claim-unbalanced", finding.Warning, "Where a claim averages runs within a seed, each seed and each arm has the same ones.",
			"Make the missing runs, name the key under across, or fix its value under where."),
		rule("exclusion-one-sided", finding.Warning, "Exclusions fall evenly on a claim's arms, and do not change its result.",
			"Report the result with and without them, or run them again."),
		rule("seeds-picked", finding.Warning, "A claim or a built-in table uses all the counted seeds.",
			"Take the seed out of where. To leave a run out, list it under exclude with the reason."),
		rule("post-hoc", finding.Warning, "Each claim, and the contract, stood as it does now when the first research run started.",
			"Call it exploratory in the paper. Record runs that only explore with `--kind pilot`."),
		rule("plan-dropped", finding.Warning, "Each claim that was planned is still reported.",
			"Put it back, with the verdict that it gets under says."),
		rule("budget-exceeded", finding.Warning, "The study spent no more than its contract's budget.",
			"Say in the paper why more was spent: adding runs until a claim passes defeats its test."),
		rule("hidden-data-used", finding.Warning, "No debug or pilot run used a data set that is marked hidden.",
			"Say in the paper that the data was seen during development, or test on fresh data."),
		rule("paper-number-unsourced", finding.Warning, "Each result in the abstract is in a report, or is estimated by a claim.",
			"Correct it, or report it. A table's macros put its numbers in the paper with no typing."),
		rule("paper-significant", finding.Warning, `A paper that says "significant" has a supported claim.`,
			"Declare the comparison under claims, or choose another word."),
		rule("paper-unread", finding.Warning, "The paper's abstract, and every file that it inputs, can be read.",
			"Name the main file under paper, and commit what it inputs or list that under include."),
	}
}
