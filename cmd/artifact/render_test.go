package main

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/rogpeppe/go-internal/txtar"
	"go.yaml.in/yaml/v3"

	"github.com/artifact/artifact/internal/testenv"
)

func repositoryFile(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("../..", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// ciRecipe returns the block of docs/ci.md in a language that follows a heading.
func ciRecipe(t *testing.T, heading, language string) string {
	t.Helper()
	return regexp.MustCompile("(?s)" + heading + "\n.*?```" + language + "\n(.*?)```").FindStringSubmatch(repositoryFile(t, "docs/ci.md"))[1]
}

func decodeRecipe[T any](t *testing.T, source string) (value T) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(source), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

type compositeAction struct {
	Inputs map[string]any
	Runs   struct{ Steps []map[string]any }
}

func TestRecipesPassActionlint(t *testing.T) {
	actionlint := testenv.Program(t, "actionlint")
	// actionlint reads only an action's interface, so its steps are also given as a workflow.
	action := decodeRecipe[compositeAction](t, repositoryFile(t, "action.yml"))
	steps, err := yaml.Marshal(map[string]any{
		"on":   map[string]any{"workflow_dispatch": map[string]any{"inputs": action.Inputs}},
		"jobs": map[string]any{"action": map[string]any{"runs-on": "ubuntu-latest", "steps": action.Runs.Steps}},
	})
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(actionlint)
	cmd.Dir = testenv.Write(t, t.TempDir(), map[string]string{
		".git/HEAD": "", "action.yml": repositoryFile(t, "action.yml"),
		".github/workflows/ci.yml":    repositoryFile(t, ".github/workflows/ci.yml"),
		".github/workflows/steps.yml": string(steps),
		".github/workflows/docs.yml":  strings.ReplaceAll(ciRecipe(t, "## GitHub Actions", "yaml"), "OWNER/artifact@COMMIT", "./"),
	})
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
	for _, step := range action.Runs.Steps {
		if script, _ := step["run"].(string); strings.Contains(script, "${{") {
			t.Errorf("an expression is spliced into a script: %s", script)
		}
	}
}

func TestRecipesRun(t *testing.T) {
	bash, home, dir := testenv.Program(t, "bash"), t.TempDir(), t.TempDir()
	run := func(want int, script string, env ...string) string {
		t.Helper()
		cmd := exec.Command(bash, "-eo", "pipefail", "-c", script)
		cmd.Dir, cmd.Env = dir, append(environment(home), env...)
		out, _ := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != want {
			t.Fatalf("%s\nexits with %d, not %d:\n%s", script, cmd.ProcessState.ExitCode(), want, out)
		}
		return string(out)
	}
	study := txtar.Parse([]byte(repositoryFile(t, "cmd/artifact/testdata/fixture/study.txtar")))
	if err := txtar.Write(study, dir); err != nil {
		t.Fatal(err)
	}
	run(0, string(study.Comment))

	hook := decodeRecipe[[]struct{ ID, Entry string }](t, repositoryFile(t, ".pre-commit-hooks.yaml"))[0]
	use := decodeRecipe[struct {
		Repos []struct {
			Hooks []struct {
				ID   string
				Args []string
			}
		}
	}](t, ciRecipe(t, "## pre-commit", "yaml")).Repos[0].Hooks[0]
	if run(0, hook.Entry+" "+strings.Join(use.Args, " ")); use.ID != hook.ID {
		t.Errorf("there is no hook %s", use.ID)
	}

	// From here on the logs are absent, as in a clone.
	run(0, ciRecipe(t, "# The CI gate", "sh")+"git add . && git commit -qm results && rm -r outputs")
	gitlab := decodeRecipe[map[string]struct{ Script []string }](t, ciRecipe(t, "## GitLab", "yaml"))
	run(0, strings.Join(gitlab["paper"].Script, "\n")+"\nrm artifact-junit.xml artifact-report.html")

	steps := decodeRecipe[compositeAction](t, repositoryFile(t, "action.yml")).Runs.Steps
	gate := steps[len(steps)-1]["run"].(string)
	runner := []string{
		"RUNNER_TEMP=" + home, "GITHUB_OUTPUT=" + home + "/output", "GITHUB_STEP_SUMMARY=" + home + "/summary",
		"GATE_DIRECTORY=.", "GATE_REQUIRE=R2", "GATE_ARGS=--format text\n--from-snapshot",
	}
	run(0, `mkdir ~/artifact-bin && ln -s "$(command -v artifact)" ~/artifact-bin/`)
	if out := run(0, gate, runner...); !strings.Contains(out, "identical, says the snapshot") {
		t.Errorf("the result hides what rests on the snapshot:\n%s", out)
	} else if !regexp.MustCompile(`(?s)^::stop-commands::[0-9a-f]{32}\n.*\n::[0-9a-f]{32}::\n$`).MatchString(out) {
		t.Errorf("the runner would obey commands in the result:\n%s", out)
	}
	run(0, `grep PASSED ~/summary && . ~/output && test -s "$results/result.sarif"`)
	run(2, gate, append(runner, "GATE_REQUIRE=R2; touch ran", "GATE_ARGS=$(touch ran)")...)
	run(0, "test ! -e ran && echo other,0.9,3 >>tables/main.csv")
	run(1, gate, runner...)
	run(0, "grep FAILED ~/summary")
}

func TestColourOnlyInATerminal(t *testing.T) {
	dir := testenv.Write(t, t.TempDir(), map[string]string{"artifact.yaml": "name: empty\n"})
	for setting, want := range map[string]bool{"TERM=xterm": true, "NO_COLOR=1": false, "TERM=dumb": false} {
		cmd := exec.Command(binary, "check")
		cmd.Dir, cmd.Env = dir, append(environment(t.TempDir()), setting)
		terminal, err := pty.Start(cmd)
		if err != nil {
			t.Fatal(err)
		}
		out, _ := io.ReadAll(terminal) // ends with an error when the program does
		_, _ = cmd.Wait(), terminal.Close()
		if !strings.Contains(string(out), "To reach") || regexp.MustCompile("\x1b\\[[0-9;]+m").Match(out) != want {
			t.Errorf("with %s: %q", setting, out)
		}
	}
}
