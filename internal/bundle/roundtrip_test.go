package bundle

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/testenv"
	"github.com/artifact/artifact/internal/tree"
)

func noise(n int) string {
	b := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(n)}).Read(b)
	return string(b)
}

func logText(n int) string {
	var b strings.Builder
	for i := 0; b.Len() < n; i++ {
		fmt.Fprintf(&b, "{\"step\": %d, \"loss\": %d}\n", i, i*i%9973)
	}
	return b.String()[:n]
}

func smallFiles() map[string]string {
	return map[string]string{
		manifestName: "{}\n", "src/café.py": "print(1)\nprint(2)\n", "logs/a b/log.jsonl": logText(300) + "\n", "data/empty": "",
	}
}

// everyKind has files for each path through the writer, at and around its bounds.
func everyKind() map[string]string {
	files := smallFiles()
	for _, n := range []int{1, 64, 128 << 10, chunkSize, chunkSize + 1, 2 * chunkSize, 3*chunkSize + 77} {
		files[fmt.Sprint("data/noise", n)], files[fmt.Sprint("logs/text", n)] = noise(n), logText(n)
	}
	for i := range 3 * batchFiles {
		files[fmt.Sprint("src/f", i)] = logText(i * 101)
	}
	return files
}

// pack writes files to disk and packs them under the given name.
func pack(t testing.TB, name string, files map[string]string) (string, digest.Digest) {
	t.Helper()
	out := filepath.Join(t.TempDir(), name)
	return out, testenv.Must(packDir(t, testenv.Write(t, t.TempDir(), files), out, tree.Options{}))
}

func packDir(t testing.TB, dir, out string, o tree.Options) (digest.Digest, error) {
	w, err := Create(out)
	if err != nil {
		return "", err
	}
	defer w.Abort()
	if _, err := w.AddFiles(t.Context(), testenv.Must(tree.Walk(dir, "", nil)).Files, o); err != nil {
		return "", err
	}
	return w.Commit()
}

// verify returns the ID, if the artifact opens, and all that is wrong with it.
func verify(t testing.TB, path string) (digest.Digest, []finding.Finding) {
	t.Helper()
	r, err := Open(path)
	if f, ok := errors.AsType[finding.Finding](err); ok {
		return "", []finding.Finding{f}
	}
	testenv.OK(err)
	defer r.Close()
	return r.ID, testenv.Must(r.Check(t.Context(), nil))
}

func wantIntact(t testing.TB, path string, id digest.Digest, files map[string]string) {
	t.Helper()
	if got, found := verify(t, path); got != id || len(found) > 0 {
		t.Fatalf("ID %s, findings %v; want %s and none", got, found, id)
	}
	r := testenv.Must(Open(path))
	defer r.Close()
	for name, want := range files {
		f := testenv.Must(r.Open(name))
		if got := testenv.Must(io.ReadAll(f)); string(got) != want {
			t.Errorf("%s has other bytes", name)
		}
		f.Close()
	}
}

func wantFinding(t testing.TB, path, code, words string) {
	t.Helper()
	if _, found := verify(t, path); len(found) != 1 || found[0].Code != code || !strings.Contains(found[0].Error(), words) {
		t.Errorf("findings %#v; want one %s with %q", found, code, words)
	}
}

func sumsOf(files map[string]string) string {
	var sums strings.Builder
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(&sums, "%s  %s\n", digest.FromString(files[name]).Encoded(), name)
	}
	return sums.String()
}

func TestRoundTrip(t *testing.T) {
	files := everyKind()
	for _, name := range []string{"a.zip", "A.ZIP", "new/deep/a folder"} {
		out, id := pack(t, name, files)
		wantIntact(t, out, digest.FromString(sumsOf(files)), files)
		if id != digest.FromString(sumsOf(files)) || testenv.Must(os.Stat(out)).IsDir() != (filepath.Ext(name) == "") {
			t.Errorf("%s has the wrong ID or kind", name)
		}
	}
}

func TestSizeIsExactAndChangesNothing(t *testing.T) {
	for _, name := range []string{"a.zip", "a"} {
		var zips [2][]byte
		for i := range zips {
			out := filepath.Join(t.TempDir(), name)
			w := testenv.Must(Create(out))
			testenv.OK(w.AddBytes(map[string][]byte{"b": []byte(logText(5000)), "empty": nil}))
			if i == 1 {
				w.Size()
			}
			testenv.OK(w.AddBytes(map[string][]byte{"a": []byte(noise(chunkSize + 1))}))
			size := w.Size()
			wantIntact(t, out, testenv.Must(w.Commit()), nil)
			for _, f := range testenv.Must(tree.Walk(filepath.Dir(out), "", nil)).Files {
				size -= f.Size
			}
			if size != 0 {
				t.Errorf("%s: Size is off by %d", name, size)
			}
			zips[i], _ = os.ReadFile(out)
		}
		if !bytes.Equal(zips[0], zips[1]) {
			t.Error("asking for the size changed the ZIP")
		}
	}
}
