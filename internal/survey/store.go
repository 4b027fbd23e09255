package survey

import (
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/opencontainers/go-digest"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/runs"
	"github.com/artifact/artifact/internal/source"
	"github.com/artifact/artifact/internal/tree"
)

// A Store is the packer's facts, and the files under provenance/ that back them.
type Store struct {
	Facts manifest.Facts
	// Files names them by their paths in the artifact.
	Files *project.Files
	// Proven holds the commits whose files came straight from git in this process.
	Proven map[string]bool
}

// Listing returns the listing that has this digest.
func (s *Store) Listing(d digest.Digest) (tree.Listing, error) {
	name := manifest.ListingPath(d)
	if e, _ := s.Files.Listing.Find(name); e.Digest != d {
		return nil, finding.New("source-damaged", name, "is missing, or is not the listing that its name says")
	}
	data, err := s.Files.Read(name)
	if err != nil {
		return nil, err
	}
	listing, err := tree.ParseListing(data)
	if err != nil {
		return nil, finding.New("source-damaged", name, "%v", err)
	}
	return listing, nil
}

// Proof returns what ties a listing to a commit.
func (s *Store) Proof(commit string) (proof source.Proof, err error) {
	data, err := s.Files.Read(manifest.ProofPath(commit))
	if err != nil {
		return proof, err
	}
	err = manifest.Decode(manifest.ProofPath(commit), data, "proof", &proof)
	return proof, err
}

// Reference returns the content of something that is not packed.
func (s *Store) Reference(kind, name string) (manifest.Content, bool) {
	for _, ref := range s.Facts.References {
		if ref.Kind == kind && ref.Name == name {
			return ref.Content, true
		}
	}
	return manifest.Content{}, false
}

// Source returns the state of the source that has this commit input.
func (s *Store) Source(input string) (manifest.Source, bool) {
	i := slices.IndexFunc(s.Facts.Sources, func(src manifest.Source) bool { return src.Digest.String() == input })
	if i < 0 {
		return manifest.Source{}, false
	}
	return s.Facts.Sources[i], true
}

// Resolve returns the code that a name stood for when the artifact was packed.
func (s *Store) Resolve(name string) (runs.Code, error) {
	id := strings.ToLower(name)
	isHex := strings.Trim(id, "0123456789abcdef") == ""
	for _, src := range s.Facts.Sources {
		switch {
		case !slices.Contains(src.Names, name):
		case src.Commit == "" && s.Facts.Redacted:
			files, err := s.Listing(src.Files)
			return runs.Code{Changes: files}, err
		case src.Commit != "" && (strings.HasPrefix(src.Commit, id) || !isHex || len(id) < 7):
			return DirtyUnknown(src.Commit), nil
		}
	}
	if isHex && (len(id) == 40 || len(id) == 64) {
		return DirtyUnknown(id), nil
	}
	return runs.Code{}, finding.New("commit-unresolved", project.FileName, "%s is not a commit of this repository", name)
}

// DirtyUnknown is a commit of which nobody saw the working tree.
func DirtyUnknown(commit string) runs.Code {
	return runs.Code{Commit: commit, Dirty: source.DirtyUnknown}
}

// Objects finds source files by digest, among the author's files and under provenance/.
type Objects struct {
	survey *Survey
	packed func() map[digest.Digest]int
}

// Objects returns the index of the files that the artifact holds.
func (s *Survey) Objects() *Objects {
	return &Objects{s, sync.OnceValue(func() map[digest.Digest]int {
		packed := make(map[digest.Digest]int, len(s.Files.Listing))
		for i, e := range s.Files.Listing {
			packed[e.Digest] = i
		}
		return packed
	})}
}

func (o *Objects) find(d digest.Digest) (*project.Files, tree.Entry) {
	if i, ok := o.packed()[d]; ok {
		return o.survey.Files, o.survey.Files.Listing[i]
	}
	e, _ := o.survey.Store.Files.Listing.Find(manifest.ObjectPath(d))
	return o.survey.Store.Files, e
}

// Has reports whether the artifact holds a file with this digest.
func (o *Objects) Has(d digest.Digest) bool {
	_, e := o.find(d)
	return e.Digest == d
}

// Open reads the file with this digest, and gives its size.
func (o *Objects) Open(d digest.Digest) (io.ReadCloser, int64, error) {
	files, e := o.find(d)
	if e.Digest != d {
		return nil, 0, finding.New("source-damaged", manifest.ObjectPath(d), "is missing")
	}
	r, err := files.Opener(e.Path) // it is hashed or copied, never parsed
	return r, e.Size, err
}

// CodeInUse returns, for each state of the source, the runs that need it:
// those that are counted, and their repeats.
func (s *Survey) CodeInUse() map[string][]*runs.Run {
	users := map[string][]*runs.Run{}
	for _, r := range s.Ledger.Runs {
		if r.Inputs.Commit.Known() && (r.Counted || r.Uncounted == manifest.Repeat) {
			users[r.Inputs.Commit.Digest] = append(users[r.Inputs.Commit.Digest], r)
		}
	}
	return users
}
