package verify

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/metrics"
	"github.com/artifact/artifact/internal/progress"
	"github.com/artifact/artifact/internal/rebuild"
	"github.com/artifact/artifact/internal/result"
	"github.com/artifact/artifact/internal/rlevel"
	"github.com/artifact/artifact/internal/runs"
	"github.com/artifact/artifact/internal/slurm"
	"github.com/artifact/artifact/internal/text"
)

// RerunOptions says which runs to make again, and where.
type RerunOptions struct {
	// Rerun is how many, and Jobs how many at a time.
	Rerun, Jobs int
	// Pick chooses them. If it is empty, a new one is drawn.
	Pick string
	// Slurm, unless nil, is the job that they go out as. Detach does not wait for it.
	Slurm  *slurm.Job
	Detach bool
	// Collect is the folder of a job that was sent out earlier.
	Collect string
}

// reruns reports whether runs are to be made again, or collected.
func (o RerunOptions) reruns() bool { return o.Rerun > 0 || o.Collect != "" }

// A WrongBatch is the error for a folder of reruns that are not this artifact's.
type WrongBatch struct{ error }

func rerunChecks() []*Check {
	return []*Check{{
		Code: "rerun-differs", Severity: finding.Error, Blocks: rlevel.R3,
		Summary: "A run that is made again, from its own source and in its own environment, comes within rerun.tolerance of its log.",
		Remedy:  "The log is not what this code gives. Run it again, or state under rerun.tolerance how far repeats really move.",
	}, {
		Code: "rerun-failed", Severity: finding.Error, Blocks: rlevel.R3,
		Summary: "A run's command makes the run from its source, data and parents alone.",
		Remedy:  "Correct the run's command in artifact.yaml, and name all that it starts from as data or as a parent.",
	}, {
		Code: "rerun-inconclusive", Severity: finding.Gap, Blocks: rlevel.R3, Confirms: true,
		Summary: "A run that is made again has a metric to compare, and agrees. In another environment, a difference shows nothing.",
		Remedy:  "Repeat it in the run's own environment: add --install or --container, and --allow-gpu if it had a GPU.",
	}, {
		Code: "rerun-curve", Severity: finding.Warning,
		Summary: "Where the last values of a run and of its repeat agree, so do their best values.",
		Remedy:  "See whether a table uses the best value, and not the last.",
	}, {
		Code: "not-rerun", Severity: finding.Gap, Blocks: rlevel.R3, Confirms: true, Late: true,
		Summary: "This check repeated at least one of each report's runs.",
		Remedy:  "Add --rerun N, with an N as large as the number of reports that rest on different runs.",
		Run:     notRerun,
	}}
}

func notRerun(p *Pass) {
	if p.execution.Rerun == nil || len(p.execution.Rerun.Runs) == 0 {
		p.Fault("", "no run was repeated").Remedy = "Add --rerun N."
		return
	}
	picked := map[*runs.Run]bool{}
	for _, run := range p.execution.picked {
		picked[run] = true
	}
	for _, report := range p.Reports {
		if report.RestsOnRuns() && !slices.ContainsFunc(report.Rests, func(r *runs.Run) bool { return picked[r] }) {
			p.FaultReport(report, "no run of %s was repeated", report.Name)
		}
	}
}

// pickRuns chooses the runs to make again, or finds those of an earlier job.
func (e *Evidence) pickRuns() (err error) {
	o, x := e.Options, &e.execution
	if !o.reruns() {
		return nil
	}
	x.Rerun = &result.Rerun{Of: len(e.Ledger.Counted()), Pick: cmp.Or(o.Pick, rebuild.NewPick())}
	if o.Collect == "" {
		x.picked = rebuild.Pick(e.Survey, x.Rerun.Pick, o.Rerun)
		return nil
	}
	if x.batch, err = rebuild.OpenBatch(o.Collect); err == nil {
		x.Rerun.Pick = x.batch.Pick
		x.picked, err = x.batch.Runs(e.Survey)
	}
	if err != nil {
		return WrongBatch{err}
	}
	return nil
}

