package tree

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/artifact/artifact/internal/testenv"
)

func TestReaderPastItsFolders(t *testing.T) {
	texts := map[string]string{}
	for i := range maxIdle + 5 {
		texts[fmt.Sprintf("%d/f", i)] = fmt.Sprint(i, "\n")
	}
	r := Reader{Root: testenv.Write(t, t.TempDir(), texts)}
	files := testenv.Must(Names(r.Root, nil)).Files
	if len(files) != len(texts) {
		t.Fatalf("found %d files", len(files))
	}
	defer r.Close()
	read := func(f File) (string, error) {
		in, size, err := r.Open(f.Path)
		if err != nil {
			return "", err
		}
		defer in.Close()
		data, err := io.ReadAll(in)
		if int64(len(data)) != size {
			t.Errorf("%s: size %d, and %d bytes", f.Path, size, len(data))
		}
		return string(data), err
	}
	for _, f := range files {
		if got, err := read(f); got != texts[f.Path] || err != nil {
			t.Fatalf("%s: %q, %v", f.Path, got, err)
		}
	}
	in, _, err := r.Open(files[0].Path)
	testenv.OK(err)
	defer in.Close()
	testenv.OK(os.Truncate(filepath.Join(r.Root, files[0].Path), 1))
	if _, err := io.ReadAll(in); codeOf(err) != "file-changed" {
		t.Errorf("cut short: %v", err)
	}
	testenv.OK(os.Remove(filepath.Join(r.Root, files[1].Path)))
	if _, err := read(files[1]); codeOf(err) != "file-unreadable" {
		t.Errorf("deleted: %v", err)
	}
}
