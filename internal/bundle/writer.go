// Package bundle writes and reads the container of an artifact, a ZIP or a
// folder, as specified in docs/container.md. It knows nothing of manifests.
//
// A [Writer]'s output depends only on the files that it is given: the clock,
// the user and the number of cores never reach it.
//
// [Open] assumes that the artifact came from a stranger.
package bundle

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/tree"
)

const (
	sumsName        = "SHA256SUMS"
	manifestName    = "manifest.json"
	attestationsDir = "attestations/"
	topFolder       = "artifact/"

	// MaxFiles is the largest number of files that an artifact may list.
	MaxFiles = 2_000_000
	maxSums  = 512 << 20
)

// ErrExists means that something which this tool did not write is in the way.
var ErrExists = errors.New("already exists")

// CheckFree refuses a path that is neither new nor an empty folder.
func CheckFree(dir string) error {
	if entries, err := os.ReadDir(dir); len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s %w, and is not an empty folder; name a new one", dir, ErrExists)
	}
	return nil
}

// A sink is a ZIP or a folder in the making.
type sink interface {
	// add stores the inputs and fills in their digests.
	add(ctx context.Context, inputs []input) error
	// seal makes the output complete, until the next add, and returns its size.
	seal(sums input) (int64, error)
	commit() error
	abort()
}

// An input is one file to store.
type input struct {
	*tree.Entry
	executable bool
	// Its bytes are those of file, read under options, or else data.
	file    *tree.File
	options *tree.Options
	data    *[]byte
}

// open starts the one pass that is hashed and stored.
func (in input) open() (source, error) {
	if in.file == nil {
		return memorySource{bytes.NewReader(*in.data)}, nil
	}
	return in.options.Open(*in.file)
}

// peek gives another look.
func (in input) peek() (source, error) {
	in.options = new(tree.Options)
	return in.open()
}

// A source is a [tree.Source], or its like for bytes in memory.
type source interface {
	tree.Stream
	Fill(p []byte, offset int64) error
	Show(p []byte) error
	Release() error
}

type memorySource struct{ *bytes.Reader }

func (memorySource) Show([]byte) error          { return nil }
func (memorySource) Release() error             { return nil }
func (memorySource) Finish(digest.Digest) error { return nil }
func (memorySource) Close() error               { return nil }

func (s memorySource) Fill(p []byte, offset int64) error {
	if len(p) == 0 {
		return nil
	}
	_, err := s.ReadAt(p, offset)
	return err
}

func memoryInput(name string, data []byte) input {
	return input{Entry: &tree.Entry{Path: name, Size: int64(len(data))}, data: &data}
}

// A Writer makes one artifact under a temporary name. It is for one goroutine.
// After an error every further call fails.
type Writer struct {
	out     string
	zip     bool
	sink    sink
	made    []string // parents of out that did not exist, innermost first
	listing tree.Listing
	id      digest.Digest // set while the sink is sealed
	size    int64
	err     error
}

// Create starts an artifact at out: a ZIP if the name ends in .zip, else a
// folder. It will replace only an earlier artifact or an empty folder, and
// otherwise fails with [ErrExists]. Defer [Writer.Abort].
func Create(out string) (*Writer, error) {
	w := &Writer{out: filepath.Clean(out), zip: strings.EqualFold(filepath.Ext(out), ".zip")}
	if target, err := filepath.EvalSymlinks(out); err == nil {
		w.out = target
	}
	err := w.replaceable()
	if err == nil {
		err = w.makeParents()
	}
	if err != nil {
		return nil, err
	}
	if w.zip {
		w.sink, err = newZipSink(w.out)
	} else {
		w.sink, err = newFolderSink(w.out)
	}
	if err != nil {
		w.removeParents()
		return nil, err
	}
	return w, nil
}

func (w *Writer) makeParents() error {
	for dir := filepath.Dir(w.out); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		w.made = append(w.made, dir)
	}
	return os.MkdirAll(filepath.Dir(w.out), 0o777)
}

func (w *Writer) removeParents() {
	for _, dir := range w.made {
		os.Remove(dir) // fails, rightly, if it holds anything
	}
}

// replaceable returns nil if nothing of the user's would be lost with w.out.
func (w *Writer) replaceable() error {
	out := w.out
	info, err := os.Lstat(out)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	refuse := func(why string) error {
		return fmt.Errorf("%s %w and %s; move it away or choose another name", out, ErrExists, why)
	}
	if info.IsDir() == w.zip {
		return refuse("is of the wrong kind, as a name that ends in .zip makes a file and any other a folder")
	}
	if info.IsDir() {
		if entries, err := os.ReadDir(out); err == nil && len(entries) == 0 {
			return nil
		}
	}
	r, err := Open(out)
	if err != nil {
		return refuse("is not an artifact")
	}
	defer r.Close()
	if _, ok := r.Listing.Find(manifestName); !ok || info.IsDir() && r.root != out {
		return refuse("is not an artifact")
	}
	if len(r.extra) > 0 {
		return refuse(fmt.Sprintf("holds %q, which is no part of an artifact", r.extra[0].name))
	}
	for _, name := range gitNames {
		if _, err := os.Lstat(filepath.Join(out, name)); err == nil {
			return refuse("holds " + name)
		}
	}
	return nil
}

