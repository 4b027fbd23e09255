package scores

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/artifact/artifact/internal/stats"
	"github.com/artifact/artifact/internal/testenv"
)

const tidy = `method,task,seed,score
base,a,0,0.50
base,a,1,0.52
base,a,2,0.47
base,b,0,1.10
base,b,1,1.05
base,b,2,1.13
ours,a,0,0.71
ours,a,1,0.69
ours,a,2,0.72
ours,b,0,1.32
ours,b,1,1.31
ours,b,2,1.28
`

var (
	quick  = stats.Resampling{Resamples: 200, Level: 0.95}
	paired = CompareOptions{Baseline: "base", Paired: true, Alpha: 0.05, Correction: stats.Holm, Resamples: 200}
)

// input collects its warnings, one a line.
func input(csv string) (Input, *strings.Builder) {
	warnings := new(strings.Builder)
	return Input{Source: CSV("s.csv", strings.NewReader(csv)), Warn: func(m string) { warnings.WriteString(m + "\n") }}, warnings
}

func near(t *testing.T, what string, got stats.Number, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(float64(got)-want) <= tolerance) {
		t.Errorf("%s: got %v, want %v", what, float64(got), want)
	}
}

func TestDiamondsPublishedScores(t *testing.T) {
	read := func(name string) string {
		return string(testenv.Must(os.ReadFile(testenv.Samples(t, "..", "stats", "atari100k", name))))
	}
	in, warnings := input(read("scores.csv"))
	in.Normalize = new(CSV("n.csv", strings.NewReader(read("normalisation.csv"))))
	a := testenv.Must(in.Aggregate(quick, nil)).Methods["DIAMOND"]
	near(t, "mean", a.Mean.Value, 1.459, 0.0005)
	near(t, "IQM", a.IQM.Value, 0.641, 0.0005)
	if warnings.Len() > 0 {
		t.Error(warnings)
	}
}

func TestFilesAsSavedGiveTheSameResult(t *testing.T) {
	result := func(csv string) []byte {
		in, _ := input(csv)
		return testenv.Must(json.Marshal(testenv.Must(in.Compare(paired))))
	}
	lines := strings.SplitAfter(tidy, "\n")
	slices.Reverse(lines[1:])
	for name, csv := range map[string]string{
		"spreadsheet": "\ufeffMy results;;;\r\n" + strings.NewReplacer(",", ";", ".", ",", "\n", "\r\n", "score", "Score").Replace(tidy),
		"reversed":    strings.Join(lines, ""),
		"seeds":       strings.NewReplacer("ours,a,1,", "ours,a,1.0,", "base,b,2,", "base,b,02,").Replace(tidy),
	} {
		if got, want := result(csv), result(tidy); !bytes.Equal(got, want) {
			t.Errorf("%s:\n got %s\nwant %s", name, got, want)
		}
	}
}

func TestMissingDataIsNamed(t *testing.T) {
	for _, c := range []struct{ csv, scales, want string }{
		{csv: tidy + "ours,a,3,NaN\n", want: "line 14 (method ours, task a, seed 3, score is NaN)"},
		{csv: tidy + "ours,a,3,\n", want: "score is empty"},
		{csv: tidy + "ours,a,3,inf\n", want: "score is inf"},
		{csv: tidy + ",a,3,0.5\n", want: "method is empty"},
		{csv: tidy + "ours,a,Mean,0.7\nbase,a,Mean,0.5\n", want: "2 summary rows in place of a run: line 14"},
		{csv: tidy + "ours,c,0,0.5\n", want: "c (none for base)"},
		{csv: tidy + "ours,b,7,0.5\n", want: "seed 7 on b (none for base)"},
		{csv: tidy, scales: "task,random,human\na,0,2\n", want: "1 task not in n.csv: b"},
	} {
		for _, skip := range []bool{false, true} {
			in, warnings := input(c.csv)
			in.SkipMissing = skip
			if c.scales != "" {
				in.Normalize = new(CSV("n.csv", strings.NewReader(c.scales)))
			}
			result, err := in.Compare(paired)
			if skip && (err != nil || !strings.Contains(warnings.String(), c.want) || result[0].N != 3) {
				t.Errorf("skipping: got error %v and warnings %q, want a warning of %q", err, warnings, c.want)
			}
			if !skip && (err == nil || !strings.Contains(err.Error(), c.want)) {
				t.Errorf("got error %v, want %q", err, c.want)
			}
		}
	}
}

