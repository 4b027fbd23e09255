package adopt

import (
	"context"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/artifact/artifact/internal/disk"
	"github.com/artifact/artifact/internal/glob"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/source"
	"github.com/artifact/artifact/internal/tree"
)

// A scan is a project's files by name and size. Nothing is hashed, since a
// project may hold terabytes: a file's size stands in for its digest.
type scan struct {
	root  string
	files *project.Files
	// names are those of files, less the tool's own.
	names []string
	// tracked is nil outside git.
	tracked map[string]bool
	// clutter is what was passed over in the top folder.
	clutter []string
	// unreadable are the folders that could not be listed.
	unreadable []string
}

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var resultsName = pattern(`(?i)(^|[/_.-])(out|outputs?|results?|runs?|logs?|logdir|scores|curves|exps?|experiments?|sweeps?|multirun|mlruns|wandb|work_dirs?|checkpoints|saves?|evals|metrics)([/_.0-9-]|$)`)

func scanProject(dir string) (*scan, error) {
	s := &scan{root: dir}
	s.files = &project.Files{Opener: func(name string) (io.ReadCloser, error) { return os.Open(s.place(name)) }}
	links, err := s.walk(".")
	if err != nil {
		return nil, err
	}
	// On a cluster, the folder of results is often a link to a larger disk.
	for _, link := range links {
		target, err := filepath.EvalSymlinks(s.place(link.Path))
		away := err == nil && !glob.Within(filepath.ToSlash(target), filepath.ToSlash(dir)) && !glob.Within(filepath.ToSlash(dir), filepath.ToSlash(target))
		if away && resultsName().MatchString(link.Path) {
			_, _ = s.walk(link.Path) // a link to anything but a folder adds nothing
		}
	}
	s.files.Listing.Sort()
	slices.Sort(s.files.EmptyDirs)
	slices.Sort(s.clutter)
	slices.Sort(s.unreadable)
	s.listNames()
	return s, nil
}

func (s *scan) place(name string) string { return filepath.Join(s.root, filepath.FromSlash(name)) }

func (s *scan) walk(top string) ([]tree.Link, error) {
	var mu sync.Mutex
	skipInto := func(list *[]string, name string) bool {
		mu.Lock()
		defer mu.Unlock()
		*list = append(*list, name)
		return true
	}
	walked, err := tree.Walk(s.place(top), top, func(name string, folder bool) bool {
		switch base := path.Base(name); {
		case glob.Within(name, project.StateDir):
			return name != project.StateDir && !glob.Within(name, project.RunsDir)
		case disk.Litter(base):
			return true
		case source.IsClutter(base, folder):
			return base != name || skipInto(&s.clutter, name)
		case !folder:
			return false
		}
		foreign, err := s.foreign(name)
		return err != nil && skipInto(&s.unreadable, name) || foreign && (strings.Contains(name, "/") || skipInto(&s.clutter, name))
	})
	for _, f := range walked.Files {
		s.files.Listing = append(s.files.Listing, tree.Entry{Path: f.Path, Size: f.Size, Digest: digest.Digest("size:" + strconv.FormatInt(f.Size, 10))})
	}
	s.files.EmptyDirs = append(s.files.EmptyDirs, walked.EmptyDirs...)
	return walked.Links, err
}

// foreign reports whether a folder is an environment or an artifact.
func (s *scan) foreign(dir string) (bool, error) {
	folder, err := os.Open(s.place(dir))
	if err != nil {
		return false, err
	}
	defer folder.Close()
	names, err := folder.Readdirnames(-1)
	has := func(name string) bool { return slices.Contains(names, name) }
	return disk.IsEnvironment(has) || disk.IsArtifact(has), err
}

func (s *scan) listNames() {
	s.names = make([]string, 0, len(s.files.Listing))
	for _, e := range s.files.Listing {
		if !glob.Within(e.Path, project.StateDir) {
			s.names = append(s.names, e.Path)
		}
	}
}

func (s *scan) listTracked(ctx context.Context, repo *source.Repo) error {
	if repo == nil {
		return nil
	}
	names, err := repo.Tracked(ctx)
	s.tracked = setOf(names)
	return err
}

// head returns the start of a file, or nothing if it cannot be read.
func (s *scan) head(name string, limit int64) []byte {
	file, err := s.files.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, limit))
	return data
}

// hash gives some files of the listing their true digests.
func (s *scan) hash(files tree.Listing) {
	for _, e := range files {
		i, _ := slices.BinarySearchFunc(s.files.Listing, e.Path, func(e tree.Entry, name string) int { return strings.Compare(e.Path, name) })
		if file, err := s.files.Open(e.Path); err == nil {
			s.files.Listing[i].Digest, _ = digest.FromReader(file)
			_ = file.Close() // it was only read
		}
	}
}

// inside returns the names of the files directly in a folder.
func (s *scan) inside(dir string) (bases []string) {
	for _, e := range s.files.Listing.Under(dir) {
		if path.Dir(e.Path) == dir {
			bases = append(bases, path.Base(e.Path))
		}
	}
	return bases
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

// under reports whether a set holds a path or a folder above it.
func under(set map[string]bool, name string) bool {
	for ; !set[name]; name = path.Dir(name) {
		if name == "." {
			return false
		}
	}
	return true
}

// splitExtension cuts a name before its extension, which may end in .gz.
func splitExtension(name string) (stem, extension string) {
	stem = strings.TrimSuffix(name, ".gz")
	stem = strings.TrimSuffix(stem, path.Ext(stem))
	return stem, name[len(stem):]
}

func extension(name string) string { return strings.ToLower(path.Ext(strings.TrimSuffix(name, ".gz"))) }

// modified returns when the first of some files was written, or with none the present.
func (s *scan) modified(files tree.Listing) time.Time {
	first := time.Now()
	for _, e := range files[:min(len(files), maxSample)] {
		if info, err := os.Stat(s.place(e.Path)); err == nil && info.ModTime().Before(first) {
			first = info.ModTime()
		}
	}
	return first
}
