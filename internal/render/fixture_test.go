package render

import (
	"fmt"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/artifact/artifact/internal/compare"
	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/result"
	"github.com/artifact/artifact/internal/rlevel"
)

const studyTable = "method,accuracy,n\nbase,0.710,3\nours,0.812,3\n"

func figure(colour, extra string) []byte {
	return []byte(`<svg xmlns="http://www.w3.org/2000/svg" width="300" height="120"><rect x="20" y="20" width="200" height="80" fill="` + colour + `"/>` + extra + `</svg>`)
}

// study is a result that passes with R2 confirmed: two methods with so many seeds each.
func study(seeds int) *result.Result {
	m, values := &manifest.Manifest{}, map[string]map[string]string{}
	grid := result.Grid{Keys: []string{"method", "seed"}}
	claim := &result.Claim{
		Name: "ours-wins", Verdict: "supported", Says: "supported", Primary: true, Metric: "accuracy", Margin: 0.01,
		Estimate: new(0.1), Low: new(0.06), High: new(0.14), Rung: "L2", Words: "improves", Summary: "ours is ahead of base by 0.10.",
	}
	var attempts []string
	for i, method := range []string{"base", "ours"} {
		arm := result.Arm{Name: method}
		for seed := range seeds {
			run := &manifest.Run{Attempt: fmt.Sprint(method, seed), Path: fmt.Sprintf("outputs/%s/seed_%d", method, seed), Counted: true}
			run.ID = digest.FromString(run.Path)
			for _, in := range run.Inputs.All() {
				in.Basis = manifest.Captured
			}
			m.Runs, attempts = append(m.Runs, run), append(attempts, run.Attempt)
			values[run.Attempt] = map[string]string{"method": method, "seed": fmt.Sprint(seed)}
			grid.Cells = append(grid.Cells, result.Cell{Values: []string{method, fmt.Sprint(seed)}, Want: 1, Attempts: []string{run.Attempt}})
			arm.Points, arm.Attempts = append(arm.Points, 0.7+float64(i)/10+float64(seed*7%31)/1000), append(arm.Attempts, run.Attempt)
		}
		claim.Arms = append([]result.Arm{arm}, claim.Arms...)
	}
	levels := result.Levels{Claimed: rlevel.R2, Supported: rlevel.R2, Confirmed: rlevel.R2}
	next := finding.Finding{Code: "repeat-missing", Severity: finding.Gap, Blocks: rlevel.R3, Message: "no run has a repeat", Remedy: "Record one."}
	r := &result.Result{
		ID: digest.FromString("study").String(), Name: "study", OK: true, Level: levels, Claims: []*result.Claim{claim},
		Files: result.Files{Count: 40, Bytes: 4096, Intact: true}, Runs: result.Ledger{Expected: 2 * seeds, Counted: 2 * seeds},
		Inputs: map[string]map[manifest.Basis]int{}, Findings: []finding.Finding{next}, Obstacles: []finding.Finding{next},
		Sandbox: []string{"landlock"}, Smoke: []result.Smoke{{Name: "train", Outcome: result.Passed}},
		Detail: &result.Detail{Manifest: m, Grids: []result.Grid{grid}, Values: func() map[string]map[string]string { return values }},
		Reports: []*result.Report{{
			Name: "main", Rebuild: result.Identical, Level: levels, Runs: 2 * seeds, Command: "python3 aggregate.py", Attempts: attempts,
			Outputs: []*result.Output{{Path: "tables/main.csv", Rebuild: result.Identical, Packed: []byte(studyTable)}},
		}},
	}
	for name := range new(manifest.Inputs).All() {
		r.Inputs[name] = map[manifest.Basis]int{manifest.Captured: 2 * seeds}
	}
	return r
}

func add(r *result.Result, f finding.Finding) {
	if r.Findings = append(r.Findings, f); f.Blocks.Valid() {
		r.Obstacles = append(r.Obstacles, f)
	}
	if isError(f) {
		r.Exit, r.OK = result.ExitFailed, false
	} else if f.Unchecked && r.OK {
		r.Exit, r.OK = result.ExitUnchecked, false
	}
}

