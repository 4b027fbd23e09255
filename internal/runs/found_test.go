package runs

import (
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/source"
	"github.com/artifact/artifact/internal/tree"
)

type held = map[string]string

// ledgerOf finds the runs in some files, and counts how often one is opened.
func ledgerOf(t *testing.T, yaml string, contents held) (*Ledger, int32) {
	t.Helper()
	f, err := project.Parse([]byte(yaml))
	if err != nil {
		t.Fatal(err)
	}
	var opened atomic.Int32
	files := &project.Files{Opener: func(name string) (io.ReadCloser, error) {
		opened.Add(1)
		return io.NopCloser(strings.NewReader(contents[name])), nil
	}}
	for name, content := range contents {
		files.Listing = append(files.Listing, tree.Entry{Path: name, Digest: tree.Sum([]byte(content)), Size: int64(len(content))})
	}
	files.Listing.Sort()
	return Find(&World{Project: f, Files: files, Environments: &Environments{Files: files},
		Resolve: func(name string) (Code, error) {
			return Code{Commit: name, Dirty: source.DirtyUnknown}, nil
		},
	}), opened.Load()
}

// summary lists each run with its seeds and why it is not counted, then the holes and the findings.
func summary(l *Ledger) string {
	var parts, codes []string
	for _, r := range l.Runs {
		parts = append(parts, strings.Join(strings.Fields(fmt.Sprint(r.Path, " ", strings.Join(r.Seeds, "+"), " ", r.Uncounted)), " "))
		for _, f := range r.Findings {
			codes = append(codes, f.Code)
		}
	}
	for _, g := range l.Grids {
		for _, c := range g.Cells {
			if c.Missing() > 0 {
				parts = append(parts, strings.TrimSpace("lacks "+c.String()+" "+c.Path))
			}
		}
	}
	for _, f := range l.Findings {
		codes = append(codes, f.Code)
	}
	return strings.Join(append(parts, codes...), "; ")
}

