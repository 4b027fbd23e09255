// Package tracker recognises the run folders of experiment trackers and
// recovers what they hold, as docs/trackers.md describes.
//
// [Find] picks the run folders from a project's paths, and [Read] reads one.
// Both see only names and contents, never the disk or the clock, so they give
// the same answer for a project and for its artifact. What a tracker does not
// record is left empty.
package tracker

import (
	"cmp"
	"slices"
	"time"

	"github.com/artifact/artifact/internal/config"
	"github.com/artifact/artifact/internal/manifest"
)

// The kinds of tracker.
const (
	Hydra       = "hydra"
	Sacred      = "sacred"
	MLflow      = "mlflow"
	WandB       = "wandb"
	Trainer     = "hf-trainer"
	Lightning   = "lightning"
	TensorBoard = "tensorboard"
)

// kinds is in order of preference: the fullest record of a config comes first.
var kinds = []string{Hydra, Sacred, MLflow, WandB, Trainer, Lightning, TensorBoard}

// The values of Run.Status.
const (
	Finished   = "finished"
	Failed     = "failed"
	Incomplete = "incomplete"
)

// The values of Run.Dirty. No tracker looks for untracked source files, so none
// can show that a commit was clean.
const (
	DirtyUnknown = "unknown"
	Dirty        = "dirty"
)

// Files are those of one run folder.
type Files struct {
	// Names are sorted, separated by slashes and relative to the folder.
	Names []string
	Read  func(name string) ([]byte, error)
	// HasConfig says that the run's config is known from elsewhere, so that a
	// tracker's is passed over if it cannot be read.
	HasConfig bool
}

// From is a value and the file that gave it. File is empty if none did.
type From[T any] struct {
	Value T
	File  string
}

// Found reports whether a file gave the value.
func (f From[T]) Found() bool { return f.File != "" }

// fill sets f unless it is already found.
func (f *From[T]) fill(value T, file string) {
	if !f.Found() {
		*f = From[T]{value, file}
	}
}

// A Run is what the trackers in one folder recorded.
type Run struct {
	Kinds []string
	// Config is without the tracker's wrappers and own blocks, and not resolved.
	Config From[any]
	// SeedKeys and Volatile are the [SeedKeys] and [VolatileKeys] of Config.
	SeedKeys []string
	Volatile []string
	// Seed is found only if SeedKeys is empty.
	Seed   From[any]
	Commit From[string]
	Dirty  string
	// Patch is the file that holds the changes to Commit.
	Patch string
	// Environment has package names as they were found.
	Environment From[manifest.Environment]
	// Locks are files for the caller to parse.
	Locks []string
	// Complete says that the first of Locks lists all that was installed, in the order of Python's search.
	Complete bool
	// Status is not found where the tracker cannot tell.
	Status From[string]
	// Deleted says that the user deleted the run in the tracker, which kept its files.
	Deleted bool
	// Metrics are files that hold metrics, best first.
	Metrics []string
	// Parent is hf://NAME[@REVISION], or a path as the run's config gives it.
	Parent  From[string]
	Started time.Time
	Seconds float64
	// Identities are the users, hosts, entities, e-mail addresses and remotes, sorted.
	Identities []string
}

// Read returns what the trackers in a folder recorded, or nil if there is none,
// which it can tell from the names alone. A file that cannot be read is an
// error that is a finding.Finding, with its path relative to the folder.
func Read(f Files) (*Run, error) {
	sites := findSites(f.Names, true)
	if len(sites) == 0 {
		return nil, nil
	}
	// Of several sites of one kind, the last is the latest attempt.
	slices.SortFunc(sites, func(a, b Match) int {
		return cmp.Or(preference(a, b), cmp.Compare(depth(a.Dir), depth(b.Dir)), natural(b.Dir, a.Dir))
	})
	r := &reader{files: f, run: &Run{Dirty: DirtyUnknown}}
	for _, site := range sites {
		r.dir = site.Dir
		if r.read(site.Kind) && !slices.Contains(r.run.Kinds, site.Kind) {
			r.run.Kinds = append(r.run.Kinds, site.Kind)
		}
		if r.err != nil {
			return nil, r.err
		}
	}
	if r.run.Kinds == nil {
		return nil, nil
	}
	r.finish()
	return r.run, nil
}

// read reports whether the content bore out what the names suggested.
func (r *reader) read(kind string) bool {
	switch kind {
	case Hydra:
		r.hydra()
	case Sacred:
		return r.sacred()
	case MLflow:
		return r.mlflow()
	case WandB:
		r.wandb()
	case Trainer:
		r.trainer()
	case Lightning:
		r.lightning()
	case TensorBoard:
		r.tensorBoard()
	}
	return true
}

func (r *reader) finish() {
	run := r.run
	run.Volatile = VolatileKeys(run.Config.Value)
	for key, v := range config.Flatten(run.Config.Value) {
		if s, ok := v.(string); ok && identityKey().MatchString(words(key)) {
			r.identify(s)
		}
	}
	slices.Sort(run.Identities)
	run.Identities = slices.Compact(run.Identities)
}
