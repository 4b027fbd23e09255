package pack

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/survey"
	"github.com/artifact/artifact/internal/tree"
)

// hold adds a generated file to the store, whose listing then needs sorting.
func (d *draft) hold(store *survey.Store, name string, data []byte) {
	if _, ok := d.provenance[name]; !ok {
		d.provenance[name] = data
		store.Files.Listing = append(store.Files.Listing, tree.Entry{Path: name, Digest: tree.Sum(data), Size: int64(len(data))})
	}
}

func (d *draft) openProvenance(name string) (io.ReadCloser, error) {
	if data, ok := d.provenance[name]; ok {
		return io.NopCloser(bytes.NewReader(data)), nil
	}
	e, _ := d.Store.Files.Listing.Find(name)
	return tree.OpenVerified(d.onDisk[name], e)
}

// SavedStore reads the provenance that `artifact unpack` left in a project. It is empty where there is none.
func SavedStore(ctx context.Context, dir string) (*survey.Store, error) {
	store := &survey.Store{Files: &project.Files{}}
	data, err := os.ReadFile(filepath.Join(dir, survey.SavedManifest))
	if errors.Is(err, fs.ErrNotExist) {
		return store, nil
	} else if err != nil {
		return nil, err
	}
	if store.Facts, err = survey.ReadFacts(survey.SavedManifest, data); err != nil {
		return nil, err
	}
	state := filepath.Join(dir, project.StateDir)
	walked, err := tree.Walk(filepath.Join(state, manifest.ProvenanceDir), manifest.ProvenanceDir, nil)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	store.Files.Opener = func(name string) (io.ReadCloser, error) {
		e, _ := store.Files.Listing.Find(name)
		return tree.OpenVerified(filepath.Join(state, name), e)
	}
	store.Files.Listing, err = tree.Hash(ctx, walked.Files, tree.Options{})
	return store, err
}

// keepSaved carries a generated file over from the saved provenance.
func (d *draft) keepSaved(store *survey.Store, name string) error {
	data, err := d.saved.Files.Read(name)
	if err == nil {
		d.hold(store, name, data)
	}
	return err
}

func (d *draft) keepSavedReferences(store *survey.Store) error {
	type key struct{ kind, name string }
	here := map[key]bool{}
	for _, ref := range store.Facts.References {
		here[key{ref.Kind, ref.Name}] = true
	}
	for _, ref := range d.saved.Facts.References {
		if here[key{ref.Kind, ref.Name}] {
			continue
		}
		store.Facts.References = append(store.Facts.References, ref)
		if ref.Folder {
			if err := d.keepSaved(store, manifest.ListingPath(ref.Digest)); err != nil {
				return err
			}
		}
	}
	return nil
}

// referenceKey keeps apart the files of references that are hashed together.
func referenceKey(i int, name string) string { return strconv.Itoa(i) + "/" + name }

func compareReferences(a, b manifest.Reference) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
}
