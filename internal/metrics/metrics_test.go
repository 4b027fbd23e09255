package metrics

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"maps"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/artifact/artifact/internal/finding"
)

type files map[string]string

func (f files) open(path string) (io.ReadCloser, error) {
	return io.NopCloser(strings.NewReader(f[path])), nil
}

func (f files) sources() (all []Source) {
	for _, path := range slices.Sorted(maps.Keys(f)) {
		all = append(all, Source{Path: path})
	}
	return all
}

func zipped(s string) string {
	var b bytes.Buffer
	z := gzip.NewWriter(&b)
	_, _ = z.Write([]byte(s))
	z.Close()
	return b.String()
}

// show gives a metric as "steps values", or the error and its line.
func show(t *testing.T, src Source, data, name string) string {
	t.Helper()
	all, err := NewLoader(files{src.Path: data}.open).Load([]Source{src}, name)
	if err != nil {
		f, ok := errors.AsType[finding.Finding](err)
		if !ok || f.Code != "metrics-invalid" || f.Path != src.Path || f.Remedy == "" {
			t.Fatalf("not a whole finding: %#v", err)
		}
		return fmt.Sprintf("%d: %s", f.Line, f.Message)
	}
	return fmt.Sprint(all[name].Steps, all[name].Values)
}

// oneCurve holds the same two points of acc in every format.
func oneCurve() files {
	return files{
		"a.csv":         "Step,loss,acc\n10,3.5,0.5\n15,2.5,\n20,,0.75\n",
		"b.csv":         "\ufeffRun one\r\n\r\nepoch;step;acc\r\n1;10;0,5\r\nepoch;step;acc\r\n2;20;0,75\r\n",
		"c.tsv.gz":      zipped("step\tacc\n10\t0.5\n20\t0.75"),
		"progress.txt":  "Epoch\tacc\n10\t0.5\n20\t0.75\n",
		"a.jsonl":       `{"step": 10, "acc": 0.5, "classes": [1, 2]}` + "\n\n" + `{"step": 20, "acc": "0.75", "x": NaN}` + "\n",
		"b.jsonl":       "\xff\xfe" + strings.Join(strings.Split(`{"step":10,"acc":0.5}`+"\r\n"+`{"step":20,"acc":0.75}`, ""), "\x00") + "\x00",
		"log.txt":       `{"epoch": 10, "acc": 0.5}` + "\n" + `{"epoch": 20, "acc": 0.75}` + "\n",
		"list.json":     `[{"_step": 10, "acc": 0.5}, {"_step": 20, "acc": 0.75}]`,
		"lines.json":    `{"iter": 10, "acc": 0.5}` + "\n" + `{"iter": 20, "acc": 0.75}`,
		"columns.json":  `{"seed": 1, "loss": [3, 2, 1], "epoch": [10, 20], "acc": [0.5, {"py/object": "numpy.float64", "value": 0.75}]}`,
		"trainer.json":  `{"global_step": 20, "log_history": [{"step": 10, "acc": 0.5}, {"step": 15, "loss": 1}, {"step": 20, "acc": 0.75}]}`,
		"sacred.json":   `{"acc": {"steps": [10, 20], "timestamps": ["a", "b"], "values": [0.5, 0.75]}, "loss": {"steps": [1, 2], "values": [3, 4]}}`,
		"curve.json.gz": zipped(`[{"seed": 0, "xs": [10, 20], "acc": [0.5, 0.75]}]`),
		"r/metrics/acc": "1700000000000 0.5 10\n1700000000001 0.75 20\n",
		"e.tfevents.1":  eventFile(simple(10, "acc", 0.5), simple(10, "loss", 3), tensor(20, "acc", 0.75)),
	}
}

func TestFormats(t *testing.T) {
	for path, data := range oneCurve() {
		if got := show(t, Source{Path: path}, data, "acc"); got != "[10 20] [0.5 0.75]" {
			t.Errorf("%s: %s", path, got)
		}
	}
}

