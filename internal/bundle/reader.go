package bundle

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/opencontainers/go-digest"
	"golang.org/x/text/unicode/norm"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/safefile"
	"github.com/artifact/artifact/internal/tree"
)

const (
	// maxWrapping is how many folders may lie around an artifact's root.
	maxWrapping     = 3
	maxAttestations = 1000
	maxAttestation  = 64 << 20
)

// gitNames may lie in the root of an artifact that is kept in git.
var gitNames = []string{".git", ".gitattributes"}

// A member is a file that is really there, listed or not.
type member struct {
	name string // from the artifact's root
	size int64
	// In a ZIP:
	offset, packed int64
	crc            uint32
	method         uint16
}

// A Reader is an open artifact. Its methods are safe for concurrent use.
type Reader struct {
	// ID is the digest of SHA256SUMS.
	ID digest.Digest
	// Listing is what SHA256SUMS lists, with the sizes of the files that are
	// there. A missing file has size zero, as have all of a folder's until [Reader.Measure].
	Listing tree.Listing
	// Attestations are the paths of the files under attestations/, sorted.
	Attestations []string

	zip      *zipFile  // nil for a folder
	root     string    // the folder on disk, or the prefix of the names in the ZIP
	listed   []*member // for each of Listing; nil if missing
	folder   tree.Reader
	unsummed map[string]*member
	extra    []*member
	outcomes []outcome // for each of Listing, once measured
}

