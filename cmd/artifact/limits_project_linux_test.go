package main

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/artifact/artifact/internal/result"
	"github.com/artifact/artifact/internal/testenv"
)

// benchOf is a pack bench whose project is a project file, and pairs of a name and a text.
func benchOf(t *testing.T, yaml string, more ...string) packBench {
	b := packBench{t, testenv.Write(t, t.TempDir(), contents{"out/.keep": "", "tmp/.keep": "", "home/.keep": ""})}
	for name, text := range settings(yaml, more...) {
		testenv.Write(t, b.at("p"), contents{strings.TrimPrefix(name, "src/"): text})
	}
	return b
}

// says runs the program in the project under the caps.
func (b packBench) says(exit int, words string, args ...string) string {
	b.Helper()
	return b.expect(b.command(cappedText(args...)...), exit, words)
}

// denseLog is a gzipped log of so many MiB, which shrinks some hundred times.
func denseLog(mebibytes int) string {
	return gzipped("finished\n"+strings.Repeat("warning\n", 1<<17-2)+"ending\n") + strings.Repeat(gzipped(strings.Repeat("warning\n", 1<<17)), mebibytes-1)
}

// What verify would refuse, check and pack refuse first.
func TestLimitsThatTheAuthorMeetsFirst(t *testing.T) {
	t.Parallel()
	const held = "checkpoints: {glob: '*.pt', uri: 'https://example.org/{path}'}"
	for name, c := range map[string]struct {
		words, yaml string
		files       []string
	}{
		"dense log":    {"must gunzip it", "runs: {glob: a.log.gz, done: {pattern: finished}}", []string{"a.log.gz", denseLog(128) + gzipped("\n")}},
		"dense metric": {"must gunzip it", "runs: {glob: a.jsonl.gz}\nreports: {t: {table: {metric: a}, outputs: t.csv}}", []string{"a.jsonl.gz", denseLog(129)}},
		"dense output": {"8 MiB whole", "reports: {t: {outputs: t.txt.gz, illustration: true}}", []string{"t.txt.gz", denseLog(9)}},
		"held twice":   {"name-invalid", held, []string{"a.pt", "1", "A.pt", "2"}},
		"held name":    {"name-invalid", held, []string{`a\b.pt`, "1"}},
	} {
		t.Run(name, func(t *testing.T) {
			b := benchOf(t, c.yaml, c.files...)
			b.says(1, c.words, "check")
			b.says(1, c.words, "pack", "-o", "../out/a.zip")
			b.expectLeft()
		})
	}
}

// Each run repeats a long reason. These are just within their limit, and the rest of the manifest takes it past 256 MiB.
func TestManifestTooLargeToVerifyIsNotPacked(t *testing.T) {
	testenv.Integration(t)
	t.Parallel()
	b := benchOf(t, "runs: {glob: r.csv, split: s}\nexclude: {r.csv: "+strings.Repeat("x", 64<<10)+"}", "r.csv", "s,a\n"+numbered(4096, "%d,1\n"))
	b.says(1, "split the project", "pack", "-o", "../out/a.zip")
	b.expectLeft()
}

func TestLimitOfRepeatedText(t *testing.T) {
	t.Parallel()
	for _, rest := range []string{"}\nexclude: {r.csv: %s}", ", quoted: %s}", ", command: %s}", ", declare: {seed: %s}}", ", declare: {parent: %s}}", "}\nrecord: {command: %s}"} {
		b := benchOf(t, "runs: {glob: r.csv, split: s"+fmt.Sprintf(rest, strings.Repeat("x", 64<<10)), "r.csv", "s,a\n"+numbered(4097, "%d,1\n"))
		for _, command := range []string{"check", "ls", "build", "snapshot"} {
			b.says(1, "65536 bytes that 4097 runs may repeat", command)
		}
	}
}

