// Package refs moves and checks the data and checkpoints that an artifact holds by reference.
//
// [Of] lists them. [Fetch] downloads them, [Check] holds a copy against its
// digest, and [Push] uploads the author's.
package refs

import (
	"context"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/artifact/artifact/internal/disk"
	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/progress"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/remote"
	"github.com/artifact/artifact/internal/survey"
	"github.com/artifact/artifact/internal/tree"
)

// A Ref is one data set or checkpoint that is not packed.
type Ref struct {
	manifest.Reference
	// URI is empty for data that is not published.
	URI string `json:"uri,omitempty"`
	// Path is its place in a working copy.
	Path string `json:"path"`

	files tree.Listing
}

// Of lists what a survey holds by reference, where it has a digest.
func Of(s *survey.Survey) ([]Ref, error) {
	var all []Ref
	for _, d := range s.Manifest.Data {
		if !d.Packed && d.Digest != "" {
			all = append(all, Ref{Kind: manifest.DataReference, Name: d.Name, Content: d.Content, URI: d.URI, Path: d.Path})
		}
	}
	for _, c := range s.Index.Checkpoints {
		if c.State == manifest.Referenced {
			all = append(all, Ref{Kind: manifest.CheckpointReference, Name: c.Name, Content: c.Content, URI: c.URI, Path: c.Name})
		}
	}
	for i := range all {
		r := &all[i]
		if !safePlace(r.Path) {
			r.Path = path.Join(project.StateDir, "data", "_"+url.PathEscape(r.Name))
		}
		var err error
		if r.files, err = s.Inside(r.Content); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// Pin gives references the content that a store records for them. In an
// unpacked copy, a survey has that of whatever lies at their paths.
func Pin(refs []Ref, saved *survey.Store) (err error) {
	for i := range refs {
		r := &refs[i]
		content, ok := saved.Reference(r.Kind, r.Name)
		if !ok || content.Digest == r.Digest {
			continue
		}
		if r.Content, r.files = content, nil; content.Folder {
			if r.files, err = saved.Listing(content.Digest); err != nil {
				return err
			}
		}
	}
	return nil
}

// safePlace reports whether a stranger's path may be written: it stays in the
// working copy, and is not a hidden file that some program obeys.
func safePlace(name string) bool {
	parts := strings.Split(strings.TrimPrefix(name, project.RunsDir+"/"), "/")
	return name != "" && project.Inside(name) && !slices.ContainsFunc(parts, func(part string) bool { return strings.HasPrefix(part, ".") })
}

// Local returns where a reference lies in the project that was surveyed, and whether it does.
func Local(s *survey.Survey, r Ref) (string, bool) {
	if s.Dir == "" {
		return "", false
	}
	place := filepath.Join(s.Dir, r.Name)
	if r.Kind == manifest.DataReference {
		var here bool
		if place, here = disk.DataPlace(s.Dir, s.Project.Data[r.Name]); !here {
			place = filepath.Join(s.Dir, r.Path)
		}
	}
	_, err := os.Stat(place)
	return place, err == nil
}

// items lists the files of a reference that lies, or will lie, at a place.
func (r Ref) items(place string) []remote.Item {
	if !r.Folder {
		return []remote.Item{{URI: r.URI, Dest: place, Digest: r.Digest, Size: r.Size}}
	}
	items := make([]remote.Item, len(r.files))
	for i, e := range r.files {
		items[i] = remote.Item{URI: remote.Join(r.URI, e.Path), Dest: filepath.Join(place, filepath.FromSlash(e.Path)), Digest: e.Digest}
	}
	return items
}

// Check reads the copy at a place. The error is a finding unless the copy has the reference's digest.
func Check(ctx context.Context, r Ref, place string) error {
	const name = "copy"
	files, err := disk.Content(place, name)
	if err != nil {
		f := finding.New("data-unreachable", place, "cannot be read as %s: %v", r.Name, err)
		f.Unchecked = true
		return f
	}
	task := progress.Start(ctx, "Checking "+r.Name, r.Size)
	defer task.Done()
	listing, err := tree.Hash(ctx, files, tree.Options{Progress: task.Add})
	if err != nil {
		return err
	}
	got, inside := survey.Content(listing, name)
	if got.Digest == r.Digest {
		return nil
	}
	return finding.New("data-mismatch", place, "is not %s %s: %s", r.Kind, r.Name, difference(r.files, inside)).
		Remedied("Use the right copy, or move this one away and fetch it.")
}

func difference(want, got tree.Listing) string {
	for _, e := range want {
		if have, ok := got.Find(e.Path); !ok {
			return "it lacks " + e.Path
		} else if have.Digest != e.Digest {
			return e.Path + " differs"
		}
	}
	for _, e := range got {
		if _, ok := want.Find(e.Path); !ok && want != nil {
			return "it also holds " + e.Path
		}
	}
	return "its digest differs"
}