// troubled has an edited cell, a figure that moved, a hole, an exclusion and a line of checkpoints.
func troubled(t testing.TB) *result.Result {
	r := study(4)
	r.Level.Supported, r.Level.Confirmed = rlevel.R0, rlevel.R0
	report := r.Reports[0]
	out := report.Outputs[0]
	out.Packed, out.Rebuilt = []byte(strings.Replace(studyTable, "0.812", "0.912", 1)), []byte(studyTable)
	compared, err := compare.Files(out.Path, out.Packed, out.Rebuilt, compare.Options{})
	if err != nil {
		t.Fatal(err)
	}
	report.Rebuild, out.Rebuild, out.Differences = result.Differs, result.Differs, compared.Differences
	report.Outputs = append(report.Outputs, &result.Output{Path: "curve.svg", Rebuild: result.Regenerated, Packed: figure("teal", ""), Rebuilt: figure("navy", "")})
	add(r, finding.Finding{Code: "report-differs", Severity: finding.Error, Blocks: rlevel.R2, Path: out.Path, Line: 3, Message: out.Differences[0].String(), Remedy: "Build it again."})
	add(r, finding.Finding{Code: "run-missing", Severity: finding.Error, Blocks: rlevel.R1, Path: "outputs/ours/seed_4", Message: "is not there", Remedy: "Finish the run."})
	r.Runs.Expected, r.Runs.Missing, r.Runs.Excluded = 10, 1, map[string]int{"out of memory": 1}
	r.Detail.Grids[0].Cells = append(r.Detail.Grids[0].Cells,
		result.Cell{Values: []string{"ours", "4"}, Want: 1, Missing: 1, Path: "outputs/ours/seed_4"},
		result.Cell{Values: []string{"base", "4"}, Want: 1, Absent: []string{"out of memory"}})
	r.Detail.Checkpoints = lineOfDescent(3)
	return r
}

func lineOfDescent(n int) (line []*manifest.Checkpoint) {
	for i := range n {
		c := &manifest.Checkpoint{Name: fmt.Sprintf("stage%d.pt", i), State: manifest.Packed, Run: "ours0"}
		if c.Digest = digest.FromString(c.Name); i > 0 {
			c.Parents = []digest.Digest{line[i-1].Digest}
		}
		line = append(line, c)
	}
	return line
}

// hostile puts a text wherever an artifact can.
func hostile(t testing.TB, s string) *result.Result {
	r := troubled(t)
	r.Name, r.Notes, r.Runs.Excluded, r.FromSnapshot = s, []string{s}, map[string]int{s: 1}, []string{s}
	r.Smoke, r.Rerun = []result.Smoke{{Name: s}}, &result.Rerun{Pick: s, Environment: []string{s}}
	r.Rerun.Runs = []result.Repeated{{Path: s, Metrics: []result.RepeatedMetric{{Name: s, Logged: s}}}}
	r.Receipts = []result.Receipt{{Signer: s, Summary: s, Trusted: true, Contradicts: true}}
	add(r, finding.Finding{Code: "run-missing", Severity: finding.Error, Path: s, Paths: []string{s, s + "2"}, Message: s, Remedy: s})
	report, claim, run, grid := r.Reports[0], r.Claims[0], r.Detail.Manifest.Runs[0], r.Detail.Grids[0]
	report.Name, report.Command, report.Tolerance = s, s, map[string]compare.Tolerance{s: {Abs: 1}}
	quoted := `"` + strings.ReplaceAll(s, `"`, `""`) + `"`
	report.Outputs = append(report.Outputs,
		&result.Output{Path: s + ".csv", Packed: []byte("method," + quoted + "\n" + quoted + ",1\n")},
		&result.Output{Path: s + ".txt", Packed: []byte(s)},
		&result.Output{Path: s + ".svg", Packed: figure("red", "")})
	report.Outputs[0].Differences[0].Rebuilt = s
	claim.Name, claim.Summary, claim.Metric, claim.Words, claim.Arms[0].Name = s, s, s, s, s
	claim.Notes, claim.Differences = []string{s}, []result.Contrast{{Key: s, First: s, Second: s}}
	run.Path, run.Uncounted, run.Reason = s, manifest.Excluded, s
	grid.Keys[0], grid.Cells[0].Values, r.Detail.Checkpoints[0].Name = s, []string{s, s}, s
	r.Detail.Values()[run.Attempt][s] = s
	return r
}

func written(t testing.TB, r *result.Result, format string, style Style) string {
	t.Helper()
	var b strings.Builder
	if err := Result(&b, r, format, style); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

// has fails unless each piece is there, after the one before it.
func has(t *testing.T, out string, pieces ...string) {
	t.Helper()
	rest := out
	for _, piece := range pieces {
		var ok bool
		if _, rest, ok = strings.Cut(rest, piece); !ok {
			t.Fatalf("%q is absent, or out of order, in:\n%s", piece, clip(out[max(strings.Index(out, "<body>"), 0):], 9000))
		}
	}
}

func lacks(t *testing.T, out string, pieces ...string) {
	t.Helper()
	for _, piece := range pieces {
		if i := strings.Index(out, piece); i >= 0 {
			t.Errorf("%q is in: %s", piece, clip(out[max(i-200, 0):], 500))
		}
	}
}