// AddFiles stores files and returns their listing. It hashes the very bytes
// that it stores: o.Cache is filled but never believed.
func (w *Writer) AddFiles(ctx context.Context, files []tree.File, o tree.Options) (tree.Listing, error) {
	inputs := make([]input, len(files))
	entries := make([]tree.Entry, len(files))
	for i := range files {
		f := &files[i]
		entries[i] = tree.Entry{Path: f.Path, Size: f.Size}
		inputs[i] = input{Entry: &entries[i], executable: f.Executable, file: f, options: &o}
	}
	return w.add(ctx, inputs)
}

// AddBytes stores files that exist only in memory.
func (w *Writer) AddBytes(files map[string][]byte) error {
	inputs := make([]input, 0, len(files))
	for name, data := range files {
		inputs = append(inputs, memoryInput(name, data))
	}
	_, err := w.add(context.Background(), inputs)
	return err
}

func (w *Writer) add(ctx context.Context, inputs []input) (tree.Listing, error) {
	slices.SortFunc(inputs, func(a, b input) int { return strings.Compare(a.Path, b.Path) })
	if w.err == nil {
		w.err = w.admit(inputs)
	}
	if w.err == nil {
		w.id, w.err = "", w.named(w.sink.add(ctx, inputs))
	}
	added := make(tree.Listing, len(inputs))
	for i, in := range inputs {
		added[i] = *in.Entry
	}
	w.listing = append(w.listing, added...)
	if w.err != nil {
		// In a folder, names that collide first show as an error of the system.
		w.err = cmp.Or(checkListing(w.listing), w.err)
		return nil, w.err
	}
	return added, nil
}

func (w *Writer) admit(inputs []input) error {
	if len(w.listing)+len(inputs) > MaxFiles {
		return tooManyFiles()
	}
	for _, in := range inputs {
		if err := tree.CheckName(in.Path); err != nil {
			return err
		}
		if len(topFolder)+len(in.Path) > tree.MaxName {
			return tree.CheckName(topFolder + in.Path)
		}
	}
	return nil
}

// named puts the output's name in place of a temporary one.
func (w *Writer) named(err error) error {
	if _, ok := errors.AsType[finding.Finding](err); ok {
		return err
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return &fs.PathError{Op: "cannot write", Path: w.out, Err: pathErr.Err}
	}
	return err
}

// checkListing holds what writer and reader ask of the listed names together.
func checkListing(l tree.Listing) error {
	if len(l) > MaxFiles {
		return tooManyFiles()
	}
	// The two reserved names take part, so that none can collide with them.
	paths := append(make([]string, 0, len(l)+2), sumsName, attestationsDir[:len(attestationsDir)-1])
	for _, e := range l {
		paths = append(paths, e.Path)
	}
	if pairs := tree.Collisions(paths); len(pairs) > 0 {
		return fmt.Errorf("the names %q and %q cannot both be in an artifact", pairs[0][0], pairs[0][1])
	}
	return nil
}

func (w *Writer) seal() {
	if w.err != nil || w.id != "" {
		return
	}
	w.listing.Sort()
	checked := make(chan error, 1)
	go func() { checked <- checkListing(w.listing) }()
	sums := memoryInput(sumsName, w.listing.Bytes())
	size, err := w.sink.seal(sums)
	if sums.Size > maxSums {
		err = sumsTooLarge()
	}
	w.id, w.size, w.err = sums.Digest, size, errors.Join(<-checked, w.named(err))
}

// Size returns the size of the ZIP, or the total size of the folder's files,
// that Commit would give now. If it meets an error, Commit returns it.
func (w *Writer) Size() int64 {
	w.seal()
	return w.size
}

// Commit writes SHA256SUMS, syncs, gives the output its name and returns its ID.
func (w *Writer) Commit() (digest.Digest, error) {
	defer w.Abort()
	if w.seal(); w.err == nil {
		w.err = w.replaceable() // again: packing may have taken hours
	}
	if w.err == nil {
		w.err = w.sink.commit()
	}
	if w.err != nil {
		return "", w.err
	}
	return w.id, nil
}

// Abort removes all that was written. After Commit it does nothing.
func (w *Writer) Abort() {
	w.sink.abort()
	w.removeParents()
	if w.err == nil {
		w.err = fs.ErrClosed
	}
}

func hashInputs(ctx context.Context, inputs []input, wrap func(i int, s source) (tree.Stream, error)) error {
	sizes := make([]int64, len(inputs))
	for i, in := range inputs {
		sizes[i] = in.Size
	}
	return tree.HashStreams(ctx, sizes, func(i int) (tree.Stream, error) {
		s, err := inputs[i].open()
		if err != nil {
			return nil, err
		}
		stream, err := wrap(i, s)
		if err != nil {
			s.Close()
		}
		return stream, err
	})
}
