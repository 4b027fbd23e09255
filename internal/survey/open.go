package survey

import (
	"context"
	"errors"
	"io"
	"maps"
	"path"
	"slices"

	"github.com/opencontainers/go-digest"
	"golang.org/x/sync/errgroup"

	"github.com/artifact/artifact/internal/bundle"
	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/progress"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/tree"
)

// Damage is the error for an artifact or project that cannot be surveyed at all.
type Damage struct {
	// ID is empty unless SHA256SUMS could be read.
	ID       digest.Digest
	Findings []finding.Finding
}

func (d *Damage) Error() string { return d.Findings[0].Error() }

// AsDamage turns a finding that travels as an error into a [Damage], and leaves other errors alone.
func AsDamage(id digest.Digest, err error) error {
	if f, ok := errors.AsType[finding.Finding](err); ok {
		return &Damage{id, []finding.Finding{f}}
	}
	return err
}

// Open reads every byte of the ZIP or folder at name, which came from a
// stranger, and surveys it. If its files are not intact the error is a [*Damage].
func Open(ctx context.Context, name string) (*Survey, error) {
	r, err := bundle.Open(name)
	if err != nil {
		return nil, AsDamage("", err)
	}
	task := progress.Start(ctx, "Checking", 0)
	err = r.Measure(ctx)
	if task.Done(); err != nil {
		r.Close()
		return nil, AsDamage(r.ID, err)
	}
	var s *Survey
	var surveyErr error
	var g errgroup.Group
	g.Go(func() error { s, surveyErr = read(r); return nil })
	task = progress.Start(ctx, "Checking", Size(r.Listing))
	damaged, err := r.Check(ctx, task.Add)
	task.Done()
	_ = g.Wait()
	if len(damaged) > 0 {
		err = &Damage{r.ID, damaged}
	} else if err = errors.Join(err, surveyErr); err == nil {
		return s, nil
	}
	r.Close()
	return nil, AsDamage(r.ID, err)
}

// Size adds up the sizes in a listing.
func Size(l tree.Listing) (bytes int64) {
	for _, e := range l {
		bytes += e.Size
	}
	return bytes
}

func read(r *bundle.Reader) (*Survey, error) {
	all := &project.Files{Listing: r.Listing, Opener: r.Open}
	meter := NewMeter(all, r.Packed)
	facts, err := readGenerated(func(name string) ([]byte, error) {
		if !all.Has(name) {
			return nil, finding.New("file-missing", name, "is part of every artifact, and is not listed")
		}
		return all.Read(name)
	})
	if err != nil {
		return nil, err
	}
	files, err := authorsFiles(all, &facts)
	if err != nil {
		return nil, err
	}
	f, err := ProjectFile(files)
	if err != nil {
		return nil, finding.New("schema-invalid", facts.Layout.ArtifactPath(manifest.RoleSource, project.FileName), "%v", err)
	}
	store := &Store{Facts: facts, Files: &project.Files{Listing: r.Listing.Under(manifest.ProvenanceDir), Opener: r.Open, Admit: all.Admit}}
	s := Take(f, files, store, store.Resolve)
	// A survey that a limit cut short would differ from any manifest.
	if err := meter.Err(); err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(s.Findings, func(f finding.Finding) bool { return f.Code == "limit-exceeded" }); i >= 0 {
		return nil, s.Findings[i]
	}
	s.ID, s.Listing, s.Attestations, s.Opener, s.Meter, s.closer = r.ID, r.Listing, r.Attestations, r.Open, meter, r
	return s, s.compareDerived(all)
}

// ProjectFile parses the project file among some files. Where there is none, every key is absent.
func ProjectFile(files *project.Files) (*project.File, error) {
	if !files.Has(project.FileName) {
		return project.Parse(nil)
	}
	data, err := files.Read(project.FileName)
	if err != nil {
		return nil, err
	}
	return project.Parse(data)
}

// authorsFiles returns the files of an artifact by their project paths.
func authorsFiles(all *project.Files, facts *manifest.Facts) (*project.Files, error) {
	layout := &facts.Layout
	files := &project.Files{Listing: make(tree.Listing, 0, len(all.Listing)), EmptyDirs: layout.EmptyDirs, Admit: all.Admit}
	for _, e := range all.Listing {
		if name, ok := layout.ProjectPath(e.Path); ok {
			e.Path = name
			files.Listing = append(files.Listing, e)
		}
	}
	files.Listing.Sort()
	files.Opener = func(name string) (io.ReadCloser, error) {
		for _, role := range manifest.Roles {
			packed := layout.ArtifactPath(role, name)
			if back, _ := layout.ProjectPath(packed); back == name && all.Has(packed) {
				return all.Opener(packed)
			}
		}
		return all.Open(name)
	}
	return files, checkLayout(files.Listing, facts)
}

// checkLayout makes sure that restoring the files cannot write outside their folder, or one over another.
func checkLayout(files tree.Listing, facts *manifest.Facts) error {
	unsafe := func(format string, args ...any) error {
		return finding.New("archive-unsafe", manifest.ManifestFile, format, args...)
	}
	names := slices.Sorted(maps.Keys(facts.Layout.Links))
	for _, name := range names {
		if !manifest.SafeLink(name, facts.Layout.Links[name]) {
			return unsafe("the link %q leaves the project", name)
		}
	}
	for _, dir := range facts.Layout.EmptyDirs {
		names = append(names, dir+"/"+path.Base(dir))
	}
	for _, ref := range facts.References {
		if ref.Digest == "" {
			return unsafe("the reference %q has no digest", ref.Name)
		}
		if ref.Kind == manifest.CheckpointReference {
			names = append(names, ref.Name)
		}
	}
	for _, name := range names {
		if err := tree.CheckName(name); err != nil {
			return unsafe("%v", err)
		}
	}
	for _, e := range files {
		names = append(names, e.Path)
	}
	if clashes := tree.Collisions(names); clashes != nil {
		return unsafe("%q and %q would take the same place in the project", clashes[0][0], clashes[0][1])
	}
	return nil
}
