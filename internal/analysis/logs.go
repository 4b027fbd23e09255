package analysis

import (
	"cmp"
	"context"
	"maps"
	"math"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/metrics"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/runs"
	"github.com/artifact/artifact/internal/stats"
	"github.com/artifact/artifact/internal/text"
)

// Logs holds what was asked of each run's metrics.
type Logs struct {
	// Warnings name the logs that were cut short.
	Warnings []finding.Finding

	byRun  map[*runs.Run]*runLog
	loader *metrics.Loader
}

type runLog struct {
	// asked says, for each metric, whether more than its last value is needed.
	asked    map[project.Metric]bool
	readings map[project.Metric]reading
	// curves holds the whole series of the metrics that are plotted.
	curves map[string]metrics.Series
	err    error
}

// A reading is a run's value of a metric.
type reading struct {
	value float64
	// lacks is the name of the metric that the run did not log, if any.
	lacks string
	// passed says that the best was chosen among values of which some are NaN.
	passed bool
	// count and lastStep are known only if the whole series was asked for.
	count    int
	lastStep float64
}

func newLogs() *Logs { return &Logs{byRun: map[*runs.Run]*runLog{}} }

type memoKey struct{}

// ReadingOnce returns a context under which the last values of a long log are
// read once, however many analyses meet the same bytes under the same name.
func ReadingOnce(ctx context.Context) context.Context {
	return context.WithValue(ctx, memoKey{}, new(metrics.Memo))
}

// ReadLogs reads one metric of some runs, as tables and claims do.
func ReadLogs(ctx context.Context, files *project.Files, of []*runs.Run, m project.Metric) (*Logs, error) {
	l := newLogs()
	l.ask(of, m, false)
	return l, l.read(ctx, files)
}

// Value returns a run's value of a metric that was read, and whether it logged one.
func (l *Logs) Value(r *runs.Run, m project.Metric) (value float64, logged bool, err error) {
	log := l.byRun[r]
	got := log.readings[m]
	return got.value, log.err == nil && got.lacks == "", log.err
}

func (l *Logs) ask(of []*runs.Run, m project.Metric, whole bool) {
	for _, r := range of {
		if l.byRun[r] == nil {
			l.byRun[r] = &runLog{asked: map[project.Metric]bool{}, curves: map[string]metrics.Series{}}
		}
		asked := l.byRun[r].asked
		asked[m] = asked[m] || whole || m.Best != ""
	}
}

func (l *Logs) askCurve(of []*runs.Run, name string) {
	l.ask(of, project.Metric{Name: name}, true)
	for _, r := range of {
		l.byRun[r].curves[name] = metrics.Series{}
	}
}

// A request is what the loader is asked for. Runs that share a file share one, so that it is read once.
type request struct {
	names map[string]bool
	whole bool
}

func (l *Logs) read(ctx context.Context, files *project.Files) error {
	l.loader = metrics.NewLoader(files.Open)
	memo, _ := ctx.Value(memoKey{}).(*metrics.Memo)
	l.loader.Share(cmp.Or(memo, new(metrics.Memo)), files.Listing) // runs, too, may share a log
	requests := map[string]*request{}
	for r, log := range l.byRun {
		if requests[r.File()] == nil {
			requests[r.File()] = &request{names: map[string]bool{}}
		}
		q := requests[r.File()]
		for m, whole := range log.asked {
			if q.names[m.Name], q.whole = true, q.whole || whole; m.By != "" {
				q.names[m.By] = true
			}
		}
	}
	var g errgroup.Group
	g.SetLimit(runtime.GOMAXPROCS(0))
	for r, log := range l.byRun {
		g.Go(func() error {
			if ctx.Err() == nil {
				log.load(l.loader, r.Metrics, requests[r.File()])
			}
			return ctx.Err()
		})
	}
	err := g.Wait()
	uncounted := map[string]bool{}
	for r := range l.byRun {
		for _, source := range r.Metrics {
			was, seen := uncounted[source.Path]
			uncounted[source.Path] = !r.Usable() && (was || !seen)
		}
	}
	l.Warnings = filter(l.loader.Warnings(), func(f finding.Finding) bool { return !uncounted[f.Path] })
	return err
}

