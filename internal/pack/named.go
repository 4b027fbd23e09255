package pack

import (
	"errors"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/artifact/artifact/internal/disk"
	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/glob"
	"github.com/artifact/artifact/internal/lock"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/runs"
	"github.com/artifact/artifact/internal/source"
	"github.com/artifact/artifact/internal/survey"
	"github.com/artifact/artifact/internal/tree"
)

// addNamed adds all that the project file names, in the order of the roles.
// What matches nothing is left for the survey to report.
func (p *plan) addNamed() error {
	f := p.project
	if file, err := tree.Stat(p.place(project.FileName), project.FileName); err == nil {
		p.put(manifest.RoleSource, file)
	}
	var outputs []string
	for _, r := range f.Reports {
		outputs = append(outputs, r.Made()...)
	}
	for _, add := range []func() error{
		func() error { return p.add(manifest.RoleReports, outputs...) },
		p.addCheckpoints, p.addData, p.addRecorded, p.addFound,
		func() error { return p.add(manifest.RoleEval, f.Eval.Paths...) },
		func() error { return p.add(manifest.RoleSource, p.otherNames()...) },
	} {
		if err := add(); err != nil {
			return err
		}
	}
	return nil
}

// add packs what some patterns match.
func (p *plan) add(role manifest.Role, patterns ...string) error {
	for _, pattern := range patterns {
		if _, err := p.addMatches(role, pattern); err != nil {
			return err
		}
	}
	return nil
}

func (p *plan) addMatches(role manifest.Role, pattern string) ([]project.Match, error) {
	matches, err := disk.Glob(p.dir, pattern)
	if err != nil {
		return nil, err
	}
	literal := glob.New(pattern).Literal
	skip := func(name string, folder bool) bool {
		return p.skip(name, folder) || role != manifest.RoleLogs && source.IsClutter(path.Base(name), folder)
	}
	for _, m := range matches {
		switch {
		case p.settled[m.Path] || m.Path != literal && skip(m.Path, m.Folder) || p.inReferencedData(m.Path):
		case m.Folder:
			err = p.walk(role, m.Path, skip)
		default:
			var file tree.File
			file, err = tree.Stat(p.place(m.Path), m.Path)
			p.put(role, file)
		}
		if err != nil {
			return nil, err
		}
	}
	return matches, nil
}

// inReferencedData reports whether a path lies in a data set that is not packed.
func (p *plan) inReferencedData(name string) bool {
	return slices.ContainsFunc(p.references, func(r reference) bool {
		return r.kind == manifest.DataReference && p.project.Data[r.name].Local() && glob.Within(name, p.project.Data[r.name].Path)
	})
}

// addContent packs a data set or checkpoint whole, or with a reference holds it out.
func (p *plan) addContent(role manifest.Role, place, name string, ref *reference) error {
	if ref != nil && p.copy != nil { // it keeps the digest that the copy came with
		ref.place = name
		p.references = append(p.references, *ref)
		return nil
	}
	files, err := disk.Content(place, name)
	if err != nil {
		return err
	}
	p.locateOutput(place, name)
	files = slices.DeleteFunc(files, func(f tree.File) bool { return p.isOutput(f.Path) })
	if ref == nil {
		p.put(role, files...)
		if len(files) != 1 || files[0].Path != name {
			p.settled[name] = true
		}
		return nil
	}
	ref.place, ref.files = name, files
	p.references = append(p.references, *ref)
	return nil
}

