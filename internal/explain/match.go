package explain

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash"
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/artifact/artifact/internal/config"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/metrics"
	"github.com/artifact/artifact/internal/runs"
	"github.com/artifact/artifact/internal/survey"
)

// A side is one of two artifacts, with what was read of its runs' metrics.
type side struct {
	*survey.Survey
	loader *metrics.Loader
	prints map[*runs.Run]string
}

func newSide(s *survey.Survey) *side {
	return &side{s, metrics.NewLoader(s.Files.Open), map[*runs.Run]string{}}
}

// unreadable stands in the place of a metric's name.
const unreadable = "(unreadable)"

// last returns the last value of each metric, or else why they cannot be read.
func (s *side) last(r *runs.Run) map[string]string {
	values, err := s.loader.Last(r.Metrics)
	if err != nil {
		return map[string]string{unreadable: err.Error()}
	}
	words := make(map[string]string, len(values))
	for name, v := range values {
		words[name] = fmt.Sprint(v)
	}
	return words
}

// fingerprint is equal for two runs that logged the same values at the same
// steps, however they are spelt. It is empty for a run with no metrics that can be read.
func (s *side) fingerprint(r *runs.Run) string {
	if own, ok := s.prints[r]; ok {
		return own
	}
	s.prints[r] = ""
	if series, err := s.loader.Load(r.Metrics); err == nil && len(series) > 0 {
		h := sha256.New()
		for _, name := range slices.Sorted(maps.Keys(series)) {
			fmt.Fprintf(h, "%q %d\n", name, len(series[name].Values))
			writeNumbers(h, series[name].Steps)
			writeNumbers(h, series[name].Values)
		}
		s.prints[r] = string(h.Sum(nil))
	}
	return s.prints[r]
}

// writeNumbers writes the bits of each number, with one form for every NaN.
func writeNumbers(h hash.Hash, numbers []float64) {
	var bits []byte
	for some := range slices.Chunk(numbers, 512) {
		bits = bits[:0]
		for _, v := range some {
			if math.IsNaN(v) {
				v = math.NaN()
			}
			bits = binary.LittleEndian.AppendUint64(bits, math.Float64bits(v))
		}
		h.Write(bits)
	}
}

// hasMetrics reports whether a run has a fingerprint, without holding its series to find out.
func (s *side) hasMetrics(r *runs.Run) bool {
	if own, ok := s.prints[r]; ok {
		return own != ""
	}
	last := s.last(r)
	return len(last) > 0 && last[unreadable] == ""
}

// sameMetricsFiles reports whether two runs read the same bytes in the same way, and so need not be read to be compared.
func (p *pairing) sameMetricsFiles(a, b *runs.Run) bool {
	return slices.EqualFunc(a.Metrics, b.Metrics, func(x, y metrics.Source) bool {
		first, found := p.sides[0].Files.Listing.Find(x.Path)
		second, _ := p.sides[1].Files.Listing.Find(y.Path)
		return found && first.Digest == second.Digest && reflect.DeepEqual(x, y)
	})
}

// metricChanges lists the last values in which two runs differ or, with none, the first earlier value of each metric that does.
// The cheap tests come first, since the others hold whole series in memory.
func (p *pairing) metricChanges(a, b *runs.Run) []change {
	if p.sameMetricsFiles(a, b) {
		return nil
	}
	if last := changes(p.sides[0].last(a), p.sides[1].last(b)); last != nil {
		return last
	}
	if p.sides[0].fingerprint(a) == p.sides[1].fingerprint(b) {
		return nil
	}
	seriesA, _ := p.sides[0].loader.Load(a.Metrics) // what cannot be read is absent
	seriesB, _ := p.sides[1].loader.Load(b.Metrics)
	point := func(s metrics.Series, i int) string {
		if i >= len(s.Values) {
			return "nothing more"
		}
		return fmt.Sprintf("%v at step %v", s.Values[i], s.Steps[i])
	}
	wordsA, wordsB := map[string]string{}, map[string]string{}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(seriesA)), slices.Collect(maps.Keys(seriesB))) {
		for i := 0; i < max(len(seriesA[name].Values), len(seriesB[name].Values)) && wordsA[name] == wordsB[name]; i++ {
			wordsA[name], wordsB[name] = point(seriesA[name], i), point(seriesB[name], i)
		}
	}
	return changes(wordsA, wordsB)
}

