package pack

import (
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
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
