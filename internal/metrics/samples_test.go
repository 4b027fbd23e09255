package metrics

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/artifact/artifact/internal/testenv"
)

func sample(t *testing.T, glob string) (path string, data []byte) {
	t.Helper()
	found, _ := filepath.Glob(testenv.Samples(t, glob))
	if len(found) == 0 {
		t.Fatalf("no sample %s", glob)
	}
	data, err := os.ReadFile(found[0])
	if err != nil {
		t.Fatal(err)
	}
	return filepath.ToSlash(found[0]), data
}

// The expected values were read with Python's csv, json and struct.
func TestSamples(t *testing.T) {
	for _, c := range []struct {
		glob, metric string
		split        Split
		want         string // runs, then the first run's points and last value
	}{
		{"results/csv/tdmpc2*", "reward", Split{Columns: []string{"seed"}}, "3 141 881.1"},
		{"results/csv/drqv2*", "episode_reward", Split{Columns: []string{"agent", "seed"}}, "10 51 949.985595169443"},
		{"results/csv/alpaca*", "win_rate", Split{}, "1 223 1.9921455615279504"},
		{"results/csv/sceptic*", "mean", Split{Columns: []string{"prior"}}, "5 7 1.5806744219519"},
		{"results/json/*procgen*", "ys", Split{Columns: []string{"task", "seed"}}, "16 101 8.6041546451"},
		{"results/json/*dmc*", "ys", Split{Columns: []string{"task", "seed"}}, "90 49 199.4513331794"},
		{"results/jsonl/*", "loss", Split{}, "1 48 0.0707"},
		{"domainbed/sweep/*/results.jsonl", "env0_in_acc", Split{}, "1 5 1"},
		{"runs/hf-trainer-a/trainer_state.json", "loss", Split{}, "1 48 0.0707"},
		{"runs/hf-trainer-b/trainer_state.json", "loss", Split{}, "1 866 0.1333"},
		{"results/json/psf*", "descriptives.full_model_accuracy", Split{}, "1 1 0.995"},
		{"runs/sacred-a/1/info.json", "test_return_mean", Split{}, "1 1 0.46875"},
		{"runs/mlflow-b/mlruns/*/*/metrics/init_cash", "init_cash", Split{}, "1 1 1000"},
		{"results/tfevents/*", "return_mean", Split{}, "1 16 0.4993414878845215"},
		{"results/text/*", "off_diagonal_mean", Split{Pattern: "^====="}, "2 120 0.4906467013888889"},
	} {
		path, data := sample(t, c.glob)
		src := Source{Path: path, Split: &c.split}
		if c.split.Pattern != "" {
			src.Extract = map[string]string{c.metric: c.metric + `:\n(\S+)`}
		}
		parts, err := Parts(path, bytes.NewReader(data), c.split)
		if err != nil {
			t.Fatal(err)
		}
		src.Part = parts[0]
		summary := func(data []byte) string {
			all, err := NewLoader(files{path: string(data)}.open).Load([]Source{src})
			if v := all[c.metric].Values; err == nil && len(v) > 0 {
				return fmt.Sprint(len(parts), len(v), v[len(v)-1])
			}
			t.Fatalf("%s: no %s: %v", path, c.metric, err)
			return ""
		}
		if got := summary(data); got != c.want {
			t.Errorf("%s: got %s, want %s", c.glob, got, c.want)
		}
		var changed, kept bytes.Buffer
		if _, err := Perturb(path, bytes.NewReader(data), &changed, nil); err != nil || summary(changed.Bytes()) == c.want {
			t.Errorf("%s did not change: %v", c.glob, err)
		}
		if len(parts) > 1 {
			err := Keep(path, bytes.NewReader(data), &kept, c.split, func(p map[string]string) bool { return fmt.Sprint(p) == fmt.Sprint(parts[0]) })
			if left, _ := Parts(path, bytes.NewReader(kept.Bytes()), c.split); err != nil || len(left) != 1 || summary(kept.Bytes()) != c.want {
				t.Errorf("%s: kept %v, %v", c.glob, left, err)
			}
		}
	}
}

func TestRealEventFilesSurviveRewriting(t *testing.T) {
	for _, glob := range []string{"results/tfevents/*", "runs/lightning-a/*/events*"} {
		path, data := sample(t, glob)
		var longer, back bytes.Buffer
		replace := func(r io.Reader, w io.Writer, old, new string) {
			if err := RewriteEvents(r, w, func(b []byte) []byte { return bytes.ReplaceAll(b, []byte(old), []byte(new)) }); err != nil {
				t.Fatal(err)
			}
		}
		replace(bytes.NewReader(data), &longer, "e", "{E}")
		grew := longer.Len() > len(data)
		if replace(&longer, &back, "{E}", "e"); !grew || !bytes.Equal(back.Bytes(), data) {
			t.Errorf("%s did not come back", path)
		}
	}
}
