package tree

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// A File is a regular file on disk, as [Stat] or [Walk] found it.
type File struct {
	// Path is its name in a listing. Callers may change it.
	Path string
	// Disk is where to open it.
	Disk       string
	Size       int64
	Executable bool
	stamp      stamp
}

// meta is what the system knows of a file.
type meta struct {
	mode fs.FileMode
	size int64
	stamp
}

func (m meta) file(disk, path string) File {
	return File{Path: path, Disk: disk, Size: m.size, Executable: m.mode&0o100 != 0, stamp: m.stamp}
}

// Stat returns the regular file at disk, following links, under the name path.
// Its error is a file-unreadable finding that also wraps the system's error.
func Stat(disk, path string) (File, error) {
	m, err := statPath(disk)
	if err == nil && !m.mode.IsRegular() {
		err = errors.New("it is not a regular file")
	}
	if err != nil {
		return File{}, unreadable(path, err)
	}
	return m.file(disk, path), nil
}

// A Link is a symbolic link.
type Link struct{ Path, Target string }

// Walked is what a folder holds. Each list is sorted by path.
type Walked struct {
	Files []File
	Links []Link
	// EmptyDirs are the folders with no entry at all, skipped or not.
	EmptyDirs []string
	// Other are devices, sockets and named pipes.
	Other []string
}

// Walk lists the folder at disk, and names what it finds prefix/…. It follows
// disk if that is a link, and no link below it. Skip may be nil; it gets those
// names, from many goroutines at once. Errors are like those of [Stat].
func Walk(disk, prefix string, skip func(path string, dir bool) bool) (Walked, error) {
	return (&walker{skip: skip, stat: true}).walk(disk, prefix)
}

// Names is [Walk] without a prefix, for a fifth of the work: of a regular file it gives only the Path.
func Names(disk string, skip func(path string, dir bool) bool) (Walked, error) {
	return (&walker{skip: skip}).walk(disk, "")
}

func (w *walker) walk(disk, prefix string) (Walked, error) {
	w.group.SetLimit(min(2*runtime.GOMAXPROCS(0), maxWorkers))
	root := &folder{disk: filepath.Clean(disk), path: strings.TrimSuffix(folderPrefix(prefix), "/")}
	w.group.Go(func() error { return w.read(root) })
	if err := w.group.Wait(); err != nil {
		return Walked{}, err
	}
	all := Walked{Files: slices.Grow([]File(nil), root.count())}
	root.collect(&all)
	if root.empty && root.path != "" {
		all.EmptyDirs = []string{root.path}
	}
	slices.Sort(all.EmptyDirs)
	return all, nil
}

type walker struct {
	skip  func(path string, dir bool) bool
	stat  bool
	group errgroup.Group
}

// A folder holds its entries in the order of the paths below it.
type folder struct {
	disk, path string
	entries    []walkEntry
	empty      bool
}

type walkEntry struct {
	file   File
	kind   fs.FileMode
	gone   bool // deleted since the folder was listed
	target string
	folder *folder
}

// statBatch is how many entries of one large folder a goroutine takes.
const statBatch = 2048

func (w *walker) read(f *folder) error {
	dir, err := openDir(f.disk)
	if err != nil {
		return unreadable(cmp.Or(f.path, f.disk), err)
	}
	err = w.list(f, dir)
	dir.Close()
	if err != nil {
		return err
	}
	for i := range f.entries {
		if sub := f.entries[i].folder; sub != nil && !w.group.TryGo(func() error { return w.read(sub) }) {
			if err := w.read(sub); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *walker) list(f *folder, dir *os.File) error {
	found, err := dir.ReadDir(-1)
	if err != nil {
		return unreadable(cmp.Or(f.path, f.disk), err)
	}
	f.empty = len(found) == 0
	kept := w.keep(f, found)
	f.entries = make([]walkEntry, len(kept))
	fill := func(start int) error {
		for i := start; i < min(start+statBatch, len(kept)); i++ {
			if !w.stat && kept[i].Type().IsRegular() {
				f.entries[i].file.Path = kept[i].key
			} else if err := f.entries[i].fill(f, dir, kept[i]); err != nil {
				return err
			}
		}
		return nil
	}
	var batches errgroup.Group
	batches.SetLimit(runtime.GOMAXPROCS(0))
	for start := statBatch; start < len(kept); start += statBatch {
		batches.Go(func() error { return fill(start) })
	}
	return errors.Join(fill(0), batches.Wait())
}

// A keptEntry has its path as its key, with a slash after that of a folder.
type keptEntry struct {
	fs.DirEntry
	key string
}

// keep drops the entries to skip and sorts the rest.
func (w *walker) keep(f *folder, found []fs.DirEntry) []keptEntry {
	kept, prefix := make([]keptEntry, 0, len(found)), folderPrefix(f.path)
	for _, e := range found {
		key := prefix + e.Name()
		if w.skip != nil && w.skip(key, e.IsDir()) {
			continue
		}
		if e.IsDir() {
			key += "/"
		}
		kept = append(kept, keptEntry{e, key})
	}
	slices.SortFunc(kept, func(a, b keptEntry) int { return strings.Compare(a.key[len(prefix):], b.key[len(prefix):]) })
	return kept
}

func (e *walkEntry) fill(parent *folder, dir *os.File, found keptEntry) error {
	name, path := found.Name(), strings.TrimSuffix(found.key, "/")
	disk := strings.TrimSuffix(parent.disk, string(filepath.Separator)) + string(filepath.Separator) + name
	if found.IsDir() {
		e.folder = &folder{disk: disk, path: path}
		return nil
	}
	m, err := statIn(dir, name)
	e.file, e.kind = m.file(disk, path), m.mode.Type()
	if err == nil && e.kind == fs.ModeSymlink {
		e.target, err = os.Readlink(disk)
	}
	if e.gone = errors.Is(err, fs.ErrNotExist); err != nil && !e.gone {
		return unreadable(path, err)
	}
	return nil
}

func (f *folder) count() int {
	n := len(f.entries)
	for i := range f.entries {
		if sub := f.entries[i].folder; sub != nil {
			n += sub.count() - 1
		}
	}
	return n
}

func (f *folder) collect(all *Walked) {
	for i := range f.entries {
		switch e := &f.entries[i]; {
		case e.gone:
		case e.folder != nil && e.folder.empty:
			all.EmptyDirs = append(all.EmptyDirs, e.folder.path)
		case e.folder != nil:
			e.folder.collect(all)
		case e.kind == 0:
			all.Files = append(all.Files, e.file)
		case e.kind == fs.ModeSymlink:
			all.Links = append(all.Links, Link{e.file.Path, e.target})
		default:
			all.Other = append(all.Other, e.file.Path)
		}
	}
}
