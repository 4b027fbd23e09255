package runs

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/glob"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/metrics"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/runid"
	"github.com/artifact/artifact/internal/tracker"
)

// found returns the runs that the project file's globs match. A match that was
// also recorded is that recorded run, and lends it the group's settings.
func (l *Ledger) found(w *World) []*Run {
	recorded := map[string][]*Run{}
	for _, r := range l.Runs {
		recorded[r.Path] = append(recorded[r.Path], r)
		for name := range r.Record.Outputs() {
			recorded[name] = append(recorded[name], r)
		}
	}
	var runs []*Run
	taken := map[string]bool{}
	for i, g := range w.Project.Runs {
		pattern := glob.New(g.Glob)
		matches := runsIn(w, g, w.Files.Glob(pattern))
		if len(matches) == 0 {
			l.Findings = append(l.Findings, Unmatched(w.Project, g.Glob, "runs", strconv.Itoa(i), "glob"))
		}
		for _, m := range matches {
			if taken[m.Path] || len(runs) > project.MaxRuns {
				continue
			}
			taken[m.Path] = true
			labels := captures(pattern, m.Path)
			for _, r := range recorded[m.Path] {
				r.Group, r.Labels, r.Reading = g, labels, overlay(r.Reading, g.Reading)
			}
			if recorded[m.Path] == nil {
				runs = append(runs, l.split(w, newFound(w, g, m, labels))...)
			}
		}
	}
	return runs
}

// captures returns what a pattern captures of a path, or of the folder above it that it matches.
func captures(p *glob.Pattern, name string) map[string]string {
	for ; p.Star != p.Literal && name != "."; name = path.Dir(name) {
		if labels := p.Captures(name); labels != nil {
			return labels
		}
	}
	return nil
}

// Unmatched is the finding for a pattern, at a key of the project file, that matches nothing.
func Unmatched(f *project.File, pattern string, keys ...string) finding.Finding {
	return finding.New("glob-unmatched", project.FileName, "%s: nothing matches %s", strings.Join(keys, "."), pattern).At(f.Line(keys...))
}

func newFound(w *World, g *project.Group, m project.Match, labels map[string]string) *Run {
	r := &Run{Dir: m.Path, Files: w.Files.At(m.Path), Group: g, Reading: g.Reading}
	r.Path, r.Attempt, r.Labels = m.Path, runid.Attempt(m.Path), labels
	if !m.Folder {
		r.Dir = path.Dir(m.Path)
	}
	if g.Quoted != "" {
		r.Kind, r.Reason = manifest.Quoted, g.Quoted
	}
	// What a run's name picks out beside it, such as {task}.json, is its own too.
	for _, name := range Named(&g.Reading) {
		full := Resolve(r.Dir, labels, name)
		if e, ok := w.Files.Listing.Find(full); ok && strings.Contains(name, "{") && !m.Folder && path.Dir(full) == r.Dir && full != m.Path {
			r.Files = append(slices.Clip(r.Files), e)
			r.Files.Sort()
			r.Files = slices.Compact(r.Files)
		}
	}
	return r
}

