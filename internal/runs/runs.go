// Package runs finds a project's runs, works out their six inputs, and keeps
// the ledger of which are counted.
//
// [Find] sees only names, digests and contents, never the disk or the clock,
// so it gives the same answer for a project and for its artifact.
package runs

import (
	"cmp"
	"errors"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/opencontainers/go-digest"
	"golang.org/x/sync/errgroup"

	"github.com/artifact/artifact/internal/config"
	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/glob"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/metrics"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/runid"
	"github.com/artifact/artifact/internal/tracker"
	"github.com/artifact/artifact/internal/tree"
)

// A World is everything that runs are read from.
type World struct {
	Project *project.File
	Files   *project.Files
	// Data holds the digest of each data set that has one.
	Data map[string]digest.Digest
	// Checkpoints are the released ones, sorted by name.
	Checkpoints []*manifest.Checkpoint
	// Unpacked lists the files of the checkpoints that are not packed.
	Unpacked tree.Listing
	// Resolve returns the code that a declaration or a log names. It is never called concurrently.
	Resolve func(name string) (Code, error)
	// Environments reads locks.
	Environments *Environments

	// answers holds what was read of files that are no one run's own.
	answers sync.Map
}

// A Run is one attempt, with all that was read of it.
type Run struct {
	manifest.Run
	// Dir is the folder that its file names are relative to.
	Dir string
	// Files are the packed files that belong to it.
	Files tree.Listing
	// Group is the entry of the project file that matched it, if any.
	Group *project.Group
	// Reading says how its files are read.
	Reading project.Reading
	// Record is nil unless it was made under `artifact run`.
	Record *Record
	// Tracker is nil unless an experiment tracker wrote its folder.
	Tracker *tracker.Run
	// Part tells it from the other runs in its file.
	Part map[string]string

	// Config is the resolved config with its seeds and ignored keys, and
	// ConfigText the canonical text without them.
	Config     any
	ConfigText []byte
	// SeedKeys are the keys of Config that hold its seeds.
	SeedKeys    []string
	Code        Code
	Environment *Environment
	Metrics     []metrics.Source
	Started     time.Time
	// Findings are about its own files. They matter only if something rests on it.
	Findings []finding.Finding

	// patch is the digest of the changes to its commit that a tracker saved.
	patch  digest.Digest
	logged logged
	shared *sharedFile
}

// A Ledger is the runs of a project, and the runs that it should have.
type Ledger struct {
	// Runs is sorted by path and attempt.
	Runs  []*Run
	Grids []*Grid
	// Findings are about the project file and the records, not about one run's files.
	Findings []finding.Finding
	// Unread are those of the findings that keep runs out of the ledger.
	Unread []finding.Finding

	byAttempt  map[string]*Run
	exclusions []*exclusion
}

// Find reads the runs.
func Find(w *World) *Ledger {
	l := &Ledger{byAttempt: map[string]*Run{}}
	l.Runs = l.recorded(w)
	l.Runs = append(l.Runs, l.found(w)...)
	if fault, over := overLimit(w.Project, len(l.Runs)); over {
		l = &Ledger{}
		l.noteUnread(fault)
		return l
	}
	l.lendToRepeats()
	slices.SortFunc(l.Runs, func(a, b *Run) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), a.Started.Compare(b.Started), strings.Compare(a.Attempt, b.Attempt))
	})
	each(l.Runs, func(r *Run) { r.read(w) })
	for _, r := range l.Runs {
		l.byAttempt[r.Attempt] = r
		r.readCode(w)
	}
	l.identify(w)
	l.count(w)
	l.fillGrids(w)
	return l
}

func (l *Ledger) noteUnread(f finding.Finding) {
	l.Findings, l.Unread = append(l.Findings, f), append(l.Unread, f)
}

// each calls do for every item, on all cores.
func each[T any](items []T, do func(T)) {
	var g errgroup.Group
	workers := runtime.GOMAXPROCS(0)
	for first := range min(workers, len(items)) {
		g.Go(func() error {
			for i := first; i < len(items); i += workers {
				do(items[i])
			}
			return nil
		})
	}
	_ = g.Wait() // no worker fails
}

