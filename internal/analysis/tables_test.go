package analysis

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	goldhtml "github.com/yuin/goldmark/v2/renderer/html"

	"github.com/artifact/artifact/internal/compare"
	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/testenv"
	"github.com/artifact/artifact/internal/text"
)

func tableOf(keys string) string {
	return "reports: {r: {outputs: [t.md, t.csv, t.tex], table: {" + keys + "}}}\n"
}

func output(t *testing.T, a *Analysis, name string) string {
	t.Helper()
	if a.Reports["r"] == nil {
		t.Fatal(a.Findings)
	}
	return string(a.Reports["r"].Files[name])
}

// Later releases must make the tables of earlier artifacts again, so these bytes may not change.
func TestFrozenFormats(t *testing.T) {
	a := twoArms().analyse(t, tableOf("rows: method, metric: score, bold: max, macros: m.tex"))
	const note = "Mean ± standard deviation over n = 4 seeds. Each run gives its last score."
	const bold = " Bold marks the best in each column, and is no test."
	for name, want := range map[string]string{
		"t.csv": "method,score,note\nbase,0.720 ± 0.016," + note + "\nours,0.825 ± 0.021,\n",
		"t.md":  "| method | score |\n| :-- | --: |\n| base | 0.720 ± 0.016 |\n| ours | **0.825 ± 0.021** |\n\n" + note + bold + "\n",
		"t.tex": latexHeader + `% It needs \usepackage{booktabs}.
\begin{tabular}{lr}
\toprule
method & score \\
\midrule
base & 0.720 $\pm$ 0.016 \\
ours & \textbf{0.825 $\pm$ 0.021} \\
\bottomrule
\end{tabular}
\par\smallskip{\footnotesize ` + strings.Replace(note, "±", `$\pm$`, 1) + bold + "\\par}\n",
		"m.tex": latexHeader + "% " + note + `
\newcommand{\RBaseScore}{0.720}
\newcommand{\RBaseScoreSpread}{0.016}
\newcommand{\RBaseScoreN}{4}
\newcommand{\ROursScore}{0.825}
\newcommand{\ROursScoreSpread}{0.021}
\newcommand{\ROursScoreN}{4}
`,
	} {
		if got := output(t, a, name); got != want {
			t.Errorf("%s:\n%s\nwant:\n%s", name, got, want)
		}
	}
	if c := a.Reports["r"].Cells; len(c) != 2 || c[1].Row != "ours" || c[1].Column != "score" || len(c[1].Attempts) != 4 {
		t.Errorf("cells %v", c)
	}
}

