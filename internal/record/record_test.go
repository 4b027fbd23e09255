package record

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/runs"
	"github.com/artifact/artifact/internal/testenv"
	"github.com/artifact/artifact/internal/tree"
)

func TestPortable(t *testing.T) {
	l := &launch{root: "/lab/study", Dir: "/lab/study/src"}
	for given, want := range map[string]string{
		"/lab/study/src/train.sh|/lab/study/data|--out=/lab/study/src/a": "./train.sh|../data|--out=a",
		"python|/lab/study2/x|/home/ada/data":                            "python|/lab/study2/x|~/data",
		"python|--hf-token|abc|wandb.api_key=abc":                        "python|--hf-token|${secret}|wandb.api_key=${secret}",
		"sh|-c|python t.py --password abc  --out /lab/study/o":           "sh|-c|python t.py --password ${secret}  --out ../o",
	} {
		if got := strings.Join(l.portable(strings.Split(given, "|")), "|"); got != want {
			t.Errorf("%s became %s, want %s", given, got, want)
		}
	}
}

func TestOneJobOfASweep(t *testing.T) {
	for given, want := range map[string]string{
		"python app.py -m lr=1,2 ~drop hydra.job.chdir=True hydra/launcher=joblib hydra.sweep.dir=s": "python app.py hydra.job.chdir=True",
		"env A=1 B=2 python -u -m pkg.app --config-name=c --multirun +a=1,2":                         "env A=1 B=2 python -u -m pkg.app --config-name=c",
		"uv run python -m app hydra.mode=MULTIRUN a=1,2":                                             "uv run python -m app",
		"./app.py -m a=1,2":        "./app.py",
		"train -m a=1,2":           "train",
		"uv run python -m app a=1": "",
	} {
		if got := strings.Join(withoutSweep(strings.Fields(given)), " "); got != want {
			t.Errorf("%s became %q, want %q", given, got, want)
		}
	}
}

func TestSwap(t *testing.T) {
	for _, c := range []struct{ argv, cwd, dir, want string }{
		{"py|--method|ours|--out|ours", "", "ours", "py|--method|ours|--out|NEW"},
		{"py|./out/s1/|out/s10|log=out/s1/log.txt", "", "out/s1", "py|NEW|out/s10|log=NEW/log.txt"},
		{"sh|-c|mkdir '../o/a'; py >../o/a/log", "src", "o/a", "sh|-c|mkdir 'NEW'; py >NEW/log"},
		{"py|other/out/s1", "", "out/s1", "py|other/out/s1"},
	} {
		if got := strings.Join(runs.Swap(strings.Split(c.argv, "|"), c.cwd, c.dir, "NEW"), "|"); got != c.want {
			t.Errorf("%s became %s, want %s", c.argv, got, c.want)
		}
	}
}

func TestOutputOptions(t *testing.T) {
	var got []string
	for _, m := range mentions([]string{"sh", "-c", "py --data_dir d --output-dir a --logdir=b hydra.run.dir=c --dropout 0.1 -o $X"}) {
		if m.output {
			got = append(got, m.word)
		}
	}
	if !slices.Equal(got, []string{"a", "b", "c"}) {
		t.Errorf("got %v", got)
	}
}

func TestIndexFollowsTheRecords(t *testing.T) {
	root, files := t.TempDir(), map[string]string{}
	for i := range indexLag {
		files[fmt.Sprintf("%s/a%d/%s", project.RunsDir, i, manifest.StartName(1))] = `{}`
		files[fmt.Sprintf("%s/a%d/%s", project.RunsDir, i, manifest.EndName(1))] = fmt.Sprintf(`{"out": "o/%d"}`, i)
	}
	testenv.Write(t, root, files)
	check := func(when string, want int) {
		t.Helper()
		if x := readIndex(root); len(x.writers) != want || x.writers["o/1"] == nil {
			t.Errorf("%s: got %v", when, x.writers)
		}
	}
	check("at first", indexLag)
	saved, err := os.ReadFile(filepath.Join(root, indexName))
	if err != nil || len(savedLines(saved)) != indexLag {
		t.Fatalf("saved %q: %v", saved, err)
	}
	testenv.Write(t, root, map[string]string{indexName: strings.Replace(string(saved), "o/1\n", "src\n", 1)})
	check("damaged", indexLag)
	if err := os.RemoveAll(filepath.Join(root, project.RunsDir, "a0")); err != nil {
		t.Fatal(err)
	}
	check("after a run was deleted", indexLag-1)
}

func TestAttemptsSortByTime(t *testing.T) {
	var ids []string
	for range 20 {
		ids = append(ids, newAttempt())
		time.Sleep(2 * time.Millisecond)
	}
	if !slices.IsSorted(ids) {
		t.Errorf("got %v", ids)
	}
}

func BenchmarkEarlierRuns(b *testing.B) {
	root, files := b.TempDir(), map[string]string{}
	for i := range 10_000 {
		dir := project.RunsDir + "/" + newAttempt() + "/"
		files[dir+manifest.StartName(1)], files[dir+manifest.EndName(1)] = `{}`, fmt.Sprintf(`{"out": "outputs/earlier/%d"}`, i)
	}
	readIndex(testenv.Write(b, root, files))
	for b.Loop() {
		l := &launch{root: root, project: new(project.File), start: new(manifest.Start), index: func() index { return readIndex(root) }}
		if !l.sourceRule()("train.py") {
			b.Fatal("train.py is not source")
		}
	}
}

func FuzzIndex(f *testing.F) {
	f.Add("a\tjob\tout\nb\t\n")
	f.Fuzz(func(t *testing.T, lines string) {
		x := index{writers: map[string][]string{}, jobs: map[string][]string{}}
		for _, line := range savedLines([]byte(lines + tree.Sum([]byte(lines)).String())) {
			if x.add([]string{attemptOf(line)}, line); x.writers[""] != nil || x.jobs[""] != nil {
				t.Errorf("%q is filed under no name", line)
			}
		}
	})
}

func FuzzCommandLine(f *testing.F) {
	f.Add("py --out out/a 'x y'", "out/a")
	f.Fuzz(func(t *testing.T, script, dir string) {
		argv := []string{"sh", "-c", script}
		mentions(argv)
		if swapped := runs.Swap(argv, "", dir, "NEW"); len(swapped) != len(argv) || swapped[0] != "sh" {
			t.Errorf("got %q", swapped)
		}
	})
}