// read works out all that depends on the run's own files alone.
func (r *Run) read(w *World) {
	for _, in := range r.Inputs.All() {
		*in = manifest.Input{Digest: manifest.Unknown, Basis: manifest.NoBasis}
	}
	r.Kind = cmp.Or(r.Kind, r.Reading.Kind, manifest.Research)
	r.readTracker(w)
	r.findMetrics(w)
	r.readLog(w)
	r.readConfig(w)
	r.readStatus(w)
	r.readData(w)
	r.readEnvironment(w)
	r.findCommand()
}

func known(text []byte, basis manifest.Basis, from string) manifest.Input {
	return manifest.Input{Digest: tree.Sum(text).String(), Basis: basis, From: from}
}

func none(basis manifest.Basis) manifest.Input {
	return manifest.Input{Digest: manifest.None, Basis: basis}
}

func (r *Run) setID() { r.ID = runid.Of(&r.Inputs) }

// fault keeps an error met in reading one of the run's files.
func (r *Run) fault(code, name string, err error) {
	r.Findings = append(r.Findings, Fault(code, name, err))
}

// Fault turns an error met in reading a file into a finding, unless it is one.
func Fault(code, name string, err error) finding.Finding {
	if f, ok := errors.AsType[finding.Finding](err); ok {
		return f
	}
	if e, ok := errors.AsType[*config.Error](err); ok {
		return finding.New(code, name, "%s", e.Message).At(e.Line)
	}
	return finding.New(code, name, "%v", err)
}

// Resolve returns the project path of a file that is named relative to a run
// in dir, where {name} stands for a label and a leading / for the project.
func Resolve(dir string, labels map[string]string, name string) string {
	name = glob.Fill(name, func(key string) (string, bool) { v, ok := labels[key]; return v, ok })
	if strings.HasPrefix(name, "/") {
		return path.Clean(name[1:])
	}
	return path.Join(dir, name)
}

// files returns the packed files that a name or a pattern, relative to the run, stands for.
func (r *Run) files(w *World, name string) []string {
	full := Resolve(r.Dir, r.Labels, name)
	if w.Files.Has(full) {
		return []string{full}
	}
	var names []string
	if p := glob.New(Resolve(".", r.Labels, name)); !p.Plain() {
		for _, e := range r.Files {
			if p.Match(strings.TrimPrefix(e.Path, r.Dir+"/"), false) {
				names = append(names, e.Path)
			}
		}
	}
	return names
}

// Holds reports whether the run has the file of that name, relative to it.
func (r *Run) Holds(name string) bool {
	_, ok := r.Files.Find(Resolve(r.Dir, r.Labels, name))
	return ok
}

// File is the run's path without the part of the file that it takes.
func (r *Run) File() string {
	if r.Part == nil {
		return r.Path
	}
	return r.shared.name
}

// Value returns what a key of a grid, a table or a command stands for in this
// run: a config value, else a label, and for "seed" the replicate.
func (r *Run) Value(key string) (any, bool) {
	value, inConfig := config.Get(r.Config, key)
	label, labelled := r.Labels[key]
	_, nested := value.(map[string]any)
	switch {
	case key == "seed" && len(r.Seeds) > 0 && !slices.Contains(r.SeedKeys, key):
		return r.Seeds[0], true
	case labelled && (!inConfig || nested):
		return label, true
	case !inConfig && r.Record != nil:
		value, inConfig = Argument(r.Record.First().Argv, key)
	}
	// The seed may be known from --seed, a log or a declaration, where the config has none.
	if key == "seed" && len(r.Seeds) > 0 && !nested && !namesSeed(value) {
		return r.Seeds[0], true
	}
	return value, inConfig && key != ""
}

// Usable reports whether tables may rest on the run: it is counted, or quoted.
func (r *Run) Usable() bool {
	return r.Counted || r.Kind == manifest.Quoted && r.Uncounted == manifest.OtherKind
}

// Done reports whether the run finished, as far as anything shows.
func (r *Run) Done() bool { return r.Status == manifest.Finished || r.Status == manifest.Unchecked }

// Attempt returns the run with that attempt id, or nil.
func (l *Ledger) Attempt(id string) *Run { return l.byAttempt[id] }

// Counted returns the counted runs.
func (l *Ledger) Counted() []*Run {
	return slices.DeleteFunc(slices.Clone(l.Runs), func(r *Run) bool { return !r.Counted })
}

// Attempts returns the attempt ids of some runs.
func Attempts(runs []*Run) []string {
	ids := make([]string, len(runs))
	for i, r := range runs {
		ids[i] = r.Attempt
	}
	return ids
}
