package metrics

import (
	"encoding/json"
	"io"
	"maps"
	"math"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/tree"
)

// maxMetrics is the most metrics that one run may have.
const maxMetrics = 100_000

// A Series is one metric of one run, in the order in which it was logged. Its
// slices may be shared, so do not change them.
type Series struct {
	// Steps counts from 0 where the file gives no step.
	Steps, Values []float64
	// Index is the record that each value came from. It rises, and values of
	// two metrics that were logged together have the same.
	Index []int
}

// A Loader loads many runs. It reads a file that holds several of them once for
// each set of names, and keeps what it read. It is safe for concurrent use.
type Loader struct {
	open     func(path string) (io.ReadCloser, error)
	mu       sync.Mutex
	shared   map[string]func() (*gathering, error)
	cutShort map[string]int // the line, by path
	memo     *Memo
	listing  tree.Listing
}

// NewLoader returns a loader that opens files with open.
func NewLoader(open func(path string) (io.ReadCloser, error)) *Loader {
	return &Loader{open: open, shared: map[string]func() (*gathering, error){}, cutShort: map[string]int{}}
}

// Load returns the named metrics of a run, or all if none is named. A metric
// that no source has is absent. The first source that has a metric wins, but
// the event files of a resumed run are joined.
func (l *Loader) Load(sources []Source, names ...string) (map[string]Series, error) {
	return l.load(sources, names, false)
}

// Last is [Loader.Load] for the last values only, in memory that does not grow
// with the length of a log.
func (l *Loader) Last(sources []Source, names ...string) (map[string]float64, error) {
	series, err := l.load(sources, names, true)
	if err != nil {
		return nil, err
	}
	last := make(map[string]float64, len(series))
	for name, s := range series {
		last[name] = s.Values[len(s.Values)-1]
	}
	return last, nil
}

// Warnings returns a metrics-cut-short finding for each file read so far whose
// last record was cut short.
func (l *Loader) Warnings() []finding.Finding {
	l.mu.Lock()
	defer l.mu.Unlock()
	var warnings []finding.Finding
	for _, path := range slices.Sorted(maps.Keys(l.cutShort)) {
		f := finding.New("metrics-cut-short", path, "the last record is cut short, as when a run is killed, and was not read").
			At(l.cutShort[path]).Remedied("Check that the run finished. If it did not, run it again or exclude it.")
		f.Severity = finding.Warning
		warnings = append(warnings, f)
	}
	return warnings
}

func (l *Loader) load(sources []Source, names []string, endsOnly bool) (map[string]Series, error) {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	all := map[string]Series{}
	from := map[string]string{}
	records, prefixes := 0, splitPrefixes(sources)
	for _, src := range sources {
		prefix := prefixes[src.Path]
		tags := tagsOf(names, prefix)
		if len(names) > 0 && (len(tags) == 0 || len(all) == len(names) && formatByName(src.Path) != eventFormat) {
			continue
		}
		run, err := l.run(src, tags, endsOnly)
		if err != nil {
			return nil, err
		}
		for tag, m := range run.metrics {
			name := tagName(prefix, tag)
			switch have, ok := all[name]; {
			case !m.numeric, ok && !sameCurve(from[name], src.Path):
			case !ok, path.Dir(from[name]) == path.Dir(src.Path), m.Steps[0] > have.Steps[0]:
				all[name], from[name] = have.before(m.Steps[0]).joined(m.Series, records), src.Path
			default: // an earlier attempt, as trackers list the latest first
				all[name] = Series{}.joined(m.before(have.Steps[0]), -records-run.records).joined(have, 0)
			}
		}
		records += run.records
	}
	return all, nil
}

// before leaves out the last points, from a step on. A run that starts again there overwrites them, in TensorBoard too.
func (s Series) before(step float64) Series {
	n := len(s.Steps)
	for n > 0 && s.Steps[n-1] >= step {
		n--
	}
	return Series{s.Steps[:n:n], s.Values[:n:n], s.Index[:n:n]}
}

func (s Series) joined(more Series, offset int) Series {
	if len(s.Values) == 0 && offset == 0 {
		return Series{slices.Clip(more.Steps), slices.Clip(more.Values), slices.Clip(more.Index)}
	}
	s.Steps, s.Values = append(s.Steps, more.Steps...), append(s.Values, more.Values...)
	for _, i := range more.Index {
		s.Index = append(s.Index, i+offset)
	}
	return s
}