func TestFoundRuns(t *testing.T) {
	const folders, state = "runs: {glob: o/*/, config: c.json}\n", `{"global_step": 2, "max_steps": 2, "log_history": []}`
	id1, id2 := strings.Repeat("1", 32), strings.Repeat("2", 32)
	long := strings.Repeat("1", MinTelling)
	meta := `{"git": {"commit": "` + id1 + `11111111"}}`
	for name, c := range map[string]struct {
		yaml  string
		files held
		want  string
	}{
		"a hole has a path": {folders + "expect: {seed: 0..1}", held{"o/s00/c.json": `{"seed": 0}`}, "o/s00 0; lacks seed=1 o/s01"},
		"an excluded hole":  {folders + "expect: {seed: 0..1}\nexclude: {o/s1: lost}", held{"o/s0/c.json": `{"seed": 0}`}, "o/s0 0"},
		"a stale exclusion": {folders + "exclude: {o/s1: lost}", held{"o/s0/c.json": `{"seed": 0}`}, "o/s0 0; exclude-unmatched"},
		"copy and repeat": {folders, held{"o/a/c.json": `{"seed": 0}`, "o/b/c.json": `{"seed": 0}`, "o/c/c.json": `{"seed": 0 }`},
			"o/a 0; o/b 0 duplicate; o/c 0 repeat"},
		"a label does not hide a copy": {"runs: {glob: 'o/{x}/', config: c.json}",
			held{"o/a/c.json": `{"seed": 0}`, "o/a/log": long, "o/b/c.json": `{"seed": 0}`, "o/b/log": long, "o/c/c.json": `{"seed": 0}`, "o/c/log": "2"},
			"o/a 0; o/b 0 duplicate; o/c 0"},
		"two settings may give one short result": {"runs: {glob: 'o/{x}/', config: c.json}",
			held{"o/a/c.json": `{"seed": 0}`, "o/a/log": "1.0", "o/b/c.json": `{"seed": 0}`, "o/b/log": "1.0"}, "o/a 0; o/b 0"},
		"a copy with another seed": {"runs: {glob: o/*/, config: c.json, metrics: m, ignore: out}", held{"o/a/c.json": `{"seed": 1, "out": "/x/o/b"}`, "o/a/m": "1",
			"o/b/c.json": `{"seed": 0, "out": "/x/o/b"}`, "o/b/m": "1", "o/c/c.json": `{"seed": 2, "out": "/x/o/c"}`, "o/c/m": "1"}, "o/a 1 duplicate; o/b 0; o/c 2"},
		"another patch is other code": {"runs: wandb/*/", held{
			"wandb/a/files/wandb-metadata.json": meta, "wandb/a/files/config.yaml": "seed: {value: 1}", "wandb/a/files/diff.patch": "x",
			"wandb/b/files/wandb-metadata.json": meta, "wandb/b/files/config.yaml": "seed: {value: 1}", "wandb/b/files/diff.patch": "y",
			"wandb/c/files/wandb-metadata.json": meta, "wandb/c/files/config.yaml": "seed: {value: 1 }", "wandb/c/files/diff.patch": "y",
		}, "wandb/a 1; wandb/b 1; wandb/c 1 repeat; commit-patched; commit-patched; commit-patched"},
		"random seeds never merge":                {folders, held{"o/a/c.json": `{"seed": -1}`, "o/b/c.json": `{"seed": -1 }`, "o/c/c.json": `{"seed": null}`}, "o/a; o/b; o/c"},
		"a seed from the shell is unknown":        {"runs: o/*/", held{"o/a/.hydra/config.yaml": "{seed: '${oc.env:S}', split_seed: 1}", "o/b/.hydra/config.yaml": "{seed: '${oc.env:S}',  split_seed: 1}"}, "o/a; o/b"},
		"a tracker's broken config is not needed": {folders, held{"o/a/c.json": `{"seed": 0}`, "o/a/hparams.yaml": "a: &a [*a]"}, "o/a 0"},
		"a misspelt seed key":                     {"runs: {glob: o/*/, config: c.json, seed: Seed}", held{"o/a/c.json": `{"seed": 0}`}, "o/a; seed-key-missing"},
		"a shared config's seed": {"runs: {glob: 'o/s{seed}/', config: ../c.json}\nexpect: {seed: [1, 2]}",
			held{"o/c.json": `{"seed": 0}`, "o/s1/log": "a", "o/s2/log": "b"}, "o/s1 1; o/s2 2"},
		"each group has its grid": {"runs: [{glob: 'a/{seed}.log', expect: {seed: [0, 1]}}, {glob: 'b/{seed}.log', quoted: X, expect: {seed: [1]}}]",
			held{"a/0.log": "a", "b/1.log": "b"}, "a/0.log 0; b/1.log 1 kind; lacks seed=1 a/1.log"},
		"done by a word": {"runs: {glob: '*.jsonl', done: {key: state, value: ok}}",
			held{"a.jsonl": `{"state": "busy"}` + "\n" + `{"state": "ok"}`, "b.jsonl": `{"state": "ok"}` + "\n" + `{"state": "busy"}`}, "a.jsonl; b.jsonl unfinished"},
		"done by a flag": {"runs: {glob: o/*/, done: {file: s.yaml, key: run.over, value: true}}",
			held{"o/a/s.yaml": "run: {over: true}", "o/b/s.yaml": "run: {over: false}"}, "o/a; o/b unfinished"},
		"done in a split table": {"runs: {glob: r.csv, split: seed, done: {key: state, value: ok}}",
			held{"r.csv": "Seed;State\n1;busy\n2;busy\n1.0;ok\n"}, "r.csv#seed=1 1; r.csv#seed=2 2 unfinished"},
		"totals are no runs": {"runs: {glob: r.csv, split: [m, seed]}", held{"r.csv": "m,seed,acc\nmean,1,2\nmean,2,3\nmean,std,1\nTotal,3,5\n"},
			"r.csv#m=mean,seed=1 1; r.csv#m=mean,seed=2 2; split-summary; split-summary"},
		"each record has its config": {"runs: {glob: r.json, split: n, config: '#args'}",
			held{"r.json": "[{\"n\": 1,\n \"args\": {\"seed\": 5}}, {\"n\": 2, \"args\": {\"seed\": 6}}]"}, "r.json#n=1 5; r.json#n=2 6"},
		"a split log": {`runs: {glob: a.log, split: {pattern: '^start'}, done: {pattern: end}, recover: {seed: 'seed (\d+)', commit: 'at (\w+)'}}`,
			held{"a.log": "at abc\nstart\nseed 3\nend\nstart\nseed 4\n"}, "a.log#part=1 3; a.log#part=2 4 unfinished"},
		"a pattern that finds nothing": {`runs: {glob: a.log, recover: {seed: 'seed (\d+)'}}`, held{"a.log": "x"}, "a.log; recover-unmatched"},
		"a circle of parents":          {"runs: {glob: o/a/, declare: {parent: o/a}}", held{"o/a/log": "x"}, "o/a; parent-cycle"},
		"checkpoints are no runs":      {"runs: out/*/", held{"out/checkpoint-1/trainer_state.json": state, "out/checkpoint-2/trainer_state.json": state, "out/runs/x": "x"}, "out"},
		"what W&B keeps beside": {"runs: wandb/*", held{"wandb/run-1/files/wandb-summary.json": "{}", "wandb/latest-run/files/wandb-summary.json": "{}", "wandb/debug.log": "x"},
			"wandb/run-1"},
		"an experiment is no run": {"runs: mlruns/*/", held{"mlruns/0/meta.yaml": "name: a", "mlruns/models/m/meta.yaml": "name: m",
			"mlruns/0/" + id1 + "/meta.yaml": "run_id: a\nstatus: 3", "mlruns/0/" + id1 + "/params/seed": "1",
			"mlruns/0/" + id2 + "/meta.yaml": "run_id: b\nstatus: 4", "mlruns/0/" + id2 + "/params/seed": "2"}, "mlruns/0/" + id1 + " 1; mlruns/0/" + id2 + " 2 unfinished"},
		"a sweep is no run":    {"runs: m/*/", held{"m/day/0/.hydra/config.yaml": "seed: 0", "m/day/1/.hydra/config.yaml": "seed: 1"}, "m/day/0 0; m/day/1 1"},
		"a resumed run is one": {"runs: o/*/", held{"o/a/lightning_logs/version_0/hparams.yaml": "seed: 1", "o/a/lightning_logs/version_1/hparams.yaml": "seed: 1"}, "o/a 1"},
		"a patch is told of": {"runs: wandb/*/", held{"wandb/r/files/wandb-metadata.json": meta, "wandb/r/files/diff.patch": "diff"},
			"wandb/r; commit-patched"},
	} {
		if l, _ := ledgerOf(t, c.yaml, c.files); summary(l) != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, summary(l), c.want)
		}
	}
}

