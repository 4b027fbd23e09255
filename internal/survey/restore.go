package survey

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"

	"github.com/artifact/artifact/internal/bundle"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/progress"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/safefile"
	"github.com/artifact/artifact/internal/tree"
)

// SavedManifest is where an unpacked copy keeps the artifact's manifest. With
// the provenance beside it, it stands in for the git history and the
// referenced files that the copy lacks.
const SavedManifest = project.StateDir + "/" + manifest.ManifestFile

// Restore writes some of the author's files into an empty folder, in the
// author's layout, with the links and the empty folders for which keep is true.
// A link that gives runs a second name, such as outputs/latest, is left out,
// since a command would count them twice.
func (s *Survey) Restore(ctx context.Context, dir string, keep func(name string) bool) error {
	aliases := s.aliases()
	return s.restore(ctx, dir, func(name string) bool { return !aliases[name] && keep(name) })
}

// aliases returns the links that lie among the runs, and lead to one or to a folder of them.
func (s *Survey) aliases() map[string]bool {
	links, aliases := s.Store.Facts.Layout.Links, map[string]bool{}
	if len(links) == 0 {
		return nil
	}
	places, holders := map[string]bool{}, map[string]bool{}
	for _, r := range s.Ledger.Runs {
		for name := r.File(); name != "." && !places[name]; name = path.Dir(name) {
			places[name], holders[path.Dir(name)] = true, true
		}
	}
	for name, target := range links {
		dir, end := path.Dir(name), path.Join(path.Dir(name), target)
		for hops := 0; links[end] != "" && hops < maxHops; hops++ {
			end = path.Join(path.Dir(end), links[end])
		}
		// At the top of the project, a link to a folder of runs is another way in, and not one more of them.
		aliases[name] = holders[dir] && places[end] && (dir != "." || !holders[end])
	}
	return aliases
}

// maxHops is the longest chain of links that a system follows.
const maxHops = 40

func (s *Survey) restore(ctx context.Context, dir string, keep func(name string) bool) error {
	layout := &s.Store.Facts.Layout
	files := slices.DeleteFunc(slices.Clone(s.Files.Listing), func(e tree.Entry) bool { return !keep(e.Path) })
	if err := Copy(ctx, dir, files, s.Files.Opener, layout.Executable); err != nil {
		return err
	}
	for _, name := range layout.EmptyDirs {
		if keep(name) {
			if err := os.MkdirAll(filepath.Join(dir, name), 0o777); err != nil {
				return err
			}
		}
	}
	for name, target := range layout.Links {
		if keep(name) {
			link := filepath.Join(dir, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(link), 0o777), os.Symlink(filepath.FromSlash(target), link)); err != nil {
				return err
			}
		}
	}
	return nil
}

// Copy writes files that are not yet there into dir, on all cores, after checking that they fit.
func Copy(ctx context.Context, dir string, files tree.Listing, open func(string) (io.ReadCloser, error), executable func(string) bool) error {
	if free, err := safefile.FreeSpace(dir); err == nil && free < Size(files) {
		return fmt.Errorf("%s has %s free, and the files need %s; make room, or use another disk",
			filepath.Dir(dir), humanize.IBytes(uint64(free)), humanize.IBytes(uint64(Size(files))))
	}
	made := "."
	for _, e := range files {
		if parent := path.Dir(e.Path); parent != made {
			if err := os.MkdirAll(filepath.Join(dir, parent), 0o777); err != nil {
				return err
			}
			made = parent
		}
	}
	g, ctx := errgroup.WithContext(ctx)
	task := progress.Start(ctx, "Copying", Size(files))
	defer task.Done()
	g.SetLimit(runtime.GOMAXPROCS(0))
	// Neighbours go to one worker, since two that write in one folder wait for each other.
	for batch := range slices.Chunk(files, min(len(files)/(4*runtime.GOMAXPROCS(0))+1, 128)) {
		g.Go(func() error {
			buffer := make([]byte, 128<<10)
			for _, e := range batch {
				perm := fs.FileMode(0o666)
				if executable(e.Path) {
					perm = 0o777
				}
				if err := copyFile(filepath.Join(dir, e.Path), perm, e.Path, open, task, buffer); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return g.Wait()
}

func copyFile(to string, perm fs.FileMode, name string, open func(string) (io.ReadCloser, error), task *progress.Task, buffer []byte) error {
	in, err := open(name)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	_, err = io.CopyBuffer(struct{ io.Writer }{out}, task.Reader(in), buffer)
	return errors.Join(err, out.Close())
}

// Unpack writes a working copy at dir, which must be new or empty. The copy can be checked and packed again.
func (s *Survey) Unpack(ctx context.Context, dir string) error {
	if err := bundle.CheckFree(dir); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(filepath.Clean(dir)), 0o777); err != nil {
		return err
	}
	out, err := safefile.CreateDir(dir)
	if err != nil {
		return err
	}
	defer out.Abort()
	if err := s.restore(ctx, out.Path, func(string) bool { return true }); err != nil {
		return err
	}
	saved, _ := s.Listing.Find(manifest.ManifestFile)
	state := filepath.Join(out.Path, project.StateDir)
	if err := os.MkdirAll(state, 0o777); err != nil {
		return err
	}
	if err := Copy(ctx, state, append(tree.Listing{saved}, s.Store.Files.Listing...), s.Opener, func(string) bool { return false }); err != nil {
		return err
	}
	return out.Commit()
}
