package bundle

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/testenv"
	"github.com/artifact/artifact/internal/tree"
)

func wantEmpty(t testing.TB, dir string) {
	t.Helper()
	if left := testenv.Must(os.ReadDir(dir)); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestZipBytesDependOnContentAlone(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	var first []byte
	for _, cores := range []int{1, 2, 7, 32} {
		runtime.GOMAXPROCS(cores)
		dir, out := testenv.Write(t, t.TempDir(), everyKind()), filepath.Join(t.TempDir(), "a.zip")
		testenv.OK(os.Chtimes(filepath.Join(dir, manifestName), time.Time{}, time.Unix(int64(cores)<<24, 0)))
		testenv.OK(os.Chmod(filepath.Join(dir, manifestName), 0o600|os.FileMode(cores&0o66)))
		testenv.Must(packDir(t, dir, out, tree.Options{}))
		if got := testenv.Must(os.ReadFile(out)); first == nil {
			first = got
		} else if !bytes.Equal(got, first) {
			t.Errorf("other bytes with %d cores", cores)
		}
	}
}

func weights(n int) string {
	var b []byte
	for random := rand.New(rand.NewPCG(1, 2)); len(b) < n; {
		b = testenv.Must(binary.Append(b, le, float32(random.NormFloat64()*0.02)))
	}
	return string(b)
}

func TestMethodFollowsContent(t *testing.T) {
	files := map[string]string{
		"stored/weights": weights(chunkSize + 4), "stored/small weights": weights(9000), "stored/noise": noise(3000),
		"stored/text header": logText(4000) + noise(chunkSize), "stored/tiny": "x",
		"deflated/log": logText(chunkSize + 1), "deflated/small log": logText(500), "deflated/zeros": string(make([]byte, 3*chunkSize)),
	}
	out, id := pack(t, "a.zip", files)
	wantIntact(t, out, id, files)
	z := testenv.Must(zip.OpenReader(out))
	defer z.Close()
	for name, want := range files {
		f := testenv.Must(z.Open(topFolder + name))
		if deflated := testenv.Must(f.Stat()).Sys().(*zip.FileHeader).Method == zip.Deflate; deflated != (name[0] == 'd') {
			t.Errorf("%s: deflated is %v", name, deflated)
		}
		if packed := testenv.Must(f.Stat()).Sys().(*zip.FileHeader).CompressedSize64; uint64(len(want)) > MaxExpansion*packed {
			t.Errorf("%s: shrank to %d bytes", name, packed)
		}
		if string(testenv.Must(io.ReadAll(f))) != want {
			t.Errorf("%s: archive/zip reads other bytes", name)
		}
	}
}

func TestCreateReplacesOnlyWhatItMade(t *testing.T) {
	dir := testenv.Write(t, t.TempDir(), smallFiles())
	for _, name := range []string{"a.zip", "a"} {
		out, _ := pack(t, name, map[string]string{manifestName: "old", "old": ""})
		testenv.OK(Attach(out, "receipt", nil))
		wantIntact(t, out, testenv.Must(packDir(t, dir, out, tree.Options{})), smallFiles())
		if left := testenv.Must(os.ReadDir(filepath.Dir(out))); len(left) != 1 {
			t.Errorf("left behind: %v", left)
		}
	}
	testenv.Must(packDir(t, dir, t.TempDir(), tree.Options{}))

	folderWith := func(name string) string {
		out, _ := pack(t, "a", smallFiles())
		return testenv.Write(t, out, map[string]string{name: "mine"})
	}
	noManifest, _ := pack(t, "a.zip", map[string]string{"x": "y"})
	inner, _ := pack(t, "a", smallFiles())
	mine := testenv.Write(t, t.TempDir(), map[string]string{"paper.zip": "mine", "file": "mine"})
	testenv.OK(os.Mkdir(filepath.Join(mine, "folder.zip"), 0o755))
	for _, out := range []string{
		dir, folderWith("notes.txt"), folderWith(".git/HEAD"), noManifest, filepath.Dir(inner),
		filepath.Join(mine, "paper.zip"), filepath.Join(mine, "file"), filepath.Join(mine, "folder.zip"),
	} {
		if _, err := Create(out); !errors.Is(err, ErrExists) {
			t.Errorf("Create(%s): %v", out, err)
		}
	}
}

func TestCommitSparesWhatAppearedMeanwhile(t *testing.T) {
	out := filepath.Join(t.TempDir(), "a")
	w := testenv.Must(Create(out))
	testenv.OK(w.AddBytes(map[string][]byte{manifestName: nil}))
	testenv.Write(t, out, map[string]string{"mine": "x"})
	if _, err := w.Commit(); !errors.Is(err, ErrExists) {
		t.Errorf("Commit: %v", err)
	}
	testenv.Must(os.Stat(filepath.Join(out, "mine")))
}

func TestWriterRefusesBadNames(t *testing.T) {
	for _, names := range [][]string{{"../x"}, {`a\b`}, {sumsName}, {"sha256sums"}, {"attestations/x"}, {"a", "a"}, {"a", "A"}, {"a", "a/b"}, {strings.Repeat("a/", 2045) + "a"}} {
		for _, out := range []string{"new/a.zip", "new/a"} {
			dir := t.TempDir()
			w := testenv.Must(Create(filepath.Join(dir, out)))
			for _, name := range names {
				_ = w.AddBytes(map[string][]byte{name: nil})
			}
			if _, err := w.Commit(); err == nil {
				t.Errorf("%s took %q", out, names)
			}
			wantEmpty(t, dir)
		}
	}
}

// A spy is an inspector that keeps what it sees, and may act on it.
type spy struct {
	bytes.Buffer
	act func()
}

func (s *spy) Write(p []byte) (int, error) {
	if s.act != nil {
		s.act()
	}
	return s.Buffer.Write(p)
}

func (s *spy) Finish() bool { return true }

func TestInspectorsSeeEveryByteDespiteTheCache(t *testing.T) {
	files := everyKind()
	dir := testenv.Write(t, t.TempDir(), files)
	cache := tree.OpenCache(filepath.Join(t.TempDir(), "cache"), "")
	for _, name := range []string{"a.zip", "a", "b.zip"} {
		spies := map[string]*spy{}
		for name := range files {
			spies[name] = new(spy)
		}
		o := tree.Options{Cache: cache, Inspect: func(f tree.File) tree.Inspector { return spies[f.Path] }}
		testenv.Must(packDir(t, dir, filepath.Join(t.TempDir(), name), o))
		for name, want := range files {
			if spies[name].String() != want {
				t.Errorf("the inspector of %s saw other bytes", name)
			}
		}
	}
}

func TestFaultsLeaveNothing(t *testing.T) {
	for _, content := range []string{"small", noise(2 * chunkSize), logText(20 * chunkSize)} {
		for _, name := range []string{"a.zip", "a"} {
			for fault, want := range map[string]string{"grow": "file-changed", "shrink": "file-changed", "delete": "file-unreadable", "cancel": ""} {
				path := filepath.Join(testenv.Write(t, t.TempDir(), map[string]string{"f": content}), "f")
				files, outDir := []tree.File{testenv.Must(tree.Stat(path, "f"))}, t.TempDir()
				ctx, cancel := context.WithCancel(t.Context())
				if fault == "delete" {
					testenv.OK(os.Remove(path))
				}
				s := &spy{act: map[string]func(){
					"grow":   func() { testenv.OK(os.Truncate(path, int64(len(content)+1))) },
					"shrink": func() { testenv.OK(os.Truncate(path, 1)) },
					"cancel": cancel,
				}[fault]}
				w := testenv.Must(Create(filepath.Join(outDir, name)))
				_, _ = w.AddFiles(ctx, files, tree.Options{Inspect: func(tree.File) tree.Inspector { return s }})
				_, err := w.Commit()
				if f, _ := errors.AsType[finding.Finding](err); f.Code != want || (want == "") != errors.Is(err, context.Canceled) {
					t.Errorf("%s, %d bytes, %s: %v", name, len(content), fault, err)
				}
				cancel()
				wantEmpty(t, outDir)
			}
		}
	}
}

func TestManyPacksAtOnce(t *testing.T) {
	out := filepath.Join(t.TempDir(), "a.zip")
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			w := testenv.Must(Create(out))
			testenv.OK(w.AddBytes(map[string][]byte{manifestName: fmt.Append(nil, i)}))
			testenv.Must(w.Commit())
		})
	}
	group.Wait()
	if _, found := verify(t, out); len(found) > 0 {
		t.Error(found)
	}
}

func TestAttach(t *testing.T) {
	zipped, id := pack(t, "a.zip", smallFiles())
	folder, _ := pack(t, "a", smallFiles())
	for _, out := range []string{zipped, folder, save(t, foreignZip(withSums("", smallFiles())))} {
		receipts := map[string]string{"attestations/a.json": logText(900), "attestations/b.json": "b"}
		for range 2 {
			for name, data := range receipts {
				testenv.OK(Attach(out, filepath.Base(name), []byte(data)))
			}
		}
		wantIntact(t, out, id, receipts)
		r := testenv.Must(Open(out))
		if fmt.Sprint(r.Attestations) != "[attestations/a.json attestations/b.json]" {
			t.Errorf("attestations: %v", r.Attestations)
		}
		r.Close()
		for name, exists := range map[string]bool{"a.json": true, "A.json": true, "../x": false, "a/b": false, "": false} {
			if err := Attach(out, name, []byte("other")); err == nil || errors.Is(err, ErrExists) != exists {
				t.Errorf("Attach(%q): %v", name, err)
			}
		}
	}
}