func (e *Evidence) rerun(ctx context.Context, runner *rebuild.Runner) error {
	x := &e.execution
	if len(x.picked) == 0 {
		e.note(finding.Finding{Code: "rerun-inconclusive", Message: "there is no counted run to repeat", Unchecked: true, Remedy: "Leave out --rerun."})
		return nil
	}
	progress.Say(ctx, "Picked %d of %s; --pick %s picks the same again", len(x.picked), text.Count(x.Rerun.Of, "run"), x.Rerun.Pick)
	repeats, err := e.makeAgain(ctx, runner)
	if err != nil {
		return err
	}
	loader := metrics.NewLoader(e.Files.Open)
	for i, run := range x.picked {
		x.Rerun.Runs = append(x.Rerun.Runs, e.judgeRepeat(loader, run, repeats[i]))
		x.Rerun.Environment = append(x.Rerun.Environment, repeats[i].Environment...)
	}
	slices.Sort(x.Rerun.Environment)
	x.Rerun.Environment = slices.Compact(x.Rerun.Environment)
	e.Gathered = append(e.Gathered, loader.Warnings()...)
	return nil
}

// makeAgain returns what came of each picked run, here or on a cluster.
func (e *Evidence) makeAgain(ctx context.Context, runner *rebuild.Runner) (_ []*rebuild.Repeat, err error) {
	o, x := e.Options, &e.execution
	if x.batch == nil && o.Slurm == nil {
		return runner.Rerun(ctx, x.picked, o.Jobs)
	}
	if x.batch == nil {
		if x.batch, err = runner.Submit(ctx, x.Rerun.Pick, x.picked, *o.Slurm); err == nil && !o.Detach {
			err = x.batch.Wait(ctx)
		}
	}
	if err == nil {
		return runner.Collect(ctx, x.batch), ctx.Err()
	}
	// A cluster that is out of reach says nothing about the artifact.
	failure := &rebuild.Failure{Here: true, Why: fmt.Sprintf("was not run to its end: %v", err), Remedy: "Correct the --sbatch options, or leave out --executor."}
	return slices.Repeat([]*rebuild.Repeat{{Failure: failure}}, len(x.picked)), ctx.Err()
}

// judgeRepeat holds what came of making a run again against its log.
func (e *Evidence) judgeRepeat(loader *metrics.Loader, run *runs.Run, again *rebuild.Repeat) result.Repeated {
	out := result.Repeated{Attempt: run.Attempt, Path: run.Path, Outcome: outcomeOf(again.Failure)}
	if again.Failure != nil {
		f := e.noteFailure("rerun-failed", "the command of this run", again.Failure)
		f.Path, f.Line, f.Runs, f.Blocks = run.Path, 0, []string{run.Attempt}, rlevel.R3
		return out
	}
	note := func(f finding.Finding) {
		f.Runs, f.Unchecked = []string{run.Attempt}, f.Code == "rerun-inconclusive"
		e.note(f)
	}
	pairs := rebuild.Pairs(run, e.Project.Rerun.Tolerance, e.curves(loader, run), again.Metrics)
	for _, pair := range pairs {
		out.Metrics = append(out.Metrics, describePair(pair))
		if logged, repeated, agree := pair.Best(); pair.Agrees() && !agree {
			note(finding.New("rerun-curve", run.Path, "the best %s is %s in the log and %s repeated", pair.Name, logged, repeated))
		}
	}
	e.execution.Rerun.Repeated++
	switch why := disagreement(pairs); {
	case pairs == nil:
		out.Outcome = result.Skipped
		note(finding.New("rerun-inconclusive", run.Path, "was repeated, and %s", e.nothingCompared()).Remedied(compareSomething))
	case why == "":
		e.execution.Rerun.Agreed++
	case again.Environment != nil:
		out.Outcome = result.Skipped
		note(finding.New("rerun-inconclusive", run.Path, "%s, in another environment: %s", why, text.Some(again.Environment, 3)))
	default:
		out.Outcome = result.Broke
		note(finding.New("rerun-differs", run.Path, "%s", why))
	}
	return out
}

func describePair(pair rebuild.Pair) result.RepeatedMetric {
	m := result.RepeatedMetric{Name: pair.Name, Logged: pair.Logged.Last.String(), Tolerance: pair.Tolerance, Agrees: pair.Agrees()}
	if !pair.Absent {
		m.Repeated = pair.Repeated.Last.String()
	}
	return m
}