func TestDenseFilesThatPackAndVerify(t *testing.T) {
	t.Parallel()
	// One member of gzip shrinks less than 100 times, and a ZIP could shrink many of them again.
	twice := strings.Repeat(gzipped("finished\n"+numbered(100, "%d\n")+strings.Repeat("warning\n", 2000)), 9000)
	for name, files := range map[string][]string{
		"at the limit":     {"a.log.gz", denseLog(128)},
		"compressed twice": {"a.log.gz", twice},
		"only copied":      {"a.log.gz", gzipped("finished\n"), "zeros.gz", denseLog(200)},
	} {
		t.Run(name, func(t *testing.T) {
			b := benchOf(t, "runs: {glob: a.log.gz, done: {pattern: finished}, declare: {commit: tree}}\nreports: {t: {run: echo 1 >t.txt, outputs: t.txt}}", append(files, "t.txt", "1\n")...)
			b.says(0, "", "pack", "--no-rebuild", "-o", "../out/a.zip")
			b.says(0, "1 counted", "verify", "../out/a.zip", "--rebuild", "--no-sandbox")
		})
	}
}

// Each case is a project just past a limit and, where that is quick, one at it.
func TestLimitsOfReports(t *testing.T) {
	testenv.Integration(t)
	t.Parallel()
	for _, c := range []struct {
		kind, output  string
		rows, columns int
		exit          int
		words         string
	}{
		{"table", "t.csv", 1000, 100, 0, "t.csv"}, {"table", "t.csv", 9091, 11, 1, "limit of 100000 cells"},
		{"plot", "t.svg", 100, 20, 0, "t.svg"}, {"plot", "t.svg", 87, 23, 1, "limit of 2000 cells"},
	} {
		rows := "r,c,a\n"
		for i := range c.rows {
			rows += fmt.Sprintf("%d,%d,1\n", i, i%c.columns)
		}
		yaml := fmt.Sprintf("runs: {glob: r.csv, split: [r, c]}\nreports: {t: {%s: {rows: r, columns: c, metric: a}, outputs: %s}}", c.kind, c.output)
		benchOf(t, yaml, "r.csv", rows).says(c.exit, c.words, "build")
	}
}

// A rebuilt output differs from the packed one by what a command adds.
func TestLimitsOfAComparison(t *testing.T) {
	testenv.Integration(t)
	t.Parallel()
	const svg = "<svg><!--%s--></svg>"
	for _, c := range []struct{ what, name, packed, run, rebuild, words string }{
		{"size", "t.txt", "1\n", "head -c 33554433 /dev/zero | tr '\\0' a >t.txt", "failed", "too large to compare"},
		{"size, identical", "t.txt", strings.Repeat("a", 32<<20+1), "head -c 33554433 /dev/zero | tr '\\0' a >t.txt", "identical", ""},
		{"lines", "t.txt", "1\n", "{ echo 1; yes '' | head -n 1000000; } >t.txt", "failed", "too large to compare"},
		{"lines, at the limit", "t.txt", "1\n", "{ echo 1; yes '' | head -n 999999; } >t.txt", "equivalent", ""},
		{"JSON values", "t.json", "[1]", "{ echo [; yes 0, | head -n 1000000 | tr -d '\\n'; echo 0]; } >t.json", "failed", "too large to compare"},
		{"cells", "t.csv", "a,b\n1,2\n", "yes " + strings.Repeat("1,", 999) + "1 | head -n 5001 >t.csv", "failed", "too large to compare"},
		{"figure", "f.svg", fmt.Sprintf(svg, ""), "{ echo '<svg><!--'; head -c 67108864 /dev/zero | tr '\\0' a; echo '--></svg>'; } >f.svg", "regenerated", ""},
		{"figure within it", "f.svg", fmt.Sprintf(svg, ""), "echo '" + fmt.Sprintf(svg, "a") + "' >f.svg", "equivalent", ""},
		{"outputs", "t.txt", "1\n", "truncate -s 268435457 t.txt", "failed", "256 MiB"},
	} {
		t.Run(c.what, func(t *testing.T) {
			b := benchOf(t, "reports: {t: {run: sh make.sh, outputs: "+c.name+", illustration: true}}", c.name, c.packed, "make.sh", c.run)
			var r result.Result
			answerOf(t, b.at("p"), &r, capped("check", "--rebuild")...)
			if said := fmt.Sprint(r.Findings); string(r.Reports[0].Rebuild) != c.rebuild || !strings.Contains(said, c.words) {
				t.Errorf("%s, want %s and %q: %.500s", r.Reports[0].Rebuild, c.rebuild, c.words, said)
			}
		})
	}
}

