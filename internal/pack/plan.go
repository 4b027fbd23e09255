package pack

import (
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/artifact/artifact/internal/bundle"
	"github.com/artifact/artifact/internal/disk"
	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/glob"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/source"
	"github.com/artifact/artifact/internal/survey"
	"github.com/artifact/artifact/internal/tree"
)

// A plan is the files that a project's artifact will hold. It is made from
// names alone, so that each file is read only once.
type plan struct {
	dir     string
	project *project.File
	repo    *source.Repo
	out     string // the output's project path, if it lies in the project
	// earlier is the place of an output that is there already, and will be replaced.
	earlier string
	omit    glob.Set
	copy    *Copy

	files map[string]*planned // by project path
	// found holds the same in the order in which they were found. That is nearly sorted, and so quick to sort.
	found []*planned
	// settled holds the folders that need no second look, and the files held by reference.
	settled    map[string]bool
	links      map[string]string
	emptyDirs  map[string]bool
	references []reference
	// written holds the folders of recorded runs.
	written  []string
	findings []finding.Finding
}

type planned struct {
	tree.File
	role manifest.Role
}

// A reference is a data set or checkpoint that is hashed and not packed.
type reference struct {
	kind, name, place string
	files             []tree.File
}

func newPlan(ctx context.Context, dir string, f *project.File, repo *source.Repo, o Options) (*plan, error) {
	p := &plan{
		dir: dir, project: f, repo: repo, copy: o.Copy, omit: glob.NewSet(f.Omit...),
		settled: map[string]bool{}, links: map[string]string{}, emptyDirs: map[string]bool{},
	}
	if rel, err := filepath.Rel(dir, o.Out); o.Out != "" && err == nil {
		p.out = filepath.ToSlash(rel)
	}
	p.earlier, _ = filepath.EvalSymlinks(o.Out) // mostly there is none
	if err := p.leaveStrangeRepo(ctx); err != nil {
		return nil, err
	}
	if err := p.addNamed(); err != nil {
		return nil, err
	}
	if err := p.addSource(ctx); err != nil {
		return nil, err
	}
	p.settleLinks()
	p.checkNames()
	return p, nil
}

// leaveStrangeRepo does without git in an unpacked copy that merely lies in some repository.
func (p *plan) leaveStrangeRepo(ctx context.Context) error {
	if p.repo == nil || !p.exists(survey.SavedManifest) {
		return nil
	}
	tracked, err := p.repo.Tracked(ctx)
	if len(tracked) == 0 {
		p.repo = nil
	}
	return err
}

func (p *plan) place(name string) string { return filepath.Join(p.dir, filepath.FromSlash(name)) }

// put gives a file its role, unless it has one.
func (p *plan) put(role manifest.Role, files ...tree.File) {
	if len(files) > 4*len(p.files) { // growing a map costs more than filling it
		larger := make(map[string]*planned, len(p.files)+len(files))
		maps.Copy(larger, p.files)
		p.files = larger
	}
	added := make([]planned, len(files))
	for i, f := range files {
		if !p.has(f.Path) && !p.settled[f.Path] && !p.isOutput(f.Path) {
			added[i] = planned{f, role}
			p.files[f.Path], p.found = &added[i], append(p.found, &added[i])
		}
	}
}

func (p *plan) has(name string) bool { return p.files[name] != nil }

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

func (p *plan) isOutput(name string) bool { return p.out != "" && glob.Within(name, p.out) }

// locateOutput gives the output its project path, if it lies in a folder that a link leads to.
func (p *plan) locateOutput(place, name string) {
	if !filepath.IsAbs(p.earlier) {
		return
	}
	if target, err := filepath.EvalSymlinks(place); err == nil {
		if rel, err := filepath.Rel(target, p.earlier); err == nil && filepath.IsLocal(rel) {
			p.out = path.Join(name, filepath.ToSlash(rel))
		}
	}
}

