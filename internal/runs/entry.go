package runs

import (
	"maps"
	"slices"

	"github.com/opencontainers/go-digest"

	"github.com/artifact/artifact/internal/config"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/project"
)

// An Entry is what it takes to count a run again without its files.
type Entry struct {
	Path    string        `json:"path"`
	Attempt string        `json:"attempt"`
	ID      digest.Digest `json:"id"`
	Kind    string        `json:"kind"`
	Status  string        `json:"status"`
	// Why it is not counted, the author's reason, and the attempt that it repeats or gave way to.
	Uncounted string `json:"uncounted,omitempty"`
	Reason    string `json:"reason,omitempty"`
	Of        string `json:"of,omitempty"`
	// The changes to its commit that a tracker saved.
	Patch digest.Digest `json:"patch,omitempty"`
	// The keys under exclude that name it.
	Exclusions []string `json:"exclusions,omitempty"`
	// The entry under runs that matched it, counted from 1.
	Group    int      `json:"group,omitempty"`
	Recorded bool     `json:"recorded,omitempty"`
	Seeds    []string `json:"seeds,omitempty"`
	// Its value for each key of expect, as JSON text.
	Values map[string]string `json:"values,omitempty"`
	// What its path, or its part of a file, says of it.
	Labels map[string]string `json:"labels,omitempty"`
	// The basis of each input, in the order of the RunID.
	Bases    []manifest.Basis `json:"bases" jsonschema:"minItems=6,maxItems=6,enum=captured,enum=recovered,enum=declared,enum=unknown"`
	Seconds  float64          `json:"seconds,omitempty"`
	GPUHours float64          `json:"gpu_hours,omitempty"`
}

// Entries returns an entry for each run, in order.
func (l *Ledger) Entries(f *project.File) []Entry {
	entries := make([]Entry, len(l.Runs))
	for i, r := range l.Runs {
		e := Entry{
			Path: r.Path, Attempt: r.Attempt, ID: r.ID, Kind: r.Kind, Status: r.Status, Uncounted: r.Uncounted, Reason: r.Reason, Of: r.Of,
			Group: slices.Index(f.Runs, r.Group) + 1, Recorded: r.Recorded, Seeds: r.Seeds, Values: map[string]string{}, Labels: r.Labels,
			Seconds: r.Seconds, GPUHours: r.GPUHours, Patch: r.patch,
		}
		for _, in := range r.Inputs.All() {
			e.Bases = append(e.Bases, in.Basis)
		}
		for _, g := range l.Grids {
			for _, key := range slices.Concat(g.Keys, g.distinct) {
				if value, ok := r.Value(key); ok {
					e.Values[key] = config.Key(value)
				}
			}
		}
		for _, x := range l.exclusions {
			if r.Uncounted == manifest.Excluded && (x.pattern.Literal == r.Path || x.Matches(r)) {
				e.Exclusions = append(e.Exclusions, x.raw)
			}
		}
		entries[i] = e
	}
	return entries
}

// FromEntries fills the project's grids with runs that are known only by their entries.
func FromEntries(f *project.File, entries []Entry) *Ledger {
	l := &Ledger{byAttempt: map[string]*Run{}}
	used := map[string]bool{}
	for _, e := range entries {
		r := e.run(f)
		l.Runs, l.byAttempt[r.Attempt] = append(l.Runs, r), r
		for _, key := range e.Exclusions {
			used[key] = true
		}
	}
	for _, key := range slices.Sorted(maps.Keys(f.Exclude)) {
		l.exclusions = append(l.exclusions, &exclusion{Selector: NewSelector(key), reason: f.Exclude[key], used: used[key]})
	}
	l.fillGrids(&World{Project: f, Files: &project.Files{}})
	return l
}

func (e Entry) run(f *project.File) *Run {
	values := map[string]any{}
	for key, text := range e.Values {
		if value, err := config.ParseJSON([]byte(text)); err == nil {
			values[key] = value
		}
	}
	r := &Run{
		Dir: e.Path, Config: values, SeedKeys: []string{"seed"}, patch: e.Patch,
		ID: e.ID, Attempt: e.Attempt, Path: e.Path, Kind: e.Kind, Status: e.Status, Counted: e.Uncounted == "", Uncounted: e.Uncounted,
		Reason: e.Reason, Of: e.Of, Recorded: e.Recorded, Seeds: e.Seeds, Labels: e.Labels, Seconds: e.Seconds, GPUHours: e.GPUHours,
	}
	if e.Group > 0 && e.Group <= len(f.Runs) {
		r.Group = f.Runs[e.Group-1]
	}
	bases := e.Bases
	for _, in := range r.Inputs.All() {
		if in.Basis, bases = bases[0], bases[1:]; in.Basis == manifest.NoBasis {
			in.Digest = manifest.Unknown
		}
	}
	return r
}
