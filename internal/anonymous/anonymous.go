// Package anonymous packs a project for double-blind review.
//
// [Pack] judges the project, makes a copy of it in which known identifiers are
// replaced and git has no part, and packs that copy in the ordinary way. The
// artifact holds no commit id, and no digest of a packed file as it was before.
package anonymous

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/artifact/artifact/internal/analysis"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/pack"
	"github.com/artifact/artifact/internal/progress"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/redact"
	"github.com/artifact/artifact/internal/result"
	"github.com/artifact/artifact/internal/safefile"
	"github.com/artifact/artifact/internal/verify"
)

// MappingFile is where a project keeps what stands for what. It is never packed, and git ignores it.
const MappingFile = project.StateDir + "/anonymous/mapping.json"

// Pack writes the artifact of a redacted copy of the project at dir, if all holds for both.
func Pack(ctx context.Context, dir string, o pack.Options) (*result.Result, error) {
	ctx = analysis.ReadingOnce(ctx)
	original, err := pack.Examine(ctx, dir, o)
	if err != nil {
		return verify.Refusal(err, true)
	}
	defer original.Close()
	// The copy gets new records, which would hide a log that was edited.
	if !original.Result.OK {
		return original.Result, nil
	}
	original.Result.Detail = nil // it is large, and only the copy's is shown
	ids, err := identify(ctx, original.Survey)
	if err != nil {
		return nil, err
	}
	scratch, remove, err := safefile.Scratch("anonymous")
	if err != nil {
		return nil, err
	}
	defer remove()
	c, err := makeCopy(ctx, original, ids, scratch)
	if err != nil {
		return verify.Refusal(err, true)
	}
	r, err := c.pack(ctx, o)
	if err != nil || !r.OK {
		return r, err
	}
	r.Notes = slices.Insert(r.Notes, 0, "no known identifiers found")
	if err := writeMapping(dir, r.ID, c.redactor.Mapping()); err != nil {
		progress.Say(ctx, "The mapping could not be saved: %v", err)
	} else {
		progress.Say(ctx, "What stands for what is in %s. Do not upload it.", MappingFile)
	}
	return r, nil
}

func writeMapping(dir, id string, mapping []redact.Replacement) error {
	data, err := manifest.Encode(map[string]any{"format": manifest.Format, "id": id, "replacements": mapping})
	if err != nil {
		return err
	}
	place := filepath.Join(dir, MappingFile)
	if err := os.MkdirAll(filepath.Dir(place), 0o777); err != nil {
		return err
	}
	if err := safefile.Write(filepath.Join(filepath.Dir(place), ".gitignore"), []byte("*\n"), 0o666); err != nil {
		return err
	}
	return safefile.Write(place, data, 0o600)
}
