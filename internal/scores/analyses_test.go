package scores

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/artifact/artifact/internal/stats"
	"github.com/artifact/artifact/internal/testenv"
)

func TestOneSeedGivesNoInterval(t *testing.T) {
	in, warnings := input("task,score\na,1\nb,2\n")
	a := testenv.Must(in.Aggregate(quick, []float64{1})).Methods["all"]
	if a.IQM.Defined() || a.Profile[0].Defined() || a.Mean.Value != 1.5 || !strings.Contains(warnings.String(), "one seed a task") {
		t.Errorf("got %+v, with warnings %q", a, warnings)
	}
}

func TestRankByTaskAndBySeed(t *testing.T) {
	in, _ := input(tidy)
	if r := testenv.Must(in.Rank(false)); r.Block != "task" || r.Ranks["ours"] != 1 || r.Ranks["base"] != 2 {
		t.Errorf("got %+v", r)
	}
	in, _ = input("method,seed,score\na,0,1\na,1,1\nb,0,2\nb,1,1\n")
	if r := testenv.Must(in.Rank(true)); r.Block != "seed" || r.Ranks["a"] != 1.25 {
		t.Errorf("got %+v", r)
	}
}

func TestNoise(t *testing.T) {
	csv := "method,order,seed,score\n"
	for order, level := range []float64{68, 70, 72} {
		for seed, luck := range []float64{-0.1, 0.1} {
			csv += fmt.Sprintf("base,%d,%d,%g\nours,%[1]d,%[2]d,%[4]g\nshaky,%[1]d,%[2]d,%[5]g\n", order, seed, level+luck, level+luck+0.4, 80+30*luck)
		}
	}
	in, _ := input(csv)
	n := testenv.Must(in.Noise("base", []float64{3}, 0.95))
	near(t, "total SD", n.Methods["base"].TotalSD.Value, math.Sqrt(4.01), 1e-9)
	near(t, "standard error", n.Methods["base"].SE, 2/math.Sqrt(3), 1e-9)
	got := fmt.Sprintln(n.Methods["base"].Next, n.Methods["shaky"].Next, n.Gains[0].Gain, n.Gains[0].Band, n.Gains[1].Band, n.Gains[2].Band)
	if want := "orders seeds 0.4 inside outside between\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	in, _ = input(csv + "ours,easy,0,99\n")
	if _, err := in.Noise("base", nil, 0.95); err == nil || !strings.Contains(err.Error(), "only one of ours and base has: easy") {
		t.Errorf("got error %v", err)
	}
}

func TestKappa(t *testing.T) {
	in, warnings := input("reference,judge\n" + strings.Repeat("yes,Yes\n", 20) + strings.Repeat("yes,no\n", 5) +
		strings.Repeat("no,yes\n", 10) + strings.Repeat("no,no\n", 15))
	a := testenv.Must(in.Kappa(quick))
	near(t, "kappa", a.Kappa.Value, 0.4, 1e-12)
	near(t, "precision of yes", a.Labels[1].Precision.Value, 20.0/30, 1e-12)
	near(t, "recall of yes", a.Labels[1].Recall.Value, 0.8, 1e-12)
	if got := fmt.Sprint(a.Confusion); got != "[[15 10] [5 20]]" || warnings.Len() > 0 {
		t.Errorf("got %s, with warnings %q", got, warnings)
	}
	in, warnings = input("reference,judge\n1,yes\n0,no\n")
	if testenv.Must(in.Kappa(quick)); !strings.Contains(warnings.String(), "no label in common") {
		t.Errorf("got warnings %q", warnings)
	}
	in, _ = input("reference,judge\n1,1\n0,NaN\n")
	if _, err := in.Kappa(quick); err == nil || !strings.Contains(err.Error(), "judge is NaN") {
		t.Errorf("got error %v", err)
	}
}

func TestFlakyFindsPlantedItems(t *testing.T) {
	r, csv := rand.New(rand.NewPCG(1, 1)), []string{"item,method,repeat,score"}
	for item := range 20 {
		for method := range 3 {
			for repeat := range 24 {
				pass := item < 10+method
				if item < 4 {
					pass = r.IntN(2) == 0
				}
				csv = append(csv, fmt.Sprintf("q%02d,m%d,%d,%v", item, method, repeat, pass))
			}
		}
	}
	o := FlakyOptions{Tolerance: 0.05, Q: 0.05}
	in, warnings := input(strings.Join(csv, "\n"))
	q := testenv.Must(in.Flaky(o))
	if !slices.Equal(q.Quarantine, []string{"q00", "q01", "q02", "q03"}) || q.Pilot != 6 || q.Items[0].N != 54 || warnings.Len() > 0 {
		t.Errorf("got %+v, with warnings %q", q, warnings)
	}
	if f := q.RankFlips; f.WithoutFlaky != 0 || !(f.All > 0.05) || f.WithoutHard != f.All || !(f.WithoutRandom > 0.05) {
		t.Errorf("got %+v", f)
	}
	in, _ = input(strings.Join(csv[:len(csv)-1], "\n"))
	if _, err := in.Flaky(o); err == nil || !strings.Contains(err.Error(), "q19 (23 for m2)") {
		t.Errorf("got error %v", err)
	}
}

func TestPowerFromAPilot(t *testing.T) {
	const pilot = "method,seed,score\nbase,0,1\nbase,1,2\nbase,2,3\nours,0,4\nours,1,3\nours,2,2\n"
	for baseline, want := range map[string]float64{"": 1, "base": 2} {
		in, _ := input(pilot)
		near(t, "SD", stats.Number(testenv.Must(in.pilotSD(baseline))), want, 1e-12)
	}
	o := PowerOptions{Alpha: 0.05, Delta: 1, SD: 2, Power: 0.8, Seeds: 64}
	if p := testenv.Must(Input{}.Power(o)); p.Seeds != 64 || p.Budget.Power.String() != "0.8015" {
		t.Errorf("got %+v", p)
	}
	o.Delta = 100
	if p := testenv.Must(Input{}.Power(o)); p.N != 2 || p.Seeds != stats.MinSeeds {
		t.Errorf("got %+v", p)
	}
}

func TestScaling(t *testing.T) {
	csv := "M,D,G,S,score\n"
	for i := range 16 {
		m, d, g, s := 1+6*(i&1), 10+45*(i&2), 1+(i&4), 100+100*(i&8)
		csv += fmt.Sprintf("%d,%d,%d,%d,%v\n", m, d, g, s, 0.1+0.03*math.Log(float64(m)))
	}
	in, warnings := input(csv)
	near(t, "ln M", testenv.Must(in.Scaling(0.95)).Terms[1].Value, 0.03, 1e-12)
	if !strings.Contains(warnings.String(), "passes through every point") {
		t.Errorf("got warnings %q", warnings)
	}
	in, _ = input(csv + "1,1,0,1,1\n")
	if _, err := in.Scaling(0.95); err == nil || !strings.Contains(err.Error(), "line 18: G is 0") {
		t.Errorf("got error %v", err)
	}
}
