package pack

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/runs"
	"github.com/artifact/artifact/internal/safefile"
	"github.com/artifact/artifact/internal/source"
	"github.com/artifact/artifact/internal/survey"
	"github.com/artifact/artifact/internal/tree"
)

// resolve finds a commit in git, or else in the provenance that the project came with.
func (d *draft) resolve(name string) (runs.Code, error) {
	code, err := d.lookUp(name)
	if err == nil {
		input := tree.Sum(code.Text()).String()
		d.names[input] = append(d.names[input], name)
	}
	return code, err
}

func (d *draft) lookUp(name string) (runs.Code, error) {
	code, err := d.saved.Resolve(name)
	if d.repo == nil {
		return code, err
	}
	commit, gitErr := d.repo.Resolve(name)
	switch {
	case gitErr == nil:
		return survey.DirtyUnknown(commit), nil
	case errors.Is(gitErr, source.ErrNoCommit):
		return code, err
	}
	return code, finding.New("commit-unresolved", project.FileName, "%v", gitErr)
}

// sources gathers the code that the runs used.
type sources struct {
	*draft
	isSource func(string) bool
	commits  map[string]exported
	// wanted holds every file of every state, with a name that it has had.
	wanted map[digest.Digest]string
}

// exported is the listing of a commit's source, and the files in it that were masked.
type exported struct {
	files  digest.Digest
	masked []string
}

// addSources records each state of the source, and adds the files that the packed source lacks.
func (d *draft) addSources(ctx context.Context) error {
	s := &sources{d, d.IsSource(), map[string]exported{}, map[digest.Digest]string{}}
	inUse := d.CodeInUse()
	states := map[string]*manifest.Source{}
	for _, r := range d.Ledger.Runs {
		input := r.Inputs.Commit.Digest
		if !r.Inputs.Commit.Known() || r.Code.Name == "" && inUse[input] == nil {
			continue
		}
		if states[input] == nil {
			states[input] = &manifest.Source{Digest: digest.Digest(input), Commit: r.Code.Commit, Names: slices.Sorted(slices.Values(d.names[input]))}
			if err := s.add(ctx, states[input], r.Code, inUse[input] != nil); err != nil {
				return err
			}
		}
	}
	for _, input := range slices.Sorted(maps.Keys(states)) {
		d.Store.Facts.Sources = append(d.Store.Facts.Sources, *states[input])
	}
	d.Store.Files.Listing.Sort()
	return s.addObjects(ctx)
}

func (s *sources) add(ctx context.Context, state *manifest.Source, code runs.Code, inUse bool) (err error) {
	switch {
	case code.Commit == "":
		state.Files = s.list(code.Changes, inUse)
	case inUse:
		if code.Dirty == source.Dirty {
			state.Changes = s.list(code.Changes, true)
		}
		if _, ok := s.commits[code.Commit]; !ok {
			s.commits[code.Commit], err = s.export(ctx, code.Commit)
		}
		state.Files, state.Masked = s.commits[code.Commit].files, s.commits[code.Commit].masked
	}
	return err
}

// list holds a listing, and asks for its files.
func (s *sources) list(files tree.Listing, want bool) digest.Digest {
	text := files.Bytes()
	name := tree.Sum(text)
	s.hold(s.Store, manifest.ListingPath(name), text)
	for _, e := range files {
		if _, ok := s.wanted[e.Digest]; want && !ok && e.Digest != source.Deleted {
			s.wanted[e.Digest] = e.Path
		}
	}
	return name
}

// export lists a commit's source, or nothing if the commit is not to be had.
func (s *sources) export(ctx context.Context, commit string) (exported, error) {
	if s.repo != nil {
		if x, err := s.exportFromGit(ctx, commit); !errors.Is(err, source.ErrNoCommit) {
			return x, err
		}
	}
	for _, saved := range s.saved.Facts.Sources {
		if saved.Commit == commit && saved.Files != "" {
			files, err := s.saved.Listing(saved.Files)
			return exported{s.list(files, true), saved.Masked}, errors.Join(err, s.keepSaved(s.Store, manifest.ProofPath(commit)))
		}
	}
	return exported{}, nil
}

// exportFromGit lists masked files as they are packed, and leaves their originals to the proof.
func (s *sources) exportFromGit(ctx context.Context, commit string) (x exported, err error) {
	export, err := s.repo.Export(ctx, commit, s.isSource)
	if err != nil {
		return x, err
	}
	masked, err := s.masker.maskCommit(export.Files)
	if err == nil && masked != nil {
		export, err = s.repo.Export(ctx, commit, func(name string) bool { _, out := masked.Find(name); return !out && s.isSource(name) })
	}
	if err != nil {
		return x, err
	}
	for _, e := range masked {
		x.masked, export.Files = append(x.masked, e.Path), append(export.Files, e)
	}
	export.Files.Sort()
	proof, err := manifest.Encode(export.Proof)
	s.hold(s.Store, manifest.ProofPath(commit), proof)
	// Only the proof shows whether a submodule's code was to be had, and whether a vast commit is within a verifier's limits.
	s.Store.Proven[commit] = len(export.Proof.Submodules) == 0 && len(proof)+nameParts(export.Files) < plainCommit
	x.files = s.list(export.Files, true)
	return x, err
}

// plainCommit is a number of folders, files and bytes of proof that is far below every limit on a commit.
const plainCommit = 500_000

func nameParts(files tree.Listing) (n int) {
	for _, e := range files {
		n += strings.Count(e.Path, "/") + 1
	}
	return n
}

// addObjects packs each wanted file that no packed file equals. One that is
// nowhere to be found is left for the checks to report.
func (s *sources) addObjects(ctx context.Context) error {
	packed := s.Objects()
	var files []tree.File
	names := map[string]string{}
	for _, d := range slices.Sorted(maps.Keys(s.wanted)) {
		if packed.Has(d) {
			continue
		}
		place, err := s.findObject(d)
		if err != nil {
			return err
		}
		if file, err := tree.Stat(place, manifest.ObjectPath(d)); err == nil {
			file.Executable = false
			files, names[file.Path], s.onDisk[file.Path] = append(files, file), s.wanted[d]+oldVersion, place
		}
	}
	listing, err := s.take(ctx, files, func(name string) string { return names[name] })
	s.Store.Files.Listing = append(s.Store.Files.Listing, listing...)
	s.Store.Files.Listing.Sort()
	return err
}

// oldVersion follows the name of a source file, in findings about an earlier version of it.
const oldVersion = " (an earlier version)"

// findObject returns the place on disk of a source file: masked, saved earlier, or copied out of git.
func (s *sources) findObject(d digest.Digest) (string, error) {
	if place := cmp.Or(s.masker.copyWith(d), s.savedObject(d)); place != "" {
		return place, nil
	}
	if s.repo == nil {
		return "", nil
	}
	blob, err := s.repo.OpenBlob(d)
	if err != nil {
		return "", nil //nolint:nilerr // not a file of any commit
	}
	defer blob.Close()
	out, err := s.scratchFile(d.Encoded())
	if err != nil {
		return "", err
	}
	_, err = io.Copy(out, blob)
	return out.Name(), errors.Join(err, out.Close())
}

// scratchFile makes a file that lasts as long as the draft.
func (d *draft) scratchFile(name string) (*os.File, error) {
	if d.scratch == "" {
		dir, remove, err := safefile.Scratch("pack")
		if err != nil {
			return nil, err
		}
		d.scratch, d.cleanups = dir, append(d.cleanups, remove)
	}
	return os.Create(filepath.Join(d.scratch, name))
}
