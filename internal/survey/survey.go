// Package survey works out what a set of files amounts to: its data,
// checkpoints, runs and reports, and from them the manifest.
//
// [Take] is a function of the files and the packer's facts alone. pack calls
// it to write the manifest, and [Open] calls it again on an artifact's own
// files, so that no verdict rests on what a manifest merely says.
package survey

import (
	"io"
	"maps"
	"slices"

	"github.com/opencontainers/go-digest"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/glob"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/runs"
	"github.com/artifact/artifact/internal/source"
	"github.com/artifact/artifact/internal/tree"
)

// A Survey is an artifact, or a project as it would be packed.
type Survey struct {
	Project *project.File
	// Files holds the author's files, by project path.
	Files *project.Files
	// Store holds the listings, proofs and old source files.
	Store *Store

	Manifest *manifest.Manifest
	Lock     *manifest.Lock
	Index    *manifest.Index
	Ledger   *runs.Ledger
	// Reports come each after those that it needs.
	Reports []*Report
	// Environment is the one that the project's locks describe today, or nil.
	Environment *runs.Environment
	// Unpacked lists the files of checkpoints that are held by reference.
	Unpacked tree.Listing
	// Findings are the faults met on the way, in need of their checks' wording.
	Findings []finding.Finding

	// ID and Listing are those of the artifact. A project has them once it is sealed.
	ID      digest.Digest
	Listing tree.Listing
	// Attestations are the receipts in an artifact, which Opener reads.
	Attestations []string
	// Opener reads a file of an artifact by its path there. It is nil for a project.
	Opener func(name string) (io.ReadCloser, error)
	// Dir is the folder of a project. It is empty for an artifact.
	Dir string
	// Meter is on Files. It is nil for a project that is not being judged.
	Meter *Meter

	environments *runs.Environments
	listings     map[digest.Digest]tree.Listing
	resolved     map[string]answer
	closer       io.Closer
}

// A Report is a report of the project file, with the files and runs that it has.
type Report struct {
	Name string
	*project.Report
	// Files are its packed outputs.
	Files tree.Listing
	// Selected are all the runs that it picks, and Rests those that it may use.
	Selected, Rests []*runs.Run
	// Locked is its own environment, or else the project's, or nil.
	Locked *runs.Environment
}

// Take surveys a project's files. Resolve finds the code that a commit's name stands for.
func Take(f *project.File, files *project.Files, store *Store, resolve func(name string) (runs.Code, error)) *Survey {
	s := &Survey{
		Project: f, Files: files, Store: store,
		Manifest: &manifest.Manifest{Format: manifest.Format, Name: f.Name, Level: f.Level, Evaluator: f.Eval.Version},
		Index:    &manifest.Index{Format: manifest.Format, Checkpoints: []*manifest.Checkpoint{}},

		environments: &runs.Environments{Files: files},
		listings:     map[digest.Digest]tree.Listing{},
		resolved:     map[string]answer{},
	}
	w := &runs.World{Project: f, Files: files, Environments: s.environments, Resolve: s.resolver(resolve)}
	w.Data = s.readData()
	s.readCheckpoints()
	w.Checkpoints, w.Unpacked = s.Index.Checkpoints, s.Unpacked
	s.Ledger = runs.Find(w)
	s.Findings = append(s.Findings, s.Ledger.Findings...)
	s.Manifest.Runs = make([]*manifest.Run, len(s.Ledger.Runs))
	for i, r := range s.Ledger.Runs {
		s.Manifest.Runs[i] = &r.Run
	}
	s.traceLineage()
	s.Environment = s.locked(f.Environment)
	s.readReports()
	s.listEnvironments()
	s.checkNamed()
	return s
}

// Unread returns a [*Damage] if some runs could not be read, so that nothing is made from the rest as if they were all.
func (s *Survey) Unread() error {
	if len(s.Ledger.Unread) == 0 {
		return nil
	}
	return &Damage{s.ID, s.Ledger.Unread}
}

// TreeName is what a declaration calls the source as it is packed.
const TreeName = "tree"

// An answer is what a commit's name stands for.
type answer struct {
	code runs.Code
	err  error
}

// resolver remembers answers, and knows the source as it is packed.
func (s *Survey) resolver(resolve func(string) (runs.Code, error)) func(string) (runs.Code, error) {
	return func(name string) (runs.Code, error) {
		a, ok := s.resolved[name]
		if !ok && name == TreeName {
			notSource := s.Project.NotSource()
			a.code.Changes = slices.DeleteFunc(slices.Clone(s.Files.Listing), func(e tree.Entry) bool {
				return !source.IsSourceType(e.Path) || notSource.Covers(e.Path, false)
			})
		} else if !ok {
			a.code, a.err = resolve(name)
			a.code.Name = name
		}
		s.resolved[name] = a
		return a.code, a.err
	}
}

// IsSource returns the rule for which paths may count as source: not those
// that the project file gives another role, nor the folders of recorded runs.
func (s *Survey) IsSource() func(name string) bool {
	var folders []string
	for _, r := range s.Ledger.Runs {
		if r.Record != nil {
			folders = append(folders, r.Dir)
		}
	}
	return s.Project.SourceRule(folders)
}

func (s *Survey) note(f finding.Finding) { s.Findings = append(s.Findings, f) }

