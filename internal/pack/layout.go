package pack

import (
	"errors"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/glob"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/tree"
)

// settleLinks drops the links that were followed, spells the rest in one way,
// and reports those that leave the project.
func (p *plan) settleLinks() {
	folders := map[string]bool{".": true}
	mark := func(name string) {
		for dir := path.Dir(name); !folders[dir]; dir = path.Dir(dir) {
			folders[dir] = true
		}
	}
	if len(p.links)+len(p.emptyDirs) == 0 {
		return
	}
	for _, f := range p.found {
		mark(f.Path)
	}
	for name := range p.emptyDirs {
		mark(name)
	}
	for _, name := range slices.Sorted(maps.Keys(p.links)) {
		target := p.links[name]
		delete(p.links, name)
		if p.has(name) || folders[name] || p.settled[name] {
			continue
		}
		if filepath.IsAbs(target) {
			target, _ = filepath.Rel(filepath.Dir(p.place(name)), target)
		}
		if target = path.Clean(filepath.ToSlash(target)); !manifest.SafeLink(name, target) {
			p.findings = append(p.findings, finding.New("link-outside", name, "is a link that leaves the project, so it is not packed"))
			continue
		}
		p.links[name] = target
		mark(name)
	}
	maps.DeleteFunc(p.emptyDirs, func(name string, _ bool) bool { return folders[name] })
}

// checkNames drops, with a finding, each file whose name an artifact cannot hold.
func (p *plan) checkNames() {
	dropped := map[string]bool{}
	names := make([]string, 0, len(p.files))
	check := func(name string, role manifest.Role) {
		err := tree.CheckName(name)
		if role == manifest.RoleCheckpoints && glob.Within(strings.ToLower(name), strings.ToLower(path.Base(manifest.IndexFile))) {
			err = errors.New("is a checkpoint that would take the place of " + manifest.IndexFile)
		}
		if err == nil {
			names = append(names, name)
			return
		}
		p.findings = append(p.findings, finding.New("name-invalid", strings.ToValidUTF8(name, "\uFFFD"), "%v", err))
		dropped[name] = true
		delete(p.links, name)
		delete(p.emptyDirs, name)
	}
	for _, f := range p.found {
		check(f.Path, f.role)
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(p.links)), slices.Sorted(maps.Keys(p.emptyDirs))) {
		check(name, "")
	}
	for _, pair := range tree.Collisions(names) {
		p.findings = append(p.findings, finding.New("name-invalid", pair[1], "differs from %s only in letter case or Unicode form", pair[0]))
		dropped[strings.TrimSuffix(pair[1], "/")] = true
	}
	if len(dropped) > 0 {
		p.drop(dropped)
	}
}

// drop takes the named files, and those in the named folders, out of the plan.
func (p *plan) drop(names map[string]bool) {
	p.found = slices.DeleteFunc(p.found, func(f *planned) bool {
		for name := f.Path; name != "."; name = path.Dir(name) {
			if names[name] {
				delete(p.files, f.Path)
				return true
			}
		}
		return false
	})
}

// layout returns what it takes to restore the files, and the files under their names in the artifact.
func (p *plan) layout() (manifest.Layout, []tree.File) {
	l := manifest.Layout{EmptyDirs: slices.Sorted(maps.Keys(p.emptyDirs))}
	if len(p.links) > 0 {
		l.Links = p.links
	}
	doubled := map[manifest.Role]bool{}
	for _, f := range p.found {
		if !doubled[f.role] {
			doubled[f.role] = !strings.HasPrefix(f.Path, string(f.role)+"/") || glob.Within(strings.ToLower(f.Path), strings.ToLower(manifest.IndexFile))
		}
		if f.Executable {
			l.Executables = append(l.Executables, f.Path)
		}
	}
	slices.Sort(l.Executables)
	for _, role := range manifest.Roles {
		if double, used := doubled[role]; used && !double {
			l.Undoubled = append(l.Undoubled, role)
		}
	}
	files := make([]tree.File, 0, len(p.files))
	for _, f := range p.found {
		file := f.File
		file.Path = l.ArtifactPath(f.role, f.Path)
		files = append(files, file)
	}
	slices.SortFunc(files, func(a, b tree.File) int { return strings.Compare(a.Path, b.Path) })
	return l, files
}

// projectPaths gives a finding that travels as an error the project's name for its file.
func projectPaths(l *manifest.Layout, err error) error {
	if f, ok := errors.AsType[finding.Finding](err); ok {
		if name, ok := l.ProjectPath(f.Path); ok {
			f.Path = name
		}
		return f
	}
	return err
}