func TestValuesAndFaults(t *testing.T) {
	for _, c := range [][4]string{
		{"m.json", `{"val": {"acc": 1}, "_wandb": {"runtime": 3}}`, "val.acc", "[0] [1]"},
		{"m.json", `{"history": [{"step": 4, "acc": 1}]}`, "history.acc", "[4] [1]"},
		{"m.jsonl", `{"step": 1, "acc": [0.1, 0.2]}`, "acc.1", "[1] [0.2]"},
		{"m.jsonl", `{"ok": true}`, "ok", "[0] [1]"},
		{"m.jsonl", "{\"acc\": 1}\n{\"acc\": null}", "acc", "[0 1] [1 NaN]"},
		{"m.csv", "acc,b\n1,x\nnan,x\ndiverged,x\n", "acc", "[0 1 2] [1 NaN NaN]"},
		{"m.csv", "acc,b\nn.d.,x\n1,x\n", "acc", "[0 1] [NaN 1]"},
		{"m.csv", "acc,b\n1,x\n", "b", "[] []"},
		{"m.csv", "acc,done\n1,50%\n", "acc", "[0] [1]"},
		{"m.csv", "acc,done\n1,50%\n", "done", `2: line 2: "50%" has thousands separators or a percent sign`},
		{"m.csv", "acc,acc\n1,2\n", "acc", `1: two columns are named "acc"`},
		{"m.csv", "1,2\n3,4\n", "acc", "1: the first row holds only numbers"},
		{"m.csv", "a,b\n1,2\n", "acc", "[] []"},
		{"m.csv", "version https://git-lfs.example.org/spec/v1\n", "acc", "1: it is a Git LFS pointer"},
		{"m.jsonl", "{}\n{\"acc\": 0.\n{}\n", "acc", "2: line 2 is not valid JSON"},
		{"m.json", `{"acc": 1, "b`, "acc", "1: line 1 is not valid JSON"},
		{"m.json", `[{"acc": 1}, {"acc`, "acc", "1: line 1 is not valid JSON"},
		{"m.csv.gz", "acc\n1\n", "acc", "0: it is not a gzip file"},
		{"m.csv.gz", zipped("acc\n1\n")[:20], "acc", "0: the gzip file is cut short"},
		{"m.npy", "\x93NUMPY\x01\x00", "acc", "0: it is in a binary format"},
		{"m.log", "acc: 1\n", "acc", "0: it is not a table"},
		{"r/metrics/acc", "1 0.5 1\n2 oops 2\n", "acc", "2: line 2 is not a timestamp"},
		{strings.Repeat("a", 32) + "/metrics/metrics/mAP.5", "1 0.5\n", "metrics/mAP.5", "[0] [0.5]"},
		{"e.tfevents", strings.Replace(eventFile(simple(1, "acc", 1)), "acc", "abc", 1), "acc", "0: event 1 has a wrong checksum"},
	} {
		if got := show(t, Source{Path: c[0]}, c[1], c[2]); !strings.HasPrefix(got, c[3]) {
			t.Errorf("%s %q: got %s, want %s", c[0], c[1], got, c[3])
		}
	}
}

func TestExtract(t *testing.T) {
	const log = "step 1 acc=0.5, ok\rstep 2 acc=0.75.\nmean:\n−3e-2\nacc=oops\n"
	for pattern, want := range map[string]string{
		`acc=(0\S+)`:     "[1 2] [0.5 0.75]",
		`mean:\n^(\S+)$`: "[0] [-0.03]",
		`acc=(\S+)`:      `5: line 5: the pattern for "m" found "oops", which is not a number`,
		`acc`:            `0: the pattern for "m" has 0 groups`,
		`(?<=a)(b)`:      `0: the pattern for "m" is invalid`,
	} {
		if got := show(t, Source{Path: "out.log", Extract: map[string]string{"m": pattern, "step": `step (\d+)`}}, log, "m"); !strings.HasPrefix(got, want) {
			t.Errorf("%s: %s", pattern, got)
		}
	}
}

func TestACutLastRecordIsReported(t *testing.T) {
	events := eventFile(simple(1, "acc", 0.5), simple(2, "acc", 0.75))
	for path, data := range (files{
		"m.jsonl": "{\"acc\": 0.5}\n{\"acc\": 0.7", "m.csv": "acc,b\n0.5,1\n0.7", "r/metrics/acc": "1 0.5 1\n2 0.7", "e.tfevents": events[:len(events)-3],
	}) {
		l := NewLoader(files{path: data}.open)
		if last, err := l.Last([]Source{{Path: path}}); err != nil || last["acc"] != 0.5 || len(l.Warnings()) != 1 {
			t.Errorf("%s: %v, %v, %v", path, last, err, l.Warnings())
		}
	}
	l := NewLoader(oneCurve().open)
	if _, err := l.Last(oneCurve().sources()); err != nil || len(l.Warnings()) != 0 {
		t.Errorf("whole files: %v, %v", err, l.Warnings())
	}
}

func TestSeveralSources(t *testing.T) {
	f := files{
		"a.json":             `{"f1": 1}`,
		"b.csv":              "f1,step,x,y\n2,1,5,\n2,2,6,7\n",
		"train/e.tfevents.1": eventFile(simple(0, "acc", 1), simple(1, "acc", 2)),
		"train/e.tfevents.2": eventFile(simple(2, "acc", 3)),
		"val/e.tfevents.3":   eventFile(simple(0, "acc", 9)),
	}
	all, err := NewLoader(f.open).Load(f.sources())
	if got := fmt.Sprint(all["f1"].Values, all["train/acc"].Values, all["train/acc"].Index, all["x"].Index, all["y"].Index); err != nil || got != "[1] [1 2 3] [3 4 5] [1 2] [2]" {
		t.Errorf("got %s, %v", got, err)
	}
	if last, err := NewLoader(f.open).Last(f.sources(), "train/acc", "absent"); err != nil || !maps.Equal(last, map[string]float64{"train/acc": 3}) {
		t.Errorf("got %v, %v", last, err)
	}
}

