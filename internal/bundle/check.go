package bundle

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/tree"
)

// smallFile is the size up to which opening a file costs more than reading it.
const smallFile = 128 << 10

// Measure fills in the sizes of a folder's listing. To learn a size it opens the
// file, so it also does the work of [Reader.Check] on the small ones. It must not
// run beside another method.
func (r *Reader) Measure(ctx context.Context) error {
	if r.outcomes != nil {
		return nil
	}
	r.outcomes = make([]outcome, len(r.listed))
	if r.zip != nil {
		return nil
	}
	return tree.HashStreams(ctx, make([]int64, len(r.listed)), func(i int) (tree.Stream, error) {
		m := r.listed[i]
		if m == nil {
			return nil, nil
		}
		f, size, err := r.folder.Open(m.name)
		if m.size, r.Listing[i].Size = size, size; err != nil {
			return nil, err
		} else if size > smallFile {
			return nil, f.Close()
		}
		return &checked{f, &r.outcomes[i], nil}, nil
	})
}

// Check reads every byte of every listed file, in place and on all cores, and
// returns the files that are changed, missing or extra, sorted by path.
// Progress may be nil; it is called from many goroutines with each further
// number of bytes.
func (r *Reader) Check(ctx context.Context, progress func(int64)) ([]finding.Finding, error) {
	if err := r.Measure(ctx); err != nil {
		return nil, err
	}
	members := slices.Clone(r.listed)
	for _, name := range r.Attestations {
		members = append(members, r.unsummed[name])
	}
	outcomes := slices.Concat(r.outcomes, make([]outcome, len(r.Attestations)))
	if err := r.hash(ctx, members, outcomes, progress); err != nil {
		return nil, err
	}
	var found []finding.Finding
	var missing tree.Listing
	for i, o := range outcomes {
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case members[i] == nil:
			missing = append(missing, r.Listing[i])
		case o.damage != nil:
			found = append(found, *o.damage)
		case i < len(r.Listing) && o.digest != r.Listing[i].Digest:
			found = append(found, r.changedFile(r.Listing[i], members[i]))
		}
	}
	strays, err := r.strays(ctx, missing)
	found = append(found, strays...)
	slices.SortStableFunc(found, func(a, b finding.Finding) int { return cmp.Compare(a.Path, b.Path) })
	return found, err
}

// strays reports the missing and the extra files. A pair with the same bytes
// is one finding.
func (r *Reader) strays(ctx context.Context, missing tree.Listing) ([]finding.Finding, error) {
	extras := map[digest.Digest][]*member{}
	if len(missing) > 0 {
		outcomes := make([]outcome, len(r.extra))
		if err := r.hash(ctx, r.extra, outcomes, nil); err != nil {
			return nil, err
		}
		for i, o := range outcomes {
			extras[o.digest] = append(extras[o.digest], r.extra[i])
		}
	}
	var found []finding.Finding
	renamed := map[*member]bool{}
	lostHidden := len(missing) > 0 && r.lacksHiddenFiles()
	for _, e := range missing {
		f := missingFile(e.Path)
		if lostHidden {
			f.Message, f.Remedy = f.Message+", and nor is any other hidden file", keepHidden
		}
		if same := extras[e.Digest]; len(same) > 0 && e.Digest != tree.Sum(nil) {
			f.Message = "was renamed to " + same[0].name
			f = f.Remedied("Give the file its listed name again.")
			renamed[same[0]], extras[e.Digest] = true, same[1:]
		}
		found = append(found, f)
	}
	for _, m := range r.extra {
		if renamed[m] {
			continue
		}
		f := finding.New("file-extra", m.name, "is not listed in %s", sumsName)
		if strings.HasPrefix(m.name, "../") {
			f.Message = "is in the ZIP, but outside the artifact's folder"
			f.Remedy = "If the ZIP is of a whole repository, unpack it and name the folder " + r.root + " instead."
		}
		found = append(found, f)
	}
	return found, nil
}

// lacksHiddenFiles reports whether the missing files are exactly those with a dot before their name or a folder's.
func (r *Reader) lacksHiddenFiles() bool {
	for i, e := range r.Listing {
		if hidden := strings.HasPrefix(e.Path, ".") || strings.Contains(e.Path, "/."); hidden != (r.listed[i] == nil) {
			return false
		}
	}
	return true
}

// An outcome is what came of reading one member.
type outcome struct {
	digest digest.Digest
	damage *finding.Finding
}

// hash reads the members that are not nil and have no outcome yet.
func (r *Reader) hash(ctx context.Context, members []*member, outcomes []outcome, progress func(int64)) error {
	var unread []int
	var sizes []int64
	var known int64
	for i, m := range members {
		if m != nil && outcomes[i] == (outcome{}) {
			unread, sizes = append(unread, i), append(sizes, m.size)
		} else if m != nil {
			known += m.size
		}
	}
	if progress != nil {
		progress(known)
	}
	return tree.HashStreams(ctx, sizes, func(n int) (tree.Stream, error) {
		i := unread[n]
		f, err := r.openMember(members[i])
		if err != nil {
			return nil, outcomes[i].note(err)
		}
		return &checked{f, &outcomes[i], progress}, nil
	})
}

// note keeps an error that is about the file, and returns any other.
func (o *outcome) note(err error) error {
	if f, ok := errors.AsType[finding.Finding](err); ok && f.Code == "file-changed" {
		o.damage = &f
		return nil
	}
	return err
}

// A checked is a member being hashed. Damage ends it, but not the others.
type checked struct {
	io.ReadCloser
	outcome  *outcome
	progress func(int64)
}

func (c *checked) Read(p []byte) (int, error) {
	n, err := c.ReadCloser.Read(p)
	if c.progress != nil {
		c.progress(int64(n))
	}
	if err != nil && !errors.Is(err, io.EOF) {
		err = cmp.Or(c.outcome.note(err), io.EOF)
	}
	return n, err
}

func (c *checked) Finish(d digest.Digest) error {
	c.outcome.digest = d
	return nil
}