func TestFaultsThatCannotBeSkipped(t *testing.T) {
	for _, c := range []struct{ csv, scales, want string }{
		{csv: tidy + "ours,a,0.0,0.9\n", want: "line 14 repeats line 8 (method ours, task a, seed 0)"},
		{csv: strings.Replace(tidy, "task", "game", 1), want: "give it with --task-column"},
		{csv: strings.Replace(tidy, "score", "return", 1), want: "--score-column"},
		{csv: strings.Replace(tidy, "task", "score", 1), want: "score"},
		{csv: tidy + "ours,a,3,diverged\n", want: `line 14: score is "diverged"`},
		{csv: strings.ReplaceAll(tidy, "base", "old"), want: `give --baseline one of "old", "ours"`},
		{csv: "method,seed,score\nbase,0,1\nours,1,2\n", want: "no seed in common"},
		{csv: "", want: "holds no table"},
		{csv: "method,seed,score\n", want: "nothing to analyse"},
		{csv: tidy, scales: "task,random,human\na,1,1\nb,0,1\n", want: "n.csv: line 2: random and human are equal"},
		{csv: tidy, scales: "task,random,human\na,0,1\nb,0,1\na,0,2\n", want: "line 4 repeats line 2"},
		{csv: tidy, scales: "game,random,human\na,0,1\n", want: "no task column"},
	} {
		in, _ := input(c.csv)
		in.SkipMissing = true
		if c.scales != "" {
			in.Normalize = new(CSV("n.csv", strings.NewReader(c.scales)))
		}
		if _, err := in.Compare(paired); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got error %v, want %q", err, c.want)
		}
	}
}

func TestEpisodesAreAveragedWithinSeeds(t *testing.T) {
	in, _ := input("seed,episode,score\n0,0,0\n0,1,0\n0,2,3\n1,0,4\n2,0,7\n")
	in.Columns = map[string]string{"episode": "episode"}
	a := testenv.Must(in.Aggregate(quick, nil)).Methods["all"]
	near(t, "mean", a.Mean.Value, 4, 0)
	near(t, "nested mean", a.Nested.Value, 4, 0)
}

func TestRunsAsASource(t *testing.T) {
	var runs []Run
	for i, line := range strings.Fields(tidy)[1:] {
		cells := strings.Split(line, ",")
		config := map[string]string{"algo": cells[0], "task": cells[1], "seed": cells[2]}
		runs = append(runs, Run{
			Path:    strings.Join(cells[:3], "/"),
			Config:  func(key string) (string, bool) { v, ok := config[key]; return v, ok },
			Metrics: map[string]float64{"accuracy": float64(i)},
		})
	}
	runs[1].Metrics["loss"] = 1
	in := Input{Source: Runs(runs), Columns: map[string]string{"method": "algo", "score": "accuracy"}}
	near(t, "mean", testenv.Must(in.Aggregate(quick, nil)).Methods["ours"].Mean.Value, 8.5, 0)
	for metric, want := range map[string]string{"loss": "base/a/0 (algo base", "typo": "--metric"} {
		in.Columns["score"] = metric
		if _, err := in.Aggregate(quick, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want %q", err, want)
		}
	}
}

// FuzzAnalyses wants every table to give an error or a report that can be printed.
func FuzzAnalyses(f *testing.F) {
	f.Add(tidy)
	f.Add("method,order,seed,score\nbase,0,0,1\nbase,0,1,2\nbase,1,0,1e150\nours,1,0,-1e150\n")
	f.Add("item,method,repeat,score,judge,reference\nq,a,0,1,x,y\nq,a,1,0,x,x\nq,a,2,0,x,x\nq,b,0,1,x,y\nq,b,1,0,x,x\nq,b,2,1,x,x\n")
	f.Fuzz(func(t *testing.T, csv string) {
		for _, analyse := range []func(Input) (Report, error){
			func(in Input) (Report, error) { return in.Aggregate(quick, []float64{1}) },
			func(in Input) (Report, error) { return in.Compare(paired) },
			func(in Input) (Report, error) { return in.Rank(false) },
			func(in Input) (Report, error) { return in.Noise("base", []float64{1}, 0.95) },
			func(in Input) (Report, error) { return in.Kappa(quick) },
			func(in Input) (Report, error) { return in.Flaky(FlakyOptions{Tolerance: 0.05, Q: 0.05}) },
			func(in Input) (Report, error) { return in.Scaling(0.95) },
		} {
			in, _ := input(csv)
			in.SkipMissing = true
			if report, err := analyse(in); err == nil {
				if _, err := json.Marshal(report); err != nil || strings.Contains(report.Text(), "\x1b") {
					t.Errorf("%v\n%q", err, report.Text())
				}
			}
		}
	})
}