func TestCells(t *testing.T) {
	const ours, rows = `"method": "ours"`, "rows: method, metric: score, "
	curve := study{}.run("a", `"seed": 0`, `"step": 1, "score": 0.5, "val": 3`, `"step": 2, "val": 1`, `"step": 2, "score": 0.6`,
		`"step": 3, "score": 0.9, "val": 1`, `"step": 4, "score": 0.7, "val": 2`)
	tasks := func() study {
		return study{}.arm("a", ours+`, "task": "x"`, 1, 3).arm("b", ours+`, "task": "y"`, 11, 15).arm("c", `"method": "base", "task": "x"`, 0, 2)
	}
	orders := study{}.arm("a", ours+`, "order": 0`, 1, 3).arm("b", ours+`, "order": 1`, 5, 7).
		arm("c", `"method": "big", "order": 0`, 11, 13).arm("d", `"method": "big", "order": 1`, 15, 17)
	quoted := twoArms()
	quoted["theirs/x.json"] = `{"method": "prior", "score": 0.6}`
	for name, c := range map[string]struct {
		study          study
		yaml           string
		want, findings []string
	}{
		"se":     {twoArms(), tableOf(rows + "cell: se, digits: 4"), []string{"| ours | 0.8250 ± 0.0104 |", "Mean ± standard error over n = 4 seeds."}, nil},
		"ci95":   {twoArms(), tableOf(rows + "cell: ci95, scale: 100"), []string{"| ours | 82.5 ± 3.3 |", "Mean ± half the 95% t interval", "last score × 100."}, nil},
		"iqm":    {twoArms(), tableOf(rows + "cell: iqm"), []string{"| ours | 0.825 [0.800, 0.850] |", "Interquartile mean [95% bootstrap interval]"}, nil},
		"median": {twoArms(), tableOf(rows + "cell: median, digits: 4"), []string{"| ours | 0.8250 [0.8150, 0.8350] |", "Median [quartiles]"}, nil},
		"half":   {twoArms(), tableOf(rows + "cell: mean, digits: 2"), []string{"| ours | 0.83 |"}, nil},
		"labels": {twoArms(), tableOf(rows + "cell: mean, order: ours, labels: {ours: Ours, score: S, method: M}"), []string{"| M | S |\n| :-- | --: |\n| Ours | 0.825 |\n| base"}, nil},
		"expect": {twoArms(), tableOf(rows+"cell: mean") + "expect: {method: [ours, base]}", []string{"| ours | 0.825 |\n| base"}, nil},
		"bold":   {twoArms(), tableOf("columns: method, metric: score, cell: mean, bold: min, bold_in: row"), []string{"| all runs | **0.720** | 0.825 |"}, nil},
		"uneven": {twoArms(), tableOf(rows) + "exclude: {out/ours3: odd}", []string{"0.720 ± 0.016 (n=4)", "0.817 ± 0.015 (n=3)", "over n seeds."}, nil},
		"picks": {curve, tableOf("metric: [score, {name: score, best: max}, {name: score, best: min}, {name: score, best: min, by: val}], digits: 1"),
			[]string{"| score | highest score | lowest score | score at the lowest val |", "| 0.7 | 0.9 | 0.5 | 0.6 |", "n = 1 seed."}, nil},
		"averaged": {orders, tableOf(rows), []string{"| ours | 4.0 ± 1.4 |", "n = 2 seeds.", "Runs that share a seed are averaged first, over order."}, nil},
		"across":   {tasks(), tableOf(rows + "across: task, where: {method: ours}"), []string{"| ours | 7.50 ± 2.12 |", "n = 2 seeds for each task."}, nil},
		// The mean squares are 16 and 2, so order has a variance of 7.
		"noise": {orders, tableOf(rows + "noise: order, baseline: ours, digits: 3"), []string{
			"| method | score | SD of order | SD of seed | total SD [95% CI] | n | gain | noise band |", "| big | 14.000 | 2.646 | 1.414 | 3.000 [", "| 4 | 10.000 | outside |",
			"One-way random effects over n runs, with seeds within each order; the interval is the modified large-sample one."}, nil},
		"claims": {twoArms(), tableOf("claims: c") + claimOf("paired: true"), []string{"| c | score: ours vs base | 0.105 [0.072, 0.138] | 4 | supported |"}, nil},
		"quoted": {quoted, strings.Replace(found, "}]", "}, {glob: theirs/*.json, config: x.json, metrics: x.json, quoted: Prior (2020)}]", 1) + tableOf(rows),
			[]string{"| prior | 0.600† |", "| ours | 0.825 ± 0.021 |", "† Quoted from Prior (2020)."}, nil},
		"no seed": {study{}.run("a", ours, `"score": 1`).run("b", ours, `"score": 2`), strings.Replace(found, "seed: seed, ", "", 1) + tableOf(rows),
			[]string{"n = 2 runs.", "Runs of unknown seed may share one."}, nil},
		"empty":     {tasks(), tableOf(rows + "columns: task"), []string{"| base | 1.0 ± 1.4 | – |"}, []string{`cell-empty: row "base", column "y"`}},
		"unplaced":  {twoArms().arm("pre", `"stage": 1`, 5), tableOf(rows), []string{"0.825"}, []string{"run-unplaced: out/pre0: has no method"}},
		"NaN once":  {study{}.run("a", ours, `"score": 1`, `"score": NaN`), tableOf("metric: {name: score, best: max}"), []string{"| 1.00 |"}, []string{"metric-nan-passed: out/a"}},
		"cut short": {study{"out/a/config.json": "{}", "out/a/log.jsonl": "{\"score\": 1}\n{\"sco"}, tableOf("metric: score"), []string{"| 1.00 |"}, []string{"metrics-cut-short: out/a/log.jsonl"}},
		"NaN":       {twoArms().arm("ours", ours, "NaN"), tableOf(rows), nil, []string{"metric-not-finite: out/ours0: its score is NaN"}},
		"missing":   {twoArms().run("ours1", ours, `"other": 1`), tableOf(rows), nil, []string{"metric-missing: out/ours1"}},
		"typo":      {twoArms(), tableOf("metric: scor"), nil, []string{`metric-missing: did you mean "score"`}},
		"no key":    {twoArms(), tableOf("rows: metod, metric: score"), nil, []string{`table-invalid: did you mean "method"`}},
		"no runs":   {study{}, tableOf(rows), nil, []string{"table-invalid: no counted runs"}},
		"task hole": {tasks(), tableOf(rows + "across: task"), nil, []string{"table-invalid: has no runs on y"}},
		"one order": {orders, tableOf(rows + "noise: order, where: {order: 0}"), nil, []string{"table-invalid: too few runs"}},
		"baseline":  {orders, tableOf(rows + "noise: order, baseline: our"), nil, []string{`table-invalid: did you mean "ours"`}},
	} {
		t.Run(name, func(t *testing.T) {
			a := c.study.analyse(t, c.yaml)
			if wantFindings(t, a, c.findings...); c.want != nil {
				wantText(t, output(t, a, "t.md"), c.want...)
			} else if a.Reports["r"] != nil {
				t.Error("it was made")
			}
		})
	}
}

