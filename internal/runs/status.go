package runs

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/artifact/artifact/internal/config"
	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/metrics"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/text"
	"github.com/artifact/artifact/internal/tree"
)

func (r *Run) readStatus(w *World) {
	r.Status = manifest.Unchecked
	switch {
	case r.Record != nil:
		r.Status = recordedStatus(r.Record.Last())
		r.checkOutputs(w)
	case r.Reading.Done != nil:
		r.Status = manifest.Finished
	case r.tracked().Status.File != "":
		r.Status = r.Tracker.Status.Value
	}
	if r.Done() && (r.empty(w) || r.Reading.Done != nil && !r.isDone(w, r.Reading.Done)) {
		r.Status = manifest.Incomplete
	}
}

func recordedStatus(end *manifest.End) string {
	switch {
	case end == nil:
		return manifest.Incomplete
	case end.Code != 0 || end.Signal != "":
		return manifest.Failed
	}
	return manifest.Finished
}

// empty reports whether the run left nothing, or not the metrics that it should have.
func (r *Run) empty(w *World) bool {
	if r.Reading.Metrics == nil {
		return !slices.ContainsFunc(r.Files, func(e tree.Entry) bool { return e.Size > 0 })
	}
	return !slices.ContainsFunc(r.Metrics, func(s metrics.Source) bool { e, _ := w.Files.Listing.Find(s.Path); return e.Size > 0 })
}

// logFile returns the file that a name stands for, or with none the run's main log.
func (r *Run) logFile(w *World, name string) (string, bool) {
	if name == "" && len(r.Metrics) > 0 {
		return r.Metrics[0].Path, true
	}
	if name == "" && r.Record != nil {
		name = "/" + path.Join(r.Record.Dir, LogName)
	}
	files := r.files(w, name)
	if len(files) == 0 {
		return "", false
	}
	return files[len(files)-1], true
}

func (r *Run) isDone(w *World, done *project.Done) bool {
	name, ok := r.logFile(w, done.File)
	if !ok {
		return false
	}
	if done.Pattern != "" && r.search(w, name, done.Pattern.Compile())[0] == nil {
		return false
	}
	return done.Key == "" || r.endsWith(w, name, done.Key, done.Value)
}

// endsWith reports whether a key's last value in a file is the wanted one.
func (r *Run) endsWith(w *World, name, key string, want any) bool {
	source := metrics.Source{Path: name}
	if i := slices.IndexFunc(r.Metrics, func(s metrics.Source) bool { return s.Path == name }); i >= 0 {
		source = r.Metrics[i]
	}
	question := fmt.Sprintf("%q %q %q %q %v", key, config.Canonical(want), source.Extract, source.Part, source.Split)
	ends, _ := once(w, r, reading{name, "end", question}, func() (bool, error) { return r.lastIs(w, source, key, want), nil })
	return ends
}

func (r *Run) lastIs(w *World, source metrics.Source, key string, want any) bool {
	name := source.Path
	loader := metrics.NewLoader(w.Files.Open)
	if r.shares(name) {
		loader = r.shared.loader
	}
	if last, err := loader.Last([]metrics.Source{source}, key); err == nil {
		if got, ok := last[key]; ok && !math.IsNaN(got) {
			return config.Same(got, want) || want == true && got == 1 || want == false && got == 0
		}
	}
	if word, ok := r.lastWord(w, source, key); ok {
		return config.Same(word, want)
	}
	value, err := r.value(w, name)
	got, ok := config.Get(value, key)
	return err == nil && ok && config.Same(got, want)
}

// lastWord returns the last value of a key of some records, as it is written.
func (r *Run) lastWord(w *World, source metrics.Source, key string) (word string, found bool) {
	if r.shares(source.Path) && source.Split.Pattern == "" {
		word, found = r.shared.lastWords(w, source, key)[partKey(r.Part)]
		return word, found
	}
	scanWords(w, source, key, func(_ metrics.Record, text string) { word, found = text, true })
	return word, found
}

// cell returns a record's value for a key in any letter case, as a spreadsheet may have changed that.
func cell(rec metrics.Record, key string) string {
	if word, ok := rec.Text[key]; ok {
		return word
	}
	for _, name := range slices.Sorted(maps.Keys(rec.Text)) {
		if strings.EqualFold(name, key) {
			return rec.Text[name]
		}
	}
	return ""
}

// scanWords passes on each value that a key has. A file that is no table and no JSON has none.
func scanWords(w *World, source metrics.Source, key string, each func(rec metrics.Record, word string)) {
	file, err := w.Files.Open(source.Path)
	if err != nil {
		return
	}
	defer file.Close()
	_ = metrics.Scan(source, file, func(rec metrics.Record) error {
		if word := cell(rec, key); word != "" {
			each(rec, word)
		}
		return nil
	})
}

// logged is what a run's log prints of its inputs.
type logged struct {
	file, commit, seed string
	versions           map[string]string
}

func (r *Run) readLog(w *World) {
	rec := r.Reading.Recover
	if rec == nil {
		return
	}
	name, ok := r.logFile(w, rec.File)
	if !ok {
		r.Findings = append(r.Findings, finding.New("recover-unmatched", r.Path, "has no log %s to recover inputs from", rec.File))
		return
	}
	keys, patterns := []string{"commit", "seed"}, []*regexp.Regexp{rec.Commit.Compile(), rec.Seed.Compile()}
	for _, key := range slices.Sorted(maps.Keys(rec.Versions)) {
		keys, patterns = append(keys, key), append(patterns, rec.Versions[key].Compile())
	}
	r.logged = logged{file: name, versions: map[string]string{}}
	var unmatched []string
	for i, match := range r.search(w, name, patterns...) {
		switch {
		case patterns[i] == nil:
		case match == nil:
			unmatched = append(unmatched, keys[i])
		case i == 0:
			r.logged.commit = match[1]
		case i == 1:
			r.logged.seed = match[1]
		default:
			r.logged.versions[keys[i]] = match[1]
		}
	}
	if slices.Sort(unmatched); unmatched != nil {
		r.Findings = append(r.Findings, finding.New("recover-unmatched", name, "no line matches the pattern for %s", strings.Join(unmatched, ", ")))
	}
}

// maxLine is the longest line that patterns see whole.
const maxLine = 64 << 10

// lines passes the run's lines of a text file to each, for as long as it
// returns true. A very long line comes in pieces.
func (r *Run) lines(w *World, name string, each func(line []byte) bool) error {
	in, done, err := r.openText(w, name)
	if err != nil {
		return err
	}
	defer done()
	longest := maxLine
	if e, _ := w.Files.Listing.Find(name); e.Size < maxLine && !strings.EqualFold(path.Ext(name), ".gz") {
		longest = min(2*int(e.Size)+1, maxLine) // most logs that print an input are short, and there may be thousands
	}
	for lines := bufio.NewReaderSize(text.Reader(in), longest); ; {
		line, _, err := lines.ReadLine()
		if errors.Is(err, io.EOF) || err == nil && !each(line) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// openText opens a file as text, less the other runs that it holds.
func (r *Run) openText(w *World, name string) (in io.Reader, done func(), err error) {
	if r.shares(name) {
		own, err := r.ownText()
		return own, func() {}, err
	}
	file, err := w.Files.Open(name)
	if err != nil {
		return nil, nil, err
	}
	in, done = file, func() { _ = file.Close() } // it is only read
	if strings.EqualFold(path.Ext(name), ".gz") {
		if in, err = gzip.NewReader(file); err != nil {
			done()
		}
	}
	return in, done, err
}
