//go:build unix

package sandbox

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/artifact/artifact/internal/testenv"
)

func TestMain(m *testing.M) {
	Init()
	if script := os.Getenv("SANDBOX_TEST_SCRIPT"); script != "" { // a caller for a test to kill
		_, _ = Run(context.Background(), Policy{}, Command{Script: script, Root: os.Getenv("SANDBOX_TEST_ROOT"), Stdout: os.Stdout})
		return
	}
	os.Exit(m.Run())
}

// eachSetup runs a test under every combination of layers that confines, and
// under older versions of Landlock.
func eachSetup(t *testing.T, test func(*testing.T)) {
	type setup struct {
		without string
		abi     int
	}
	setups := map[string]setup{"all": {}}
	if runtime.GOOS == "linux" {
		for _, without := range []string{"landlock", "seccomp", "landlock,seccomp", "namespaces"} {
			setups["no "+without] = setup{without: without}
		}
		setups["no namespaces and Landlock 2"] = setup{"namespaces", 2}
		setups["Landlock 2"] = setup{abi: 2}
	}
	for name, s := range setups {
		t.Run(name, func(t *testing.T) {
			t.Setenv(withoutVariable, s.without)
			landlockCeiling = s.abi
			defer func() { landlockCeiling = 0 }()
			needSandbox(t)
			test(t)
		})
	}
}

func needSandbox(t testing.TB) {
	if support := Probe(); !support.Confined {
		t.Skip(support.Why)
	}
}