func TestEachLogIsReadOnce(t *testing.T) {
	for yaml, want := range map[string]int{"": 0, tableOf("metric: [score, {name: score, best: max}]") + claimOf("matched: method"): 8} {
		s, opened := twoArms().survey(t, yaml)
		if _, err := Of(t.Context(), s); err != nil || len(opened) != want {
			t.Errorf("%v; opened %v", err, opened)
		}
		for name, times := range opened {
			if times != 1 {
				t.Errorf("%s was opened %d times", name, times)
			}
		}
	}
}

var awkward = []string{
	`\input{x} 100% & #1 $a_b^c$ ~ {`, `[a](b) *c* _d_ | <i>x</i> &amp; ` + "`e`", "*star", "=1+1", `a--b "q" </text>`, "naïve Łoś ą þ β 中文 🙂", "www.example.org",
	"a-b", "a_b", "a b", "0.1", "-0.1", "???", "!!!",
}

func awkwardStudy() study {
	s := study{}
	for i, name := range awkward {
		s.arm(fmt.Sprint("r", i, "-"), fmt.Sprintf(`"method": %q`, name), -1, i)
	}
	return s
}

func TestTextStaysText(t *testing.T) {
	a := awkwardStudy().analyse(t, tableOf("rows: method, metric: score"))
	var page bytes.Buffer
	source := a.Reports["r"].Files["t.md"]
	doc := parser.New(parser.WithExtensions(extension.NewGFMParser())).Parse(source)
	if err := goldhtml.New(goldhtml.WithExtensions(extension.NewGFMHTMLRenderer())).Render(&page, source, doc); err != nil {
		t.Fatal(err)
	}
	cells := map[string]bool{}
	for _, m := range regexp.MustCompile(`<td[^>]*>([^<]*)</td>`).FindAllStringSubmatch(page.String(), -1) {
		cells[html.UnescapeString(m[1])] = true
	}
	drawn := svgText(t, output(t, awkwardStudy().analyse(t, "reports: {r: {outputs: p.svg, plot: {rows: method, metric: score}}}"), "p.svg"))
	for _, name := range awkward {
		if wantText(t, drawn, name); !cells[name] {
			t.Errorf("Markdown does not show %s", name)
		}
	}
	wantText(t, output(t, a, "t.csv"), "\n'=1+1,")
	// Whatever the labels, an edited number is seen.
	for name, data := range a.Reports["r"].Files {
		c, err := compare.Files(name, bytes.Replace(data, []byte("5.50"), []byte("5.51"), 1), data, compare.Options{})
		if err != nil || c.Total != 1 || c.Differences[0].ColName != "score" {
			t.Errorf("%s: %v %v", name, c, err)
		}
	}
}