func (log *runLog) load(loader *metrics.Loader, sources []metrics.Source, q *request) {
	names := slices.Collect(maps.Keys(q.names))
	series := map[string]metrics.Series{}
	if q.whole {
		series, log.err = loader.Load(sources, names...)
	} else {
		var last map[string]float64
		last, log.err = loader.Last(sources, names...)
		for name, v := range last {
			series[name] = metrics.Series{Steps: []float64{0}, Values: []float64{v}}
		}
	}
	log.readings = make(map[project.Metric]reading, len(log.asked))
	for m := range log.asked {
		log.readings[m] = pick(series, m)
	}
	for name := range log.curves {
		log.curves[name] = series[name]
	}
}

// pick takes the last value, the best, or the one logged where another metric was first best.
func pick(series map[string]metrics.Series, m project.Metric) reading {
	s, judge := series[m.Name], series[m.Name]
	if len(s.Values) == 0 {
		return reading{lacks: m.Name}
	}
	last := len(s.Values) - 1
	got := reading{value: s.Values[last], count: last + 1, lastStep: s.Steps[last]}
	if m.Best == "" {
		return got
	}
	if m.By != "" {
		if judge = series[m.By]; len(judge.Values) == 0 {
			return reading{lacks: m.By}
		}
	}
	best := -1
	for i, v := range judge.Values {
		if math.IsNaN(v) {
			got.passed = true
		} else if best < 0 || m.Best == "max" && v > judge.Values[best] || m.Best == "min" && v < judge.Values[best] {
			best = i
		}
	}
	if best < 0 {
		return reading{value: math.NaN()}
	}
	at := loggedWith(s, judge, best)
	if at < 0 {
		return reading{lacks: m.Name + " at the step of its best " + m.By}
	}
	got.value = s.Values[at]
	return got
}

// loggedWith returns the place in s of the value that goes with the ith of another series, or -1.
func loggedWith(s, other metrics.Series, i int) int {
	if at, together := slices.BinarySearch(s.Index, other.Index[i]); together {
		return at
	}
	// Series that have no steps count from 0, which lines them up only if they are as long.
	counts := func(s metrics.Series) bool {
		return s.Steps[0] == 0 && s.Steps[len(s.Steps)-1] == float64(len(s.Steps)-1)
	}
	if counts(s) && counts(other) && len(s.Steps) != len(other.Steps) {
		return -1
	}
	distance := func(j int) int { return max(s.Index[j]-other.Index[i], other.Index[i]-s.Index[j]) }
	at := -1
	for j, step := range s.Steps {
		if step == other.Steps[i] && (at < 0 || distance(j) < distance(at)) {
			at = j
		}
	}
	return at
}

func usable(v float64) bool { return math.Abs(v) <= stats.MaxValue }

// check names the runs that have no value that can be used, and warns of those that barely do.
// The user is the claim or report that needs them.
func (l *Logs) check(of []*runs.Run, m project.Metric, user string) (faults, warnings []finding.Finding) {
	hint := ""
	for _, r := range of {
		log := l.byRun[r]
		switch got := log.readings[m]; {
		case log.err != nil:
			faults = append(faults, runs.Fault("metrics-invalid", r.Path, log.err))
		case got.lacks != "":
			if hint == "" {
				hint = l.hint(r, got.lacks)
			}
			faults = append(faults, finding.New("metric-missing", r.Path, "logged no %s, which %s needs%s", got.lacks, user, hint))
		case !usable(got.value):
			faults = append(faults, finding.New("metric-not-finite", r.Path, "its %s is %v, so %s cannot be worked out", m.Name, got.value, user))
		case got.passed:
			warnings = append(warnings, finding.New("metric-nan-passed", r.Path, "logged NaN on the way; its best %s is taken from the other steps", m.Name))
		}
	}
	return faults, warnings
}

// hint says what a run logged in place of a metric that it lacks.
func (l *Logs) hint(r *runs.Run, name string) string {
	if len(r.Metrics) == 0 {
		return "; it has no metrics file"
	}
	logged, err := l.loader.Last(r.Metrics)
	if err != nil {
		return "; its other metrics cannot be read: " + err.Error()
	}
	if len(logged) == 0 {
		return "; its metrics file holds no numbers"
	}
	return "; of its metrics, " + text.Suggest(name, slices.Sorted(maps.Keys(logged)))
}

func (l *Logs) value(r *runs.Run, m project.Metric) float64 { return l.byRun[r].readings[m].value }

// describe words a metric, with how its value is chosen.
func describe(m project.Metric, label string) string {
	best := map[string]string{"max": "highest", "min": "lowest"}[m.Best]
	switch {
	case m.By != "":
		return label + " at the " + best + " " + m.By
	case m.Best != "":
		return best + " " + label
	}
	return label
}
