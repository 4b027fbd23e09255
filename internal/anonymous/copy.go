package anonymous

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/opencontainers/go-digest"
	"golang.org/x/sync/errgroup"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/pack"
	"github.com/artifact/artifact/internal/progress"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/recode"
	"github.com/artifact/artifact/internal/redact"
	"github.com/artifact/artifact/internal/runid"
	"github.com/artifact/artifact/internal/survey"
	"github.com/artifact/artifact/internal/tree"
)

// minBorrowed is the size from which a file with nothing to replace is linked to, and not copied.
const minBorrowed = 4 << 20

// A copier makes the redacted copy of a project.
type copier struct {
	*pack.Original
	ids      []redact.Identifier
	redactor *redact.Redactor
	dir      string
	lineage  *survey.Lineage
	// files copies each packed file, by its name in the original.
	files map[string]successor
	next  successors
	// states holds the whole source of each commit input.
	states map[digest.Digest]tree.Listing
	// attempts renames the attempt ids that derive from a path.
	attempts *strings.Replacer

	folders sync.Map // those made so far

	mu       sync.Mutex
	borrowed map[string]bool
	refused  []finding.Finding
}

// makeCopy fills dir. If some files cannot be redacted, the error is a [*survey.Damage] that names them all.
func makeCopy(ctx context.Context, original *pack.Original, ids []redact.Identifier, dir string) (*copier, error) {
	c := &copier{
		Original: original, ids: ids, redactor: redact.New(ids), dir: dir, lineage: original.Lineage(),
		files: map[string]successor{}, next: successors{}, states: map[digest.Digest]tree.Listing{}, borrowed: map[string]bool{},
	}
	task := progress.Start(ctx, "Redacting", survey.Size(c.Files.Listing))
	defer task.Done()
	for _, e := range c.Files.Listing {
		c.files[e.Path] = sync.OnceValues(func() (digest.Digest, error) { defer task.Add(e.Size); return c.copyFile(ctx, e) })
		c.next.add(e.Digest, c.files[e.Path])
	}
	if err := errors.Join(c.learnContent(), c.learnStates(ctx), c.learnRuns()); err != nil {
		return nil, err
	}
	c.learnAttempts()
	if err := onEach(ctx, c.Files.Listing, func(e tree.Entry) error { _, err := c.files[e.Path](); return err }); err != nil {
		return nil, err
	}
	if err := c.saveProvenance(); err != nil {
		return nil, err
	}
	if c.refused != nil {
		return nil, &survey.Damage{Findings: c.refused}
	}
	return c, c.restoreLayout()
}

// onEach calls do for every file, on all cores.
func onEach(ctx context.Context, files tree.Listing, do func(tree.Entry) error) error {
	g, running := errgroup.WithContext(ctx)
	g.SetLimit(runtime.GOMAXPROCS(0))
	// Neighbours go to one worker, since two that write in one folder wait for each other.
	for len(files) > 0 && running.Err() == nil {
		n := 1
		for size := files[0].Size; n < min(len(files), 256) && size < 1<<20; n++ {
			size += files[n].Size
		}
		batch := files[:n]
		files = files[n:]
		g.Go(func() (err error) {
			for i := 0; i < len(batch) && err == nil && running.Err() == nil; i++ {
				err = do(batch[i])
			}
			return err
		})
	}
	return errors.Join(g.Wait(), ctx.Err())
}

func (c *copier) learnAttempts() {
	var pairs []string
	for _, r := range c.Ledger.Runs {
		if renamed := c.redactor.String(r.Path); r.Record == nil && renamed != r.Path {
			pairs = append(pairs, r.Attempt, runid.Attempt(renamed))
		}
	}
	c.attempts = strings.NewReplacer(pairs...)
}

// place returns where a path of the copy lies, once its folder is there.
func (c *copier) place(name string) (string, error) {
	place := filepath.Join(c.dir, filepath.FromSlash(name))
	if _, ok := c.folders.Load(filepath.Dir(place)); ok {
		return place, nil
	}
	err := os.MkdirAll(filepath.Dir(place), 0o777)
	if err == nil {
		c.folders.Store(filepath.Dir(place), true)
	}
	return place, err
}