func TestLaTeXCompiles(t *testing.T) {
	pdflatex := testenv.Program(t, "pdflatex")
	a := awkwardStudy().analyse(t, tableOf(`rows: method, metric: score, bold: max, macros: m.tex`))
	var letters []rune
	for r := rune(' '); r < 0x2200; r++ {
		if r < 0x180 || !strings.Contains(text.LaTeX(string(r)), "[U+") {
			letters = append(letters, r, ' ')
		}
	}
	cmd := exec.Command(pdflatex, "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "main.tex")
	cmd.Dir = testenv.Write(t, t.TempDir(), map[string]string{"t.tex": output(t, a, "t.tex"), "m.tex": output(t, a, "m.tex"), "main.tex": `\documentclass{article}
\usepackage{booktabs}\input{m}\begin{document}\input{t}\typeout{GOT \RABScore/\RABScoreAltTwo/\RZeroPointOneScore}$\RMinusZeroPointOneScore$
` + text.LaTeX(oneLine(string(letters))) + `\end{document}`})
	cmd.Env = append(os.Environ(), "TEXMFVAR="+cmd.Dir)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	wantText(t, string(out), "GOT 4.00/3.00/4.50")
}

// svgText returns the words of a well-formed drawing.
func svgText(t *testing.T, svg string) (words string) {
	t.Helper()
	if strings.Contains(svg, "NaN") || strings.Contains(svg, "Inf") || strings.Contains(svg, "%!") {
		t.Errorf("an undefined value was drawn:\n%s", svg)
	}
	for d := xml.NewDecoder(strings.NewReader(svg)); ; {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			return words
		} else if err != nil {
			t.Fatal(err)
		}
		if s, ok := token.(xml.CharData); ok {
			words += string(s)
		}
	}
}

func TestPlots(t *testing.T) {
	flat := study{}.arm("a", `"method": "ours"`, 0, 0).arm("b", `"method": "base"`, 0)
	huge := study{}.arm("a", `"method": "ours"`, 1e140, -1e140).arm("b", `"method": "base"`, 1e-300)
	for _, c := range []struct {
		study       study
		keys, shape string
		count       int
	}{
		{benchmark(), "metric: accuracy, columns: task", "<circle", 2 * 2 * (4 + 1)},
		{benchmark(), "metric: val_loss, columns: task, kind: curves, x: flops, cell: iqm", "<polyline", 4},
		{benchmark(), "metric: accuracy, across: task, kind: profile", "<polyline", 2},
		{benchmark(), "metric: accuracy, where: {task: cifar}, noise: order", "<circle", 16},
		{flat, "metric: score", "<circle", 5}, {flat, "metric: score, kind: curves", "<circle", 2}, {flat, "metric: score, kind: profile", "<polyline", 2},
		{huge, "metric: score", "<circle", 5},
	} {
		yaml := "reports: {r: {outputs: p.svg, plot: {rows: method, " + c.keys + "}}}"
		a := c.study.analyse(t, yaml)
		svg := output(t, a, "p.svg")
		wantFindings(t, a)
		if wantText(t, svgText(t, svg), "ours", "base"); strings.Count(svg, c.shape) != c.count || svg != output(t, c.study.analyse(t, yaml), "p.svg") {
			t.Errorf("%s: %d of %s, or not the same twice", c.keys, strings.Count(svg, c.shape), c.shape)
		}
	}
}

