package verify

import (
	"fmt"
	"slices"
	"strings"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/lock"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/rlevel"
	"github.com/artifact/artifact/internal/runs"
	"github.com/artifact/artifact/internal/text"
)

// unknownInput is the check that each counted run knows one of its six inputs.
func unknownInput(code, lacks string, blocks rlevel.Level, remedy string) *Check {
	input := strings.TrimSuffix(code, "-unknown")
	return &Check{
		Code: code, Severity: finding.Gap, Blocks: blocks,
		Summary: "Each counted run says " + lacks + ".", Remedy: remedy,
		Run: func(p *Pass) {
			unknown := where(p.Counted, func(r *runs.Run) bool {
				for name, in := range r.Inputs.All() {
					if name == input {
						return !in.Known() && !causeIsTold(r, input)
					}
				}
				return false
			})
			p.FaultRuns(unknown, "does not say %s", lacks)
		},
	}
}

// causeIsTold reports whether another finding says why an input is unknown, and blocks the same level.
func causeIsTold(r *runs.Run, input string) bool {
	switch input {
	case "parent":
		return len(r.Parents) > 0
	case "config":
		return finding.Any(r.Findings, "config-missing", "config-invalid")
	}
	return input == "commit" && finding.Any(r.Findings, "commit-unresolved")
}

func inputChecks() []*Check {
	return []*Check{{
		Code: "config-invalid", Severity: finding.Error, Blocks: rlevel.R1,
		Summary: "Each counted run's config can be read.",
		Remedy:  "Correct the file, or exclude the run.",
	}, {
		Code: "lock-invalid", Severity: finding.Error, Blocks: rlevel.R2,
		Summary: "Each lock that artifact.yaml names can be read.",
		Remedy:  "Write it again with the tool that made it.",
	}, {
		Code: "config-missing", Severity: finding.Gap, Blocks: rlevel.R1,
		Summary: "Each counted run has the config file that artifact.yaml names.",
		Remedy:  "Correct config in artifact.yaml, which is relative to the run, or exclude the run.",
	},
		unknownInput("config-unknown", "which config it used", rlevel.R1, "Name the config file under runs.config in artifact.yaml."),
		unknownInput("commit-unknown", "which commit it ran", rlevel.R2, "If you know it, give it under runs.declare.commit. New runs record it under `artifact run --`."),
		unknownInput("data-unknown", "which data it used", rlevel.R2, "Describe it under data, and name it under runs.declare.data or record.data; or write none there."),
		unknownInput("environment-unknown", "which environment it ran in", rlevel.R2, "If a lock describes it, name that under runs.declare.environment."),
		unknownInput("seed-unknown", "which seed it used", rlevel.R2, "Name the config key under runs.seed or record.seed; or write none there."),
		unknownInput("parent-unknown", "which checkpoint it started from", rlevel.R2, "Write `parent: none` under runs.declare, or name the parent. A hub model needs a revision."),
		{
			Code: "commit-unresolved", Severity: finding.Gap, Blocks: rlevel.R2,
			Summary: "A commit that is declared or logged is a full id, or an abbreviation or tag that the repository has.",
			Remedy:  "Give the full id, or fetch the commit.",
		}, {
			Code: "environment-conflict", Severity: finding.Gap, Blocks: rlevel.R2,
			Summary: "The lock declared for a run agrees with the versions in the run's own files.",
			Remedy:  "The run's own files win. Declare a lock of the environment that it really had.",
		}, {
			Code: "lock-inexact", Severity: finding.Gap, Blocks: rlevel.R2,
			Summary: "The locks fix every package to one version.",
			Remedy:  "Write a true lock, and name it under environment in artifact.yaml.",
			Run:     lockInexact,
		}, {
			Code: "lock-missing", Severity: finding.Gap, Blocks: rlevel.R2,
			Summary: "There is a lock, or each counted run recorded all that was installed.",
			Remedy:  "Write one, as with `python3 -m pip freeze > requirements.txt`, and name it under environment in artifact.yaml.",
			Run: func(p *Pass) {
				open := where(p.Counted, func(r *runs.Run) bool {
					return r.Environment == nil || !r.Environment.Grade.Exact() && r.Environment.Locks == nil
				})
				if len(p.Project.Environment) == 0 && open != nil {
					p.Fault(project.FileName, "names no lock").Runs = runs.Attempts(open)
				}
			},
		}, {
			Code: "input-conflict", Severity: finding.Warning,
			Summary: "What is declared of a run agrees with the run's own files.",
			Remedy:  "The run's own files win. Correct or remove the declaration.",
		}, {
			Code: "commit-patched", Severity: finding.Warning,
			Summary: "No tracker says that a run's code had changes that were not committed.",
			Remedy:  "Say in the README what the changes were. New runs keep them under `artifact run --`.",
		}, {
			Code: "seed-key-missing", Severity: finding.Warning,
			Summary: "Each key that artifact.yaml names under seed is in the run's config.",
			Remedy:  "Write the key as the config spells it, with dots for nested keys.",
		}, {
			Code: "command-misspelt", Severity: finding.Warning,
			Summary: "No {key} in a run's command is a misspelling. It would stay as written, and a rerun would fail or differ.",
			Remedy:  "Write the key under command in artifact.yaml as the config spells it, and try it with `artifact check --rerun 1`.",
			Run:     commandMisspelt,
		}, {
			Code: "split-summary", Severity: finding.Warning,
			Summary: "Each row of a file that is split belongs to a run.",
			Remedy:  "Keep totals, units and remarks out of files of runs.",
		}, {
			Code: "lock-drift", Severity: finding.Warning,
			Summary: "The project's lock agrees with the versions that the runs recorded.",
			Remedy:  "Say in the README which versions the results need, or lock those.",
			Run:     lockDrift,
		}, {
			Code: "config-unresolved", Severity: finding.Warning,
			Summary: "A config holds no interpolation that only the run's shell or clock could fill.",
			Remedy:  "Save the resolved config, or list those keys under ignore if they say nothing about the experiment.",
		}, {
			Code: "recover-unmatched", Severity: finding.Warning,
			Summary: "Each pattern under recover matches a line of the log.",
			Remedy:  "Correct the pattern, or the file, under recover in artifact.yaml.",
		}}
}