func (p *plan) addCheckpoints() error {
	for _, c := range p.project.Checkpoints {
		matches, err := disk.Glob(p.dir, c.Glob)
		if err != nil {
			return err
		}
		for _, m := range matches {
			var ref *reference
			if p.has(m.Path) || p.settled[m.Path] || p.omit.Covers(m.Path, m.Folder) {
				continue
			} else if c.URI != "" {
				ref, p.settled[m.Path] = &reference{kind: manifest.CheckpointReference, name: m.Path}, true
			}
			if err := p.addContent(manifest.RoleCheckpoints, p.place(m.Path), m.Path, ref); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *plan) addData() error {
	for _, name := range slices.Sorted(maps.Keys(p.project.Data)) {
		d := p.project.Data[name]
		place, here := disk.DataPlace(p.dir, d)
		if !here {
			continue
		}
		var ref *reference
		at := "data"
		if d.Local() {
			at = d.Path
		}
		if !d.Packed() {
			ref = &reference{kind: manifest.DataReference, name: name}
			p.settled[d.Path] = true
		}
		if err := p.addContent(manifest.RoleData, place, at, ref); err != nil {
			return err
		}
	}
	return nil
}

// addRecorded packs the attempts' folders, and the folders that their commands wrote.
func (p *plan) addRecorded() error {
	if !p.exists(project.RunsDir) {
		return nil
	}
	if err := p.walk(manifest.RoleLogs, project.RunsDir, func(name string, folder bool) bool {
		return p.skip(name, folder) && !strings.Contains(name+"/", "/"+manifest.RecordDir+"/") || disk.Litter(name)
	}); err != nil {
		return err
	}
	attempts, err := disk.Glob(p.dir, project.RunsDir+"/*/")
	if err != nil {
		return err
	}
	for _, m := range attempts {
		p.omitsRun(m)
	}
	folders, err := runs.Folders(p.dir)
	if err != nil {
		return err
	}
	p.written = folders
	for _, dir := range folders {
		if !p.exists(dir) || p.settled[dir] || p.omit.Covers(dir, true) {
			continue
		}
		if err := errors.Join(p.walk(manifest.RoleLogs, dir, p.skip), p.addRunFiles(&p.project.Record.Reading, dir, nil)); err != nil {
			return err
		}
	}
	return nil
}

func (p *plan) addFound() error {
	for _, g := range p.project.Runs {
		matches, err := p.addMatches(manifest.RoleLogs, g.Glob)
		if err != nil {
			return err
		}
		pattern := glob.New(g.Glob)
		for _, m := range matches {
			if m.Path != pattern.Literal && p.omitsRun(m) {
				continue
			}
			dir := m.Path
			if !m.Folder {
				dir = path.Dir(dir)
			}
			if err := p.addRunFiles(&g.Reading, dir, pattern.Captures(m.Path)); err != nil {
				return err
			}
		}
	}
	return nil
}

// omitsRun reports whether omit takes a whole run away, which is a finding unless exclude says why.
func (p *plan) omitsRun(m project.Match) bool {
	if !p.omit.Covers(m.Path, m.Folder) {
		return false
	}
	for name := range p.project.Exclude {
		if path.Join(project.RunsDir, name) == m.Path || glob.New(strings.TrimRight(name, "/")).Covers(m.Path, m.Folder) {
			return true
		}
	}
	p.findings = append(p.findings, finding.New("run-omitted", m.Path, "is a run that omit takes out of the ledger"))
	return true
}

// addRunFiles packs the files that a run is read from, where they are links or lie outside its folder.
func (p *plan) addRunFiles(r *project.Reading, dir string, labels map[string]string) error {
	for _, name := range runs.Named(r) {
		name = runs.Resolve(dir, labels, name)
		if p.has(name) || !project.Inside(name) {
			continue
		}
		role := manifest.RoleSource
		if glob.Within(name, dir) {
			role = manifest.RoleLogs
		}
		if file, err := tree.Stat(p.place(name), name); err == nil {
			p.put(role, file)
		}
	}
	return nil
}

// otherNames lists the patterns that name source.
func (p *plan) otherNames() []string {
	f := p.project
	names := slices.Concat(f.Include, f.Paper, []string{f.ModelCard})
	locks := slices.Concat(f.Environment, f.Record.Declare.Environment)
	steps := []project.Step{}
	for _, r := range f.Reports {
		steps, locks = append(steps, r.Step), append(locks, r.Environment...)
	}
	for _, s := range f.Smoke {
		steps = append(steps, s.Step)
	}
	for _, s := range steps {
		names = append(names, s.Inputs...)
		if s.Cwd != "" && p.exists(s.Cwd) {
			p.emptyDirs[path.Clean(s.Cwd)] = true
		}
	}
	for _, g := range f.Runs {
		locks = append(locks, g.Declare.Environment...)
		names = append(names, slices.DeleteFunc(slices.Clone(g.Declare.Parent), func(name string) bool { return !project.Inside(name) })...)
	}
	for _, d := range f.Data {
		names = append(names, d.Prepare)
	}
	entries, _ := os.ReadDir(p.dir) // the walk reports an unreadable project
	for _, e := range entries {
		if !e.IsDir() && (survey.IsModelCard(e.Name()) || survey.IsReadme(e.Name())) && !p.omit.Covers(e.Name(), false) {
			names = append(names, e.Name())
		}
	}
	names = slices.DeleteFunc(slices.Concat(names, locks, p.includedLocks(locks)), func(name string) bool { return name == "" || name == project.None })
	slices.Sort(names)
	return slices.Compact(names)
}

// includedLocks returns the files that locks bring in. The survey reports those that cannot be read.
func (p *plan) includedLocks(locks []string) (names []string) {
	slices.Sort(locks)
	for _, name := range slices.Compact(locks) {
		_, _ = lock.Parse(name, func(name string) ([]byte, error) {
			if !project.Inside(name) {
				return nil, os.ErrNotExist
			}
			names = append(names, name)
			return os.ReadFile(p.place(name))
		})
	}
	return names
}
