//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/testenv"
)

// recordingProject returns a way to run commands in a new project with one untracked source file.
func recordingProject(t *testing.T) (dir string, command func(argv ...string) *exec.Cmd) {
	t.Helper()
	dir, home := t.TempDir(), t.TempDir()
	command = func(argv ...string) *exec.Cmd {
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Dir, cmd.Env = dir, environment(home)
		return cmd
	}
	const setUp = "git init -q; git commit -q --allow-empty -m start; mkdir model outputs; echo 'lr: 1' >model/config.yaml; touch artifact.yaml"
	if out, err := command("sh", "-ec", setUp).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return dir, command
}

// copyingRun is a run that leaves an untracked file of a source type.
func copyingRun(seed int) []string {
	out := fmt.Sprint("outputs/", seed)
	return []string{binary, "run", "--seed", fmt.Sprint(seed), "--out", out, "--", "cp", "-R", "model", out}
}

func recordedRuns(t *testing.T, command func(...string) *exec.Cmd) (runs []manifest.Run) {
	t.Helper()
	out, err := command(binary, "ls", "--format", "json").Output()
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(out, &runs); err != nil {
		t.Fatal(err)
	}
	return runs
}

func TestRecordManyAtOnce(t *testing.T) {
	launches := testenv.Size(20, 200)
	_, command := recordingProject(t)
	var group errgroup.Group
	for i := range launches {
		group.Go(func() error {
			out, err := command(copyingRun(i)...).CombinedOutput()
			if err != nil || strings.Contains(string(out), "not recorded") {
				return fmt.Errorf("%w: %s", err, out)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	runs := recordedRuns(t, command)
	if len(runs) != launches {
		t.Fatalf("%d records of %d launches", len(runs), launches)
	}
	for _, r := range runs {
		if !r.Counted || r.Path != "outputs/"+r.Seeds[0] || r.Inputs.Commit != runs[0].Inputs.Commit {
			t.Fatalf("got %+v beside %+v", r, runs[0])
		}
	}
}

// Each launch is killed a little later than the one before, until several have ended by themselves.
func TestRecordKilledAtAnyPoint(t *testing.T) {
	dir, command := recordingProject(t)
	ended := 0
	for i, delay := 0, time.Millisecond; ended < 2; i, delay = i+1, delay+delay/8+time.Millisecond/2 {
		cmd := command(copyingRun(i)...)
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		time.Sleep(delay)
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // it may have ended
		if cmd.Wait() == nil {
			ended++
		}
	}
	runs := recordedRuns(t, command)
	for _, r := range runs {
		if r.Status == manifest.Finished && r.Inputs.Config.From != r.Path+"/config.yaml" || r.Inputs.Commit != runs[0].Inputs.Commit {
			t.Errorf("got %+v beside %+v", r, runs[0])
		}
	}
	folders, _ := os.ReadDir(filepath.Join(dir, ".artifact/runs"))
	if len(runs) < ended || len(folders) != len(runs) {
		t.Errorf("%d runs in %d folders, after %d launches ended", len(runs), len(folders), ended)
	}
}

func TestRecordInReadOnlyProject(t *testing.T) {
	dir, command := recordingProject(t)
	cmd := command(binary, "run", "--", "sh", "-c", "echo alive")
	if os.Getuid() == 0 { // who may write anywhere
		copied := filepath.Join(dir, "artifact")
		if err := command("sh", "-ec", `cp "$0" "$1"; chmod 755 ..`, binary, copied).Run(); err != nil {
			t.Fatal(err)
		}
		cmd.Path, cmd.SysProcAttr = copied, &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	}
	if err := os.Chmod(dir, 0o555); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.Chmod(dir, 0o755) })
	out, err := cmd.CombinedOutput()
	if err != nil || !strings.Contains(string(out), "alive") || !strings.Contains(string(out), "this run is not recorded") {
		t.Fatalf("%v\n%s", err, out)
	}
}
