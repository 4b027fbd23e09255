package main

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/artifact/artifact/internal/config"
	"github.com/artifact/artifact/internal/result"
	"github.com/artifact/artifact/internal/testenv"
	"github.com/artifact/artifact/internal/tree"
	"github.com/artifact/artifact/schemas"
)

type testKey struct{}

var scriptCommands = map[string]func(ts *testscript.TestScript, neg bool, args []string){
	"status":  status,
	"json":    jsonValue,
	"finding": hasFinding,
	"replace": replace,
	"append":  appendLine,
	"capture": capture,
	"resum":   resum,
	"fixture": fixture,
	"need":    need,
}

// status CODE PROGRAM ARG... runs a program and asserts its exit code. A panic is never a success.
func status(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		exit, ok := errors.AsType[*exec.ExitError](err)
		if !ok {
			ts.Fatalf("%v", err)
		}
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] || strings.Contains(ts.ReadFile("stderr"), "\ngoroutine ") {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// json KEY.PATH REGEXP asserts that the whole of a value in the last output matches. A last key of # gives a length.
func jsonValue(ts *testscript.TestScript, neg bool, args []string) {
	whole, err := config.ParseJSON([]byte(ts.ReadFile("stdout")))
	ts.Check(err)
	key, length := strings.CutSuffix(args[0], "#")
	value, ok := config.Get(whole, strings.TrimSuffix(key, "."))
	if list, isList := value.([]any); length && isList {
		value = len(list)
	}
	if matches := ok && regexp.MustCompile("^(?:"+args[1]+")$").MatchString(config.Text(value)); matches == neg {
		ts.Fatalf("%s is %s (present: %v)", args[0], config.Text(value), ok)
	}
}

// finding CODE [REGEXP] asserts that the last output is a valid result with a
// finding of that code, and a remedy, whose "severity path:line: message" matches.
func hasFinding(ts *testscript.TestScript, neg bool, args []string) {
	out := []byte(ts.ReadFile("stdout"))
	ts.Check(schemas.Validate("result", out))
	var r result.Result
	ts.Check(json.Unmarshal(out, &r))
	pattern, found := regexp.MustCompile(strings.Join(args[1:], " ")), false
	for _, f := range r.Findings {
		if f.Remedy == "" {
			ts.Fatalf("finding %s has no remedy", f.Code)
		}
		for _, path := range append([]string{f.Path}, f.Paths...) {
			if f.Line > 0 {
				path += ":" + strconv.Itoa(f.Line)
			}
			found = found || f.Code == args[0] && pattern.MatchString(string(f.Severity)+" "+path+": "+f.Message)
		}
	}
	if found == neg {
		ts.Fatalf("finding %v: found is %v", args, found)
	}
}

// replace FILE OLD NEW edits a file, which must hold OLD. \n stands for a line end.
func replace(ts *testscript.TestScript, _ bool, args []string) {
	text, old := ts.ReadFile(args[0]), unescape(args[1])
	if !strings.Contains(text, old) {
		ts.Fatalf("%s does not hold %q", args[0], old)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Replace(text, old, unescape(args[2]), 1)), 0o644))
}

func unescape(s string) string { return strings.ReplaceAll(s, `\n`, "\n") }

// append FILE LINE adds a line to a file, which need not exist.
func appendLine(ts *testscript.TestScript, _ bool, args []string) {
	path := ts.MkAbs(args[0])
	before, _ := os.ReadFile(path)
	ts.Check(os.MkdirAll(filepath.Dir(path), 0o755))
	ts.Check(os.WriteFile(path, append(before, unescape(args[1])+"\n"...), 0o644))
}

// capture NAME REGEXP sets a variable to the first group of a match in the last output.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	m := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if m == nil {
		ts.Fatalf("no match for %s", args[1])
	}
	ts.Setenv(args[0], m[1])
}

// resum DIR writes SHA256SUMS again, as a forger would.
func resum(ts *testscript.TestScript, _ bool, args []string) {
	dir := ts.MkAbs(args[0])
	var listing tree.Listing
	ts.Check(fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() && name != "SHA256SUMS" && !strings.HasPrefix(name, "attestations/") {
			listing = append(listing, tree.Entry{Path: name, Digest: tree.Sum([]byte(ts.ReadFile(filepath.Join(dir, name))))})
		}
		return err
	}))
	listing.Sort()
	ts.Check(os.WriteFile(filepath.Join(dir, "SHA256SUMS"), listing.Bytes(), 0o644))
}

// fixture NAME DIR makes the project of testdata/fixture/NAME.txtar, whose comment is a shell script, and enters it.
func fixture(ts *testscript.TestScript, _ bool, args []string) {
	archive, err := txtar.ParseFile(filepath.Join(ts.Getenv("MODULE"), "cmd/artifact/testdata/fixture", args[0]+".txtar"))
	ts.Check(err)
	ts.Check(txtar.Write(archive, ts.MkAbs(args[1])))
	ts.Check(ts.Chdir(args[1]))
	ts.Check(ts.Exec("sh", "-euc", string(archive.Comment)))
}

// need WHAT... skips the script unless it can have: samples (sets $SAMPLES), slurm, s3, or a program to put on PATH.
func need(ts *testscript.TestScript, _ bool, args []string) {
	t := ts.Value(testKey{}).(testing.TB)
	services := map[string]func(testing.TB) []string{"slurm": func(t testing.TB) []string { return testenv.Slurm(t) }, "s3": testenv.S3}
	for _, what := range args {
		switch {
		case what == "samples":
			ts.Setenv("SAMPLES", testenv.Samples(t))
		case services[what] != nil:
			for _, entry := range services[what](t) {
				name, value, _ := strings.Cut(entry, "=")
				if name == "PATH" {
					value = filepath.SplitList(value)[0] + string(os.PathListSeparator) + ts.Getenv("PATH")
				}
				ts.Setenv(name, value)
			}
		default:
			dir, tools := filepath.Dir(testenv.Program(t, what)), os.Getenv("ARTIFACT_TOOLS")
			if !slices.Contains(filepath.SplitList(ts.Getenv("PATH")), dir) || tools != "" && strings.HasPrefix(dir, tools) {
				ts.Setenv("PATH", dir+string(os.PathListSeparator)+ts.Getenv("PATH"))
			}
		}
	}
}
