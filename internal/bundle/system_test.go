//go:build linux

package bundle

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/artifact/artifact/internal/testenv"
	"github.com/artifact/artifact/internal/tree"
)

func run(t *testing.T, dir string, argv ...string) string {
	t.Helper()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "LC_ALL=C.UTF-8")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", argv, err, out)
	}
	return string(out)
}

func TestOtherProgramsReadAndRewriteTheZip(t *testing.T) {
	unzip, python := testenv.Program(t, "unzip"), testenv.Python(t)
	files := everyKind()
	src, out := testenv.Write(t, t.TempDir(), files), filepath.Join(t.TempDir(), "a.zip")
	testenv.OK(os.Chmod(filepath.Join(src, "src/f1"), 0o700))
	id := testenv.Must(packDir(t, src, out, tree.Options{}))
	testenv.OK(Attach(out, "receipt.json", []byte("{}")))
	for _, unpack := range [][]string{{python, "-m", "zipfile", "-e", out, "."}, {unzip, "-q", out}} {
		dir := t.TempDir()
		run(t, dir, unpack...)
		root := filepath.Join(dir, "artifact")
		run(t, root, "sha256sum", "--strict", "-c", sumsName)
		if sum := run(t, root, "sha256sum", sumsName); !strings.HasPrefix(sum, id.Encoded()) {
			t.Errorf("sha256sum gives %s for %s", sum, id)
		}
		if unpack[0] == unzip && !testenv.Must(tree.Stat(filepath.Join(root, "src/f1"), "")).Executable {
			t.Error("unzip lost the executable bit")
		}
		wantIntact(t, dir, id, files)
		again := filepath.Join(t.TempDir(), "again.zip")
		run(t, dir, python, "-m", "zipfile", "-c", again, "artifact")
		wantIntact(t, again, id, files)
	}
}

func TestZipsOfOtherPrograms(t *testing.T) {
	t.Setenv("ZIP_PROGRAM", testenv.Program(t, "zip"))
	files := with(smallFiles(), "data/noise", noise(3000))
	for _, script := range []string{
		`"$ZIP_PROGRAM" -qr "$0" .`, `"$ZIP_PROGRAM" -qr0 "$0" .`, `"$ZIP_PROGRAM" -qr -fz "$0" .`, `"$ZIP_PROGRAM" -qr - . | cat >"$0"`,
		`git init -q && git add . && git archive --prefix=paper-main/ -o "$0" "$(git write-tree)"`,
	} {
		dir, id := pack(t, "a", files)
		out := filepath.Join(t.TempDir(), "a.zip")
		run(t, dir, "sh", "-c", script, out)
		testenv.OK(Attach(out, "receipt", nil))
		wantIntact(t, out, id, files)
	}
}

func TestFolderFromAStranger(t *testing.T) {
	for words, spoil := range map[string]func(path string) error{
		"link":              func(path string) error { return os.Symlink(manifestName, path) },
		"pipe":              func(path string) error { return unix.Mkfifo(path, 0o644) },
		"control character": func(path string) error { return os.WriteFile(path+"\n", nil, 0o644) },
	} {
		out, _ := pack(t, "a", smallFiles())
		testenv.OK(spoil(filepath.Join(out, "x")))
		wantFinding(t, out, "archive-unsafe", words)
	}
}

func TestReadOnlyFolder(t *testing.T) {
	out, id := pack(t, "a", smallFiles())
	run(t, out, "chmod", "-R", "a-w", ".")
	defer run(t, out, "chmod", "-R", "u+w", ".")
	wantIntact(t, out, id, smallFiles())
}

func TestManyEntries(t *testing.T) {
	files := map[string][]byte{}
	for i := range 100_000 {
		files[fmt.Sprintf("d%d/%d", i/1000, i)] = fmt.Append(nil, i)
	}
	out := filepath.Join(t.TempDir(), "a.zip")
	w := testenv.Must(Create(out))
	testenv.OK(w.AddBytes(files))
	id := testenv.Must(w.Commit())
	testenv.OK(Attach(out, "receipt", nil))
	wantIntact(t, out, id, map[string]string{"d99/99999": "99999"})
	t.Run("unzip", func(t *testing.T) { run(t, ".", testenv.Program(t, "unzip"), "-tq", out) })
}

func TestFiveGiBFile(t *testing.T) {
	python := testenv.Python(t)
	dir, out := testenv.Write(t, t.TempDir(), map[string]string{"big": "start", "last": "end"}), filepath.Join(t.TempDir(), "a.zip")
	testenv.OK(os.Truncate(filepath.Join(dir, "big"), 5<<30))
	wantIntact(t, out, testenv.Must(packDir(t, dir, out, tree.Options{})), map[string]string{"last": "end"})
	const script = "import sys, zipfile; z = zipfile.ZipFile(sys.argv[1]); print(z.getinfo('artifact/big').file_size, z.open('artifact/big').read(5))"
	if got := run(t, ".", python, "-c", script, out); got != "5368709120 b'start'\n" {
		t.Errorf("Python reads %q", got)
	}
}

// The entry that fills the first 5 GiB is a hole, and clutter so that nothing reads it.
func TestEntriesPastFourGiB(t *testing.T) {
	unzip := testenv.Program(t, "unzip")
	out := filepath.Join(t.TempDir(), "a.zip")
	w := testenv.Must(Create(out))
	z, hole := w.sink.(*zipSink), zipEntry{name: ".DS_Store", size: 5 << 30, packed: 5 << 30}
	testenv.OK(z.writeAt(hole.appendLocal(nil), 0))
	z.entries, z.end = []zipEntry{hole}, hole.headerLen()+hole.size
	testenv.Must(w.AddFiles(t.Context(), testenv.Must(tree.Walk(testenv.Write(t, t.TempDir(), everyKind()), "", nil)).Files, tree.Options{}))
	wantIntact(t, out, testenv.Must(w.Commit()), everyKind())
	run(t, ".", unzip, "-tq", out, "artifact/*")
}

func TestFullDisk(t *testing.T) {
	testenv.Integration(t)
	disk := t.TempDir()
	if err := unix.Mount("tmpfs", disk, "tmpfs", 0, "size=256k"); err != nil {
		t.Skipf("needs the right to mount: %v", err)
	}
	defer func() { testenv.OK(unix.Unmount(disk, 0)) }()
	for _, name := range []string{"a.zip", "a"} {
		out := filepath.Join(disk, name)
		id := testenv.Must(packDir(t, testenv.Write(t, t.TempDir(), smallFiles()), out, tree.Options{}))
		for _, content := range []string{noise(chunkSize), noise(2 * chunkSize), logText(8 * chunkSize)} {
			_, err := packDir(t, testenv.Write(t, t.TempDir(), map[string]string{"f": content}), out, tree.Options{})
			if !errors.Is(err, unix.ENOSPC) || !strings.Contains(err.Error(), out) {
				t.Errorf("pack: %v", err)
			}
		}
		if err := Attach(out, "receipt", []byte(noise(chunkSize))); !errors.Is(err, unix.ENOSPC) {
			t.Errorf("attach: %v", err)
		}
		wantIntact(t, out, id, smallFiles())
		testenv.OK(os.RemoveAll(out))
		wantEmpty(t, disk)
	}
}
