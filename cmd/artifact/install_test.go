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

// borrowModules makes a module cache of links into the real one, which so never learns of this module.
const borrowModules = `
for part in . cache/download; do
	mkdir -p "$GOMODCACHE/$part/github.com"
	for entry in "$REAL/$part"/* "$REAL/$part"/github.com/*; do
		case ${entry##*/} in
		cache | github.com | artifact) ;;
		*) ln -s "$entry" "$GOMODCACHE/${entry#"$REAL"/}" ;;
		esac
	done
done
`

// The commands are those of the manual. Git may read only local files, and Go only its cache.
func TestInstallFromGitURL(t *testing.T) {
	testenv.Integration(t)
	_, recipe, _ := strings.Cut(string(testenv.Must(os.ReadFile("../../docs/install.md"))), "```sh\nmodule=")
	recipe, _, _ = strings.Cut("module="+recipe, "```")
	url, bin, cache := committedTree(t), t.TempDir(), strings.TrimSpace(installStep(t, ".", "go env GOMODCACHE"))
	installStep(t, strings.TrimPrefix(url, "file://"), "git tag v0.9.0")
	installStep(t, t.TempDir(), borrowModules+strings.NewReplacer("file:///srv/git/artifact", url, "@REF", "@v0.9.0").Replace(recipe),
		"GOBIN="+bin, "REAL="+cache, "GOMODCACHE="+t.TempDir(), "GOFLAGS=-modcacherw "+os.Getenv("GOFLAGS"),
		"GOPROXY=file://"+cache+"/cache/download", "GOSUMDB=off", "GIT_ALLOW_PROTOCOL=file")
	if version := installStep(t, bin, "./artifact --version"); !strings.Contains(version, "v0.9.0") {
		t.Errorf("the program calls itself %q", version)
	}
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