func (c *copier) copyFile(ctx context.Context, e tree.Entry) (digest.Digest, error) {
	name := c.redactor.Name(e.Path)
	place, err := c.place(name)
	if err != nil {
		return "", err
	}
	if e.Size >= minBorrowed && runtime.GOOS != "windows" && !isOwn(e.Path) {
		// What comes out is held to the file's digest, so what goes in need not be hashed as well.
		open := func() (io.ReadCloser, error) { return os.Open(c.Place(e.Path)) }
		if sum, err := c.redact(ctx, e.Path, open, io.Discard); err != nil {
			return "", err
		} else if sum == e.Digest {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.borrowed[name] = true
			return sum, clash(e.Path, os.Symlink(c.Place(e.Path), place))
		}
	}
	perm := fs.FileMode(0o666)
	if c.Store.Facts.Layout.Executable(e.Path) {
		perm = 0o777
	}
	out, err := os.OpenFile(place, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return "", clash(e.Path, err)
	}
	sum, err := c.redact(ctx, e.Path, func() (io.ReadCloser, error) { return c.open(e.Path) }, out)
	return sum, errors.Join(err, out.Close())
}

func clash(name string, err error) error {
	if errors.Is(err, fs.ErrExist) {
		return finding.New("anonymous-differs", name, "would get the name of another file")
	}
	return err
}

func isOwn(name string) bool { return name == project.FileName || pack.IsRecord(name) }

// open reads a file of the original, with the changes that only this tool's own files need.
func (c *copier) open(name string) (io.ReadCloser, error) {
	if !isOwn(name) {
		return c.Files.Open(name)
	}
	data, err := c.Files.Read(name)
	if err == nil && strings.HasPrefix(filepath.Base(name), "start-") {
		data, err = c.rewriteStart(name, data)
	}
	return io.NopCloser(strings.NewReader(c.attempts.Replace(string(data)))), err
}

// redact writes the redacted content of a file and returns its digest. A file
// that is refused is noted, so that the author learns of all at once.
func (c *copier) redact(ctx context.Context, name string, open func() (io.ReadCloser, error), out io.Writer) (digest.Digest, error) {
	in, err := open()
	if err != nil {
		return "", err
	}
	defer in.Close()
	buffered, release := buffer(ctx, in)
	defer release()
	content := io.Reader(buffered)
	if head := recode.Head(buffered); !recode.Binary(head) && !recode.Layered(head) {
		content = &renamer{next: c.next, text: buffered}
	}
	sum := tree.NewHasher()
	err = c.redactor.File(name, content, io.MultiWriter(out, sum))
	if f, ok := errors.AsType[finding.Finding](err); ok && f.Code == "identifier-in-binary" {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.refused, err = append(c.refused, f), nil
	}
	return sum.Digest(), err
}

// linkReferences lets a rebuild of the copy read what the project holds by reference.
func (c *copier) linkReferences() error {
	var names []string
	for _, d := range c.Manifest.Data {
		if !d.Packed && d.Path != "" {
			names = append(names, d.Path)
		}
	}
	for _, checkpoint := range c.Index.Checkpoints {
		if checkpoint.State == manifest.Referenced {
			names = append(names, checkpoint.Name)
		}
	}
	slices.Sort(names)
	// The innermost come first, so that nothing is ever written through a link.
	for _, name := range slices.Backward(names) {
		target := filepath.Join(c.Dir, name)
		if _, err := os.Stat(target); err != nil {
			continue
		}
		if err := c.link(name, target); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

func (c *copier) link(name, target string) error {
	place, err := c.place(c.redactor.Name(name))
	if err != nil {
		return err
	}
	return os.Symlink(filepath.FromSlash(target), place)
}

// restoreLayout makes the empty folders and the links.
func (c *copier) restoreLayout() error {
	layout := &c.Store.Facts.Layout
	for _, name := range layout.EmptyDirs {
		if _, err := c.place(c.redactor.Name(name) + "/file"); err != nil {
			return err
		}
	}
	if err := c.linkReferences(); err != nil {
		return err
	}
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(layout.Links))) {
		if err := c.link(name, c.redactor.String(layout.Links[name])); err != nil {
			return clash(name, err)
		}
	}
	return nil
}
