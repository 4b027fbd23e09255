package export

import (
	"strings"
	"testing"

	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/result"
	"github.com/artifact/artifact/internal/runs"
	"github.com/artifact/artifact/internal/survey"
	"github.com/artifact/artifact/internal/testenv"
)

func TestSignificanceNeedsAnIntervalForEachClaim(t *testing.T) {
	tested, oneSeed := &result.Claim{Low: new(0.1), High: new(0.2)}, &result.Claim{}
	for _, c := range []struct {
		claims []*result.Claim
		yes    bool
	}{{nil, false}, {[]*result.Claim{tested}, true}, {[]*result.Claim{oneSeed, tested}, false}} {
		s := &Subject{Survey: &survey.Survey{}, Result: &result.Result{Claims: c.claims}}
		s.Project, s.Manifest, s.Ledger, s.Lock = &project.File{Name: "a"}, new(manifest.Manifest), new(runs.Ledger), new(manifest.Lock)
		if text := string(testenv.Must(draft("neurips")(s))); strings.Contains(text, "significance}\n  \\item[] Answer: \\answerYes") != c.yes {
			t.Errorf("with %d claims:\n%s", len(c.claims), text)
		}
	}
}

func TestComputeNeedsTheHardwareOfEachRun(t *testing.T) {
	known, unknown := &runs.Run{Environment: &runs.Environment{Accelerators: map[string]int{"G": 1}}}, new(runs.Run)
	for _, r := range []*runs.Run{known, unknown} {
		r.Counted, r.Seconds = true, 1
	}
	for yes, all := range map[bool][]*runs.Run{true: {known}, false: {known, unknown}} {
		s := &Subject{Survey: &survey.Survey{}, Result: new(result.Result)}
		s.Project, s.Manifest, s.Ledger, s.Lock = &project.File{Name: "a"}, new(manifest.Manifest), &runs.Ledger{Runs: all}, new(manifest.Lock)
		text := string(testenv.Must(draft("neurips")(s)))
		if strings.Contains(text, "resources}\n  \\item[] Answer: \\answerYes") != yes || strings.Contains(text, "Some of the runs") == yes {
			t.Errorf("with %d runs:\n%s", len(all), text)
		}
	}
}
