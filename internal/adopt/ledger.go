package adopt

import (
	"maps"
	"slices"
	"strings"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/runs"
	"github.com/artifact/artifact/internal/text"
)

// An exclusion is a line under exclude. Its reason says who gave it.
type exclusion struct {
	path, reason string
	// offered leaves it as a comment, for the author to decide.
	offered bool
}

const byInit = " (noted by artifact init)"

// find reads runs as a check would, taking commits at their word.
func find(f *project.File, files *project.Files) *runs.Ledger {
	return runs.Find(&runs.World{
		Project: f, Files: files, Environments: &runs.Environments{Files: files},
		Resolve: func(name string) (runs.Code, error) { return runs.Code{Commit: name}, nil },
	})
}

// allGroups is the found groups and, last, the recorded runs.
func (s *study) allGroups() []*group {
	if s.recorded == nil {
		return s.groups
	}
	return append(slices.Clip(s.groups), s.recorded)
}

func (s *study) readRuns() {
	s.groups = slices.DeleteFunc(s.groups, func(g *group) bool {
		return !slices.ContainsFunc(g.paths, func(name string) bool { return len(s.files.At(name)) > 0 })
	})
	for _, g := range s.allGroups() {
		s.learn(g)
	}
	for _, g := range slices.Concat(s.groups, s.aside) {
		s.narrow(g)
	}
	s.fillLedger()
	if s.hashCopies() {
		s.fillLedger()
	}
	if s.captureSettings() {
		s.fillLedger()
	}
	s.noteRuns()
	for _, g := range s.allGroups() {
		counted := slices.DeleteFunc(slices.Clone(g.runs), func(r *runs.Run) bool { return !r.Counted })
		s.guessDone(g, counted[:min(len(counted), maxSample)])
		s.Runs = append(s.Runs, Runs{g.Glob, g.layout, len(g.runs), len(counted)})
		if g.expect = expectationOf(counted); g.expect.holes != nil {
			s.note("grid-holes", []string{g.Glob}, "has no finished run for "+text.Some(g.expect.holes, 4),
				"If these were planned, uncomment the full grid under expect, then finish or exclude them.")
		}
	}
	if len(s.ledger.Runs) == 0 {
		s.note("runs-none", nil, "no runs were found", "Name them under runs, as docs/adopting.md shows, or train under `artifact run --`.")
	}
}

func (s *study) fillLedger() {
	f := &project.File{}
	byGroup := map[*project.Group]*group{nil: s.recorded}
	for _, g := range s.groups {
		f.Runs, byGroup[&g.Group], g.runs = append(f.Runs, &g.Group), g, nil
	}
	if s.recorded != nil {
		f.Record.Reading, s.recorded.runs = s.recorded.Reading, nil
	}
	s.ledger = find(f, s.files)
	for _, r := range s.ledger.Runs {
		if g := byGroup[r.Group]; !slices.Contains(g.strays, r.File()) {
			g.runs = append(g.runs, r)
		}
	}
}

// hashCopies hashes the runs that their sizes alone make look like copies.
func (s *study) hashCopies() bool {
	suspects := map[*runs.Run]bool{}
	for _, r := range s.ledger.Runs {
		if r.Uncounted == manifest.Duplicate {
			suspects[r], suspects[s.ledger.Attempt(r.Of)] = true, true
		}
	}
	for r := range suspects {
		s.hash(r.Files)
	}
	return len(suspects) > 0
}

// captureSettings captures the parts of paths that tell apart many runs whose configs do not.
func (s *study) captureSettings() (changed bool) {
	for _, g := range s.groups {
		repeats := slices.DeleteFunc(slices.Clone(g.runs), func(r *runs.Run) bool { return r.Uncounted != manifest.Repeat })
		if 3*len(repeats) < len(g.runs) {
			continue
		}
		for _, p := range g.shape.slots() {
			differs := func(r *runs.Run) bool {
				i, own := slices.BinarySearch(g.paths, r.File())
				j, other := slices.BinarySearch(g.paths, s.ledger.Attempt(r.Of).File())
				return own && other && !strings.HasPrefix(p.values[i], p.values[j]) && !strings.HasPrefix(p.values[j], p.values[i])
			}
			if p.name == "" && !p.seed && !p.isID() && slices.ContainsFunc(repeats, differs) {
				g.capture(p)
				s.narrow(g)
				changed = true
			}
		}
	}
	return changed
}

// noteRuns says which runs are not counted or cannot be read, and offers the lines that exclude them.
func (s *study) noteRuns() {
	paths := map[string][]string{}
	mark := func(code, name, reason string, offered bool) {
		if paths[code] = append(paths[code], name); reason != "" {
			s.exclude = append(s.exclude, exclusion{name, reason + byInit, offered})
		}
	}
	for _, g := range s.allGroups() {
		for _, name := range g.strays {
			mark("run-stray", name, "holds no run", false)
		}
		for _, r := range g.runs {
			switch {
			case r.Uncounted == manifest.Duplicate:
				mark("run-duplicate", r.Path, "byte for byte a copy of "+s.ledger.Attempt(r.Of).Path, false)
			case r.Uncounted == manifest.Unfinished:
				mark("run-incomplete", r.Path, "did not finish", true)
			case r.Uncounted == manifest.Repeat && r.Record == nil:
				mark("run-repeat", r.Path, "", true)
			case !r.Counted || r.Inputs.Config.Known():
			case finding.Any(r.Findings, "config-invalid"):
				mark("config-invalid", r.Path, "its config cannot be read", true)
			case g.Config != nil:
				mark("config-missing", r.Path, "has no config", true)
			default:
				mark("config-unknown", r.File(), "", true)
			}
		}
	}
	for _, code := range slices.Sorted(maps.Keys(paths)) {
		message, remedy := wording(code)
		s.note(code, slices.Compact(paths[code]), message, remedy).Fails = code == "config-invalid"
	}
	for _, f := range s.ledger.Findings {
		if f.Code == "metrics-invalid" || f.Code == "record-invalid" {
			s.note(f.Code, []string{f.Path}, f.Message, "Correct it, or add `omit: ["+scalar(escape(f.Path))+"]`.").Fails = true
		}
	}
}

func wording(code string) (message, remedy string) {
	const offer = "uncomment its line under exclude, and give your own reason."
	switch code {
	case "run-stray":
		return "lies among the runs and is none, so it is excluded", "If it is a run, remove its line under exclude."
	case "run-duplicate":
		return "is a copy of another run, so it is excluded", "Make sure that no table counts it."
	case "run-incomplete":
		return "did not finish, so it is not counted", "Finish it, or " + offer
	case "run-repeat":
		return "has the config and seed of another run, so it is not counted", "If they differ in something that only the path shows, capture that in the glob, as {name}."
	case "config-invalid":
		return "has a config that cannot be read", "Correct the file, or " + offer
	case "config-missing":
		return "has no config, which R1 needs", "Restore the file, or " + offer
	}
	return "has no config, which R1 needs", "If a file holds the settings that it ran with, name that under config."
}
