package main

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	encoding "encoding/binary"
	"fmt"
	"hash/crc32"
	"maps"
	"math/bits"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/result"
	"github.com/artifact/artifact/internal/testenv"
)

// cappedText runs the program with 1.5 GB of memory and two minutes of CPU.
func cappedText(args ...string) []string {
	return append([]string{"sh", "-c", `ulimit -d 1500000 && ulimit -t 120 && GOMAXPROCS=4 exec "$0" "$@"`, binary}, args...)
}

func capped(args ...string) []string { return append(cappedText(args...), "--format=json") }

// numbered repeats a text, with a rising number for each %[1]d.
func numbered(n int, format string) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format, i)
	}
	return b.String()
}

func zeros(n int) string          { return "[" + strings.Repeat("0,", n-1) + "0]" }
func nested(n int) string         { return strings.Repeat("[", n) + strings.Repeat("]", n) }
func blanks(mebibytes int) string { return strings.Repeat(" ", mebibytes<<20+1) }

func gzipped(text string) string {
	var b bytes.Buffer
	z := gzip.NewWriter(&b)
	_, _ = z.Write([]byte(text))
	_ = z.Close()
	return b.String()
}

// A limitCase lays files over a valid artifact. Stored ones are not compressed, so only their own limit applies.
type limitCase struct {
	name, code, words string
	method            uint16
	files             func() contents
}

func settings(yaml string, more ...string) contents {
	files := contents{"src/artifact.yaml": yaml}
	for pair := range slices.Chunk(more, 2) {
		files["src/"+pair[0]] = pair[1]
	}
	return files
}

