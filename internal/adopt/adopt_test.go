package adopt

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/artifact/artifact/internal/config"
	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/pack"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/testenv"
	"github.com/artifact/artifact/internal/verify"
	"github.com/artifact/artifact/schemas"
)

// sweep fills in some files for each "METHOD SEED". In them, <m> is the method, <s> the seed and <n> a counter.
func sweep(cells string, templates ...string) map[string]string {
	files := map[string]string{"tables/main.csv": "a,b\n1,2\n"}
	for n, cell := range strings.Split(cells, ",") {
		method, seed, _ := strings.Cut(cell, " ")
		fill := strings.NewReplacer("<m>", method, "<s>", seed, "<n>", fmt.Sprint(n)).Replace
		for i := 0; i < len(templates); i += 2 {
			files[fill(templates[i])] = fill(templates[i+1])
		}
	}
	return files
}

const (
	square   = "a 0,a 1,b 0,b 1"
	settings = `{"method": "<m>", "seed": <s>}`
	curve    = "step,loss\n1,0.<n>\n"
)

var layouts = map[string]struct {
	files   map[string]string
	level   string
	counted int
	lines   []string
}{
	"the method is only in the path": {sweep(square, "out/<m>/s<s>/args.yaml", "seed: <s>", "out/<m>/s<s>/log.csv", curve),
		"R1", 4, []string{`glob: "out/{method}/s*/"`, "config: args.yaml", "expect: {method: [a, b], seed: [0, 1]}"}},
	"a folder of plots among the runs": {sweep(square, "runs/<m>_<s>/config.json", settings, "runs/<m>_<s>/metrics.csv", curve, "runs/plots/a.svg", "<svg>1</svg>"),
		"R1", 4, []string{`glob: "runs/*[0-9]/"`, "runs/plots/a.svg"}},
	"volatile by value": {sweep(square, "runs/2026-01-0<n>_10-00/config.json", `{"m": "<m>", "rng_seed": <s>, "where": "/x/runs/2026-01-0<n>_10-00/a", "when": "2026-01-0<n> 10:01", "until": "2020-01-01"}`,
		"runs/2026-01-0<n>_10-00/train.log", "x"), "R1", 4, []string{"glob: runs/*/", "seed: rng_seed", "ignore: [when, where]"}},
	"a config for several seeds": {sweep(square, "exp/<m>/config.yaml", "lr: <m>\nseed: 9", "exp/<m>/seed<s>/metrics.csv", curve),
		"R1", 4, []string{`glob: "exp/*/seed{seed}/"`, `config: "../config.yaml"`, "seed: [0, 1]"}},
	"a match that no glob can keep out": {sweep("a walk,b walk,b run", "exp/<m>/<s>/metrics.csv", curve, "exp/a/run/metrics.csv", "to do"),
		"R0", 3, []string{"# 3 runs", `"exp/a/run/metrics.csv": "holds no run`, "No finished run for method=a,task=run"}},
	"a run that died early": {sweep(square, "out/<m>/seed_<s>/config.json", settings, "out/<m>/seed_<s>/metrics.csv", curve, "out/a/seed_2/train.log", "x"),
		"R1", 4, []string{`# "out/a/seed_2": "did not finish`}},
	"a gap in the seeds": {sweep("a 0,a 1,a 3,a 4", "out/seed_<s>/config.json", settings, "out/seed_<s>/metrics.csv", curve),
		"R1", 4, []string{"- {seed: [0, 1, 3, 4]}", "No finished run for seed=2", "# - {seed: 0..4}"}},
	"drawn seeds": {sweep("a 734,a 91,b 5512,b 18", "sacred/<n>/config.json", settings, "sacred/<n>/run.json", `{"status": "COMPLETED", "experiment": {}}`, "sacred/_sources/t.py", "x"),
		"R1", 4, []string{"sacred", "expect: {method: [a, b], count: 2}"}},
	"Hydra": {sweep(square, "multirun/2026-01-01/10-00-00/<n>/.hydra/config.yaml", settings, "multirun/2026-01-01/10-00-00/<n>/metrics.csv", curve, "conf/config.yaml", "seed: 0"),
		"R1", 4, []string{"4 runs, hydra", "metrics: metrics.csv", "expect: {method: [a, b], seed: [0, 1]}"}},
	"a file for each method and task": {sweep("a walk,a run,b walk,b run", "results/<m>/<s>.csv", "step,r,seed\n1,<n>,1\n1,<n>,2\n", "results/tables/t.csv", "a,b\n1,2\n"),
		"R0", 8, []string{`glob: "results/{method:a,b}/{task}.csv"`, "split: seed", "expect: {method: [a, b], task: [run, walk], seed: [1, 2]}"}},
	"a file for each run": {sweep(square, "results/<m>_seed<s>.json", `{"config": `+settings+`, "acc": <n>}`),
		"R1", 4, []string{"glob: results/*_seed*.json", `config: "#config"`}},
	"flat files of results": {sweep(square, "results/<m>_<s>.json", `{"method": "<m>", "seed": <s>, "acc": <n>}`),
		"R0", 4, []string{"4 runs, files", "expect: {method: [a, b], seed: [0, 1]}"}},
	"a config named after each file": {sweep(square, "results/<m>_seed<s>.csv", curve, "results/<m>_seed<s>.yaml", settings),
		"R1", 4, []string{`config: "{method}_seed{seed}.yaml"`, "expect: {method: [a, b], seed: [0, 1]}"}},
	"a config beside the seeds' files": {sweep(square, "results/<m>/seed_<s>.csv", curve, "results/<m>/config.json", `{"method": "<m>", "seed": 0}`),
		"R1", 4, []string{"config: config.json", "expect: {method: [a, b], seed: [0, 1]}"}},
	"a status key": {sweep("ok 0,ok 1,failed 2", "runs/<n>/config.json", `{"seed": <s>}`, "runs/<n>/status.json", `{"status": "<m>"}`),
		"R1", 2, []string{"done: {file: status.json, key: status, value: ok}"}},
	"binary outputs": {sweep(square, "outputs/<m>/run<s>/config.json", settings, "outputs/<m>/run<s>/acc.npy", "<n>"), "R1", 4, nil},
	"text logs":      {sweep(square, "logs/<m>-seed<s>.log", "acc <n>"), "R0", 4, []string{`glob: "logs/{method}-seed{seed}.log"`}},
	"a row for each run": {sweep("a 0", "results.csv", "model;lr;seed;acc\nx;0,1;1;0,5\nx;0,2;1;0,6\nx;0,1;2;0,7\nx;0,2;2;0,8\n"),
		"R0", 4, []string{"split: [model, lr, seed]"}},
	"a table of the runs is no run": {sweep(square, "out/<m>/seed_<s>/config.json", settings, "out/<m>/seed_<s>/metrics.csv", curve, "results.csv", "seed,acc\n0,1\n1,2\n"),
		"R1", 4, []string{"outputs: [results.csv]"}},
	"logs that may be of the same runs": {sweep(square, "out/<m>/seed_<s>/config.json", settings, "out/<m>/seed_<s>/metrics.csv", curve, "tb/<m><s>/events.out.tfevents.1", string(testenv.Events("loss"))),
		"R1", 4, []string{"# - glob: tb/*/"}},
	"odd names and values": {sweep(`no 0,1..3 0,a#b:c 0,[x]{y} 0,1e3 0,é 0`, "out [1]/<n>/seed_0/config.json", settings, "out [1]/<n>/seed_0/metrics.csv", curve),
		"R1", 6, []string{`glob: "out [[]1]/*/seed_*/"`, `"[x]{y}"`, `"1..3"`}},
	"a saved model and source are no runs": {sweep("a 0", "outputs/m/config.json", `{"architectures": ["X"]}`, "outputs/m/model.safetensors", "x", "pkg/config.yaml", "a: 1", "pkg/metrics.csv", "a\n1\n", "pkg/__init__.py", ""),
		"R0", 0, []string{"glob: outputs/m/model.safetensors"}},
	"versions that the logs print": {sweep(square, "out/<m>/seed_<s>/config.json", settings, "out/<m>/seed_<s>/train.log", "PyTorch: 1.7.0\n<m> numpy: 1.<n>\ncuda: 0\n"),
		"R1", 4, []string{"file: train.log\n      versions:\n        numpy: ", `torch: '\bPyTorch: (\d[\w.+]*)'`}},
	"the script that imports the maker": {sweep("a 0", "lib/tables.py", "def f(): open('main.csv', 'w').write('')", "lib/__init__.py", "", "lib/go.py", "import tables\nif __name__ == '__main__': print(1)"),
		"R0", 0, []string{"# run: python3 -m lib.go"}},
	"the most exact lock": {sweep("a 0", "requirements.txt", "numpy\n", "env/freeze.txt", "six==1.16.0 --hash=sha256:"+strings.Repeat("a", 64), "docs/requirements.txt", "sphinx==1\n"),
		"R0", 0, []string{"environment: [env/freeze.txt]"}},
}

