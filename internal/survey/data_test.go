package survey

import (
	"testing"

	"github.com/artifact/artifact/internal/datameta"
	"github.com/artifact/artifact/internal/manifest"
)

func TestANamesakeLendsNoLicence(t *testing.T) {
	entries := []datameta.Entry{{Name: "test", Path: "a/test.csv", License: "MIT"}, {Name: "test", Path: "b/test.csv", License: "CC0-1.0"}}
	for path, want := range map[string]string{"b/test.csv": "CC0-1.0", "b": "CC0-1.0", "c/test.csv": ""} {
		d := manifest.Data{Name: "test", Path: path}
		if describe(&d, entries); d.License != want {
			t.Errorf("%s has the licence %q, want %q", path, d.License, want)
		}
	}
}