func limitCases(t *testing.T) []limitCase {
	const record, split = "logs/.artifact/runs/a/.record/start-1.json", "runs: {glob: r.csv, split: s}\n"
	const table = "reports: {t: {table: {rows: seed, metric: a}, outputs: t.csv}}\n"
	file := func(name string, text func() string) func() contents {
		return func() contents { return contents{name: text()} }
	}
	yaml := func(text string) func() contents { return func() contents { return settings(text) } }
	config := func(name string, text func() string) func() contents {
		return func() contents { return settings("runs: {glob: o/, config: "+name+"}", "o/"+name, text()) }
	}
	log := func(name string, text func() string) func() contents {
		return func() contents {
			return settings("runs: {glob: o/, config: c.json, metrics: "+name+"}\n"+table, "o/c.json", `{"seed": 1}`, "o/"+name, text())
		}
	}
	rows := func(yaml string, n int) func() contents {
		return func() contents { return settings(split+yaml, "r.csv", "s,a\n"+numbered(n, "%d,1\n")) }
	}
	return []limitCase{
		{"listed files", "limit-exceeded", "2000000", zip.Deflate, file("SHA256SUMS", func() string { return strings.Repeat("\n", 2_000_001) })},
		{"name", "archive-unsafe", "4096", zip.Store, file(strings.Repeat("a", 4097), func() string { return "" })},
		{"attestations", "limit-exceeded", "1000", zip.Store, func() contents {
			files := contents{}
			for name := range strings.FieldsSeq(numbered(1001, "attestations/%d ")) {
				files[name] = ""
			}
			return files
		}},
		{"manifest values", "limit-exceeded", "5000001 values", zip.Store, file("manifest.json", func() string { return zeros(5_000_000) })},
		{"manifest within them", "schema-invalid", "/runs/0", zip.Store, file("manifest.json", func() string { return `{"runs":` + zeros(4_999_998) + "}" })},
		{"manifest nesting", "limit-exceeded", "201 deep", zip.Store, file("manifest.json", func() string { return nested(201) })},
		{"lock nesting", "limit-exceeded", "201 deep", zip.Store, file("environment.lock", func() string { return nested(201) })},
		{"index nesting", "limit-exceeded", "201 deep", zip.Store, file("checkpoints/INDEX.json", func() string { return nested(201) })},
		{"record nesting", "limit-exceeded", "201 deep", zip.Store, file(record, func() string { return nested(201) })},
		{"dense manifest", "limit-exceeded", "8 MiB whole", zip.Deflate, file("manifest.json", func() string { return zeros(4 << 20) })},
		{"dense configs", "limit-exceeded", "8 MiB whole", zip.Deflate, func() contents {
			return settings("runs: {glob: '*/', config: c.json}", "a/c.json", `{"a": 1}`+blanks(4), "b/c.json", `{"a": 2}`+blanks(4))
		}},
		{"gzip bomb", "limit-exceeded", "128 MiB", zip.Deflate, log("m.jsonl.gz", func() string { return strings.Repeat(gzipped(strings.Repeat("{\"a\":1}\n", 1<<17)), 10_000) })},
		{"project size", "schema-invalid", "1 MiB", zip.Store, yaml(blanks(1))},
		{"project values", "schema-invalid", "200000 values", zip.Store, yaml("expect:\n" + strings.Repeat("- {a: 1..100000}\n", 1000))},
		{"project aliases", "schema-invalid", "values", zip.Store, yaml(aliasBomb())},
		{"range", "schema-invalid", "at most 100000", zip.Store, yaml("expect: {a: 0..100000}")},
		{"grids", "schema-invalid", "100000 runs", zip.Store, yaml("expect: [{a: 1..1000, b: 1..100}, {count: 1}]")},
		{"many large grids", "schema-invalid", "100000 runs", zip.Store, yaml("expect:\n" + strings.Repeat("- {a: 1..100, b: 1..100, c: 1..100}\n", 100))},
		{"grid keys", "schema-invalid", "32 keys", zip.Store, yaml("expect:\n" + numbered(33, "  k%d: 1\n"))},
		{"reports", "schema-invalid", "1000 reports", zip.Store, yaml("reports:\n" + numbered(1001, "  r%d: {outputs: t}\n"))},
		{"claims", "schema-invalid", "as many claims", zip.Store, yaml("claims:\n" + numbered(1001, "  c%d: {metric: a}\n"))},
		{"globs", "schema-invalid", "10000 globs", zip.Store, yaml("include:\n" + numbered(10_001, "- x%d*\n"))},
		{"choices in a glob", "schema-invalid", "10000 globs", zip.Store, yaml("include: '" + strings.Repeat("{a,a}", 14) + "'")},
		{"choices in a selector", "output-missing", "", zip.Store, func() contents {
			return settings("runs: {glob: 'a*/'}\nreports: {r: {run: x, outputs: t, runs: '"+strings.Repeat("{a,a}", 50)+"b'}}", strings.Repeat("a", 51)+"/log", "x")
		}},
		{"pattern", "schema-invalid", "1000 steps", zip.Store, yaml("runs: {glob: o, done: {pattern: 'a{999}'}}")},
		{"runs in a file", "metrics-invalid", "100,000 runs", zip.Store, rows("", 100_001)},
		{"runs", "limit-exceeded", "100000 runs", zip.Store, func() contents {
			return settings("runs: {glob: '*.csv', split: s}", "a.csv", "s,a\n"+numbered(100_000, "%d,1\n"), "b.csv", "s,a\n1,1\n")
		}},
		{"reports over runs", "limit-exceeded", "3000000", zip.Store, rows("reports:\n"+numbered(1000, "  r%[1]d: {run: x, outputs: t%[1]d}\n"), 3001)},
		{"exclusions over runs", "limit-exceeded", "100000000", zip.Store, rows("exclude:\n"+numbered(10_000, "  x%d: lost\n"), 10_001)},
		{"text over runs", "limit-exceeded", "may repeat", zip.Store, rows("exclude: {r.csv: "+strings.Repeat("x", 500_000)+"}", 20_000)},
		{"config size", "config-invalid", "16 MiB", zip.Store, config("c.json", func() string { return `{"a": 1}` + blanks(16) })},
		{"config values", "config-invalid", "1000000 values", zip.Store, config("c.json", func() string { return zeros(1_000_001) })},
		{"config nesting", "config-invalid", "100", zip.Store, config("c.json", func() string { return nested(102) })},
		{"config aliases", "config-invalid", "values", zip.Store, config("c.yaml", aliasBomb)},
		{"TOML keys", "config-invalid", "20000", zip.Store, config("c.toml", func() string { return numbered(20_001, "k%d = 1\n") })},
		{"log line", "metrics-invalid", "16 MiB", zip.Store, log("m.csv", func() string { return "step,a\n1,1" + blanks(16) + "\n" })},
		{"log nesting", "metrics-invalid", "200 deep", zip.Store, log("m.jsonl", func() string { return `{"a":` + nested(202) + "}\n" })},
		{"config interpolations", "config-unresolved", "", zip.Store, config("c.json", func() string { return `{"a": 1, "b": "` + strings.Repeat("${a}", 50_001) + `"}` })},
		{"config integer", "config-invalid", "literal", zip.Store, config("c.gin", func() string { return "a = 0x" + strings.Repeat("f", 4095) })},
		{"config integer at the limit", "manifest-mismatch", "is not there", zip.Store, config("c.gin", func() string { return "a = 0x" + strings.Repeat("f", 4094) })},
		{"config with its keys", "config-invalid", "16 MiB", zip.Store, config("c.json", func() string {
			return `{"` + strings.Repeat("k", 1<<20) + `": {` + numbered(16, `"%d": 0, `) + `"z": 0}}`
		})},
		{"project nesting", "schema-invalid", "100", zip.Store, yaml("name: " + nested(101))},
		{"log values", "metrics-invalid", "values", zip.Store, log("m.jsonl", func() string { return `{"a":` + zeros(5_000_001) + "}\n" })},
		{"event", "metrics-invalid", "256 MiB", zip.Store, log("m.tfevents", func() string { return eventOfLength(256<<20 + 1) })},
		{"paper", "paper-unread", "16 MiB", zip.Store, func() contents { return settings("paper: p.md", "p.md", blanks(16)) }},
		{"paper with its inputs", "paper-unread", "16 MiB", zip.Store, func() contents { return settings("paper: p.tex", "p.tex", `\input{a}`, "a.tex", blanks(16)[9:]) }},
		{"lock versions", "lock-invalid", "100 versions", zip.Store, func() contents {
			return settings("environment: r.txt", "r.txt", numbered(101, "a==1.%[1]d; python_version == '3.%[1]d'\n"))
		}},
		{"attestation", "limit-exceeded", "64 MiB", zip.Store, file("attestations/a", func() string { return blanks(64) })},
		{"listing of few files", "limit-exceeded", "far larger", zip.Deflate, file("SHA256SUMS", func() string { return blanks(17) })},
		{"runs in a manifest", "schema-invalid", "/runs/0", zip.Store, func() contents { return contents{"manifest.json": manifestWithRuns(t, "0")} }},
		{"nesting in a manifest's runs", "limit-exceeded", "201 deep", zip.Store, func() contents { return contents{"manifest.json": manifestWithRuns(t, nested(199))} }},
		{"lock includes", "lock-invalid", "100", zip.Store, func() contents {
			files := settings("environment: r0.txt")
			for i := range 102 {
				files[fmt.Sprintf("src/r%d.txt", i)] = fmt.Sprintf("-r r%d.txt\n", i+1)
			}
			return files
		}},
	}
}

