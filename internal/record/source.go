package record

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/artifact/artifact/internal/disk"
	"github.com/artifact/artifact/internal/glob"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/source"
	"github.com/artifact/artifact/internal/tree"
)

// sourcePatience is how long a job waits for git.
const sourcePatience = 5 * time.Minute

// maxTreeFiles is the most source files that are saved outside git.
const maxTreeFiles = 20_000

func (l *launch) captureSource(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, sourcePatience)
	defer cancel()
	repo, err := source.Open(l.root)
	if err != nil {
		return err
	}
	if repo == nil {
		return l.captureTree(ctx)
	}
	defer repo.Close()
	state, err := repo.State(ctx, l.sourceRule(), l.saveObject)
	if state.Commit == "" {
		return errors.Join(err, l.captureTree(ctx))
	}
	l.start.Source = &manifest.RecordedSource{
		Commit: state.Commit, Dirty: state.Dirty, Files: manifest.DigestsOf(state.Changes), Links: state.Links, Executables: state.Executables,
	}
	repo.Keep(ctx, state.Commit)
	return err
}

// sourceRule reads the earlier runs only when a path is source by every other
// rule, and so after git has listed the changes: a run that starts meanwhile
// has its record before it has any files.
func (l *launch) sourceRule() func(string) bool {
	own := l.project.SourceRule([]string{l.start.Out})
	others := sync.OnceValue(func() func(string) bool {
		index := l.index()
		sweeps := glob.NewSet(append(index.open, l.start.Each)...)
		// A sweep's folders are not known until it ends, and its pattern may cover code too.
		sweeps = slices.DeleteFunc(sweeps, func(p *glob.Pattern) bool { return p.Base == "." })
		return func(name string) bool { return !index.wrote(name) && (!isConfig(name) || !sweeps.Covers(name, false)) }
	})
	return func(name string) bool { return own(name) && !l.generated(name) && others()(name) }
}

// generated reports whether a file lies in an artifact that pack wrote.
func (l *launch) generated(name string) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if disk.IsArtifact(disk.In(l.place(dir))) {
			return true
		}
	}
	return false
}

// captureTree records the whole source, where there is no commit.
func (l *launch) captureTree(ctx context.Context) error {
	notSource := l.project.NotSource()
	walked, err := tree.Walk(l.root, ".", func(name string, folder bool) bool {
		if folder && disk.IsEnvironment(disk.In(l.place(name))) {
			return true
		}
		return !folder && !source.IsSourceType(name) || disk.Litter(name) || source.IsClutter(name, folder) ||
			notSource.Covers(name, folder) || tree.CheckName(name) != nil
	})
	if err != nil {
		return err
	}
	isSource, recorded := l.sourceRule(), new(manifest.RecordedSource)
	var files []tree.File
	for _, f := range walked.Files {
		if !isSource(f.Path) || source.IsSweepNote(f.Disk) {
			continue
		}
		if files = append(files, f); f.Executable {
			recorded.Executables = append(recorded.Executables, f.Path)
		}
	}
	if len(files) > maxTreeFiles {
		return fmt.Errorf("%s is not in git and holds over %d source files; run in the project's own folder, or list folders under omit", l.root, maxTreeFiles)
	}
	listing, err := tree.Hash(ctx, files, tree.Options{})
	if err != nil {
		return err
	}
	recorded.Files, l.start.Source = manifest.DigestsOf(listing), recorded
	for _, e := range listing {
		if err := l.saveFile(e); err != nil {
			return err
		}
	}
	return nil
}

func (l *launch) saveFile(e tree.Entry) error {
	file, err := os.Open(l.place(e.Path))
	if err != nil {
		return err
	}
	defer file.Close()
	return l.saveObject(e, tree.Verified(file, e))
}

// saveObject keeps a source file under its digest.
func (l *launch) saveObject(e tree.Entry, content io.Reader) error {
	place := l.place(project.ObjectsDir + "/" + e.Digest.Encoded())
	if exists(place) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(place), 0o777); err != nil {
		return err
	}
	return save(place, content)
}

func isConfig(name string) bool {
	return slices.Contains([]string{".json", ".yaml", ".yml", ".toml", ".gin"}, path.Ext(name))
}