// sh returns what a script prints, and logs its complaints.
func sh(t *testing.T, p Policy, script string) string {
	t.Helper()
	var out, complaints strings.Builder
	if _, err := Run(t.Context(), p, Command{Script: script, Root: t.TempDir(), Stdout: &out, Stderr: &complaints}); err != nil {
		t.Fatal(err)
	}
	t.Log(&complaints)
	return out.String()
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOutcome(t *testing.T) {
	for _, off := range []bool{true, false} {
		var layers []string
		if !off {
			needSandbox(t)
			layers = Probe().Layers
		}
		for script, want := range map[string]int{"test -e here": 0, "exit 7": 7, "kill -TERM $$": 143, "-absent": 127} {
			root := testenv.Write(t, t.TempDir(), map[string]string{"a b/here": ""})
			got, err := Run(t.Context(), Policy{Off: off}, Command{Script: script, Root: root, Dir: "a b"})
			if err != nil || got.Code != want || got.TimedOut || !slices.Equal(got.Layers, layers) {
				t.Errorf("%s: got %+v, %v", script, got, err)
			}
		}
	}
}

func TestBadFolders(t *testing.T) {
	root := testenv.Write(t, t.TempDir(), map[string]string{"file": ""})
	link(t, t.TempDir(), filepath.Join(root, "out"))
	for _, c := range []Command{{}, {Root: root, Dir: ".."}, {Root: root, Dir: "out"}, {Root: root, Dir: "absent"}, {Root: root, Dir: "file"}} {
		if _, err := Run(t.Context(), Policy{Off: true}, c); err == nil {
			t.Errorf("%+v ran", c)
		}
	}
}

func TestRefusesWhatItCannotEnforce(t *testing.T) {
	for without, p := range map[string]Policy{
		"namespaces,landlock,seccomp,sandbox-exec": {},
		"namespaces,landlock,sandbox-exec":         {},
		"namespaces,seccomp,sandbox-exec":          {},
		"namespaces,sandbox-exec":                  {Loopback: true},
	} {
		t.Setenv(withoutVariable, without)
		root := t.TempDir()
		_, err := Run(t.Context(), p, Command{Script: "touch ran", Root: root})
		if left, _ := os.ReadDir(root); !errors.Is(err, ErrUnavailable) || len(left) > 0 {
			t.Errorf("without %s: %v, %v", without, err, left)
		}
		if slices.ContainsFunc(Probe().Layers, func(l string) bool { return strings.Contains(without, l) }) {
			t.Errorf("without %s: %+v", without, Probe())
		}
		expect(t, sh(t, Policy{Off: true}, "echo $TZ"), "UTC\n")
	}
}

func TestEnvironment(t *testing.T) {
	t.Setenv("API_TOKEN", "secret")
	t.Setenv("TZ", "Asia/Tokyo")
	t.Setenv("PYTHONPATH", "/home/me/project:/apps/lib/site-packages")
	t.Setenv("PATH", ".:/usr/bin::/bin")
	t.Setenv("HOME", t.TempDir())
	got := strings.Fields(sh(t, Policy{Off: true}, `echo "$API_TOKEN,$TZ,$PYTHONHASHSEED,$PYTHONPATH,$PATH" $HOME $TMPDIR; ls -A . $HOME $TMPDIR | grep -v :`))
	if len(got) != 3 || got[0] != ",UTC,0,/apps/lib/site-packages,/usr/bin:/bin" || isDir(got[1]) || isDir(got[2]) {
		t.Errorf("got %q", got)
	}
}

// strays leaves processes that detach themselves in the usual ways. Each holds
// the FIFO "alive" open, so its reader sees the end only when all are gone.
func strays(t *testing.T) (root, script string, gone func()) {
	root = t.TempDir()
	if err := syscall.Mkfifo(filepath.Join(root, "alive"), 0o600); err != nil {
		t.Fatal(err)
	}
	done := make(chan struct{})
	go func() {
		_, _ = os.ReadFile(filepath.Join(root, "alive"))
		close(done)
	}()
	script = `exec 3>alive; trap '' TERM HUP; (sleep 100 &) & `
	if runtime.GOOS == "linux" {
		script += `setsid sh -c 'setsid sleep 100 &'; `
	}
	return root, script + "echo started; ", func() {
		select {
		case <-done:
		case <-time.After(time.Minute):
			t.Error("a process outlived the command")
		}
	}
}

type onWrite func()

func (f onWrite) Write(p []byte) (int, error) { f(); return len(p), nil }

func TestChildrenDie(t *testing.T) {
	test := func(t *testing.T, p Policy) {
		root, script, gone := strays(t)
		if got, err := Run(t.Context(), p, Command{Script: script, Root: root, Stdout: io.Discard}); err != nil || got.Code != 0 {
			t.Errorf("at the end: %+v, %v", got, err)
		}
		gone()
		root, script, gone = strays(t)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		if got, err := Run(ctx, p, Command{Script: script + "sleep 100", Root: root, Stdout: onWrite(cancel)}); err != nil || got.Code != killed || got.TimedOut {
			t.Errorf("on cancelling: %+v, %v", got, err)
		}
		gone()
		if got, err := Run(t.Context(), p, Command{Script: "sleep 100", Root: root, Timeout: 20 * time.Millisecond}); err != nil || !got.TimedOut {
			t.Errorf("at the timeout: %+v, %v", got, err)
		}
	}
	test(t, Policy{Off: true})
	eachSetup(t, func(t *testing.T) { test(t, Policy{}) })
}

func TestChildrenDieWithTheCaller(t *testing.T) {
	eachSetup(t, func(t *testing.T) {
		root, script, gone := strays(t)
		caller := exec.Command(os.Args[0])
		caller.Env = append(os.Environ(), "SANDBOX_TEST_SCRIPT="+script+"sleep 100", "SANDBOX_TEST_ROOT="+root, "TMPDIR="+t.TempDir())
		out, _ := caller.StdoutPipe()
		if err := caller.Start(); err != nil {
			t.Fatal(err)
		}
		line, _ := bufio.NewReader(out).ReadString('\n')
		expect(t, line, "started\n")
		_ = caller.Process.Kill()
		_ = caller.Wait()
		gone()
	})
}

func TestSeatbeltKeepsPathsOutOfTheProfile(t *testing.T) {
	const odd = `/a") (allow default) ("`
	argv := seatbelt(&plan{View: view{Read: []string{odd}, Write: []string{"/w"}}})
	profile := argv[len(argv)-2]
	if !slices.Contains(argv, "-DREAD0="+odd) || strings.Contains(profile, "allow default") || strings.Contains(profile, "remote ip") ||
		strings.Count(profile, "(") != strings.Count(profile, ")") {
		t.Errorf("got %q", argv)
	}
}

func BenchmarkLaunch(b *testing.B) {
	for name, without := range map[string]string{"all": "", "no namespaces": "namespaces", "off": ""} {
		b.Run(name, func(b *testing.B) {
			b.Setenv(withoutVariable, without)
			needSandbox(b)
			c := Command{Script: ":", Root: b.TempDir()}
			before := cpuTime()
			for b.Loop() {
				if _, err := Run(b.Context(), Policy{Off: name == "off"}, c); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(cpuTime()-before)/1e6/float64(b.N), "cpu-ms/op")
		})
	}
}

func cpuTime() (nanoseconds int64) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		_ = syscall.Getrusage(who, &usage)
		nanoseconds += usage.Utime.Nano() + usage.Stime.Nano()
	}
	return nanoseconds
}