// Open reads the structure and the listing of the ZIP or folder at path, and
// none of the listed files. Damage is an error of type [finding.Finding].
func Open(path string) (*Reader, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	r := new(Reader)
	var members []member
	switch {
	case info.IsDir():
		members, err = r.openFolder(path)
	case info.Mode().IsRegular():
		if members, err = r.openZip(path, info.Size()); err == nil {
			err = r.readSums(findSums(members), func() []member { return members })
		}
	default:
		err = &fs.PathError{Op: "open", Path: path, Err: errors.New("not a regular file or a folder; save it to a file first")}
	}
	if err == nil {
		err = r.index(members)
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// openFolder returns the folder's files, sorted, and meanwhile reads the listing.
func (r *Reader) openFolder(path string) (members []member, err error) {
	if r.root, err = folderRoot(path); err != nil {
		return nil, err
	}
	r.folder.Root = r.root
	walk := sync.OnceValues(func() ([]member, error) { return folderMembers(r.root) })
	found := func() []member { all, _ := walk(); return all }
	go found()
	unread := r.readSums(&member{name: sumsName}, found)
	members, err = walk()
	if err == nil && findSums(members) == nil {
		err = noSums(nil)
	}
	return members, cmp.Or(err, unread)
}

// openZip returns the ZIP's files, sorted. Those outside the root start with ../.
func (r *Reader) openZip(path string, size int64) ([]member, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	r.zip = &zipFile{file: file, size: size}
	members, err := r.zip.members()
	if err == nil {
		r.root, err = zipRoot(members)
	}
	if err != nil {
		return nil, err
	}
	for i := range members {
		m, inside := &members[i], false
		if m.name, inside = strings.CutPrefix(m.name, r.root); !inside {
			m.name = strings.Repeat("../", strings.Count(r.root, "/")) + m.name
		}
	}
	slices.SortFunc(members, func(a, b member) int { return strings.Compare(a.name, b.name) })
	for i := 1; i < len(members); i++ {
		if members[i].name == members[i-1].name {
			return nil, unsafeArchive("the ZIP holds %q twice", members[i].name)
		}
	}
	return members, nil
}

// zipRoot returns the prefix of the outermost SHA256SUMS.
func zipRoot(members []member) (string, error) {
	var roots [maxWrapping + 1][]string
	for i := range members {
		dir, base := path.Split(members[i].name)
		if depth := strings.Count(dir, "/"); base == sumsName && depth <= maxWrapping {
			roots[depth] = append(roots[depth], dir)
		}
	}
	for _, found := range roots {
		if slices.Sort(found); len(found) > 0 && found[0] != found[len(found)-1] {
			return "", damagedArchive("the ZIP holds more than one artifact, in %q and %q", found[0], found[len(found)-1]).Remedied(unpackFirst)
		} else if len(found) > 0 {
			return found[0], nil
		}
	}
	names := make([]string, len(members))
	for i := range members {
		names[i] = members[i].name
	}
	return "", noSums(names)
}

// index sorts the members into listed files, attestations, clutter and extras.
func (r *Reader) index(members []member) error {
	var names error
	var wait sync.WaitGroup
	wait.Go(func() { names = checkListing(r.Listing) })
	unlisted := r.match(members)
	if wait.Wait(); names != nil {
		return invalidSums("%v", names)
	}
	for i, m := range r.listed {
		if m != nil {
			r.Listing[i].Size = m.size
		}
	}
	for _, m := range unlisted {
		switch err := tree.CheckName(m.name); {
		case err != nil && r.zip == nil: // a ZIP's names were checked with its directory
			return unsafeArchive("%v", err)
		case m.name == sumsName, tolerated(m.name):
		case strings.HasPrefix(m.name, attestationsDir):
			r.unsummed[m.name], r.Attestations = m, append(r.Attestations, m.name)
			if err := r.size(m); err != nil {
				return err
			}
			if err := checkAttestation(len(r.Attestations), m.size); err != nil {
				return err
			}
		default:
			r.extra = append(r.extra, m)
		}
	}
	if r.zip != nil && len(unlisted) > 1 {
		return checkDistinct(members)
	}
	return nil
}

func checkAttestation(count int, size int64) error {
	if count > maxAttestations || size > maxAttestation {
		return overLimit("%s may hold at most %d files of %d MiB each", attestationsDir, maxAttestations, maxAttestation>>20)
	}
	return nil
}

// checkDistinct refuses files that would land on one another when unpacked.
func checkDistinct(members []member) error {
	names := make([]string, len(members))
	for i := range members {
		names[i] = members[i].name
	}
	if pairs := tree.Collisions(names); len(pairs) > 0 {
		return unsafeArchive("the ZIP holds both %q and %q, which are one name on some systems", pairs[0][0], pairs[0][1])
	}
	return nil
}

func findSums(members []member) *member {
	at, ok := slices.BinarySearchFunc(members, sumsName, func(m member, name string) int { return cmp.Compare(m.name, name) })
	if !ok {
		return nil
	}
	return &members[at]
}

func (r *Reader) readSums(m *member, members func() []member) error {
	if err := r.size(m); err != nil {
		return err
	} else if m.size > maxSums {
		return sumsTooLarge()
	}
	// A small ZIP must not cost the memory of the largest listing.
	if excess := m.size - 16<<20; excess > 0 {
		for _, other := range members() {
			excess -= 4 * int64(len(other.name)+67)
		}
		if excess > 0 {
			return overLimit("%s is far larger than a listing of the %d files that are there", sumsName, len(members()))
		}
	}
	sums, err := r.readAll(m)
	if _, ok := errors.AsType[finding.Finding](err); ok && r.zip != nil {
		return damagedArchive("%v", err)
	} else if err != nil {
		return err
	}
	if bytes.Count(sums, []byte("\n")) > MaxFiles {
		return tooManyFiles()
	}
	var hashing sync.WaitGroup
	defer hashing.Wait()
	hashing.Go(func() { r.ID = tree.Sum(sums) })
	if r.Listing, err = tree.ParseListing(sums); err != nil || len(sums) == 0 {
		return badSums(sums, err)
	}
	r.unsummed = map[string]*member{sumsName: m}
	return nil
}

func (r *Reader) readAll(m *member) ([]byte, error) {
	f, err := r.openMember(m)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	b := make([]byte, m.size)
	_, err = io.ReadFull(f, b)
	return b, err
}

// match fills in r.listed and returns the other members. A name matches in any
// Unicode form, since macOS decomposes accents, and in any code page of Windows.
func (r *Reader) match(members []member) (unlisted []*member) {
	r.listed = make([]*member, len(r.Listing))
	next := 0
	for i := range members {
		m := &members[i]
		for next < len(r.Listing) && r.Listing[next].Path < m.name {
			next++
		}
		if next < len(r.Listing) && r.Listing[next].Path == m.name {
			r.listed[next] = m
		} else {
			unlisted = append(unlisted, m)
		}
	}
	missing := map[string]int{}
	for i, m := range r.listed {
		if m == nil {
			if r.zip != nil && len(unlisted) > 0 {
				for _, spelling := range localSpellings(r.Listing[i].Path) {
					missing[spelling] = i
				}
			}
			missing[norm.NFC.String(r.Listing[i].Path)] = i
		}
	}
	return slices.DeleteFunc(unlisted, func(m *member) bool {
		i, ok := missing[norm.NFC.String(m.name)]
		if ok = ok && r.listed[i] == nil; ok {
			r.listed[i] = m
		}
		return ok
	})
}

// tolerated reports whether an unlisted file is what handling leaves behind.
func tolerated(name string) bool {
	return name == ".gitattributes" || isClutter(path.Base(name))
}

// isClutter reports whether file managers make files of this name unasked.
func isClutter(base string) bool {
	switch strings.ToLower(base) {
	case "__macosx", ".ds_store", "thumbs.db", "desktop.ini":
		return true
	}
	return strings.HasPrefix(base, "._") || strings.HasSuffix(base, ":Zone.Identifier") || safefile.IsTemp(base)
}

func (r *Reader) openMember(m *member) (io.ReadCloser, error) {
	if r.zip != nil {
		return r.zip.open(m), nil
	}
	f, _, err := r.folder.Open(m.name)
	return f, err
}

// size gives a folder's member its size.
func (r *Reader) size(m *member) error {
	if r.zip != nil {
		return nil
	}
	f, err := tree.Stat(filepath.Join(r.root, m.name), m.name)
	m.size = f.Size
	return err
}

// Open opens a listed file, an attestation or SHA256SUMS. A listed file that is
// missing, or whose bytes turn out to differ, gives a [finding.Finding] as the
// error. Any other name gives [fs.ErrNotExist].
func (r *Reader) Open(name string) (io.ReadCloser, error) {
	i, listed := r.find(name)
	if !listed {
		if m := r.unsummed[name]; m != nil {
			return r.openMember(m)
		}
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	if r.listed[i] == nil {
		return nil, missingFile(name)
	}
	f, err := r.openMember(r.listed[i])
	if err != nil {
		return nil, err
	}
	return tree.Verified(f, r.Listing[i]), nil
}

// Packed is the room that the listing's ith file takes in the ZIP or folder.
func (r *Reader) Packed(i int) int64 {
	switch {
	case r.listed[i] == nil:
		return 0
	case r.zip == nil:
		return r.listed[i].size
	default:
		return r.listed[i].packed
	}
}

func (r *Reader) find(name string) (int, bool) {
	return slices.BinarySearchFunc(r.Listing, name, func(e tree.Entry, name string) int { return cmp.Compare(e.Path, name) })
}

// Close releases the artifact.
func (r *Reader) Close() error {
	if r.zip == nil {
		return r.folder.Close()
	}
	return r.zip.file.Close()
}