func TestEventFilesOfOneRun(t *testing.T) {
	f := files{}
	for _, dir := range []string{"a", "b", "acc_train", "acc_val"} {
		f[dir+"/first.tfevents"] = eventFile(simple(1, "acc", 1), simple(2, "acc", 2), simple(3, "acc", 9))
		f[dir+"/resumed.tfevents"] = eventFile(simple(3, "acc", 3), simple(4, "acc", 4))
		f[dir+"/afresh.tfevents"] = eventFile(simple(1, "acc", 5))
	}
	for names, want := range map[string][]float64{
		"a/first a/resumed": {1, 2, 3, 4}, "a/first b/resumed": {1, 2, 3, 4}, "b/resumed a/first": {1, 2, 3, 4},
		"a/first a/afresh": {5}, "b/afresh a/first": {5}, "acc_val/first acc_val/resumed": {1, 2, 3, 4},
	} {
		var sources []Source
		for name := range strings.FieldsSeq(names) {
			sources = append(sources, Source{Path: name + ".tfevents"})
		}
		all, err := NewLoader(f.open).Load(sources)
		last, _ := NewLoader(f.open).Last(sources)
		if acc := all["acc"]; err != nil || !slices.Equal(acc.Values, want) || !slices.IsSorted(acc.Index) || last["acc"] != want[len(want)-1] {
			t.Errorf("%s: %v, last %v, %v", names, acc, last, err)
		}
	}
}

func TestSplitsUnderOneTagAreKeptApart(t *testing.T) {
	f := files{"test/1/train/a.tfevents": eventFile(simple(1, "acc", 9)), "test/1/validation/a.tfevents": eventFile(simple(1, "acc", 7))}
	sources := []Source{{Path: "test/1/train/a.tfevents"}, {Path: "test/1/validation/a.tfevents"}}
	for name, want := range map[string]map[string]float64{
		"": {"step": 1, "train/acc": 9, "validation/acc": 7}, "validation/acc": {"validation/acc": 7}, "acc": {},
	} {
		if got, err := NewLoader(f.open).Last(sources, strings.Fields(name)...); err != nil || !maps.Equal(got, want) {
			t.Errorf("%q: %v, %v", name, got, err)
		}
	}
}

func TestManyRunsInOneFile(t *testing.T) {
	bySeed := Split{Columns: []string{"seed"}}
	for _, c := range []struct {
		path, data, without1 string
		split                Split
	}{
		{"m.csv", "# x\r\nSeed,acc\r\n1,0.1\r\n2,0.2\r\n1.0,0.3\r\n", "# x\r\nSeed,acc\r\n2,0.2\r\n", bySeed},
		{"m.jsonl", `{"seed":1,"acc":0.1}` + "\n" + `{"seed":2,"acc":0.2}` + "\n" + `{"seed":"1","acc":0.3}` + "\n", `{"seed":2,"acc":0.2}` + "\n", bySeed},
		{"m.json", `[{"seed":1,"acc":[0.1,0.3]}, {"seed":2,"acc":[0.2]}]`, `[{"seed":2,"acc":[0.2]}]`, bySeed},
		{"m.log", "hi\nseed 1\nacc 0.1\nacc 0.3\nseed 2\nacc 0.2\n", "hi\nseed 2\nacc 0.2\n", Split{Pattern: `seed (?P<seed>\d+)`}},
	} {
		parts, err := Parts(c.path, strings.NewReader(c.data), c.split)
		if fmt.Sprint(parts) != "[map[seed:1] map[seed:2]]" {
			t.Fatalf("%s: %v, %v", c.path, parts, err)
		}
		opened := 0
		l := NewLoader(func(p string) (io.ReadCloser, error) { opened++; return files{p: c.data}.open(p) })
		src := Source{Path: c.path, Split: &c.split}
		if c.split.Pattern != "" {
			src.Extract = map[string]string{"acc": `acc (\S+)`}
		}
		for seed, want := range map[string]string{"1": "[0.1 0.3] false", "2": "[0.2] false", "3": "[] true"} {
			src.Part = map[string]string{"seed": seed}
			all, err := l.Load([]Source{src}, "acc")
			var scanned []float64
			_ = Scan(src, strings.NewReader(c.data), func(r Record) error {
				if v, ok := r.Values["acc"]; ok {
					scanned = append(scanned, v)
				}
				return nil
			})
			if got := fmt.Sprint(all["acc"].Values, err != nil); got != want || !slices.Equal(scanned, all["acc"].Values) || opened != 1 {
				t.Errorf("%s, seed %s: %s, scanned %v, opened %d times", c.path, seed, got, scanned, opened)
			}
		}
		var kept strings.Builder
		err = Keep(c.path, strings.NewReader(c.data), &kept, c.split, func(p map[string]string) bool { return p["seed"] != "1" })
		if kept.String() != c.without1 || err != nil {
			t.Errorf("%s: kept %q, %v", c.path, kept.String(), err)
		}
		if _, err := Parts(c.path, strings.NewReader(c.data), Split{Columns: []string{"typo"}}); err == nil {
			t.Errorf("%s split by a column that it lacks", c.path)
		}
	}
	if parts, _ := Parts("m.log", strings.NewReader("==\na\n==\n"), Split{Pattern: "=="}); fmt.Sprint(parts) != "[map[part:1] map[part:2]]" {
		t.Errorf("got %v", parts)
	}
}