// skip reports whether a walk passes over a file or folder, whatever it is for.
func (p *plan) skip(name string, folder bool) bool {
	state := glob.Within(name, project.StateDir) && name != project.StateDir && !glob.Within(name, project.RunsDir)
	return name == p.out || p.settled[name] || state || name == project.SnapshotName || disk.Litter(name) || p.omit.Covers(name, folder)
}

// walk adds the files of a folder, and notes its links and empty folders.
func (p *plan) walk(role manifest.Role, name string, skip func(string, bool) bool) error {
	p.locateOutput(p.place(name), name)
	walked, err := tree.Walk(p.place(name), name, skip)
	if err != nil {
		return err
	}
	p.put(role, walked.Files...)
	for _, link := range walked.Links {
		if p.copy == nil || !p.copy.Borrowed[link.Path] {
			p.links[link.Path] = link.Target
			continue
		}
		file, err := tree.Stat(p.place(link.Path), link.Path)
		if err != nil {
			return err
		}
		p.put(role, file)
	}
	for _, dir := range walked.EmptyDirs {
		p.emptyDirs[dir] = true
	}
	if len(walked.Files)+len(walked.EmptyDirs) == 0 {
		p.emptyDirs[name] = true
	}
	p.settled[name] = true
	return nil
}

// addSource adds what git tracks, or outside git everything but clutter.
func (p *plan) addSource(ctx context.Context) error {
	if p.copy != nil {
		return p.walk(manifest.RoleSource, ".", p.skip)
	}
	if p.repo == nil {
		return p.walk(manifest.RoleSource, ".", func(name string, folder bool) bool {
			return p.skip(name, folder) || source.IsClutter(name, folder) || p.foreign(name, folder)
		})
	}
	tracked, err := p.repo.Tracked(ctx)
	if err != nil {
		return err
	}
	wanted := make(map[string]bool, len(tracked))
	for _, name := range tracked {
		for ; name != "." && !wanted[name]; name = path.Dir(name) {
			wanted[name] = true
		}
	}
	if err := p.walk(manifest.RoleSource, ".", func(name string, folder bool) bool { return !wanted[name] || p.skip(name, folder) }); err != nil {
		return err
	}
	p.checkSubmodules()
	untracked, err := p.repo.Untracked(ctx)
	isSource := p.project.SourceRule(p.written)
	for _, name := range untracked {
		if !p.has(name) && isSource(name) && !p.isOutput(name) && !p.inArtifact(name) {
			p.findings = append(p.findings, finding.New("source-untracked", name, "is not tracked by git, so it is not packed"))
		}
	}
	return err
}

// checkSubmodules reports the submodules that are only an empty folder.
func (p *plan) checkSubmodules() {
	modules, _ := os.ReadFile(p.place(".gitmodules")) // most projects have none
	for line := range strings.Lines(string(modules)) {
		key, value, _ := strings.Cut(line, "=")
		name := strings.Trim(value, " \t\r\n\"")
		if strings.TrimSpace(key) != "path" || p.omit.Covers(name, true) {
			continue
		}
		if entries, err := os.ReadDir(p.place(name)); err == nil && len(entries) == 0 {
			p.findings = append(p.findings, finding.New("submodule-missing", name, "is a submodule that is not checked out, so it is not packed"))
		}
	}
}

// foreign reports whether a file or folder is an earlier artifact, or an environment with a name of its own.
func (p *plan) foreign(name string, folder bool) bool {
	if folder {
		has := disk.In(p.place(name))
		return disk.IsArtifact(has) || disk.IsEnvironment(has)
	}
	if !strings.EqualFold(path.Ext(name), ".zip") {
		return false
	}
	r, err := bundle.Open(p.place(name))
	if err != nil {
		return false
	}
	defer r.Close()
	_, ok := r.Listing.Find(manifest.ManifestFile)
	return ok
}

func (p *plan) inArtifact(name string) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if p.foreign(dir, true) {
			return true
		}
	}
	return false
}

func (p *plan) exists(name string) bool {
	_, err := os.Stat(p.place(name))
	return err == nil
}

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
