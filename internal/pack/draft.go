// Package pack turns a project on disk into an artifact.
//
// [Look] surveys a project as it would be packed, [Check] also judges it, and
// [Pack] also writes it. All three go the same way: plan the files, read each
// once, and survey the listing.
package pack

import (
	"context"
	"io"
	"slices"

	"github.com/artifact/artifact/internal/bundle"
	"github.com/artifact/artifact/internal/disk"
	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/progress"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/secrets"
	"github.com/artifact/artifact/internal/source"
	"github.com/artifact/artifact/internal/survey"
	"github.com/artifact/artifact/internal/tree"
)

// A draft is an artifact in the making.
type draft struct {
	*plan
	*survey.Survey
	options Options
	// writer is nil unless the artifact is being written.
	writer *bundle.Writer
	// saved is the provenance that an unpacked copy came with.
	saved *survey.Store
	// held lists the artifact's files so far, by their paths in it.
	held tree.Listing
	// provenance holds the files of the survey's store: in memory, or else on disk.
	provenance map[string][]byte
	onDisk     map[string]string
	// names holds what the project file and the logs call each state of the source.
	names    map[string][]string
	masker   *masker
	seen     inspection
	cache    *tree.Cache
	scratch  string
	cleanups []func()
}

// Look surveys the project at dir. Close the survey. If its files cannot be
// read the error is a [*survey.Damage].
func Look(ctx context.Context, dir string) (*survey.Survey, error) {
	d, err := newDraft(ctx, dir, Options{}, nil)
	if err != nil {
		return nil, err
	}
	if finding.Any(d.Findings, "secret") {
		secrets.MaskIn(d.Manifest) // commands and addresses are printed from it
	}
	return d.Survey, nil
}

func newDraft(ctx context.Context, dir string, o Options, w *bundle.Writer) (*draft, error) {
	d := &draft{options: o, writer: w, provenance: map[string][]byte{}, onDisk: map[string]string{}, names: map[string][]string{}}
	d.seen.hits = map[string][]secrets.Hit{}
	if err := d.build(ctx, dir); err != nil {
		d.Close()
		return nil, survey.AsDamage("", err)
	}
	d.Dir = dir
	d.CloseWith(d)
	return d, nil
}

// prepare plans the files, and masks those that need it.
func (d *draft) prepare(ctx context.Context, dir string) error {
	f, err := project.Load(dir)
	if err != nil {
		return err
	}
	var repo *source.Repo
	if d.options.Copy == nil {
		d.cache = disk.Cache(dir, "pack", inspectorTag)
		if repo, err = source.Open(dir); err != nil {
			return err
		}
	}
	if repo != nil {
		d.cleanups = append(d.cleanups, repo.Close)
	}
	if d.plan, err = newPlan(ctx, dir, f, repo, d.options); err != nil {
		return err
	}
	if d.saved, err = SavedStore(ctx, dir); err != nil {
		return err
	}
	d.masker = newMasker(d)
	return d.masker.maskPlanned(ctx)
}

func (d *draft) build(ctx context.Context, dir string) error {
	if err := d.prepare(ctx, dir); err != nil {
		return err
	}
	store := &survey.Store{Files: &project.Files{Opener: d.openProvenance}, Proven: map[string]bool{}}
	store.Facts.Redacted = d.saved.Facts.Redacted
	files, err := d.readFiles(ctx, store)
	if err != nil {
		return err
	}
	if err := d.readReferences(ctx, store); err != nil {
		return err
	}
	// What was hashed is what counts, should the project file have changed since it was planned from.
	f, err := survey.ProjectFile(files)
	if err != nil {
		return err
	}
	var meter *survey.Meter
	if d.options.judged {
		meter = survey.NewMeter(files, func(i int) int64 { return files.Listing[i].Size })
	}
	d.Survey = survey.Take(f, files, store, d.resolve)
	if d.Meter = meter; meter.Err() != nil {
		return meter.Err()
	}
	if err := d.addSources(ctx); err != nil {
		return err
	}
	store.Facts.Masked = d.masker.masked()
	d.Findings = slices.Concat(d.Findings, d.findings, d.seen.findings(f), secretNames(files.Listing), unscanned(files.Listing))
	_ = d.cache.Save() // without a cache the next check is only slower
	return nil
}

// Close removes the draft's scratch files.
func (d *draft) Close() error {
	for _, cleanup := range d.cleanups {
		cleanup()
	}
	return nil
}

// take reads files into the artifact, in one pass that hashes, inspects and writes them.
func (d *draft) take(ctx context.Context, files []tree.File, name func(string) string) (tree.Listing, error) {
	label, read := "Reading", tree.Hash
	if d.writer != nil {
		label, read = "Packing", d.writer.AddFiles
	}
	task := progress.Start(ctx, label, size(files))
	defer task.Done()
	inspect := func(f tree.File) tree.Inspector { return d.seen.inspect(name(f.Path), f.Size) }
	listing, err := read(ctx, files, tree.Options{Cache: d.cache, Inspect: inspect, Progress: task.Add})
	d.held = append(d.held, listing...)
	return listing, err
}

func size(files []tree.File) (bytes int64) {
	for _, f := range files {
		bytes += f.Size
	}
	return bytes
}

func (d *draft) readFiles(ctx context.Context, store *survey.Store) (*project.Files, error) {
	layout, planned := d.layout()
	store.Facts.Layout = layout
	if err := d.refuseEarly(ctx, planned); err != nil {
		return nil, projectPaths(&layout, err)
	}
	projectPath := func(name string) string { name, _ = layout.ProjectPath(name); return name }
	listing, err := d.take(ctx, planned, projectPath)
	if err != nil {
		return nil, projectPaths(&layout, err)
	}
	files := &project.Files{Listing: slices.Clone(listing), EmptyDirs: layout.EmptyDirs}
	for i := range files.Listing {
		files.Listing[i].Path = projectPath(files.Listing[i].Path)
	}
	files.Listing.Sort()
	files.Opener = func(name string) (io.ReadCloser, error) {
		e, _ := files.Listing.Find(name)
		return tree.OpenVerified(d.files[name].Disk, e)
	}
	return files, nil
}

// readReferences hashes what is not packed. What is absent from an unpacked copy keeps the digest that it came with.
func (d *draft) readReferences(ctx context.Context, store *survey.Store) error {
	var files []tree.File
	for i, ref := range d.references {
		for _, f := range ref.files {
			f.Path = referenceKey(i, f.Path)
			files = append(files, f)
		}
	}
	task := progress.Start(ctx, "Hashing what is held by reference", size(files))
	defer task.Done()
	var cache *tree.Cache
	if len(files) > 0 {
		cache = disk.Cache(d.dir, disk.Unscanned, "")
	}
	all, err := tree.Hash(ctx, files, tree.Options{Cache: cache, Progress: task.Add})
	if err != nil {
		return err
	}
	_ = cache.Save() // without a cache the next check is only slower
	facts := &store.Facts
	for i, ref := range d.references {
		content, listing := survey.Content(all, referenceKey(i, ref.place))
		if content.Digest != "" {
			facts.References = append(facts.References, manifest.Reference{Kind: ref.kind, Name: ref.name, Content: content})
		}
		if content.Folder {
			d.hold(store, manifest.ListingPath(content.Digest), listing.Bytes())
		}
	}
	if err := d.keepSavedReferences(store); err != nil {
		return err
	}
	slices.SortFunc(facts.References, compareReferences)
	store.Files.Listing.Sort()
	return nil
}
