// Package disk finds on the author's disk what the project file names, in one
// way for packing and for recording, so that both get the same digests.
//
// [Glob] matches a pattern, [Content] lists a data set or checkpoint, and
// [DataPlace] says where one lies. None of them reads a file's bytes.
package disk

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/glob"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/safefile"
	"github.com/artifact/artifact/internal/tree"
)

// Glob returns what a pattern matches in the project at dir, sorted. A match
// that is another match seen through a link, such as outputs/latest, is left out.
func Glob(dir, pattern string) ([]project.Match, error) {
	p := glob.New(pattern)
	if info, err := os.Stat(filepath.Join(dir, p.Literal)); err == nil && (info.IsDir() || !p.Folders) {
		return []project.Match{{Path: p.Literal, Folder: info.IsDir()}}, nil
	}
	if p.Plain() {
		return nil, nil
	}
	options := []doublestar.GlobOption{doublestar.WithFailOnIOErrors()}
	if strings.Contains(p.Star, "**") {
		options = append(options, doublestar.WithNoFollow()) // a link may lead in a circle
	}
	var matches, links []project.Match
	behindLink := linkFinder(dir, p.Base)
	err := doublestar.GlobWalk(os.DirFS(dir), p.Star, func(name string, d fs.DirEntry) error {
		m, list := project.Match{Path: name, Folder: d.IsDir()}, &matches
		if d.Type()&fs.ModeSymlink != 0 {
			info, err := os.Stat(filepath.Join(dir, name))
			if err != nil {
				return nil //nolint:nilerr // a dangling link matches nothing
			}
			m.Folder, list = info.IsDir(), &links
		} else if behindLink(path.Dir(name)) {
			list = &links
		}
		if name != p.Base && (m.Folder || !p.Folders) && !project.Hidden(name, p) && !slices.ContainsFunc(strings.Split(name, "/"), Litter) {
			*list = append(*list, m)
		}
		return nil
	}, options...)
	if unreadable, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, finding.New("file-unreadable", unreadable.Path, "%v", unreadable.Err)
	}
	return outermost(addLinks(dir, matches, links)), err
}

// linkFinder returns a test of whether a link lies on the way from base to a folder.
func linkFinder(dir, base string) (behind func(folder string) bool) {
	known := map[string]bool{base: false, ".": false}
	behind = func(folder string) bool {
		if _, ok := known[folder]; !ok {
			info, err := os.Lstat(filepath.Join(dir, folder))
			known[folder] = err == nil && info.Mode()&fs.ModeSymlink != 0 || behind(path.Dir(folder))
		}
		return known[folder]
	}
	return behind
}

// addLinks adds the links that lead to no other match.
func addLinks(dir string, matches, links []project.Match) []project.Match {
	if links == nil {
		return matches
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Concat(matches, links), func(m project.Match) bool {
		target, err := filepath.EvalSymlinks(filepath.Join(dir, m.Path))
		again := err == nil && seen[target]
		seen[target] = true
		return again
	})
}

// outermost drops the matches that lie inside another.
func outermost(matches []project.Match) []project.Match {
	slices.SortFunc(matches, func(a, b project.Match) int { return strings.Compare(a.Path, b.Path) })
	folders := map[string]bool{}
	return slices.DeleteFunc(slices.Compact(matches), func(m project.Match) bool {
		for up := path.Dir(m.Path); up != "."; up = path.Dir(up) {
			if folders[up] {
				return true
			}
		}
		folders[m.Path] = m.Folder
		return false
	})
}

// Litter reports whether a file or folder is one that appears by itself, and is never part of anything.
func Litter(name string) bool {
	switch base := path.Base(name); base {
	case ".git", "__pycache__", ".ipynb_checkpoints", ".DS_Store", "Thumbs.db", "desktop.ini", "__MACOSX":
		return true
	default:
		return strings.HasPrefix(base, "._") || strings.HasPrefix(base, ".nfs") || safefile.IsTemp(base)
	}
}

// maxLinkDepth bounds links to folders that hold links to folders.
const maxLinkDepth = 8

// Content returns the files of a data set or checkpoint at a place on disk,
// under the given name. Every link in it is followed.
func Content(place, name string) ([]tree.File, error) { return content(place, name, maxLinkDepth) }

func content(place, name string, depth int) ([]tree.File, error) {
	if info, err := os.Stat(place); err != nil || !info.IsDir() {
		file, err := tree.Stat(place, name)
		return []tree.File{file}, err
	}
	if depth == 0 {
		return nil, finding.New("file-unreadable", name, "lies behind more than %d links to folders, which may lead in a circle", maxLinkDepth)
	}
	walked, err := tree.Walk(place, name, func(name string, _ bool) bool { return Litter(name) })
	for _, link := range walked.Links {
		linked, err := content(filepath.Join(place, strings.TrimPrefix(link.Path, name+"/")), link.Path, depth-1)
		if err != nil {
			return nil, err
		}
		walked.Files = append(walked.Files, linked...)
	}
	return walked.Files, err
}

// DataPlace returns where a data set lies on this machine, and whether it does.
func DataPlace(dir string, d *project.Data) (string, bool) {
	set := d.Path != ""
	place := os.Expand(d.Path, func(name string) string {
		set = set && os.Getenv(name) != ""
		return os.Getenv(name)
	})
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(place, "~/") {
		place = filepath.Join(home, place[2:])
	}
	if !filepath.IsAbs(place) {
		place = filepath.Join(dir, place)
	}
	_, err := os.Stat(place)
	return place, set && err == nil
}

// Cache opens a digest cache of the project at dir. It lies in the user's
// cache folder, so that a check changes nothing in the project. The purpose
// tells caches apart, and the tag names the rules of any inspector.
func Cache(dir, purpose, tag string) *tree.Cache {
	root, err := os.UserCacheDir()
	if err != nil || os.MkdirAll(filepath.Join(root, "artifact"), 0o700) != nil {
		return nil
	}
	return tree.OpenCache(filepath.Join(root, "artifact", tree.Sum([]byte(dir)).Encoded()[:24]+"-"+purpose), tag)
}

// Unscanned is the purpose of the cache for data and checkpoints that are hashed and not inspected.
const Unscanned = "digests"

// IsEnvironment reports whether a folder is a virtual or conda environment, given a test for the names in it.
func IsEnvironment(has func(name string) bool) bool { return has("pyvenv.cfg") || has("conda-meta") }

// IsArtifact reports whether a folder is one that pack wrote. Sums and a manifest alone
// do not tell, as a careful author keeps those beside data and results too.
func IsArtifact(has func(name string) bool) bool {
	return has("SHA256SUMS") && has(manifest.ManifestFile) && has(manifest.LockFile)
}

// In returns a test for the names in a folder on disk.
func In(folder string) func(name string) bool {
	return func(name string) bool {
		_, err := os.Stat(filepath.Join(folder, name))
		return err == nil
	}
}