// A figure with too many pixels is not decoded, and of a command's output only so much is kept.
func TestLimitsOfARebuild(t *testing.T) {
	testenv.Integration(t)
	t.Parallel()
	b := benchOf(t, `reports:
  figure: {run: cp other.png f.png, outputs: f.png, illustration: true}
  noisy: {run: "echo FIR''ST; yes | head -c 1600000000 >&2; echo LA''ST >&2; exit 1", outputs: t.csv, illustration: true}
  printed: {run: "head -c 268435457 /dev/zero", stdout: p.txt, illustration: true}
`, "t.csv", "1\n", "p.txt", "1\n")
	for name, level := range map[string]png.CompressionLevel{"p/f.png": png.BestSpeed, "p/other.png": png.DefaultCompression} {
		var encoded bytes.Buffer
		b.must((&png.Encoder{CompressionLevel: level}).Encode(&encoded, image.NewPaletted(image.Rect(0, 0, 8000, 5001), color.Palette{color.Black})))
		b.must(os.WriteFile(b.at(name), encoded.Bytes(), 0o666))
	}
	b.expect(b.pack("a.zip", "--no-rebuild"), 0, "")
	var r result.Result
	answerOf(t, b.at("out"), &r, capped("verify", "a.zip", "--rebuild")...)
	got, said := fmt.Sprint(r.Reports[0].Outputs[0].Rebuild, " ", r.Reports[1].Rebuild, " ", r.Reports[2].Rebuild), fmt.Sprint(r.Findings)
	if got != "regenerated failed failed" || strings.Contains(said, "FIRST") || !strings.Contains(said, "LAST") || !strings.Contains(said, "256 MiB") {
		t.Errorf("got %s: %.600q", got, said)
	}
}

func TestLimitOfSourceOutsideGit(t *testing.T) {
	testenv.Integration(t)
	t.Parallel()
	b := benchOf(t, "", "a.py", "")
	for name := range strings.FieldsSeq(numbered(20_000, "p/%d.py ")) {
		b.must(os.Link(b.at("p/a.py"), b.at(name)))
	}
	b.says(0, "over 20000 source files", "run", "--", "true")
}

