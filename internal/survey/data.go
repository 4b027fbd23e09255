package survey

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/artifact/artifact/internal/config"
	"github.com/artifact/artifact/internal/datameta"
	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/glob"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/runs"
	"github.com/artifact/artifact/internal/text"
	"github.com/artifact/artifact/internal/tree"
)

// Content returns the name of the file or folder that a listing holds at a
// path, and for a folder the listing that the digest stands for.
func Content(files tree.Listing, at string) (manifest.Content, tree.Listing) {
	if e, ok := files.Find(at); ok {
		return manifest.Content{Digest: e.Digest, Size: e.Size}, nil
	}
	inside := files.Rel(at)
	if len(inside) == 0 {
		return manifest.Content{}, nil
	}
	c := manifest.Content{Digest: inside.Digest(), Folder: true}
	for _, e := range inside {
		c.Size += e.Size
	}
	return c, inside
}

// packed is [Content] for packed files. It keeps the listing, which the artifact will hold.
func (s *Survey) packed(at string) manifest.Content {
	c, listing := Content(s.Files.Listing, at)
	if c.Folder {
		s.listings[c.Digest] = listing
	}
	return c
}

// Inside returns the files of a folder by their paths in it.
func (s *Survey) Inside(c manifest.Content) (tree.Listing, error) {
	if listing, ok := s.listings[c.Digest]; ok || !c.Folder {
		return listing, nil
	}
	return s.Store.Listing(c.Digest)
}

func (s *Survey) readData() map[string]digest.Digest {
	digests := map[string]digest.Digest{}
	s.Manifest.Data = []manifest.Data{}
	described, unread := s.descriptions()
	for _, name := range slices.Sorted(maps.Keys(s.Project.Data)) {
		spec := s.Project.Data[name]
		d := manifest.Data{
			Name: name, Packed: spec.Packed(), URI: spec.URI, Source: spec.Source, License: spec.License,
			Retrieved: spec.Retrieved, Prepare: spec.Prepare, Splits: plain(spec.Splits),
		}
		if spec.Local() {
			d.Path = spec.Path
		}
		s.readContent(&d, spec)
		describe(&d, described)
		if d.Source == "" || d.License == "" {
			s.Findings, unread = append(s.Findings, unread...), nil
		}
		s.checkSplits(d, spec.Splits)
		digests[name] = d.Digest
		s.Manifest.Data = append(s.Manifest.Data, d)
	}
	return digests
}

// plain turns into text the few values, such as NaN, that JSON cannot hold.
func plain(values map[string]any) map[string]any {
	values = maps.Clone(values)
	for key, value := range values {
		if _, err := json.Marshal(value); err != nil {
			values[key] = config.Text(value)
		}
	}
	return values
}

func (s *Survey) readContent(d *manifest.Data, spec *project.Data) {
	if d.Packed {
		d.Content = s.packed(d.Path)
	} else {
		d.Content, _ = s.Store.Reference(manifest.DataReference, d.Name)
	}
	stated := digest.NewDigestFromEncoded(digest.SHA256, spec.SHA256)
	switch {
	case d.Digest == "" && spec.SHA256 != "" && !d.Packed:
		d.Digest = stated
	case d.Digest == "" && spec.Path != "":
		f := runs.Unmatched(s.Project, spec.Path, "data", d.Name, "path")
		if strings.Contains(spec.Path, "$") {
			f.Remedy = "Set and export the variable in this path, or bring the files back."
		}
		s.note(f)
	case spec.SHA256 != "" && d.Digest != stated:
		s.note(finding.New("data-mismatch", spec.Path, "has the digest %s, and %s gives %s", d.Digest.Encoded(), project.FileName, spec.SHA256))
	}
}

// descriptions reads what DVC and Croissant files say of data, and gives a finding for each that cannot be read.
func (s *Survey) descriptions() (entries []datameta.Entry, unread []finding.Finding) {
	if len(s.Project.Data) == 0 {
		return nil, nil
	}
	for _, e := range s.Files.Listing {
		if !datameta.Likely(e.Path) {
			continue
		}
		var found []datameta.Entry
		data, err := s.Files.Read(e.Path)
		if err == nil {
			found, err = datameta.Parse(e.Path, data)
		}
		// Much that is called metadata.json was never meant as Croissant.
		if entries = append(entries, found...); err != nil && !strings.EqualFold(path.Base(e.Path), "metadata.json") {
			f := runs.Fault("", e.Path, err)
			f.Code = "data-metadata-invalid"
			unread = append(unread, f)
		}
	}
	return entries, unread
}

func describe(d *manifest.Data, entries []datameta.Entry) {
	take := func(e datameta.Entry) {
		if d.Source == "" && e.Source != "" || d.License == "" && e.License != "" {
			d.Source, d.License, d.From = cmp.Or(d.Source, e.Source), cmp.Or(d.License, e.License), e.File
		}
	}
	for _, e := range entries {
		if d.Path != "" && e.Path == d.Path {
			take(e)
		}
	}
	// Much is called train or test, so a name counts only where no path says otherwise.
	for _, e := range entries {
		if e.Name == d.Name && (d.Path == "" || e.Path == "" || glob.Within(e.Path, d.Path)) {
			take(e)
		}
	}
}

// checkSplits finds files, or copies of them, that lie in two splits.
func (s *Survey) checkSplits(d manifest.Data, splits map[string]any) {
	if len(splits) < 2 {
		return
	}
	inside, err := s.Inside(d.Content)
	if err != nil {
		s.note(runs.Fault("source-damaged", "", err))
	}
	within := &project.Files{Listing: inside}
	type place struct{ split, path string }
	seen := map[digest.Digest]place{}
	for _, name := range slices.Sorted(maps.Keys(splits)) {
		shared := map[string][]string{}
		for _, pattern := range patterns(splits[name]) {
			files, base := within.Expand(pattern), d.Path
			if len(files) == 0 {
				files, base = s.Files.Expand(pattern), ""
			}
			for _, e := range files {
				here := place{name, path.Join(base, e.Path)}
				if before, ok := seen[e.Digest]; !ok {
					seen[e.Digest] = here
				} else if before.split != name && e.Digest != tree.Sum(nil) {
					shared[before.split] = append(shared[before.split], here.path)
				}
			}
		}
		for _, other := range slices.Sorted(maps.Keys(shared)) {
			f := finding.New("data-leak", shared[other][0], "splits %s and %s of %s share %s", other, name, d.Name, text.Count(len(shared[other]), "file"))
			f.Paths = shared[other]
			s.note(f)
		}
	}
}

func patterns(split any) (all []string) {
	switch v := split.(type) {
	case string:
		all = []string{v}
	case []any:
		for _, item := range v {
			all = append(all, patterns(item)...)
		}
	case map[string]any:
		all = append(patterns(v["path"]), patterns(v["files"])...)
	}
	return slices.DeleteFunc(all, func(p string) bool { return p == "" })
}
