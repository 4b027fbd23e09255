package runs

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/testenv"
	"github.com/artifact/artifact/internal/tree"
)

// FuzzSearcher holds that passing over lines never changes what a pattern finds.
func FuzzSearcher(f *testing.F) {
	for _, seed := range [][2]string{
		{`(?i)\btorch[ =]+(\S+)`, "Torch 2.1"}, {`(?i)ok`, "o\u212a"}, {`Seed (\d+)`, "seed 1"}, {`(ab)+c|d`, "d"}, {`a(bcd)?`, "a"}, {"\ufffd", "\xff"}, {`(?i)\x{17f}`, "S"},
	} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, pattern, line string) {
		p, err := regexp.Compile(pattern)
		if err != nil {
			return
		}
		s, want := newSearcher([]*regexp.Regexp{nil, p}), p.FindStringSubmatch(line)
		if more := s.look([]byte(line)); !slices.Equal(s.matches[1], want) || more != (want == nil) {
			t.Errorf("%q in %q: got %q, want %q", pattern, line, s.matches[1], want)
		}
	})
}

func TestFilesThatManyRunsNameAreReadOnce(t *testing.T) {
	texts := map[string]string{"base.json": `{"lr": 1, "seed": null}`, "all.log": "torch 2.1\nnumpy 1.0\nfinished\n", "state.json": `{"step": 9}`}
	for i := range 20 {
		texts[fmt.Sprintf("o/%d/c.json", i)] = fmt.Sprintf(`{"m": %d}`, i%2)
	}
	var opened atomic.Int64
	files := &project.Files{Opener: func(name string) (io.ReadCloser, error) {
		if !strings.HasPrefix(name, "o/") {
			opened.Add(1)
		}
		return io.NopCloser(strings.NewReader(texts[name])), nil
	}}
	for name, text := range texts {
		files.Listing = append(files.Listing, tree.Entry{Path: name, Digest: tree.Sum([]byte(text)), Size: int64(len(text))})
	}
	files.Listing.Sort()
	f := testenv.Must(project.Parse([]byte(`runs:
  glob: o/{seed}/
  config: [/base.json, c.json]
  done: {file: /state.json, key: step, value: 9}
  recover: {file: /all.log, versions: {torch: 'torch (\S+)', numpy: 'numpy (\S+)'}}
`)))
	counted := Find(&World{Project: f, Files: files, Environments: &Environments{Files: files}}).Counted()
	if len(counted) != 20 || opened.Load() != 3 {
		t.Fatalf("%d runs are counted, after %d readings of three files", len(counted), opened.Load())
	}
	for _, r := range counted {
		if seed, _ := r.Value("seed"); fmt.Sprint("o/", seed) != r.Path || r.Environment.Packages["torch"] != "2.1" || r.Environment.Packages["numpy"] != "1.0" {
			t.Errorf("%s has the seed %v and %v", r.Path, seed, r.Environment.Packages)
		}
	}
}
