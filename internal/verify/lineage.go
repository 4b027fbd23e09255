package verify

import (
	"cmp"
	"path"

	"github.com/opencontainers/go-digest"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/rlevel"
	"github.com/artifact/artifact/internal/runs"
	"github.com/artifact/artifact/internal/survey"
)

func lineageChecks() []*Check {
	return []*Check{{
		Code: "parent-cycle", Severity: finding.Error, Blocks: rlevel.R2,
		Summary: "No checkpoint or run descends from itself.",
		Remedy:  "Correct the parent. A run that others start from needs an entry of its own under runs, with `parent: none`.",
		Run:     parentCycle,
	}, {
		Code: "parent-missing", Severity: finding.Gap, Blocks: rlevel.R2,
		Summary: "The artifact holds each checkpoint that a counted run started from, refers to it, or records how it was made.",
		Remedy:  "Name it under checkpoints in artifact.yaml, with a uri if it is too large to pack.",
		Run:     parentMissing,
	}, {
		Code: "parent-deleted", Severity: finding.Warning,
		Summary: "A checkpoint that one run made and another started from is packed or referred to.",
		Remedy:  "If you still have it, name it under checkpoints in artifact.yaml. Otherwise a reader has to train it again.",
		Run:     parentDeleted,
	}, {
		Code: "checkpoint-unmade", Severity: finding.Warning,
		Summary: "Each released checkpoint was made by a counted run, or is one that a run started from.",
		Remedy:  "Release a counted run's checkpoint, or make this one under `artifact run`, or narrow checkpoints in artifact.yaml.",
		Run:     checkpointUnmade,
	}}
}

func parentCycle(p *Pass) {
	lineage := p.Lineage()
	entered, left := map[*runs.Run]bool{}, map[*runs.Run]bool{}
	var visit func(*runs.Run)
	visit = func(r *runs.Run) {
		entered[r] = true
		for _, parent := range r.Parents {
			switch maker := lineage.Maker(lineage.Checkpoint(parent)); {
			case maker == nil || left[maker]:
			case entered[maker]:
				p.Fault(r.Path, "descends from itself, through %s", parent.Name)
			default:
				visit(maker)
			}
		}
		left[r] = true
	}
	for _, r := range p.Counted {
		if !entered[r] {
			visit(r)
		}
	}
}

// A trail follows parents that are gone back to one that can be had.
type trail struct {
	*survey.Lineage
	// ends holds, for each run seen, an ancestor that cannot be had, or nil.
	ends map[*runs.Run]*manifest.Parent
}

// missing returns the parent, or an ancestor needed to make it again, that nothing accounts for.
func (t trail) missing(parent manifest.Parent) *manifest.Parent {
	c := t.Checkpoint(parent)
	maker := t.Maker(c)
	if c != nil && t.Holder(c) != "" {
		return nil
	}
	if maker == nil {
		return &parent
	}
	if _, seen := t.ends[maker]; !seen {
		t.ends[maker] = nil
		for _, older := range maker.Parents {
			end := t.missing(older)
			t.ends[maker] = cmp.Or(t.ends[maker], end)
		}
	}
	return t.ends[maker]
}

func parentMissing(p *Pass) {
	t := trail{p.Lineage(), map[*runs.Run]*manifest.Parent{}}
	for _, r := range p.Counted {
		if finding.Any(r.Findings, "parent-cycle") {
			continue
		}
		for _, parent := range r.Parents {
			if end := t.missing(parent); end != nil {
				faultParent(p, *end).Runs = []string{r.Attempt}
			}
		}
	}
}

func faultParent(p *Pass, parent manifest.Parent) *finding.Finding {
	switch {
	case survey.IsHub(parent.Name):
		f := p.Fault(parent.Name, "is a hub model with no fixed revision, so it may have changed since")
		f.Remedy = "Name the parent with the revision that was used, as in hf://org/model@COMMIT. A branch such as main can move."
		return f
	case parent.Digest == "":
		f := p.Fault(parent.Name, "is named as a parent, and is no run, checkpoint or packed file")
		f.Remedy = "Correct the parent, or name the file under checkpoints in artifact.yaml."
		return f
	}
	return p.Fault(parent.Name, "is a parent of a counted run; the artifact does not hold or refer to the version that was used, and no run made it")
}

func parentDeleted(p *Pass) {
	lineage := p.Lineage()
	for _, r := range p.Counted {
		for _, parent := range r.Parents {
			if c := lineage.Checkpoint(parent); lineage.Maker(c) != nil && !lineage.IsRun(c) && lineage.Holder(c) == "" {
				p.Fault(c.Name, "is a parent of a counted run; the artifact holds the run that made it, but not the checkpoint")
			}
		}
	}
}

func checkpointUnmade(p *Pass) {
	if len(p.Index.Checkpoints) == 0 {
		return
	}
	lineage, edited := p.Lineage(), editedPaths(p.Counted)
	accounted := map[digest.Digest]bool{}
	for _, r := range p.Ledger.Runs {
		for _, parent := range r.Parents {
			accounted[parent.Digest] = true
		}
	}
	for _, c := range p.Index.Checkpoints {
		if maker := lineage.Maker(c); maker != nil && maker.Counted {
			accounted[c.Digest] = true
		}
	}
	for _, c := range p.Index.Checkpoints {
		switch maker := lineage.Maker(c); {
		case accounted[c.Digest] || edited[c.Name]:
		case maker == nil:
			p.Fault(c.Name, "is released, and no run made it")
		default:
			p.Fault(c.Name, "is released, and the run that made it is not counted (%s)", maker.WhyUncounted())
		}
	}
}

// editedPaths returns the files that are not what their runs wrote, and the folders above them.
func editedPaths(of []*runs.Run) map[string]bool {
	edited := map[string]bool{}
	for _, r := range of {
		for _, f := range r.Findings {
			for name := f.Path; f.Code == "log-edited" && !edited[name]; name = path.Dir(name) {
				edited[name] = true
			}
		}
	}
	return edited
}