// manifestWithRuns is that of the small vector, with one more entry among its runs.
func manifestWithRuns(t *testing.T, entry string) string {
	return strings.Replace(vectorContents(t, "small")["manifest.json"], "\"runs\": [\n", "\"runs\": [\n"+entry+",\n", 1)
}

// eventOfLength is the start of a TensorBoard event that says that it is so long.
func eventOfLength(n uint64) string {
	length := encoding.LittleEndian.AppendUint64(nil, n)
	sum := bits.RotateLeft32(crc32.Checksum(length, crc32.MakeTable(crc32.Castagnoli)), -15) + 0xa282ead8
	return string(encoding.LittleEndian.AppendUint32(length, sum)) + "rest"
}

// aliasBomb is nine lines of YAML that stand for a hundred million values.
func aliasBomb() string {
	text := "k0: &k0 0\n"
	for i := range 8 {
		text += fmt.Sprintf("k%d: &k%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*k%d, ", i), 10))
	}
	return text
}

func (c limitCase) run(t *testing.T) {
	dir, files := t.TempDir(), vectorContents(t, "small")
	maps.Copy(files, c.files())
	files.seal(t, filepath.Join(dir, "a.zip"), c.method)
	var r result.Result
	exit := answerOf(t, dir, &r, capped("verify", "a.zip")...)
	if exit != 1 || !slices.ContainsFunc(r.Findings, func(f finding.Finding) bool { return f.Code == c.code && strings.Contains(f.Message, c.words) }) {
		t.Errorf("exit code %d, want %s and %q: %.300v", exit, c.code, c.words, r.Findings[:min(len(r.Findings), 4)])
	}
}

func TestLimits(t *testing.T) {
	testenv.Integration(t)
	t.Parallel()
	for _, c := range limitCases(t) {
		t.Run(c.name, c.run)
	}
}

