//go:build linux || darwin

package wrap

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// patience bounds waits for things that take milliseconds, so that a hang fails.
const patience = time.Minute

// TestMain lets the test binary be the wrapper. It works in its current folder,
// where it leaves the files log and outcome.
func TestMain(m *testing.M) {
	if os.Getenv("BE_WRAPPER") == "" {
		os.Exit(m.Run())
	}
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // as a main function would
	var log io.Writer
	log, _ = os.Create("log")
	if os.Getenv("BE_WRAPPER") == "full disk" {
		log = writerFunc(func([]byte) (int, error) { return 0, syscall.ENOSPC })
	}
	p, err := Start(Command{Argv: os.Args[1:], Log: log})
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		NotStarted(err).Exit()
	}
	o := p.Wait()
	text, _ := json.Marshal(map[string]any{"Signal": o.Signal, "Wall": o.Wall, "PeakMemory": o.PeakMemory, "Problem": fmt.Sprint(o.LogErr)})
	_ = os.WriteFile("outcome", text, 0o644)
	o.Exit()
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

// A job is a shell script, run in a folder and a session of its own, in which
// the command wrap is the wrapper.
type job struct {
	*testing.T
	cmd *exec.Cmd
	mu  sync.Mutex
	out bytes.Buffer
}

func newJob(t *testing.T, script string) *job {
	t.Parallel()
	self, _ := os.Executable()
	j := &job{T: t, cmd: exec.Command("sh", "-c", script)}
	j.cmd.Dir = t.TempDir()
	if err := os.Symlink(self, filepath.Join(j.cmd.Dir, "wrap")); err != nil {
		t.Fatal(err)
	}
	j.cmd.Env = append(os.Environ(), "BE_WRAPPER=1", "PATH="+j.cmd.Dir+":"+os.Getenv("PATH"), "GOCOVERDIR="+t.TempDir())
	j.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	j.cmd.Stdout, j.cmd.Stderr = j, j
	return j
}

func (j *job) Write(p []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.out.Write(p)
}

func (j *job) output() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.out.String()
}

func (j *job) start() *job {
	if err := j.cmd.Start(); err != nil {
		j.Fatal(err)
	}
	kill := func() { _ = syscall.Kill(-j.cmd.Process.Pid, syscall.SIGKILL) }
	timer := time.AfterFunc(patience, kill)
	j.Cleanup(func() {
		if timer.Stop(); j.cmd.ProcessState == nil {
			kill()
			_ = j.cmd.Wait()
		}
	})
	return j
}

// end waits for the script, and returns how it ended.
func (j *job) end() string {
	_ = j.cmd.Wait()
	return j.cmd.ProcessState.String()
}

func (j *job) until(what string, holds func() bool) {
	j.Helper()
	for start := time.Now(); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > patience {
			j.Fatalf("never saw %q; the output is %q", what, j.output())
		}
	}
}

func (j *job) expect(text string) {
	j.Helper()
	j.until(text, func() bool { return strings.Contains(j.output(), text) })
}

func (j *job) file(name string) string {
	text, _ := os.ReadFile(filepath.Join(j.cmd.Dir, name))
	return string(text)
}

func (j *job) equal(what, got, want string) {
	j.Helper()
	if got != want {
		j.Errorf("%s is %.300q, want %.300q", what, got, want)
	}
}

