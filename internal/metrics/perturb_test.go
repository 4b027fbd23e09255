package metrics

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestPerturbKeepsEachFormatValid(t *testing.T) {
	for path, data := range oneCurve() {
		var out, again strings.Builder
		n, err := Perturb(path, strings.NewReader(data), &out, nil)
		_, _ = Perturb(path, strings.NewReader(data), &again, nil)
		if n < 2 || err != nil || out.String() != again.String() {
			t.Errorf("%s: %d changed, %v", path, n, err)
		}
		all, err := NewLoader(files{path: out.String()}.open).Load([]Source{{Path: path}})
		acc := all["acc"]
		if err != nil || !slices.Equal(acc.Steps, []float64{10, 20}) || math.Abs(acc.Values[0]-0.5) < 0.1 || math.Abs(acc.Values[1]-0.75) < 0.1 {
			t.Errorf("%s: %v, %v in %q", path, acc, err, out.String())
		}
	}
}

func TestPerturbLeavesWhatNamesARun(t *testing.T) {
	// Each # is 0.25 and each @ is 42. They must change, and nothing else may.
	for path, form := range map[string]string{
		"m.csv":   ",seed,lr,note,acc,n_right,loss_epoch,global_step\r\n0,1,0.1,\"a,b\",#,@,#,7\r\n",
		"m.jsonl": `{"args": {"width": 3}, "opt": {"lr": 0.1}, "run_id": 5, "v": "1.2.3", "acc": [#, null, NaN], "time": @}` + "\n",
		"m.log":   "2021-02-10 18:45:32.902138 v1.2 /a/0.5/b seed=3 lr 0.1\n[3/10] epoch 3: acc=#, score: @ in #s \x1b[1m#\n#\n",
	} {
		var out strings.Builder
		_, err := Perturb(path, strings.NewReader(strings.NewReplacer("#", "0.25", "@", "42").Replace(form)), &out, func(key string) bool { return key == "lr" })
		want := strings.NewReplacer("#", fmt.Sprintf("%.2f", moved(0.25)), "@", fmt.Sprintf("%.0f", moved(42))).Replace(form)
		if out.String() != want || err != nil {
			t.Errorf("%s, %v:\n got %q\nwant %q", path, err, out.String(), want)
		}
	}
	if _, err := Perturb("m.npy", strings.NewReader("\x93NUMPY\x01\x00"), io.Discard, nil); !errors.Is(err, ErrUnsupported) {
		t.Errorf("a binary file gave %v", err)
	}
}

func TestMovedShowsAndStaysInRange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		high := rapid.SampledFrom([]float64{1, 100, 1e9}).Draw(t, "high")
		v := rapid.Float64Range(0, high).Draw(t, "v")
		if m := moved(v); m < 0 || m > high || math.Abs(m-v) < 0.1*max(1, v) || moved(-v) > 0 {
			t.Fatalf("%v moved to %v", v, m)
		}
	})
	if moved(0.9) > moved(0.3) {
		t.Error("the order did not change")
	}
}
