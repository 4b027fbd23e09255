package verify

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/result"
	"github.com/artifact/artifact/internal/testenv"
)

func FuzzModelCard(f *testing.F) {
	f.Add("# Card\n## Use\nTBD\n<!-- a -->\n## Limits\n```\n# code\n```\n")
	f.Fuzz(func(t *testing.T, card string) {
		if empty := emptySections(card); len(empty) > strings.Count(card, "#") {
			t.Errorf("more sections than headings: %q", empty)
		}
	})
}

// FuzzBaseline holds that no baseline forgives an error that it does not name.
func FuzzBaseline(f *testing.F) {
	fresh := func() *result.Result {
		r := newResult(true)
		r.Detail, r.Reports = new(result.Detail), []*result.Report{{Name: "t", Level: r.Level, Rebuild: result.NotRun, Outputs: []*result.Output{}}}
		settle(r, []finding.Finding{finding.New("run-missing", "a", "no run")})
		return r
	}
	old := testenv.Must(Artifact(f.Context(), "../../testdata/vectors/valid/found.zip", Options{}))
	old.Findings = fresh().Findings
	f.Add(string(testenv.Must(manifest.Encode(old))))
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		baseline, err := ReadBaseline(filepath.Join(testenv.Write(t, dir, map[string]string{"b.json": text}), "b.json"))
		if err != nil {
			return
		}
		r, named := fresh(), false
		for _, f := range baseline.Findings {
			named = named || f.Code == "run-missing"
		}
		if Forgive(r, baseline); r.OK && !named {
			t.Error("an error that is new was forgiven")
		}
	})
}
