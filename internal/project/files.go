package project

import (
	"bytes"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/glob"
	"github.com/artifact/artifact/internal/tree"
)

// MaxRead is the largest file that is read into memory whole.
const MaxRead = 256 << 20

// Files is what an artifact holds of a project, in the author's layout.
type Files struct {
	// Listing names each file by its project path.
	Listing tree.Listing
	// EmptyDirs is sorted.
	EmptyDirs []string
	// Opener reads a listed file, and fails if it no longer has its digest.
	Opener func(path string) (io.ReadCloser, error)
	// Admit, if set, may refuse a file that is about to be parsed, as a stream or whole.
	Admit func(e tree.Entry, whole bool) error
}

// Open reads a listed file.
func (f *Files) Open(name string) (io.ReadCloser, error) { return f.open(name, false) }

// OpenWhole is [Files.Open] for a parser that keeps all that it reads.
func (f *Files) OpenWhole(name string) (io.ReadCloser, error) { return f.open(name, true) }

func (f *Files) open(name string, whole bool) (io.ReadCloser, error) {
	e, ok := f.Listing.Find(name)
	if !ok {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	if f.Admit != nil {
		if err := f.Admit(e, whole); err != nil {
			return nil, err
		}
	}
	return f.Opener(name)
}

// Read returns the whole of a listed file.
func (f *Files) Read(name string) ([]byte, error) {
	e, _ := f.Listing.Find(name)
	return ReadEntry(e, name, f.OpenWhole)
}

// ReadEntry returns the whole of a file that is no larger than [MaxRead].
func ReadEntry(e tree.Entry, name string, open func(string) (io.ReadCloser, error)) ([]byte, error) {
	if err := CheckSize(name, e.Size); err != nil {
		return nil, err
	}
	r, err := open(name)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	data := bytes.NewBuffer(make([]byte, 0, e.Size+bytes.MinRead))
	_, err = data.ReadFrom(r)
	return data.Bytes(), err
}

// CheckSize returns a finding for a file that is too large to be read whole.
func CheckSize(name string, size int64) error {
	if size > MaxRead {
		return finding.New("limit-exceeded", name, "is %s, and the limit for a file of this kind is %s",
			humanize.IBytes(uint64(size)), humanize.IBytes(MaxRead))
	}
	return nil
}

// Has reports whether name is a listed file.
func (f *Files) Has(name string) bool {
	_, ok := f.Listing.Find(name)
	return ok
}

// IsDir reports whether name is a folder.
func (f *Files) IsDir(name string) bool {
	if len(f.Listing.Under(name)) > 0 {
		return true
	}
	_, empty := slices.BinarySearch(f.EmptyDirs, name)
	i, _ := slices.BinarySearch(f.EmptyDirs, name+"/")
	return empty || i < len(f.EmptyDirs) && glob.Within(f.EmptyDirs[i], name)
}

// At returns the file of that name, or the files in the folder of that name.
func (f *Files) At(name string) tree.Listing {
	if e, ok := f.Listing.Find(name); ok {
		return tree.Listing{e}
	}
	return f.Listing.Under(name)
}

// A Match is a file or folder that a pattern matches.
type Match struct {
	Path   string
	Folder bool
}

// Glob returns the matches of a pattern, sorted. What lies inside a matched
// folder is not matched again.
func (f *Files) Glob(p *glob.Pattern) []Match {
	switch {
	case f.IsDir(p.Literal):
		return []Match{{p.Literal, true}}
	case f.Has(p.Literal) && !p.Folders:
		return []Match{{p.Literal, false}}
	case p.Plain():
		return nil
	}
	var matches []Match
	covered := map[string]bool{}
	var visit func(name string, folder bool) bool
	visit = func(name string, folder bool) bool {
		if name == p.Base || !glob.Within(name, p.Base) {
			return false
		}
		hit, seen := covered[name]
		if !seen {
			if hit = visit(path.Dir(name), true); !hit && p.Match(name, folder) && !Hidden(name, p) {
				matches, hit = append(matches, Match{name, folder}), true
			}
			if folder {
				covered[name] = hit
			}
		}
		return hit
	}
	for _, e := range f.Listing.Under(p.Base) {
		visit(e.Path, false)
	}
	for _, dir := range f.EmptyDirs {
		visit(dir, true)
	}
	slices.SortFunc(matches, func(a, b Match) int { return strings.Compare(a.Path, b.Path) })
	return matches
}

// Hidden reports whether a wildcard would take in a name that starts with a
// dot, or the tool's own folder, where the pattern does not ask for one.
func Hidden(name string, p *glob.Pattern) bool {
	if glob.Within(name, StateDir) && !glob.Within(p.Base, StateDir) {
		return true
	}
	return strings.HasPrefix(path.Base(name), ".") && !strings.HasPrefix(path.Base(p.Star), ".") && path.Base(p.Star) != "**"
}

// Expand returns every file that the patterns cover.
func (f *Files) Expand(patterns ...string) tree.Listing {
	var all tree.Listing
	for _, raw := range patterns {
		for _, m := range f.Glob(glob.New(raw)) {
			all = append(all, f.At(m.Path)...)
		}
	}
	all.Sort()
	return slices.Compact(all)
}

// NotSource returns the patterns of all that never counts as source: run
// folders, outputs, data, checkpoints, what is omitted, and the tool's own files.
func (f *File) NotSource() glob.Set {
	raw := append([]string{FileName, SnapshotName, StateDir}, f.Omit...)
	for _, g := range f.Runs {
		raw = append(raw, g.Glob)
	}
	for _, r := range f.Reports {
		raw = append(raw, r.Made()...)
	}
	for _, d := range f.Data {
		if d.Local() {
			raw = append(raw, d.Path)
		}
	}
	for _, c := range f.Checkpoints {
		raw = append(raw, c.Glob)
	}
	return glob.NewSet(raw...)
}

// SourceRule returns the rule for which paths may count as source, given the
// folders that recorded runs wrote.
func (f *File) SourceRule(runFolders []string) func(name string) bool {
	notSource := f.NotSource()
	written := map[string]bool{}
	for _, dir := range runFolders {
		written[dir] = true
	}
	return func(name string) bool {
		for dir := path.Clean(name); dir != "." && dir != "/"; dir = path.Dir(dir) {
			if written[dir] {
				return false
			}
		}
		return !notSource.Covers(path.Clean(name), strings.HasSuffix(name, "/"))
	}
}