func lockInexact(p *Pass) {
	fault := func(e *runs.Environment) *finding.Finding {
		if e == nil || e.Grade.Exact() || e.Locks == nil {
			return new(finding.Finding)
		}
		return inexact(p, e)
	}
	_ = fault(p.Environment)
	for _, r := range p.Reports {
		if r.Environment != nil {
			fault(r.Locked).Report = r.Name
		}
	}
	if p.Environment != nil {
		return
	}
	users := map[*runs.Environment][]*runs.Run{}
	for _, r := range p.Counted {
		users[r.Environment] = append(users[r.Environment], r)
	}
	for e, of := range users {
		fault(e).Runs = runs.Attempts(of)
	}
}

var grades = map[manifest.Grade]string{
	manifest.Direct: "pins direct dependencies only",
	manifest.Loose:  "leaves versions open",
	manifest.Empty:  "names no package",
}

func inexact(p *Pass, e *runs.Environment) *finding.Finding {
	weakest, holds := e.Locks[0], lock.Holds(e.Locks)
	if i := slices.IndexFunc(e.Locks, func(l *lock.Lock) bool { return l.Grade == e.Grade }); i >= 0 {
		weakest = e.Locks[i]
	}
	f := p.Fault(weakest.Path, "%s", grades[e.Grade])
	reasons := make([]string, len(holds))
	for i, h := range holds {
		if reasons[i] = h.Why; h.Line > 0 {
			reasons[i] = fmt.Sprintf("line %d, %s: %s", h.Line, h.Text, h.Why)
		}
	}
	if len(holds) > 0 {
		f.Path, f.Line, f.Message = holds[0].Path, holds[0].Line, f.Message+" ("+text.Some(reasons, 3)+")"
	}
	if weakest.Fix != "" {
		f.Remedy = "Write a true lock with `" + weakest.Fix + "`, and name it under environment in artifact.yaml."
	}
	return f
}

func lockDrift(p *Pass) {
	if p.Environment == nil {
		return
	}
	seen := map[string]bool{}
	for _, r := range p.Counted {
		if in := r.Inputs.Environment; r.Environment != nil && in.Basis != manifest.Declared && !seen[in.Digest] {
			seen[in.Digest] = true
			if drift := lock.Contradictions(p.Environment.Environment, r.Environment.Environment); drift != nil {
				p.Fault(p.Environment.Locks[0].Path, "says %s", runs.Disagreement(drift, "a run"))
			}
		}
	}
}