// Named lists the files, relative to a run, that a reading names.
func Named(r *project.Reading) []string {
	names := slices.Clone(r.Metrics)
	for _, c := range r.Config {
		name, _, _ := strings.Cut(c, "#")
		names = append(names, name)
	}
	if r.Done != nil {
		names = append(names, r.Done.File)
	}
	if r.Recover != nil {
		names = append(names, r.Recover.File)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// overlay fills what a recorded run's reading leaves empty from a group's.
func overlay(own, group project.Reading) project.Reading {
	fill := func(list *[]string, other []string) {
		if *list == nil {
			*list = other
		}
	}
	fill(&group.Config, own.Config)
	fill(&group.Seed, own.Seed)
	fill(&group.Ignore, own.Ignore)
	fill(&group.Metrics, own.Metrics)
	if group.Extract == nil {
		group.Extract = own.Extract
	}
	if group.Done == nil {
		group.Done = own.Done
	}
	return group
}

// Split returns how the run's file is cut into runs, or nil.
func (r *Run) Split() *metrics.Split {
	if r.Group == nil || r.Group.Split == nil || r.Record != nil {
		return nil
	}
	return &metrics.Split{Columns: r.Group.Split.Columns, Pattern: string(r.Group.Split.Pattern)}
}

// split returns the runs in a file that holds several.
func (l *Ledger) split(w *World, whole *Run) []*Run {
	s := whole.Split()
	if s == nil {
		return []*Run{whole}
	}
	parts, err := readParts(w, whole, *s)
	if err != nil {
		l.noteUnread(Fault("metrics-invalid", whole.Path, err))
		return nil
	}
	parts = l.dropSummaries(whole.Path, parts)
	runs := make([]*Run, len(parts))
	whole.shared = newSharedFile(w, whole.Path, *s)
	for i, part := range parts {
		r := *whole
		r.Part, r.Path = part, whole.Path+"#"+PartName(part)
		r.Attempt, r.Labels = runid.Attempt(r.Path), part
		if len(whole.Labels) > 0 {
			r.Labels = maps.Clone(part)
			maps.Copy(r.Labels, whole.Labels)
		}
		runs[i] = &r
	}
	return runs
}

func readParts(w *World, whole *Run, s metrics.Split) ([]map[string]string, error) {
	if !w.Files.Has(whole.Path) {
		return nil, finding.New("metrics-invalid", whole.Path, "is a folder, and split cuts files").
			Remedied("Make the glob match the files that hold several runs.")
	}
	file, err := w.Files.Open(whole.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	parts, err := metrics.Parts(whole.Path, file, s)
	if err == nil && len(parts) == 0 {
		err = finding.New("metrics-invalid", whole.Path, "split finds no run in it").Remedied("Correct split in %s.", project.FileName)
	}
	return parts, err
}

// PartName spells the part of a file that a run takes, as key=value,key=value.
func PartName(part map[string]string) string { return spell(part, func(string) bool { return true }) }

func spell(labels map[string]string, keep func(key string) bool) string {
	pairs := make([]string, 0, 8)
	for key := range labels {
		if keep(key) {
			pairs = append(pairs, key)
		}
	}
	slices.Sort(pairs)
	for i, key := range pairs {
		pairs[i] = key + "=" + labels[key]
	}
	return strings.Join(pairs, ",")
}

func (r *Run) readTracker(w *World) {
	if r.Path != r.Dir {
		return
	}
	var names []string
	for _, e := range r.Files {
		if name, ok := strings.CutPrefix(e.Path, r.Dir+"/"); ok || r.Dir == "." {
			names = append(names, name)
		}
	}
	t, err := tracker.Read(tracker.Files{
		Names: names, Read: func(name string) ([]byte, error) { return w.Files.Read(path.Join(r.Dir, name)) },
		HasConfig: r.Reading.Config != nil || r.Record != nil && r.Record.First().Config != nil,
	})
	if err != nil {
		f := Fault("config-invalid", "", err)
		if !glob.Within(f.Path, r.Dir) {
			f.Path = path.Join(r.Dir, f.Path)
		}
		r.Findings = append(r.Findings, f)
		return
	}
	r.Tracker = t
	if t != nil && t.Deleted {
		r.Uncounted, r.Reason = manifest.Excluded, "deleted in the tracker"
	}
	if t == nil || r.Record != nil {
		return
	}
	r.Started, r.Seconds = t.Started, t.Seconds
	if t.Dirty == tracker.Dirty {
		patch, _ := r.Files.Find(path.Join(r.Dir, t.Patch))
		r.patch = patch.Digest
		r.Findings = append(r.Findings, finding.New("commit-patched", path.Join(r.Dir, cmp.Or(t.Patch, t.Commit.File)), "shows that the run's code differed from its commit"))
	}
}

// tracked returns what a tracker recorded, which is nothing if there is none.
func (r *Run) tracked() *tracker.Run {
	if r.Tracker == nil {
		return new(tracker.Run)
	}
	return r.Tracker
}

// usualMetrics are the files that hold a recorded run's metrics when none is named.
var usualMetrics = []string{"metrics.jsonl", "metrics.csv", "metrics.json", "results.jsonl", "results.csv", "results.json"}

func (r *Run) findMetrics(w *World) {
	var names []string
	for _, name := range r.Reading.Metrics {
		names = append(names, r.files(w, name)...)
	}
	switch {
	case r.Reading.Metrics != nil:
	case w.Files.Has(r.File()):
		names = []string{r.File()}
	case r.Record != nil && r.Reading.Extract != nil:
		names = []string{path.Join(r.Record.Dir, LogName)}
	case len(r.tracked().Metrics) > 0:
		for _, name := range r.Tracker.Metrics {
			names = append(names, path.Join(r.Dir, name))
		}
	case r.Record != nil:
		for _, name := range usualMetrics {
			names = append(names, r.files(w, name)...)
		}
	}
	var extract map[string]string
	if r.Reading.Extract != nil {
		extract = map[string]string{}
		for metric, pattern := range r.Reading.Extract {
			extract[metric] = string(pattern)
		}
	}
	for _, name := range names {
		r.Metrics = append(r.Metrics, metrics.Source{Path: name, Extract: extract, Split: r.Split(), Part: r.Part})
	}
}
