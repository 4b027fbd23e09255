package metrics

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/artifact/artifact/internal/tree"
)

func TestMemo(t *testing.T) {
	var memo Memo
	log := strings.Repeat(" ", minRemembered) + `{"acc": 1, "loss": 2}` + "\n" + `{"acc`
	for _, c := range []struct {
		why, data, name string
		broken, opened  bool
		want            float64
	}{
		{"a copy that cannot be read", log, "acc", true, true, 0},
		{"the first reading", log, "acc", false, true, 1},
		{"the same bytes", log, "acc", false, false, 1},
		{"another metric", log, "loss", false, true, 2},
		{"other bytes", strings.Replace(log, "1", "3", 1), "acc", false, true, 3},
	} {
		opened := false
		l := NewLoader(func(path string) (io.ReadCloser, error) {
			if opened = true; c.broken {
				return nil, errors.New("the disk failed")
			}
			return files{path: c.data}.open(path)
		})
		l.Share(&memo, tree.Listing{{Path: "m.jsonl", Digest: tree.Sum([]byte(c.data)), Size: int64(len(c.data))}})
		last, err := l.Last([]Source{{Path: "m.jsonl"}}, c.name)
		if last[c.name] != c.want || opened != c.opened || (err != nil) != c.broken || (len(l.Warnings()) == 0) != c.broken {
			t.Errorf("%s: %v, %v, opened %v, warnings %v", c.why, last, err, opened, l.Warnings())
		}
	}
}
