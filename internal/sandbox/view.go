package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A view is the part of the file system that a command can reach. Every layer
// enforces the same view.
type view struct {
	Read, Write []string          // without links; no Read path lies under another path
	Links       map[string]string // the links that lead to them, with their targets
}

// A viewer builds a view.
type viewer struct {
	view
	hidden  []string // nothing under these is granted in passing
	private []string // these are never granted whole
	// foreign folders may hold links that a stranger made, to have their targets granted.
	foreign []string
	plain   map[string]bool // paths known to exist and not to be links
	seen    map[string]bool // folders already examined for an installation
}

func newViewer(hide []string) *viewer {
	v := &viewer{Links: map[string]string{}, seen: map[string]bool{}, plain: map[string]bool{}}
	v.hidden = resolved(hide...)
	v.private = slices.Concat(v.hidden, resolved(userHome(), inHome(".local"), inHome(".config"), os.TempDir()))
	return v
}

func newView(p Policy, writable ...string) view {
	v := newViewer(p.Hide)
	for _, path := range writable {
		v.Write = append(v.Write, v.follow(path))
	}
	v.grant(systemPaths(p)...)
	v.foreign = append(resolved(p.Read...), v.Write...)
	v.interpreters(p)
	for _, path := range p.Read {
		if path = v.follow(absolute(path)); path != "" {
			v.carve(path, v.hidden)
		}
	}
	return v.finish()
}

// grant makes paths readable, unless they are missing, hidden, or reached by a
// foreign link.
func (v *viewer) grant(paths ...string) {
	for _, path := range paths {
		if path, foreign := v.trace(path); !foreign && !under(v.hidden, path) {
			v.admit(path)
		}
	}
}

// admit makes paths readable even inside a hidden folder. It passes over one
// that would open up a home folder.
func (v *viewer) admit(paths ...string) {
	for _, path := range paths {
		path = v.follow(path)
		if path != "" && path != "/" && path != "/home" && path != "/Users" {
			v.carve(path, v.private)
		}
	}
}

// carve grants path less the holes in it. Landlock can only add, so a folder
// with a hole is replaced by its other entries.
func (v *viewer) carve(path string, holes []string) {
	if slices.Contains(holes, path) {
		return
	}
	if !slices.ContainsFunc(holes, func(hole string) bool { return within(path, hole) }) {
		v.Read = append(v.Read, path)
		return
	}
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		child := filepath.Join(path, entry.Name())
		if entry.Type()&fs.ModeSymlink == 0 {
			v.carve(child, holes)
		} else if target, err := os.Readlink(child); err == nil {
			v.Links[child] = target
		}
	}
}

// follow resolves an absolute path and notes the links on the way. It returns
// "" for a path that does not exist.
func (v *viewer) follow(path string) string {
	path, _ = v.trace(path)
	return path
}

// trace is follow, and also says whether one of the links was foreign.
func (v *viewer) trace(path string) (at string, foreign bool) {
	if !filepath.IsAbs(path) {
		return "", false
	}
	const mostLinks = 40
	at, rest := "/", strings.Split(path, "/")
	for links := 0; len(rest) > 0; {
		next := filepath.Join(at, rest[0])
		rest = rest[1:]
		if v.plain[next] {
			at = next
			continue
		}
		info, err := os.Lstat(next)
		if err != nil {
			return "", false
		}
		if info.Mode()&fs.ModeSymlink == 0 {
			at, v.plain[next] = next, true
			continue
		}
		target, err := os.Readlink(next)
		if links++; err != nil || links > mostLinks {
			return "", false
		}
		v.Links[next] = target
		foreign = foreign || under(v.foreign, next)
		if filepath.IsAbs(target) {
			at = "/"
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return at, foreign
}

// finish drops whatever another path already covers.
func (v *viewer) finish() view {
	out := view{Write: outermost(v.Write, nil), Links: v.Links}
	out.Read = outermost(v.Read, out.Write)
	for link := range out.Links {
		if under(out.Read, link) || under(out.Write, link) {
			delete(out.Links, link)
		}
	}
	return out
}

func outermost(paths, covered []string) []string {
	var kept []string
	for _, path := range slices.Sorted(slices.Values(paths)) {
		if !under(kept, path) && !under(covered, path) {
			kept = append(kept, path)
		}
	}
	return kept
}

// within reports whether path is dir or lies in it. Both must be clean.
func within(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || rest[0] == filepath.Separator || strings.HasSuffix(dir, string(filepath.Separator)))
}

func under(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return within(dir, path) })
}

// resolved returns those of the paths that exist, without links.
func resolved(paths ...string) []string {
	var found []string
	for _, path := range paths {
		if real, err := filepath.EvalSymlinks(absolute(path)); err == nil && path != "" {
			found = append(found, real)
		}
	}
	return found
}

func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
