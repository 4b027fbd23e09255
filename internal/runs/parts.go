package runs

import (
	"bytes"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/artifact/artifact/internal/config"
	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/metrics"
)

// A sharedFile is a file that holds several runs. It is read once for all, and only if one asks.
type sharedFile struct {
	name     string
	division func() (metrics.Division, error)
	loader   *metrics.Loader
	// words holds each run's last value of the key under done.
	words     map[string]string
	wordsOnce sync.Once
}

func newSharedFile(w *World, name string, s metrics.Split) *sharedFile {
	return &sharedFile{name: name, loader: metrics.NewLoader(w.Files.Open), division: sync.OnceValues(func() (metrics.Division, error) {
		file, err := w.Files.Open(name)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		return metrics.Divide(name, file, s)
	})}
}

func (f *sharedFile) lastWords(w *World, source metrics.Source, key string) map[string]string {
	f.wordsOnce.Do(func() {
		f.words = map[string]string{}
		part := maps.Clone(source.Part)
		scanWords(w, metrics.Source{Path: source.Path}, key, func(rec metrics.Record, word string) {
			for column := range part {
				part[column] = cell(rec, column)
			}
			f.words[partKey(part)] = word
		})
	})
	return f.words
}

// partKey is equal for parts that are the same to a person.
func partKey(part map[string]string) string {
	var values []any
	for _, column := range slices.Sorted(maps.Keys(part)) {
		values = append(values, part[column])
	}
	return valuesKey(values)
}

// dropSummaries removes what a spreadsheet keeps round its rows: totals, and
// rows with a word or nothing where most have a seed.
func (l *Ledger) dropSummaries(file string, parts []map[string]string) []map[string]string {
	seedless := func(part map[string]string) bool {
		for column, cell := range part {
			if strings.HasSuffix(strings.ToLower(column), "seed") && !strings.ContainsAny(cell, "0123456789") && config.Key(cell) != "null" {
				return true
			}
		}
		return false
	}
	mostSeeded := 2*len(slices.DeleteFunc(slices.Clone(parts), seedless)) >= len(parts)
	last := PartName(parts[len(parts)-1])
	return slices.DeleteFunc(parts, func(part map[string]string) bool {
		total := slices.ContainsFunc(slices.Collect(maps.Values(part)), func(cell string) bool { return strings.EqualFold(cell, "total") })
		summary := mostSeeded && seedless(part) || total && PartName(part) == last
		if summary {
			l.Findings = append(l.Findings, finding.New("split-summary", file, "the rows with %s are not taken for a run", PartName(part)))
		}
		return summary
	})
}

// shares reports whether the run is one of several in that file.
func (r *Run) shares(name string) bool { return r.Part != nil && name == r.File() }

// ownText returns the run's lines of the file that it shares, then those that are no run's.
func (r *Run) ownText() (io.Reader, error) {
	division, err := r.shared.division()
	return io.MultiReader(bytes.NewReader(division.Of(r.Part)), bytes.NewReader(division.Of(nil))), err
}

// value reads a file as a config. Of one that the run shares, it reads the run's first record.
func (r *Run) value(w *World, name string) (any, error) {
	if r.shares(name) {
		own, err := r.ownText()
		if err != nil {
			return nil, err
		}
		return config.Read("record.jsonl", own)
	}
	return once(w, r, reading{file: name, kind: "value"}, func() (any, error) {
		file, err := w.Files.OpenWhole(name)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		return config.Read(name, file)
	})
}