func TestPassesThrough(t *testing.T) {
	for name, c := range map[string]struct{ script, want string }{
		"streams stay apart":      {`echo in | wrap sh -c 'cat; echo err >&2' >o 2>e; cat o; echo -; cat e; sort log`, "in\n-\nerr\nerr\nin\n"},
		"one stream keeps order":  {`wrap sh -c 'for i in 1 2 3; do printf o; printf e >&2; done'; cat log`, "oeoeoeoeoeoe"},
		"much output":             {`seq 500000 >want; wrap cat want | (sleep 0.5; cmp - want) && cmp log want && echo same`, "same\n"},
		"exit code":               {`wrap sh -c 'exit 42'; echo $?`, "42\n"},
		"killed by SIGUSR1":       {`wrap sh -c 'kill -USR1 $$'; grep -c SIGUSR1 outcome`, "1\n"},
		"not found":               {`wrap no-such-program 2>e; echo $?; wrap ./nor-this 2>e; echo $?`, "127\n127\n"},
		"not executable":          {`touch plain; wrap plain 2>e; echo $?; wrap ./plain 2>e; echo $?; wrap / 2>e; echo $?`, "126\n126\n126\n"},
		"script with no #!":       {`echo 'echo "$1"' >s; chmod +x s; PATH=.:$PATH wrap s hello`, "hello\n"},
		"foreign binary":          {`printf 'x\0' >s; chmod +x s; wrap ./s 2>e; echo $?`, "126\n"},
		"extra descriptors":       {`wrap sh -c 'echo three >&3; echo nine >&9' 3>a 9>b; cat a b`, "three\nnine\n"},
		"no descriptor leaks":     {`ls /dev/fd >a; wrap ls /dev/fd >b; cmp a b && echo same`, "same\n"},
		"closed pipe":             {`(wrap yes; echo $? >code) | head -1; cat code`, "y\n141\n"},
		"closed stdout":           {`wrap echo kept >&-; echo $?; cat log`, "0\nkept\n"},
		"unwritable stdout":       {`wrap seq 100000 1</dev/null; echo $?; tail -1 log`, "0\n100000\n"},
		"full disk":               {`BE_WRAPPER='full disk' wrap seq 100000 | tail -1; grep -c 'no space' outcome`, "100000\n1\n"},
		"nohup":                   {`nohup wrap sh -c 'kill -HUP $$ $PPID; sleep 0.3; echo alive'`, "alive\n"},
		"background of a script":  {`wrap sh -c 'kill -INT $$ $PPID; sleep 0.3; echo alive' & wait`, "alive\n"},
		"background child":        {`mkfifo go; wrap sh -c '(read x <go; echo late) & echo early'; echo back; echo >go`, "early\nback\nlate\n"},
		"chatty background child": {`(wrap sh -c 'yes & echo $! >pid' 2>e; kill $(cat pid); echo back >&2) | cat >/dev/null`, "back\n"},
		"wrapper killed":          {`mkfifo go; (wrap sh -c 'kill -9 $PPID; read x <go; seq 100000' &) | (echo >go; tail -1); test -e outcome || echo unfinished`, "100000\nunfinished\n"},
	} {
		t.Run(name, func(t *testing.T) {
			j := newJob(t, c.script).start()
			j.end()
			j.equal("the output", j.output(), c.want)
		})
	}
}

func TestMeasures(t *testing.T) {
	j := newJob(t, `wrap python3 -c 'b"x" * (100 << 20)'`).start()
	j.end()
	var o Outcome
	if err := json.Unmarshal([]byte(j.file("outcome")), &o); err != nil || o.PeakMemory < 100<<20 || o.PeakMemory > 400<<20 || o.Wall <= 0 {
		t.Errorf("got %+v, %v", o, err)
	}
}

func TestDirAndEnv(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "tool"), []byte("#!/bin/sh\ntest -f tool && exit $CODE"), 0o755); err != nil {
		t.Fatal(err)
	}
	p, err := Start(Command{Argv: []string{"tool"}, Dir: dir, Env: []string{"PATH=.", "CODE=6", "CODE=7"}})
	if err != nil {
		t.Fatal(err)
	}
	if o := p.Wait(); o.Code != 7 {
		t.Errorf("got %+v", o)
	}
}

func TestBlockedLogNeverStalls(t *testing.T) {
	var log bytes.Buffer
	unblock := make(chan struct{})
	blocked := writerFunc(func(p []byte) (int, error) { <-unblock; return log.Write(p) })
	flood := func() *logQueue {
		q, chunk := newLogQueue(blocked), make([]byte, 1<<20)
		for range 2*maxBacklog>>20 + 2 {
			_, _ = q.Write(chunk)
		}
		return q
	}
	forever := flood()
	if err := forever.close(time.Millisecond); !errors.Is(err, errLogBlocked) {
		t.Errorf("a log that stays blocked gave %v", err)
	}
	select {
	case unblock <- struct{}{}:
	case <-forever.progress:
	}
	for range forever.progress {
	}
	slow := flood()
	close(unblock)
	if err := slow.close(patience); err == nil || !bytes.Contains(log.Bytes(), []byte("bytes of output are missing here]\n")) {
		t.Errorf("a slow log gave %v, and should mark the gap", err)
	}
}