func TestCurveOfRunsWithOtherSteps(t *testing.T) {
	s, _ := study{}.run("a", `"seed": 0`, `"step": 0, "y": 0`, `"step": 10, "y": 99`, `"step": 10, "y": 10`, `"step": 30, "y": 30`).
		run("b", `"seed": 1`, `"step": 5, "y": 15`, `"step": 20, "y": 60`).survey(t, "reports: {r: {outputs: p.svg, plot: {kind: curves, metric: y, cell: mean}}}")
	a := &Analysis{survey: s, logs: newLogs()}
	v := a.selectView(s.Reports[0])
	if err := a.logs.read(t.Context(), s.Files); err != nil || !v.layOut(1) {
		t.Fatal(err, a.Findings)
	}
	if got := fmt.Sprint(v.curve(v.columns[0].cells[0], &v.Metric[0])); got != "[{5 10 NaN NaN} {10 20 NaN NaN} {20 40 NaN NaN}]" {
		t.Error(got)
	}
}

func TestManual(t *testing.T) {
	for _, page := range []string{"tables", "claims"} {
		data, err := os.ReadFile("../../docs/" + page + ".md")
		examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(data, -1)
		if err != nil || examples == nil {
			t.Fatal("no examples", err)
		}
		var made string
		for _, example := range examples {
			a := benchmark().analyse(t, string(example[1]))
			wantFindings(t, a)
			for _, report := range a.Reports {
				for _, file := range report.Files {
					made += string(file)
				}
			}
		}
		for _, name := range regexp.MustCompile(`\\T[A-Za-z]+`).FindAll(data, -1) {
			wantText(t, made, "{"+string(name)+"}")
		}
	}
}

func FuzzProjectFile(f *testing.F) {
	f.Add(tableOf("rows: method, columns: task, metric: {name: accuracy, best: min, by: flops}, bold: max, macros: m.tex"))
	f.Add("reports: {r: {outputs: p.svg, plot: {kind: curves, rows: order, across: task, metric: flops, x: accuracy}}}")
	f.Add(tableOf("rows: method, metric: flops, noise: order, baseline: base"))
	f.Add(tableOf("claims: c") + "claims: {c: {metric: accuracy, compare: {order: [0, 1]}, across: task, paired: true, matched: true}}\nexclude: {out/1: x}")
	s := benchmark()
	f.Fuzz(func(t *testing.T, yaml string) {
		if _, err := project.Parse([]byte(found + yaml)); err != nil {
			return
		}
		a := s.analyse(t, found+yaml)
		for name, report := range a.Reports {
			if report == nil && !slices.ContainsFunc(a.Findings, func(f finding.Finding) bool { return f.Report == name }) {
				t.Errorf("%s failed in silence", name)
			}
		}
	})
}

func BenchmarkTableAndClaim(b *testing.B) {
	s := study{}
	for i := range 5000 {
		s.run(fmt.Sprint(i), fmt.Sprintf(`"method": %q, "task": %d, "seed": %d`, []string{"base", "ours"}[i%2], i/2%50, i/100), fmt.Sprintf(`"score": 0.%d`, i*i%997))
	}
	taken, _ := s.survey(b, tableOf("rows: task, columns: method, metric: score")+claimOf("across: task, paired: true"))
	for b.Loop() {
		if a, err := Of(b.Context(), taken); err != nil || a.Reports["r"] == nil {
			b.Fatal(err)
		}
	}
}

func TestATableThatPicksSeedsIsFlagged(t *testing.T) {
	wantFindings(t, twoArms().analyse(t, tableOf("rows: method, metric: score, where: {method: ours}")))
	wantFindings(t, twoArms().analyse(t, tableOf("rows: method, metric: score, where: {method: ours, seed: [1, 2, 3]}")), "seeds-picked: leaves out out/ours0")
}
