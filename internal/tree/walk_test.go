//go:build unix

package tree

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/artifact/artifact/internal/testenv"
)

func TestWalk(t *testing.T) {
	dir := testenv.Write(t, t.TempDir(), map[string]string{"a/b": "12", "a.b": "", "a0": "", "skip/x": "", "only/skip": ""})
	link := filepath.Join(t.TempDir(), "link")
	testenv.OK(errors.Join(os.Chmod(dir+"/a0", 0o755), os.Symlink("a", dir+"/link"), os.Symlink(dir, link),
		os.Mkdir(dir+"/e", 0o755), os.Mkdir(dir+"/e.x", 0o755), unix.Mkfifo(dir+"/pipe", 0o644)))
	w := testenv.Must(Walk(link, "p", func(path string, dir bool) bool { return path == "p/skip" && dir || path == "p/only/skip" }))
	var got string
	for _, f := range w.Files {
		got += fmt.Sprintln(f.Path, f.Size, f.Executable, f.Disk[len(link):])
	}
	got += fmt.Sprint(w.Links, w.EmptyDirs, w.Other)
	if want := "p/a.b 0 false /a.b\np/a/b 2 false /a/b\np/a0 0 true /a0\n[{p/link a}] [p/e p/e.x] [p/pipe]"; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}

	if f := testenv.Must(Stat(dir+"/link/b", "n")); f.Size != 2 || f.Path != "n" {
		t.Errorf("through a link: %v", f)
	}
	for _, name := range []string{"pipe", "a", "none"} {
		if _, err := Stat(dir+"/"+name, name); codeOf(err) != "file-unreadable" || errors.Is(err, fs.ErrNotExist) != (name == "none") {
			t.Errorf("Stat(%s): %v", name, err)
		}
	}
	if _, err := Walk(dir+"/pipe", "", nil); err == nil {
		t.Error("walked a pipe")
	}
	if _, err := Hash(t.Context(), []File{{Disk: dir + "/pipe"}}, Options{}); err == nil {
		t.Error("hashed a pipe")
	}
}

func TestWalkOfAWideFolder(t *testing.T) {
	files := map[string]string{}
	for i := range statBatch + 5 {
		files[fmt.Sprint(i)] = ""
	}
	var got []string
	for _, f := range testenv.Must(Walk(testenv.Write(t, t.TempDir(), files), ".", nil)).Files {
		got = append(got, f.Path)
	}
	if !slices.IsSorted(got) || len(slices.Compact(got)) != len(files) {
		t.Errorf("got %d files, sorted: %v", len(got), slices.IsSorted(got))
	}
}