// The page says what each of its limits left out, and says nothing of the kind at the limit.
func TestLimitsOfThePage(t *testing.T) {
	testenv.Integration(t)
	t.Parallel()
	table := func(rows, columns int) string {
		return numbered(columns-1, "c%d,") + "z\n" + numbered(rows, "r%d"+strings.Repeat(",1", columns-1)+"\n")
	}
	outputs := func(ending string, texts ...string) (files []string) {
		for i, text := range texts {
			files = append(files, fmt.Sprintf("t/%03d.%s", i, ending), text)
		}
		return files
	}
	figure := func(size int) string { return "<svg>" + strings.Repeat(" ", size-11) + "</svg>" }
	line := func(size int) string { return strings.Repeat("a", size) }
	const report, tooLarge = "reports: {t: {outputs: t/, illustration: true}}\n", "oo large to show"
	for _, c := range []struct {
		name, words string
		authors     bool
		// project is at the limit for 0, and past it for 1.
		project func(past int) (string, []string)
	}{
		{"rows", "1 more row", false, func(past int) (string, []string) { return report, outputs("csv", table(200+past, 2)) }},
		{"columns", "1 more column", false, func(past int) (string, []string) { return report, outputs("csv", table(2, 60+past)) }},
		{"cells", "1 more row", false, func(past int) (string, []string) {
			return report, outputs("csv", table(200, 50), table(199, 50), table(1+past, 50))
		}},
		{"tables' size", tooLarge, false, func(past int) (string, []string) { return report, outputs("txt", line(4<<20-1), line(1+past)) }},
		{"figures' size", tooLarge, false, func(past int) (string, []string) {
			return report, outputs("svg", figure(8<<20), figure(8<<20), figure(8<<20-20), figure(20+past))
		}},
		{"author's tables", tooLarge, true, func(past int) (string, []string) { return report, outputs("txt", line(1<<20+past)) }},
		{"author's figures", tooLarge, true, func(past int) (string, []string) { return report, outputs("svg", figure(2<<20+past)) }},
		{"grid", "1 more row", false, func(past int) (string, []string) {
			return fmt.Sprintf("runs: {glob: r.csv, split: [m, seed]}\nexpect: {m: 0..%d, seed: [0]}", 199+past), []string{"r.csv", "m,seed,a\n" + numbered(200+past, "%d,0,1\n")}
		}},
		{"cells of a grid", `✓ 401 counted</a>`, false, func(past int) (string, []string) {
			return fmt.Sprintf("runs: {glob: r.csv, split: seed}\nexpect: {seed: 0..%d}", 399+past), []string{"r.csv", "seed,a\n" + numbered(400+past, "%d,1\n")}
		}},
		{"runs", "Runs 501 to 501", false, func(past int) (string, []string) {
			return "runs: {glob: r.csv, split: seed}", []string{"r.csv", "seed,a\n" + numbered(500+past, "%d,1\n")}
		}},
		{"checkpoints", "1 more checkpoint", false, func(past int) (string, []string) {
			return "checkpoints: {glob: '*.pt'}", strings.Fields(numbered(2000+past, "%[1]d.pt %[1]d "))
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			for past := range 2 {
				yaml, files := c.project(past)
				b, page := benchOf(t, yaml, files...), ""
				if c.authors {
					b.says(0, "", "pack", "-o", "../out/a")
					page = string(b.read(filepath.Join("out/a", "report.html")))
				} else {
					page = b.says(0, "</html>", "check", "--format=html")
				}
				if strings.Contains(page, c.words) != (past == 1) {
					t.Errorf("%d past the limit, the page is wrong about %q", past, c.words)
				}
			}
		})
	}
}

func TestLimitOfKeysOnThePage(t *testing.T) {
	t.Parallel()
	b := benchOf(t, "runs: {glob: '*.yaml.txt', config: '#'}", "a.yaml.txt", numbered(7, "k%d: 1\n"), "b.yaml.txt", numbered(7, "k%d: 2\n"))
	b.says(0, "<th>k5<th>Weakest basis", "check", "--format=html")
}

func TestLimitOfATableInASnapshot(t *testing.T) {
	t.Parallel()
	for past := range 2 {
		b := benchOf(t, "reports: {t: {outputs: t.txt, illustration: true}}", "t.txt", strings.Repeat("a", 16<<10+past))
		if b.says(0, "", "snapshot"); bytes.Contains(b.read("p/artifact.snapshot.json"), bytes.Repeat([]byte("a"), 100)) != (past == 0) {
			t.Errorf("%d past the limit, the snapshot is wrong to keep or drop the table", past)
		}
	}
}

func TestPackedLogOfOneLineIsNoBomb(t *testing.T) {
	testenv.Integration(t)
	t.Parallel()
	b := benchOf(t, "runs: {glob: run.log, done: {pattern: finished}}", "run.log", "finished\n"+strings.Repeat("warning\n", 16<<20))
	b.expect(b.pack("a.zip"), 0, "")
	b.expect(b.command(binary, "verify", "../out/a.zip"), 0, "1 counted")
}
