package adopt

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/artifact/artifact/internal/pack"
	"github.com/artifact/artifact/internal/runs"
	"github.com/artifact/artifact/internal/testenv"
	"github.com/artifact/artifact/internal/tree"
)

// FuzzLook takes a known layout, respells a piece of its names and texts, and gives one file another text.
// Whatever comes of it must be described, by globs that find as many runs as were announced,
// apart from the matches that are said to be no runs.
func FuzzLook(f *testing.F) {
	f.Setenv("HOME", f.TempDir())
	f.Setenv("XDG_CACHE_HOME", f.TempDir())
	names := slices.Sorted(maps.Keys(layouts))
	for i := range names {
		f.Add(uint8(i), []string{"a", "seed", "1", "o"}[i%4], []string{"{a}", "[x", "a,b", "#", " ", "*", "'\""}[i%7], uint8(i), `{"seed": [1], "a": {"": null}}`)
	}
	f.Fuzz(func(t *testing.T, layout uint8, old, spelt string, which uint8, text string) {
		given, files := layouts[names[int(layout)%len(names)]].files, map[string]string{}
		var paths []string
		for i, name := range slices.Sorted(maps.Keys(given)) {
			content := strings.ReplaceAll(given[name], old, spelt)
			if name = strings.ReplaceAll(name, old, spelt); len(name) > 200 || tree.CheckName(name) != nil {
				return
			}
			if files[name], paths = content, append(paths, name); i == int(which)%(len(given)+1) {
				files[name] = text
			}
		}
		if tree.Collisions(paths) != nil {
			return
		}
		dir := testenv.Write(t, t.TempDir(), files)
		d, err := Look(t.Context(), dir)
		if err != nil {
			t.Fatal(err)
		}
		testenv.OK(d.Write())
		s, err := pack.Look(t.Context(), dir)
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		announced := 0
		for _, group := range d.Runs {
			announced += group.Found
		}
		found := s.Ledger.Runs
		for _, n := range d.Notes {
			found = slices.DeleteFunc(found, func(r *runs.Run) bool {
				return n.Code == "run-stray" && !r.Counted && slices.Contains(n.Paths, r.File())
			})
		}
		if len(found) != announced {
			t.Errorf("%d runs among %q, of which init announced %d with\n%s", len(found), paths, announced, d.contents["artifact.yaml"])
		}
	})
}