// requestKey is equal for two requests that one reading of a file answers.
func requestKey(src Source, names []string, endsOnly bool) string {
	key, _ := json.Marshal([]any{src.Path, src.Extract, src.split(), src.Part == nil, names, endsOnly})
	return string(key)
}

func (l *Loader) run(src Source, names []string, endsOnly bool) (*run, error) {
	read := sync.OnceValues(func() (*gathering, error) { return l.recall(src, names, endsOnly) })
	if src.Part != nil {
		key := requestKey(src, names, endsOnly)
		l.mu.Lock()
		if l.shared[key] == nil {
			l.shared[key] = read
		}
		read = l.shared[key]
		l.mu.Unlock()
	}
	g, err := read()
	if g != nil && g.cut {
		l.mu.Lock()
		l.cutShort[src.Path] = g.cutLine
		l.mu.Unlock()
	}
	if err != nil {
		return nil, err
	}
	found := g.runs[newPartIndex(src).wanted]
	switch {
	case found != nil:
		return found, found.err
	case src.Part != nil:
		part, _ := json.Marshal(src.Part)
		return nil, invalid(src.Path, 0, "it holds no run %s", part)
	}
	return &run{}, nil
}

func (l *Loader) gather(src Source, names []string, endsOnly bool) (*gathering, error) {
	r, err := l.open(src.Path)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	g := &gathering{path: src.Path, names: names, endsOnly: endsOnly, runs: map[string]*run{}}
	var index partIndex
	return g, scan(src, r, func(rec *record) error {
		if rec.cut {
			g.cut, g.cutLine = true, rec.line
			return nil
		}
		if src.Part == nil {
			return g.add("", rec)
		}
		return g.add(index.key(rec.part), rec)
	})
}

// A gathering is the metrics of every run in one file.
type gathering struct {
	path  string
	names []string
	// endsOnly keeps just the first step and the last value of each series.
	endsOnly bool
	runs     map[string]*run
	// cut says that the last record, on cutLine, was cut short.
	cut     bool
	cutLine int
	// last is the run of the last record, and lastPart its key.
	last     *run
	lastPart string
}

type run struct {
	metrics map[string]*metric
	records int
	// err is a fault in this run's numbers, which spoils no other run.
	err error
}

type metric struct {
	Series
	count int
	// numeric says that the field has held a number, and so is a metric.
	numeric bool
	unclear error
}

func (g *gathering) add(part string, rec *record) error {
	r := g.last
	if r == nil || part != g.lastPart {
		r = g.runs[part]
	}
	if r == nil {
		if len(g.runs) == maxParts {
			return tooManyParts(g.path)
		}
		r = &run{metrics: map[string]*metric{}}
		g.runs[part] = r
	}
	g.last, g.lastPart = r, part
	if len(rec.fields) == 0 || r.err != nil {
		return nil //nolint:nilerr // one run's fault spoils no other
	}
	var step float64
	var stepped, sought bool
	for i := range rec.fields {
		if len(g.names) > 0 && !slices.Contains(g.names, rec.fields[i].name) {
			continue
		}
		f := rec.field(i)
		m := r.metrics[f.name]
		if m == nil {
			if len(r.metrics) == maxMetrics {
				return invalid(g.path, rec.line, "it holds more than 100,000 metrics").Remedied("Log the results to a file of their own.")
			}
			m = &metric{}
			r.metrics[strings.Clone(f.name)] = m
		}
		if !sought && (!g.endsOnly || m.count == 0) {
			step, stepped = rec.step()
			sought = true
		}
		if r.err == nil {
			r.err = g.addPoint(m, f, step, stepped, r.records)
		}
	}
	r.records++
	return nil
}

func (g *gathering) addPoint(m *metric, f *field, step float64, stepped bool, index int) error {
	if m.unclear == nil {
		m.unclear = f.unclear
	}
	// A column that never holds a plain number, such as "50%", is no fault
	// until someone asks for it.
	if m.numeric = m.numeric || f.number; m.unclear != nil && (m.numeric || len(g.names) > 0) {
		return m.unclear
	}
	value := f.value
	if !f.number {
		value = math.NaN() // A word among numbers, such as "diverged".
	}
	if !stepped {
		step = float64(m.count)
	}
	if m.count++; g.endsOnly && m.count > 1 {
		m.Values[0] = value
		return nil
	}
	m.Steps, m.Values, m.Index = append(m.Steps, step), append(m.Values, value), append(m.Index, index)
	return nil
}
