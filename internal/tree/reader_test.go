package tree

import (
	"fmt"
	"io"
	"os"
	"testing"

	"github.com/artifact/artifact/internal/testenv"
)

func TestReaderPastItsFolders(t *testing.T) {
	texts := map[string]string{}
	for i := range maxFolders + 5 {
		texts[fmt.Sprintf("%d/f", i)] = fmt.Sprint(i, "\n")
	}
	files := testenv.Must(Walk(testenv.Write(t, t.TempDir(), texts), "", nil)).Files
	var r Reader
	defer r.Close()
	read := func(f File) (string, error) {
		in, err := r.Open(f)
		if err != nil {
			return "", err
		}
		defer in.Close()
		data, err := io.ReadAll(in)
		return string(data), err
	}
	for _, f := range files {
		if got, err := read(f); got != texts[f.Path] || err != nil {
			t.Fatalf("%s: %q, %v", f.Path, got, err)
		}
	}
	testenv.OK(os.Truncate(files[0].Disk, 1))
	if _, err := read(files[0]); codeOf(err) != "file-changed" {
		t.Errorf("cut short: %v", err)
	}
	testenv.OK(os.Remove(files[1].Disk))
	if _, err := read(files[1]); codeOf(err) != "file-unreadable" {
		t.Errorf("deleted: %v", err)
	}
}
