package pack

import (
	"context"
	"io"

	"github.com/opencontainers/go-digest"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/result"
	"github.com/artifact/artifact/internal/survey"
	"github.com/artifact/artifact/internal/verify"
)

// An Original is a project that was judged, with none of its code run, so that a changed copy can be made of it.
type Original struct {
	*survey.Survey
	Result *result.Result
	draft  *draft
}

// Examine judges the project at dir as it would be packed to o.Out. Close the
// original. If its files cannot be read the error is a [*survey.Damage].
func Examine(ctx context.Context, dir string, o Options) (*Original, error) {
	d, err := newDraft(ctx, dir, Options{Out: o.Out, judged: true}, nil)
	if err != nil {
		return nil, err
	}
	r, err := d.judge(ctx, verify.Options{Require: o.Require})
	if err != nil {
		d.Close()
		return nil, err
	}
	return &Original{d.Survey, r, d}, nil
}

// Place returns where the bytes of a packed file lie.
func (o *Original) Place(name string) string { return o.draft.files[name].Disk }

// A Copy describes a scratch folder that was made from an [Original], and laid
// out as unpack leaves one. Nothing in it is clutter, and git is not consulted.
type Copy struct {
	// Borrowed holds the links that stand for large files of the original.
	Borrowed map[string]bool
	// ParentRuns gives the attempt behind each digest that stands in, in a record, for a parent's RunID.
	ParentRuns map[digest.Digest]string
	// Audit sees the sealed artifact before any code runs. An error among its findings stops the packing.
	Audit func(ctx context.Context, sealed Sealed) ([]finding.Finding, error)
}

// Sealed is an artifact that is complete, and has not been given its name.
type Sealed struct {
	*survey.Survey
	// Result is what a plain verify would say of it.
	Result *result.Result
	// Open reads a file of the survey's listing.
	Open func(name string) (io.ReadCloser, error)
}

// openSealed reads a file of the artifact by its path there.
func (d *draft) openSealed(name string) (io.ReadCloser, error) {
	if inProject, ok := d.Store.Facts.Layout.ProjectPath(name); ok {
		return d.Files.Open(inProject)
	}
	return d.openProvenance(name)
}