func TestReadable(t *testing.T) {
	for path, want := range map[string]bool{
		"a/M.CSV": true, "m.jsonl.gz": true, "events.out.tfevents.1.host": true, "0/" + strings.Repeat("a", 32) + "/metrics/acc": true,
		"out.log": false, "src/metrics/acc.py": false,
	} {
		if Readable(path) != want {
			t.Errorf("Readable(%q) is not %v", path, want)
		}
	}
}

// A longLog repeats a line, and notes the live heap when it ends.
type longLog struct {
	line string
	left int
	heap uint64
}

func (l *longLog) Read(p []byte) (n int, err error) {
	for ; l.left > 0 && len(p)-n >= len(l.line); l.left-- {
		n += copy(p[n:], l.line)
	}
	if l.left > 0 {
		return n, nil
	}
	runtime.GC()
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	l.heap = m.HeapAlloc
	return n, io.EOF
}

func lastOfLongLog(tb testing.TB, path, head, line string, lines int) uint64 {
	log := &longLog{line: line, left: lines}
	last, err := NewLoader(func(string) (io.ReadCloser, error) {
		return io.NopCloser(io.MultiReader(strings.NewReader(head), bufio.NewReader(log))), nil
	}).Last([]Source{{Path: path}})
	if err != nil || last["acc"] != 0.5 {
		tb.Fatal(last, err)
	}
	return log.heap
}

func TestLastHoldsNoLogInMemory(t *testing.T) {
	for path, line := range map[string]string{"m.csv": "0.5,1\n", "m.jsonl": `{"acc": 0.5, "b": 1}` + "\n"} {
		head, line := map[string]string{"m.csv": "acc,b\n"}[path], strings.Repeat(" ", 40)+line
		// Only the long one is read ahead, which takes two blocks.
		if short, long := lastOfLongLog(t, path, head, line, 50_000), lastOfLongLog(t, path, head, line, 300_000); long > short+3<<20 {
			t.Errorf("%s: the heap grew from %d to %d bytes", path, short, long)
		}
	}
}

func BenchmarkLast(b *testing.B) {
	for _, c := range [][3]string{
		{"m.csv", "step,acc,loss,lr\n", "123456,0.5,1.6960320472717285,2.7028930742148706e-05\n"},
		{"m.jsonl", "", `{"step": 123456, "acc": 0.5, "loss": 1.6960320472717285, "lr": 2.7028930742148706e-05}` + "\n"},
	} {
		b.Run(c[0], func(b *testing.B) {
			b.SetBytes(int64(len(c[2])))
			b.ReportMetric(float64(lastOfLongLog(b, c[0], c[1], c[2], b.N))/(1<<20), "MiB-heap")
		})
	}
}

// FuzzFiles holds that what can be read can still be read once it is perturbed.
func FuzzFiles(f *testing.F) {
	for path, data := range oneCurve() {
		f.Add(path, data)
	}
	f.Fuzz(func(t *testing.T, path, data string) {
		_, unreadable := NewLoader(files{path: data}.open).Load([]Source{{Path: path}})
		_ = Keep(path, strings.NewReader(data), io.Discard, Split{Columns: []string{"seed"}}, func(map[string]string) bool { return true })
		var out strings.Builder
		if _, err := Perturb(path, strings.NewReader(data), &out, nil); err == nil && unreadable == nil && extension(path) == ".json" {
			if _, err := NewLoader(files{path: out.String()}.open).Load([]Source{{Path: path}}); err != nil {
				t.Fatalf("%q became %q: %v", data, out.String(), err)
			}
		}
	})
}