// logs is equal for two runs whose files hold the same bytes, whatever their names and records.
func logs(r *runs.Run) string {
	var digests []string
	for _, e := range r.Files {
		if !strings.Contains(e.Path, "/"+manifest.RecordDir+"/") {
			digests = append(digests, e.Digest.String())
		}
	}
	slices.Sort(digests)
	return strings.Join(digests, "")
}

// A pairing matches the runs of two artifacts.
type pairing struct {
	sides [2]*side
	pairs [][2]*runs.Run
	// left holds the runs that have no match.
	left [2][]*runs.Run
}

// pairRuns matches by attempt, then by config and seed, then by metrics. With
// redacted set, runs that are still left match by all but their text.
func pairRuns(a, b *side, redacted bool) *pairing {
	p := &pairing{sides: [2]*side{a, b}, left: [2][]*runs.Run{a.Ledger.Runs, b.Ledger.Runs}}
	recipe := func(_ *side, r *runs.Run) string {
		if !r.Inputs.Config.Known() {
			return ""
		}
		return r.Inputs.Config.Digest + r.Inputs.Seed.Digest + r.Setting()
	}
	numbers := (*side).fingerprint
	seed := func(_ *side, r *runs.Run) string { return r.Inputs.Seed.Digest }
	standing := func(_ *side, r *runs.Run) string { return r.Kind + r.Status + r.Uncounted }
	p.by(func(_ *side, r *runs.Run) string { return r.Attempt })
	p.by(recipe, numbers, standing)
	p.by(recipe, standing)
	p.by(recipe)
	p.by(numbers, seed, standing, shape)
	p.by(numbers, seed)
	if redacted {
		p.by(seed, standing, shape)
	}
	slices.SortStableFunc(p.pairs, func(x, y [2]*runs.Run) int { return strings.Compare(x[0].Path, y[0].Path) })
	return p
}

// by pairs, in order, the runs for which all keys are equal and none is empty.
func (p *pairing) by(keys ...func(*side, *runs.Run) string) {
	if len(p.left[0]) == 0 || len(p.left[1]) == 0 {
		return
	}
	key := func(s *side, r *runs.Run) (whole string, ok bool) {
		for _, part := range keys {
			own := part(s, r)
			if own == "" {
				return "", false
			}
			whole += own + "\x00"
		}
		return whole, true
	}
	waiting, taken := map[string][]*runs.Run{}, map[*runs.Run]bool{}
	for _, r := range p.left[1] {
		if k, ok := key(p.sides[1], r); ok {
			waiting[k] = append(waiting[k], r)
		}
	}
	for _, r := range p.left[0] {
		if k, ok := key(p.sides[0], r); ok && len(waiting[k]) > 0 {
			taken[r], taken[waiting[k][0]] = true, true
			p.pairs, waiting[k] = append(p.pairs, [2]*runs.Run{r, waiting[k][0]}), waiting[k][1:]
		}
	}
	for i := range p.left {
		p.left[i] = where(p.left[i], func(r *runs.Run) bool { return !taken[r] })
	}
}

// shape is the numbers in a run's config, which redaction leaves alone.
func shape(_ *side, r *runs.Run) string {
	settings := r.Settings()
	maps.DeleteFunc(settings, func(_ string, v any) bool {
		_, notNumber := strconv.ParseFloat(config.Text(v), 64)
		return notNumber != nil
	})
	return string(config.Canonical(settings))
}

// standIn matches what redaction leaves in the place of a name, an address or a folder.
var standIn = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)/?anon[a-z]+(@example\.org)?`) })

// alike reports whether one text is the other, with stand-ins for parts of its lines.
func alike(a, b string) bool {
	return slices.EqualFunc(strings.Split(a, "\n"), strings.Split(b, "\n"), func(x, y string) bool { return masks(x, y) || masks(y, x) })
}

func masks(redacted, original string) bool {
	kept := standIn().Split(redacted, -1)
	if len(kept) < 2 {
		return redacted == original
	}
	rest, ok := strings.CutPrefix(original, kept[0])
	for _, part := range kept[1 : len(kept)-1] {
		if ok {
			_, rest, ok = strings.Cut(rest, part)
		}
	}
	return ok && strings.HasSuffix(rest, kept[len(kept)-1])
}
