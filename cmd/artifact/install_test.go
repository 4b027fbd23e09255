package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/artifact/artifact/internal/testenv"
)

// installStep runs a script in dir, with env laid over the test's own, and returns its output.
func installStep(t *testing.T, dir, script string, env ...string) string {
	t.Helper()
	cmd := exec.Command("sh", "-euc", script)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// committedTree commits the working tree, less what git ignores, to a new repository, and returns its URL.
func committedTree(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "artifact")
	installStep(t, "../..", `git init -q --bare "$GIT_DIR"; export GIT_WORK_TREE=.; git add -A; git commit -qm release`,
		append(environment(t.TempDir()), "GIT_DIR="+dir)...)
	return "file://" + dir
}

// mainJob packs a study with the program in bin, away from the checkout, and verifies it.
func mainJob(t *testing.T, bin string) {
	study, err := txtar.ParseFile("testdata/fixture/study.txtar")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := txtar.Write(study, filepath.Join(dir, "study")); err != nil {
		t.Fatal(err)
	}
	script := "cd study\n" + string(study.Comment) + `"$BIN/artifact" pack -o ../paper.zip; cd ..; "$BIN/artifact" verify paper.zip --smoke --require R2 --format json`
	if out := installStep(t, dir, script, append(environment(t.TempDir()), "BIN="+bin)...); !strings.Contains(out, `"confirmed": "R2"`) {
		t.Errorf("R2 is not confirmed:\n%s", out)
	}
}

func TestInstallFromClone(t *testing.T) {
	testenv.Integration(t)
	bin := t.TempDir()
	installStep(t, t.TempDir(), `git clone -q "$URL" artifact; cd artifact; go install -trimpath ./cmd/artifact; cd ..; rm -rf artifact`,
		"URL="+committedTree(t), "GOBIN="+bin, "CGO_ENABLED=0", "GOPROXY=off")
	mainJob(t, bin)
}

func TestReleaseFiles(t *testing.T) {
	goreleaser := testenv.Program(t, "goreleaser")
	installStep(t, t.TempDir(), `git clone -q "$URL" .; "$GORELEASER" check`, "URL="+committedTree(t), "GORELEASER="+goreleaser)
	dir := t.TempDir()
	installStep(t, ".", `go run -tags manual . manual "$DIR"; bash -n "$DIR/completions/artifact.bash"`, "DIR="+dir, "CGO_ENABLED=0")
	for _, cmd := range rootCommand(new(app)).Commands() {
		page, err := os.ReadFile(filepath.Join(dir, "man", "artifact-"+cmd.Name()+".1"))
		if cmd.IsAvailableCommand() && !strings.Contains(string(page), ".SH SYNOPSIS") {
			t.Errorf("%s has no man page: %v", cmd.Name(), err)
		}
	}
	if imports := installStep(t, ".", "go list -deps ."); strings.Contains(imports, "cobra/doc") {
		t.Error("the program that is shipped holds the generator of man pages")
	}
}
