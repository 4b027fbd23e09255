package verify

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/rebuild"
	"github.com/artifact/artifact/internal/result"
	"github.com/artifact/artifact/internal/rlevel"
	"github.com/artifact/artifact/internal/runs"
	"github.com/artifact/artifact/internal/sandbox"
)

// ExecOptions says which of the author's code to run, and how.
type ExecOptions struct {
	// Reruns imply Smoke. Smoke and Probe imply Rebuild.
	Rebuild, Smoke, Probe bool
	RerunOptions
	rebuild.Settings
}

// Asked reports whether any code is to run.
func (o ExecOptions) Asked() bool { return o.Rebuild || o.Probe || o.smokes() }

func (o ExecOptions) smokes() bool { return o.Smoke || o.reruns() }

// Confirms is the highest level that a check with these options could confirm.
func (o ExecOptions) Confirms() rlevel.Level {
	switch {
	case o.reruns():
		return rlevel.R3
	case o.Smoke:
		return rlevel.R2
	}
	return rlevel.R1
}

// execution is the evidence from running the author's code.
type execution struct {
	result.Execution
	// rebuilt holds the outcome of each report whose command was tried.
	rebuilt map[string]result.Rebuild
	// picked are the runs to make again, and batch the job that was sent out for them earlier, if any.
	picked []*runs.Run
	batch  *rebuild.Batch
}

func executionChecks() []*Check {
	return append([]*Check{{
		Code: "report-differs", Severity: finding.Error, Blocks: rlevel.R2,
		Summary: "Each table comes out the same when it is made again from the counted runs.",
		Remedy:  "Run `artifact build` to make it again from the counted runs, and correct the paper.",
	}, {
		Code: "report-failed", Severity: finding.Error, Blocks: rlevel.R2,
		Summary: "Each report's command succeeds in a copy of the packed files, and writes its outputs.",
		Remedy:  "Make it work with only the packed files: name what it reads under include or needs, and correct run or outputs.",
	}, {
		Code: "smoke-failed", Severity: finding.Error, Blocks: rlevel.R2,
		Summary: "Each smoke command, and the evaluator's tests, succeed in a copy of the packed files.",
		Remedy:  "Make it work with only the packed files, or correct the command in artifact.yaml.",
	}, {
		Code: "could-not-run", Severity: finding.Gap, Blocks: rlevel.R2, Confirms: true,
		Summary: "This machine has what the commands need. If not, nothing is known either way.",
		Remedy:  "Install what is missing, or add --install or --container.",
	}, {
		Code: "not-rebuilt", Severity: finding.Gap, Blocks: rlevel.R2, Confirms: true, Late: true,
		Summary: "This check rebuilt each report.",
		Remedy:  "Add --rebuild, or --smoke to confirm R2.",
		Run: func(p *Pass) {
			for _, r := range p.Reports {
				if r.Run != "" && r.RestsOnRuns() && p.execution.rebuilt[r.Name] == "" {
					p.FaultReport(r, "%s was not rebuilt", r.Name)
				}
			}
		},
	}, {
		Code: "smoke-not-run", Severity: finding.Gap, Blocks: rlevel.R2, Confirms: true, Late: true,
		Summary: "This check ran the smoke commands and the evaluator's tests.",
		Remedy:  "Add --smoke.",
		Run: func(p *Pass) {
			if p.execution.Smoke == nil {
				p.Fault("", "the smoke command was not run")
			}
		},
	}}, probeChecks()...)
}

// newRunner returns the runner of an artifact's commands. The author's own
// commands may run unconfined where there is no sandbox; a stranger's never do unasked.
func (e *Evidence) newRunner(ctx context.Context) (*rebuild.Runner, error) {
	mounts, err := e.mounts(ctx)
	r := &rebuild.Runner{Survey: e.Survey, Settings: e.Options.Settings, Mounts: mounts}
	if e.Dir != "" {
		r.Policy.Hide = append(r.Policy.Hide, e.Dir)
		r.Policy.Off = r.Policy.Off || !sandbox.Probe().Confined
	}
	return r, err
}

func (e *Evidence) execute(ctx context.Context) error {
	e.Files.Admit = nil // files are now copied for code that nothing limits
	// The sandbox is tried out while the first copy is made.
	var warming sync.WaitGroup
	defer warming.Wait()
	if !e.Options.Policy.Off {
		warming.Go(func() { sandbox.Probe() })
	}
	runner, err := e.newRunner(ctx)
	if err != nil {
		return err
	}
	defer runner.Close()
	if err = e.pickRuns(); err == nil {
		err = e.rebuildReports(ctx, runner)
	}
	if err == nil && e.Options.smokes() {
		err = e.runSmoke(ctx, runner)
	}
	if err == nil && e.Options.reruns() {
		err = e.rerun(ctx, runner)
	}
	e.execution.Sandbox = runner.Layers()
	return err
}

// noteFailure reports a command that did not succeed, at its place in the project file.
func (e *Evidence) noteFailure(code, what string, failure *rebuild.Failure, keys ...string) *finding.Finding {
	f := finding.New(code, project.FileName, "%s %s", what, failure.Why).At(e.Project.Line(keys...))
	if f.Remedy, f.Unchecked = failure.Remedy, failure.Here; failure.Unreachable {
		f.Code = "data-unreachable"
	} else if failure.Here {
		f.Code = "could-not-run"
	}
	e.note(f)
	return &e.Gathered[len(e.Gathered)-1]
}

func outcomeOf(failure *rebuild.Failure) string {
	switch {
	case failure == nil:
		return result.Passed
	case failure.Here:
		return result.Skipped
	}
	return result.Broke
}

func (e *Evidence) runSmoke(ctx context.Context, runner *rebuild.Runner) error {
	for _, name := range slices.Sorted(maps.Keys(e.Project.Smoke)) {
		if err := e.runQuick(ctx, runner, name, e.Project.Smoke[name], "smoke", name); err != nil {
			return err
		}
	}
	if test := e.Project.Eval.Test; test != "" {
		return e.runQuick(ctx, runner, "evaluator", &project.Smoke{Run: test}, "eval", "test")
	}
	return nil
}

func (e *Evidence) runQuick(ctx context.Context, runner *rebuild.Runner, name string, smoke *project.Smoke, keys ...string) error {
	failure, err := runner.Smoke(ctx, smoke)
	if failure != nil {
		e.noteFailure("smoke-failed", "`"+smoke.Run+"`", failure, keys...)
	}
	e.execution.Smoke = append(e.execution.Smoke, result.Smoke{Name: name, Outcome: outcomeOf(failure)})
	return err
}
