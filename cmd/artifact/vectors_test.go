package main

import (
	"archive/zip"
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/result"
	"github.com/artifact/artifact/internal/testenv"
)

const vectorsDir = "../../testdata/vectors"

// A vector is an entry of expected.json, which README.md beside it describes.
type vector struct {
	Args                                    []string
	Project, Code, ID, Supported, Confirmed string
	Runs                                    map[string]string
}

func readVectors(t *testing.T) (vectors []vector) {
	data, err := os.ReadFile(filepath.Join(vectorsDir, "expected.json"))
	if err != nil || json.Unmarshal(data, &vectors) != nil || len(vectors) == 0 {
		t.Fatalf("no vectors: %v", err)
	}
	return vectors
}

// answerOf runs a command in dir, reads the JSON that it prints, and returns its exit code.
func answerOf(t *testing.T, dir string, into any, args ...string) int {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, environment(t.TempDir()), &stderr
	out, err := cmd.Output()
	if json.Unmarshal(out, into) != nil {
		t.Fatalf("%v printed %.500s\n%.2000s", err, out, stderr.String())
	}
	return cmd.ProcessState.ExitCode()
}

func errorCodes(r *result.Result) (codes []string) {
	for _, f := range r.Findings {
		if f.Severity == finding.Error && !slices.Contains(codes, f.Code) {
			codes = append(codes, f.Code)
		}
	}
	return codes
}

func TestVectors(t *testing.T) {
	for _, v := range readVectors(t) {
		t.Run(cmp.Or(v.Project, v.Args[len(v.Args)-1]), func(t *testing.T) {
			t.Parallel()
			dir, list := vectorsDir, []string{binary, "ls", "--format=json"}
			if v.Project == "" {
				list = append(list, v.Args[1])
			} else {
				dir = t.TempDir()
				if archive, err := txtar.ParseFile(filepath.Join(vectorsDir, v.Project)); err != nil || txtar.Write(archive, dir) != nil {
					t.Fatalf("cannot write the project: %v", err)
				}
			}
			var r result.Result
			exit := answerOf(t, dir, &r, slices.Concat([]string{binary}, v.Args, []string{"--format=json"})...)
			if strings.Join(errorCodes(&r), " ") != v.Code || exit != min(len(v.Code), 1) {
				t.Fatalf("exit code %d, and the wanted error is %q: %v", exit, v.Code, r.Findings)
			}
			if v.Code == "" && (v.ID != "" && r.ID != v.ID || string(r.Level.Supported) != v.Supported || string(r.Level.Confirmed) != v.Confirmed) {
				t.Errorf("%s %+v, want %+v", r.ID, r.Level, v)
			}
			if v.Runs == nil {
				return
			}
			var runs []struct{ Attempt, ID string }
			answerOf(t, dir, &runs, list...)
			ids := map[string]string{}
			for _, run := range runs {
				ids[run.Attempt] = run.ID
			}
			if !maps.Equal(ids, v.Runs) {
				t.Errorf("RunIDs %v, want %v", ids, v.Runs)
			}
		})
	}
}

func TestVectorsFollowFromTheManual(t *testing.T) {
	t.Parallel()
	vectors := slices.DeleteFunc(readVectors(t), func(v vector) bool { return v.Runs == nil })
	if len(vectors) == 0 {
		t.Fatal("no vector has runs")
	}
	for _, v := range vectors {
		var got vector
		file := cmp.Or(v.Project, v.Args[len(v.Args)-1])
		if answerOf(t, vectorsDir, &got, "python3", "ids.py", file); got.ID != v.ID || !maps.Equal(got.Runs, v.Runs) {
			t.Errorf("%s: the script gives %s %v, want %s %v", file, got.ID, got.Runs, v.ID, v.Runs)
		}
		if v.Project == "" {
			if got = (vector{}); answerOf(t, vectorsDir, &got, "python3", "ids.py", withoutDerived(t, file)) != 0 || !maps.Equal(got.Runs, v.Runs) {
				t.Errorf("%s: without the derived files, the script gives %v", file, got.Runs)
			}
		}
	}
}

// withoutDerived copies a valid vector, less all that README.md says that the script does without.
func withoutDerived(t *testing.T, file string) string {
	files := vectorContents(t, strings.TrimSuffix(filepath.Base(file), ".zip"))
	var m manifest.Manifest
	testenv.OK(json.Unmarshal([]byte(files["manifest.json"]), &m))
	given := manifest.Facts{Layout: m.Layout, Redacted: m.Redacted}
	if m.Redacted {
		given.Sources = m.Sources
	}
	maps.DeleteFunc(files, func(name, _ string) bool {
		return name == manifest.LockFile || name == manifest.IndexFile || strings.HasPrefix(name, "configs/") || strings.HasPrefix(name, "provenance/") && !m.Redacted
	})
	files["manifest.json"], files["SHA256SUMS"] = string(testenv.Must(json.Marshal(given))), ""
	path := filepath.Join(t.TempDir(), "a.zip")
	files.seal(t, path, zip.Store)
	return path
}
