package refs

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/glob"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/remote"
	"github.com/artifact/artifact/internal/survey"
)

// Unmatched is the error for a pattern that matches no reference with a URI.
type Unmatched string

func (pattern Unmatched) Error() string {
	return "--only " + string(pattern) + " matches nothing that has a URI; see `artifact fetch --list`"
}

// Published lists the references that have a URI, and that one of the patterns matches if there are any.
func Published(s *survey.Survey, only []string) ([]Ref, error) {
	all, err := Of(s)
	if err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(r Ref) bool { return r.URI == "" })
	for _, d := range s.Manifest.Data {
		if d.URI != "" && d.Digest == "" && (only == nil || slices.Contains(only, d.Name)) {
			return nil, finding.New("data-unavailable", project.FileName, "data set %s has no digest, as its files are not here and it has no sha256", d.Name)
		}
	}
	for _, pattern := range only {
		if !slices.ContainsFunc(all, func(r Ref) bool { return glob.New(pattern).Covers(r.Name, true) }) {
			return nil, Unmatched(pattern)
		}
	}
	return slices.DeleteFunc(all, func(r Ref) bool { return only != nil && !glob.NewSet(only...).Covers(r.Name, true) }), nil
}

// FetchInto is [Fetch] into a folder or, with none named, into the surveyed project or else the current folder.
func FetchInto(ctx context.Context, s *survey.Survey, refs []Ref, into string, o remote.Options) []Outcome {
	dir := cmp.Or(into, s.Dir, ".")
	place := func(r Ref) string {
		if place, here := Local(s, r); here && into == "" {
			return place
		}
		return filepath.Join(dir, r.Path)
	}
	return Fetch(ctx, refs, place, filepath.Join(dir, project.StateDir, "partial"), o)
}
