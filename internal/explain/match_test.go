package explain

import (
	"fmt"
	"testing"
)

func TestMetricChanges(t *testing.T) {
	sideOf := func(word, log string) *side {
		return newSide(surveyOf(t, map[string]string{
			"artifact.yaml": `runs: {glob: a/, metrics: out.log, extract: {m: '` + word + ` (\S+)'}}`, "a/out.log": log,
		}))
	}
	const log = "x nan y 1\nx 2 y 3\n"
	for _, c := range [][3]string{
		{"x", log, "[]"},
		{"x", "x -NaN\nx 2.0\n", "[]"},
		{"y", log, "[m: 2 → 3]"},
		{"x", "x 1\nx 2\n", "[m: NaN at step 0 → 1 at step 0]"},
	} {
		a, b := sideOf("x", log), sideOf(c[0], c[1])
		p := &pairing{sides: [2]*side{a, b}}
		if got := fmt.Sprint(p.metricChanges(a.Ledger.Runs[0], b.Ledger.Runs[0])); got != c[2] {
			t.Errorf("%s of %q: got %s, want %s", c[0], c[1], got, c[2])
		}
	}
}
