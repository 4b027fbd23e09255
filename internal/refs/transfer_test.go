package refs

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/testenv"
)

func TestDownloadThatCannotBeMovedIsNamed(t *testing.T) {
	dir := testenv.Write(t, t.TempDir(), map[string]string{"staged": "data", "file": ""})
	staged := filepath.Join(dir, "staged")
	f, _ := errors.AsType[finding.Finding](settle(staged, &Outcome{Place: filepath.Join(dir, "file", "x")}))
	if f.Code != "data-unreachable" || !f.Unchecked || !strings.Contains(f.Remedy, staged) {
		t.Errorf("got %#v", f)
	}
	if err := settle(staged, &Outcome{Place: filepath.Join(dir, "folder", "x")}); err != nil {
		t.Error(err)
	}
}