func TestLayouts(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	for name, c := range layouts {
		t.Run(name, func(t *testing.T) {
			dir := testenv.Write(t, t.TempDir(), c.files)
			written := adopted(t, dir)
			for _, line := range c.lines {
				if !strings.Contains(written, line) {
					t.Errorf("no %s in\n%s", line, written)
				}
			}
			value, _ := config.ParseYAML([]byte(written))
			if err := schemas.Validate("project", config.Canonical(value)); err != nil {
				t.Error(err)
			}
			r, err := pack.Check(t.Context(), dir, verify.Options{})
			if err != nil || !r.OK || string(r.Level.Supported) != c.level || r.Runs.Counted != c.counted {
				t.Fatalf("%v %+v\n%s", err, r, written)
			}
			for _, f := range r.Findings {
				if f.Severity == finding.Warning && f.Code != "run-dropped" && c.counted > 0 {
					t.Errorf("%v\n%s", f, written)
				}
			}
			if _, err := project.Parse(regexp.MustCompile(`(?m)^( +)# ([^A-Z])`).ReplaceAll([]byte(written), []byte("$1$2"))); err != nil {
				t.Errorf("with the guesses uncommented: %v\n%s", err, written)
			}
		})
	}
}

func adopted(t *testing.T, dir string) string {
	t.Helper()
	d, err := Look(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	if err := d.Write(); err != nil {
		t.Fatal(err)
	}
	return string(d.contents[project.FileName])
}

func TestResultsBehindALink(t *testing.T) {
	away := testenv.Write(t, t.TempDir(), sweep(square, "<m>/seed_<s>/config.json", settings, "<m>/seed_<s>/metrics.csv", curve))
	dir := t.TempDir()
	if err := os.Symlink(away, filepath.Join(dir, "outputs")); err != nil {
		t.Fatal(err)
	}
	if written := adopted(t, dir); !strings.Contains(written, "glob: outputs/*/seed_*/  # 4 runs") {
		t.Error(written)
	}
}

func TestSecretIsToldOf(t *testing.T) {
	for content, want := range map[string]bool{"db: postgres://me:" + "h7Gq2LmX9vTz@db:5432/x": true, "db: local": false} {
		d, err := Look(t.Context(), testenv.Write(t, t.TempDir(), map[string]string{"a.yaml": content}))
		if err != nil {
			t.Fatal(err)
		}
		if last := d.Notes[len(d.Notes)-1]; (last.Code == "secret" && last.Fails) != want {
			t.Errorf("%s: %+v", content, last)
		}
	}
}