func TestWhatWandBSawIsExact(t *testing.T) {
	l, _ := ledgerOf(t, "runs: wandb/*/", held{
		"wandb/r/files/wandb-summary.json": "{}", "wandb/r/files/requirements.txt": "rare==2\ntorchaudio==0.7.0\nrare==1",
		"wandb/r/files/conda-environment.yaml": "dependencies: [openssl=3.0, libffi=3.4, tk=8.6, xz=5.2, ncurses=6.4, torchaudio=0.7.2]",
	})
	if e := l.Runs[0].Environment; !e.Grade.Exact() || e.Packages["rare"] != "2" || e.Packages["torchaudio"] != "0.7.0" || e.Packages["openssl"] != "3.0" {
		t.Errorf("got %+v", e)
	}
}

func TestParentIsAnotherRun(t *testing.T) {
	l, _ := ledgerOf(t, "runs: [{glob: 'fine/{seed}/', declare: {parent: 'pre/{seed}/'}}, {glob: 'pre/{seed}/'}]", held{"fine/0/log": "a", "fine/1/log": "b", "pre/0/log": "c"})
	if child, orphan, parent := l.Runs[0], l.Runs[1], l.Runs[2]; child.Parents[0].Digest != parent.ID || !child.Inputs.Parent.Known() || orphan.Inputs.Parent.Known() {
		t.Error(child.Parents, orphan.Parents)
	}
}

func TestSharedFileIsNotReadForEachRun(t *testing.T) {
	var file strings.Builder
	for seed := range 100 {
		fmt.Fprintf(&file, `{"seed": %d, "args": {"lr": 1}, "state": "ok"}`+"\n", seed)
	}
	l, opened := ledgerOf(t, "runs: {glob: r.jsonl, split: seed, config: '#args', done: {key: state, value: ok, pattern: ok}}", held{"r.jsonl": file.String()})
	if len(l.Counted()) != 100 || opened > 4 {
		t.Errorf("%d runs counted, with the file opened %d times", len(l.Counted()), opened)
	}
}
