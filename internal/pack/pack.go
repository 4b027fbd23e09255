package pack

import (
	"context"
	"maps"
	"slices"

	"github.com/artifact/artifact/internal/bundle"
	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/result"
	"github.com/artifact/artifact/internal/secrets"
	"github.com/artifact/artifact/internal/tree"
	"github.com/artifact/artifact/internal/verify"
)

// Check judges the project at dir as it would be packed, and changes none of its files.
func Check(ctx context.Context, dir string, o verify.Options) (*result.Result, error) {
	d, err := newDraft(ctx, dir, Options{judged: true}, nil)
	if err != nil {
		return verify.Refusal(err, true)
	}
	defer d.Close()
	return d.judge(ctx, o)
}

// Options says how to pack.
type Options struct {
	verify.Options
	// Out is the ZIP or folder to write.
	Out string
	// MaxSize is the most bytes that it may have, or 0 for any number.
	MaxSize int64
	// Copy is nil for the author's own folder.
	Copy *Copy

	trial *trial
	// judged holds the files to the limits that a verifier will.
	judged bool
}

// Pack judges the project at dir and, if all holds, writes its artifact.
func Pack(ctx context.Context, dir string, o Options) (*result.Result, error) {
	w, err := bundle.Create(o.Out)
	if err != nil {
		return nil, err
	}
	defer w.Abort()
	o.judged = true
	d, err := newDraft(ctx, dir, o, w)
	if err != nil {
		return verify.Refusal(err, true)
	}
	defer d.Close()
	r, err := d.judge(ctx, o.Options)
	if err != nil || !r.OK {
		return r, err
	}
	_, err = w.Commit()
	return r, err
}

// judge seals the draft, then runs what was asked for.
func (d *draft) judge(ctx context.Context, o verify.Options) (*result.Result, error) {
	derived, err := d.Derived()
	if err == nil {
		err = d.Readable(derived)
	}
	if err != nil {
		return verify.Refusal(err, true)
	}
	evidence, err := verify.Gather(ctx, d.Survey)
	if err != nil {
		return verify.Refusal(err, true)
	}
	d.Files.Admit = nil // a verifier reads no more than this
	// The pages say only what follows from the artifact, so that its ID depends on nothing else.
	portable := evidence.Portable()
	maps.Copy(derived, writePages(d.Survey, portable))
	if err := d.seal(derived); err != nil {
		return nil, err
	}
	found, err := d.audit(ctx, portable)
	if err != nil {
		return verify.Refusal(err, true)
	}
	d.Findings = append(d.Findings, found...)
	if slices.ContainsFunc(found, func(f finding.Finding) bool { return verify.Lookup(f.Code).Severity == finding.Error }) {
		o.ExecOptions = verify.ExecOptions{} // it will not be written, whatever a rebuild shows
	}
	r, err := evidence.Conclude(ctx, o)
	secrets.MaskIn(r)
	return r, err
}

// audit finds what shows only in the sealed artifact.
func (d *draft) audit(ctx context.Context, portable *result.Result) ([]finding.Finding, error) {
	found := d.seen.inspectGenerated(d.provenance, d.Project.Allow)
	if limit := d.options.MaxSize; limit > 0 && d.writer.Size() > limit {
		found = append(found, d.tooLarge("", d.writer.Size()))
	}
	if d.copy == nil {
		return found, nil
	}
	more, err := d.copy.Audit(ctx, Sealed{d.Survey, portable, d.openSealed})
	return append(found, more...), err
}

// seal adds the generated files, which completes the listing and so gives the ID.
func (d *draft) seal(generated map[string][]byte) error {
	maps.Copy(generated, d.provenance)
	d.provenance = generated
	for name, data := range generated {
		d.held = append(d.held, tree.Entry{Path: name, Digest: tree.Sum(data), Size: int64(len(data))})
	}
	d.held.Sort()
	d.Listing, d.ID = d.held, d.held.Digest()
	if d.writer == nil {
		return nil
	}
	return d.writer.AddBytes(generated)
}