func TestLimitsOfLargeFiles(t *testing.T) {
	testenv.Integration(t)
	t.Parallel()
	for _, c := range []limitCase{
		{"250 MiB of zeros", "limit-exceeded", "8 MiB whole", zip.Deflate, func() contents { return contents{"manifest.json": zeros(125 << 20)} }},
		{"file read whole", "limit-exceeded", "256 MiB", zip.Store, func() contents { return contents{"manifest.json": blanks(256)} }},
		{"JSON record", "metrics-invalid", "256 MiB", zip.Store, func() contents {
			return settings("runs: {glob: m.json}\nreports: {t: {table: {metric: a}, outputs: t.csv}}", "m.json", `{"a": 1`+blanks(256)+"}")
		}},
		{"lock", "lock-invalid", "64 MiB", zip.Store, func() contents { return settings("environment: r.txt", "r.txt", blanks(64)) }},
	} {
		t.Run(c.name, c.run)
	}
}

// Each case adds a field to the proof of a commit.
func TestLimitsOfAProof(t *testing.T) {
	testenv.Integration(t)
	t.Parallel()
	files := vectorContents(t, "found")
	proofs := slices.DeleteFunc(slices.Collect(maps.Keys(files)), func(name string) bool { return !strings.HasPrefix(name, "provenance/commits/") })
	for words, more := range map[string]string{
		"201 deep":       `"links": ` + nested(200),
		"5000000":        `"links": ` + zeros(5_000_000),
		"is not a path":  `"links": {"` + strings.Repeat("a", 4097) + `": "b"}`,
		"1000000 folder": `"links": {` + numbered(501, `"%d`+strings.Repeat("/a", 2000)+`": "b", `) + `"z": "b"}`,
	} {
		changed, dir := maps.Clone(files), t.TempDir()
		changed[proofs[0]] = strings.TrimSuffix(files[proofs[0]], "}\n") + "," + more + "}"
		changed.seal(t, filepath.Join(dir, "a.zip"), zip.Store)
		var r result.Result
		if exit := answerOf(t, dir, &r, capped("verify", "a.zip")...); exit != 1 || !strings.Contains(fmt.Sprint(r.Findings), words) {
			t.Errorf("exit code %d, and no word of %q: %.300v", exit, words, r.Findings)
		}
	}
}

func TestLimitsOfFilesBesideAnArtifact(t *testing.T) {
	testenv.Integration(t)
	t.Parallel()
	small, _ := filepath.Abs(filepath.Join(vectorsDir, "valid/small.zip"))
	for _, c := range []struct {
		file, text, words string
		size              int64
		args              []string
	}{
		{"r.json", "", "1 MiB", 1<<20 + 1, []string{"verify", small, "--receipt", "r.json"}},
		{"r.json", nested(201), "201 deep", 402, []string{"verify", small, "--receipt", "r.json"}},
		{"b.json", nested(201), "201 deep", 402, []string{"check", "--baseline", "b.json"}},
		{"b.json", zeros(5_000_000), "5000001 values", 10_000_001, []string{"check", "--baseline", "b.json"}},
		{"artifact.snapshot.json", zeros(5_000_000), "5000001 values", 10_000_001, []string{"check", "--from-snapshot"}},
		{"artifact.snapshot.json", "", "256 MiB", 256<<20 + 1, []string{"check", "--from-snapshot"}},
		{"artifact.snapshot.json", nested(201), "201 deep", 402, []string{"check", "--from-snapshot"}},
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "artifact.yaml"), nil, 0o666); err != nil {
			t.Fatal(err)
		}
		if path := filepath.Join(dir, c.file); os.WriteFile(path, []byte(c.text), 0o666) != nil || os.Truncate(path, c.size) != nil {
			t.Fatal("cannot write", path)
		}
		args := capped(c.args...)
		cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
		cmd.Dir, cmd.Env = dir, environment(dir)
		if out, _ := cmd.CombinedOutput(); !bytes.Contains(out, []byte(c.words)) {
			t.Errorf("%s: no word of %q in %.2000s", c.file, c.words, out)
		}
	}
}

// What compresses very well, and is only copied, is no bomb.
func TestDenseFilesThatAreNotParsed(t *testing.T) {
	testenv.Integration(t)
	t.Parallel()
	dir, files := t.TempDir(), vectorContents(t, "small")
	files["src/zeros.bin"] = blanks(128)
	files.seal(t, filepath.Join(dir, "a.zip"), zip.Deflate)
	var r result.Result
	if exit := answerOf(t, dir, &r, capped("unpack", "a.zip", "copy")...); exit != 0 {
		t.Errorf("exit code %d: %v", exit, r.Findings)
	}
}
