package runs

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/opencontainers/go-digest"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/lock"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/runid"
	"github.com/artifact/artifact/internal/text"
	"github.com/artifact/artifact/internal/tree"
)

// An Environment is a set of runtimes and packages, and where it was read from.
type Environment struct {
	manifest.Environment
	Digest digest.Digest
	Grade  manifest.Grade
	// Locks is empty for one that was captured, or pieced together from a log.
	Locks []*lock.Lock
}

func newEnvironment(e manifest.Environment, grade manifest.Grade, locks []*lock.Lock) *Environment {
	return &Environment{e, tree.Sum(runid.Environment(e)), grade, locks}
}

// Environments reads a project's locks, each set of them once.
type Environments struct {
	Files *project.Files
	read  sync.Map
}

// Locked returns the environment that some locks describe together, or nil for no locks.
func (e *Environments) Locked(patterns []string) (*Environment, error) {
	if len(patterns) == 0 {
		return nil, nil
	}
	once, _ := e.read.LoadOrStore(strings.Join(patterns, "\x00"), sync.OnceValues(func() (*Environment, error) {
		var locks []*lock.Lock
		for _, pattern := range patterns {
			files := e.Files.Expand(pattern)
			if len(files) == 0 {
				return nil, finding.New("glob-unmatched", project.FileName, "environment: nothing matches %s", pattern)
			}
			for _, file := range files {
				l, err := lock.Parse(file.Path, e.Files.Read)
				if err != nil {
					return nil, err
				}
				locks = append(locks, l)
			}
		}
		combined, grade := lock.Combine(locks)
		return newEnvironment(combined, grade, locks), nil
	}))
	return once.(func() (*Environment, error))()
}

func (r *Run) readEnvironment(w *World) {
	if r.Record != nil && r.Record.First().Environment != nil {
		r.setEnvironment(newEnvironment(*r.Record.First().Environment, manifest.Pinned, nil), manifest.Captured, "")
		return
	}
	declared, err := w.Environments.Locked(r.Reading.Declare.Environment)
	if err != nil {
		r.fault("lock-invalid", project.FileName, err)
	}
	if declared != nil && declared.Grade == manifest.Empty {
		declared = nil
	}
	seen, from := r.recoveredEnvironment(w)
	var conflicts []lock.Mismatch
	if seen != nil && declared != nil {
		conflicts = lock.Contradictions(declared.Environment, seen.Environment)
	}
	switch {
	case conflicts != nil:
		r.Findings = append(r.Findings, finding.New("environment-conflict", from, "%s says %s", declared.Locks[0].Path, Disagreement(conflicts, "the run")))
		fallthrough
	case seen != nil && (declared == nil || seen.Grade.Exact()):
		r.setEnvironment(seen, manifest.Recovered, from)
	case declared != nil:
		r.setEnvironment(declared, manifest.Declared, declared.Locks[0].Path)
	}
}

// Disagreement words mismatches as "torch 1.12.1 where WHO has 1.7.0".
func Disagreement(mismatches []lock.Mismatch, who string) string {
	parts := make([]string, len(mismatches))
	for i, m := range mismatches {
		parts[i] = m.Name + " " + m.Want + " where " + who + " has " + cmp.Or(m.Have, "none")
	}
	return text.Some(parts, 3)
}

func (r *Run) setEnvironment(e *Environment, basis manifest.Basis, from string) {
	r.Environment, r.Inputs.Environment = e, manifest.Input{Digest: e.Digest.String(), Basis: basis, From: from}
}

// recoveredEnvironment joins what the run's own files say: a tracker's freeze
// and metadata, and the versions that a log prints.
func (r *Run) recoveredEnvironment(w *World) (*Environment, string) {
	t := r.tracked()
	e, grade, from := t.Environment.Value, manifest.Loose, ""
	packages := e.Packages
	e.Packages, e.Runtimes = map[string]string{}, maps.Clone(e.Runtimes)
	for name, version := range packages {
		e.Packages[lock.Normalize(name)] = version
	}
	if t.Environment.File != "" {
		from = path.Join(r.Dir, t.Environment.File)
	}
	if locks := r.ownLocks(w); locks != nil {
		var frozen manifest.Environment
		frozen, grade = lock.Combine(locks)
		maps.Copy(e.Packages, frozen.Packages)
		// That list is what Python saw, however short it is and whatever conda calls the same builds.
		if t.Complete && locks[0].Path == path.Join(r.Dir, t.Locks[0]) {
			grade = manifest.Pinned
			maps.Copy(e.Packages, locks[0].Environment.Packages)
		}
		for name, version := range frozen.Runtimes {
			setVersion(&e, name, cmp.Or(e.Runtimes[name], version))
		}
		from = locks[0].Path
	}
	for name, version := range r.logged.versions {
		setVersion(&e, name, version)
		from = cmp.Or(from, r.logged.file)
	}
	if len(e.Packages)+len(e.Runtimes) == 0 {
		return nil, ""
	}
	return newEnvironment(e, grade, nil), from
}

// ownLocks reads the freezes that a tracker saved. One that says nothing, or
// cannot be read, is not the author's doing and is passed over.
func (r *Run) ownLocks(w *World) (locks []*lock.Lock) {
	for i, name := range r.tracked().Locks {
		parse := lock.Parse
		if i == 0 && r.Tracker.Complete {
			parse = lock.Installed
		}
		if l, err := parse(path.Join(r.Dir, name), w.Files.Read); err == nil && l.Grade != manifest.Empty {
			locks = append(locks, l)
		}
	}
	return locks
}

func setVersion(e *manifest.Environment, name, version string) {
	switch name = lock.Normalize(name); {
	case name == "cuda":
		e.CUDA = version
	case name == "cudnn":
		e.CuDNN = version
	case name == "driver":
		e.Driver = version
	case slices.Contains([]string{"python", "r", "julia"}, name):
		if e.Runtimes == nil {
			e.Runtimes = map[string]string{}
		}
		e.Runtimes[name] = version
	default:
		e.Packages[name] = version
	}
}