func (s *Survey) locked(patterns []string) *runs.Environment {
	e, err := s.environments.Locked(patterns)
	if err != nil {
		s.note(runs.Fault("lock-invalid", project.FileName, err))
	}
	return e
}

func (s *Survey) readReports() {
	s.Manifest.Reports = []manifest.Report{}
	for _, name := range s.Project.ReportOrder() {
		spec := s.Project.Reports[name]
		r := &Report{Name: name, Report: spec, Files: s.Files.Expand(spec.Made()...), Locked: s.Environment}
		if spec.RestsOnRuns() {
			r.Selected = s.Ledger.Select(spec.Runs)
		}
		r.Rests = slices.DeleteFunc(slices.Clone(r.Selected), func(run *runs.Run) bool { return !run.Usable() })
		if spec.Environment != nil {
			r.Locked = s.locked(spec.Environment)
		}
		entry := manifest.Report{
			Name: name, Command: spec.Run, Cwd: spec.Cwd, Stdout: spec.Stdout, Needs: spec.Needs,
			Outputs: []string{}, Runs: r.Counted(), Illustration: spec.Illustration, Quoted: spec.Quoted,
		}
		for _, e := range r.Files {
			entry.Outputs = append(entry.Outputs, e.Path)
		}
		s.Reports, s.Manifest.Reports = append(s.Reports, r), append(s.Manifest.Reports, entry)
	}
	for name, claim := range s.Project.Claims {
		if s.Manifest.Claims == nil {
			s.Manifest.Claims = map[string]any{}
		}
		s.Manifest.Claims[name] = claim
	}
}

// Counted is how many counted runs the report rests on.
func (r *Report) Counted() (n int) {
	for _, run := range r.Rests {
		if run.Counted {
			n++
		}
	}
	return n
}

// Report returns the report of that name, or nil.
func (s *Survey) Report(name string) *Report {
	if i := slices.IndexFunc(s.Reports, func(r *Report) bool { return r.Name == name }); i >= 0 {
		return s.Reports[i]
	}
	return nil
}

func (s *Survey) listEnvironments() {
	s.Lock = &manifest.Lock{Format: manifest.Format, Environments: []manifest.LockedEnvironment{}}
	inUse := map[digest.Digest]*runs.Environment{}
	add := func(e *runs.Environment) {
		if e != nil && inUse[e.Digest] == nil {
			inUse[e.Digest] = e
		}
	}
	if add(s.Environment); s.Environment != nil {
		s.Lock.Project = s.Environment.Digest
	}
	for _, r := range s.Reports {
		add(r.Locked)
	}
	for _, r := range s.Ledger.Runs {
		add(r.Environment)
	}
	for _, d := range slices.Sorted(maps.Keys(inUse)) {
		entry := manifest.LockedEnvironment{Digest: d, Grade: inUse[d].Grade, Environment: inUse[d].Environment}
		for _, l := range inUse[d].Locks {
			entry.Locks = append(entry.Locks, l.Path)
		}
		s.Lock.Environments = append(s.Lock.Environments, entry)
	}
}

// checkNamed finds the patterns of the project file that nothing else reads, and that match nothing.
func (s *Survey) checkNamed() {
	check := func(patterns []string, keys ...string) {
		for _, pattern := range patterns {
			if pattern != "" && s.Files.Glob(glob.New(pattern)) == nil && !s.Referenced(pattern) {
				s.note(runs.Unmatched(s.Project, pattern, keys...))
			}
		}
	}
	check(s.Project.Include, "include")
	check(s.Project.Eval.Paths, "eval", "paths")
	check(s.Project.Paper, "paper")
	check([]string{s.Project.ModelCard}, "model_card")
	for _, d := range s.Manifest.Data {
		check([]string{d.Prepare}, "data", d.Name, "prepare")
	}
	for _, r := range s.Reports {
		check(r.Inputs, "reports", r.Name, "inputs")
		s.checkSelection(r)
	}
}

// checkSelection finds the names under a report's runs that name none. Where all do, the report has its own finding.
func (s *Survey) checkSelection(r *Report) {
	if r.Runs == nil || len(r.Selected) == 0 {
		return
	}
	for _, raw := range r.Runs.Paths {
		if _, excluded := s.Project.Exclude[raw]; !excluded && !slices.ContainsFunc(s.Ledger.Runs, runs.NewSelector(raw).Matches) {
			f := runs.Unmatched(s.Project, raw, "reports", r.Name, "runs")
			f.Report = r.Name
			s.note(f)
		}
	}
}

// Referenced reports whether a pattern names a data set, or something that is held by reference.
func (s *Survey) Referenced(pattern string) bool {
	p := glob.New(pattern)
	touches := func(name string) bool { return name != "" && (p.Covers(name, true) || glob.Within(p.Base, name)) }
	return slices.ContainsFunc(s.Manifest.Data, func(d manifest.Data) bool { return d.Name == pattern || !d.Packed && touches(d.Path) }) ||
		slices.ContainsFunc(s.Index.Checkpoints, func(c *manifest.Checkpoint) bool { return c.State == manifest.Referenced && touches(c.Name) })
}

// Close releases an artifact, or what a project's survey holds open.
func (s *Survey) Close() error {
	if s.closer == nil {
		return nil
	}
	return s.closer.Close()
}

// CloseWith names what [Survey.Close] closes.
func (s *Survey) CloseWith(c io.Closer) { s.closer = c }
