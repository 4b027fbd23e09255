package pack

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/glob"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/secrets"
	"github.com/artifact/artifact/internal/tree"
)

// A masker makes copies, without their secrets, of the files named under redact.
//
// The digest of an original would let anyone test guesses at a password. So
// where a run's record names exactly that original, the packed record names the
// copy. A log that was edited matches no record, and still shows as edited.
type masker struct {
	*draft
	wanted glob.Set
	// copies holds, by the digest of the original, each copy that was made.
	copies map[digest.Digest]*maskedCopy
	// renamed gives the new digest of each masked file, and of each folder that holds one.
	renamed map[digest.Digest]digest.Digest
	facts   map[manifest.Masked]bool
}

type maskedCopy struct {
	original, digest digest.Digest
	place            string
	// password says that a secret in it was chosen by a person.
	password bool
}

func newMasker(d *draft) *masker {
	wanted := glob.NewSet(d.project.Redact...)
	if t := d.options.trial; t != nil && t.unmasked {
		wanted = nil
	}
	return &masker{d, wanted, map[digest.Digest]*maskedCopy{}, map[digest.Digest]digest.Digest{}, map[manifest.Masked]bool{}}
}

// covers reports whether redact names a file. A path that exists is never read as a glob.
func (m *masker) covers(name string) bool {
	return m.wanted.Covers(name, false) || slices.ContainsFunc(m.wanted, func(p *glob.Pattern) bool { return glob.Within(name, p.Literal) })
}

// mask returns the copy of a file, or nil if it holds no secret.
func (m *masker) mask(name string, open func() (io.ReadCloser, error)) (*maskedCopy, error) {
	scanner, before := secrets.NewScanner(name), tree.NewHasher()
	err := reading(open, func(r io.Reader) error { _, err := io.Copy(io.MultiWriter(scanner, before), r); return err })
	hits := scanner.Finish()
	if err != nil || len(hits) == 0 {
		return nil, err
	}
	c := &maskedCopy{original: before.Digest(), password: slices.ContainsFunc(hits, func(h secrets.Hit) bool { return h.Kind == secrets.Password })}
	if made := m.copies[c.original]; made != nil {
		return made, nil
	}
	out, err := m.scratchFile("masked-" + c.original.Encoded())
	if err != nil {
		return nil, err
	}
	after := tree.NewHasher()
	err = reading(open, func(r io.Reader) error {
		_, err := secrets.Mask(name, tree.Verified(io.NopCloser(r), tree.Entry{Path: name, Digest: c.original}), io.MultiWriter(out, after))
		return err
	})
	if errors.Is(err, secrets.ErrChecksums) {
		err = finding.New("secret", name, "holds a secret that cannot be masked, as that would break the file").Remedied("List it under omit in artifact.yaml.")
	}
	c.digest, c.place = after.Digest(), out.Name()
	m.copies[c.original], m.renamed[c.original] = c, c.digest
	return c, errors.Join(err, out.Close())
}

func reading(open func() (io.ReadCloser, error), use func(io.Reader) error) error {
	r, err := open()
	if err != nil {
		return err
	}
	defer r.Close()
	return use(r)
}

func opening(f tree.File) func() (io.ReadCloser, error) {
	return func() (io.ReadCloser, error) { return tree.Options{}.Open(f) }
}

// maskPlanned puts masked copies in the place of planned files, and mends the records that name them.
func (m *masker) maskPlanned(ctx context.Context) error {
	if len(m.wanted) == 0 && (m.copy == nil || len(m.copy.ParentRuns) == 0) {
		return nil
	}
	originals := map[string]digest.Digest{}
	for _, name := range slices.Sorted(maps.Keys(m.files)) {
		if !m.covers(name) {
			continue
		}
		c, err := m.mask(name, opening(m.files[name].File))
		if c != nil && err == nil {
			originals[name], m.facts[manifest.Masked{Path: name}] = c.original, true
			err = m.substitute(name, c.place)
		}
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return err
		}
	}
	return m.mendRecords(ctx, originals)
}

// substitute packs another file under a planned name.
func (m *masker) substitute(name, place string) error {
	f := m.files[name]
	file, err := tree.Stat(place, name)
	file.Executable = f.Executable
	f.File = file
	return err
}

// maskCommit returns a commit's files that hold secrets, each with the digest of its masked copy.
func (m *masker) maskCommit(files tree.Listing) (masked tree.Listing, err error) {
	for _, e := range files {
		if !m.covers(e.Path) {
			continue
		}
		c := m.copies[e.Digest]
		if c == nil && m.renamed[e.Digest] != e.Digest {
			m.renamed[e.Digest] = e.Digest
			if c, err = m.mask(e.Path, func() (io.ReadCloser, error) { return m.repo.OpenBlob(e.Digest) }); err != nil {
				return nil, err
			}
		}
		if c == nil {
			continue
		}
		if now, _ := m.Files.Listing.Find(e.Path); now.Digest != c.digest {
			m.facts[manifest.Masked{Path: e.Path, Earlier: true}] = true
		}
		if c.password {
			m.findings = append(m.findings,
				finding.New("secret-guessable", e.Path, "holds a masked password in a commit, and guesses at it can be tested against that commit's id"))
		}
		masked = append(masked, tree.Entry{Path: e.Path, Digest: c.digest, Size: e.Size})
	}
	return masked, nil
}

// copyWith returns the place of the masked copy that has this digest, or "".
func (m *masker) copyWith(d digest.Digest) string {
	for _, c := range m.copies {
		if c.digest == d {
			return c.place
		}
	}
	return ""
}

// masked lists what was masked now, or before the project was unpacked.
func (m *masker) masked() []manifest.Masked {
	for _, saved := range m.saved.Facts.Masked {
		if _, packed := m.files[saved.Path]; packed || saved.Earlier {
			m.facts[saved] = true
		}
	}
	return slices.SortedFunc(maps.Keys(m.facts), func(a, b manifest.Masked) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), strings.Compare(strconv.FormatBool(a.Earlier), strconv.FormatBool(b.Earlier)))
	})
}

// savedObject returns the place of a source file that was saved at a launch or by unpack, or "".
func (d *draft) savedObject(sum digest.Digest) string {
	for _, name := range []string{project.ObjectsDir + "/" + sum.Encoded(), project.StateDir + "/" + manifest.ObjectPath(sum)} {
		if _, err := os.Stat(d.place(name)); err == nil {
			return d.place(name)
		}
	}
	return ""
}
