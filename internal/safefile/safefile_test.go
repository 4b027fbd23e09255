//go:build unix

package safefile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/artifact/artifact/internal/testenv"
)

// want checks the names in dir, with each temporary one written as TEMP.
func want(t *testing.T, dir, names string) {
	t.Helper()
	var got []string
	for _, e := range testenv.Must(os.ReadDir(dir)) {
		if got = append(got, e.Name()); IsTemp(e.Name()) {
			got[len(got)-1] = "TEMP"
		}
	}
	if strings.Join(got, " ") != names {
		t.Errorf("the folder holds %q, want %q", got, names)
	}
}

func TestFile(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "f")
	testenv.OK(Write(path, []byte("old"), 0o600))
	if mode := testenv.Must(os.Stat(path)).Mode(); mode != 0o600 {
		t.Errorf("mode %v", mode)
	}
	for _, text := range []string{"old", "new"} {
		f := testenv.Must(Create(path))
		testenv.Must(f.WriteString("new"))
		want(t, dir, "TEMP f")
		if text == "new" {
			testenv.OK(f.Commit())
		}
		f.Abort()
		if got := string(testenv.Must(os.ReadFile(path))); got != text {
			t.Errorf("got %q, want %q", got, text)
		}
		want(t, dir, "f")
	}
	testenv.OK(os.Symlink("f", dir+"/link"))
	for _, bad := range []string{dir, dir + "/link", dir + "/none/f"} {
		if err := Write(bad, nil, 0o644); err == nil || !strings.Contains(err.Error(), bad+":") {
			t.Errorf("Write(%s): %v", bad, err)
		}
	}
}

func TestDir(t *testing.T) {
	parent := t.TempDir()
	path := filepath.Join(parent, "d")
	holding := func(name string) *Dir {
		d := testenv.Must(CreateDir(path))
		testenv.Write(t, d.Path, map[string]string{name: ""})
		return d
	}
	holding("aborted").Abort()
	want(t, parent, "")
	testenv.OK(os.Mkdir(path, 0o755))
	testenv.OK(holding("first").Commit())
	if err := holding("second").Commit(); !errors.Is(err, fs.ErrExist) {
		t.Errorf("over a full folder: %v", err)
	}
	want(t, path, "first")
	testenv.OK(holding("third").Replace())
	want(t, path, "third")
	d := holding("fourth")
	testenv.OK(exchangeInSteps(d.Path, path))
	want(t, d.Path, "third")
	d.Abort()
	want(t, path, "fourth")
	want(t, parent, "d")

	testenv.OK(os.Remove(path + "/fourth"))
	t.Chdir(path)
	testenv.OK(holding("fifth").Commit())
	want(t, ".", "fifth")
}

func TestScratchRemovesReadOnlyFoldersAndFollowsNoLink(t *testing.T) {
	outside, temp := testenv.Write(t, t.TempDir(), map[string]string{"keep": ""}), t.TempDir()
	t.Setenv("TMPDIR", temp)
	dir, remove, err := Scratch("test")
	testenv.OK(err)
	testenv.Write(t, dir, map[string]string{"a/b/c": ""})
	testenv.OK(errors.Join(os.Symlink(outside, dir+"/a/link"), os.Chmod(dir+"/a/b", 0), os.Chmod(dir+"/a", 0o500), os.Chmod(dir, 0o500)))
	remove()
	want(t, temp, "")
	want(t, outside, "keep")
}

func TestSweepTellsTheLivingFromTheDead(t *testing.T) {
	if os.Getenv("SAFEFILE_HOLD") != "" {
		f := testenv.Must(Create(os.TempDir() + "/f"))
		testenv.Must(CreateDir(os.TempDir() + "/d"))
		_, _, err := Scratch("test")
		fmt.Println(err)
		testenv.Must(io.ReadAll(os.Stdin))
		f.Abort()
		return
	}
	dir := t.TempDir()
	child := exec.Command(testenv.Must(os.Executable()), "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "SAFEFILE_HOLD=1", "TMPDIR="+dir)
	defer testenv.Must(child.StdinPipe()).Close()
	out := testenv.Must(child.StdoutPipe())
	testenv.OK(child.Start())
	testenv.Must(bufio.NewReader(out).ReadString('\n'))
	sweep(dir)
	want(t, dir, "TEMP TEMP TEMP")
	testenv.OK(child.Process.Kill())
	_ = child.Wait()
	testenv.OK(Write(dir+"/next", nil, 0o644))
	want(t, dir, "next")
}

func TestSweepWaitsForOtherMachines(t *testing.T) {
	foreign := tempPrefix + strings.Repeat("0", 24)
	dir := testenv.Write(t, t.TempDir(), map[string]string{foreign: "", "artifact-scratch-notes": ""})
	sweep(dir)
	want(t, dir, "TEMP artifact-scratch-notes")
	for _, e := range testenv.Must(os.ReadDir(dir)) {
		testenv.OK(os.Chtimes(filepath.Join(dir, e.Name()), time.Time{}, time.Now().Add(-abandoned-time.Hour)))
	}
	sweep(dir)
	want(t, dir, "artifact-scratch-notes")
}

func TestFreeSpace(t *testing.T) {
	if free := testenv.Must(FreeSpace(t.TempDir())); free <= 0 {
		t.Errorf("%d bytes free", free)
	}
	if _, err := FreeSpace(t.TempDir() + "/none"); !errors.Is(err, fs.ErrNotExist) {
		t.Error(err)
	}
}
