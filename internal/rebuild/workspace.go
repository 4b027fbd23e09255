// Package rebuild runs the author's commands in scratch copies of a project,
// made from the artifact's own files.
//
// A copy holds the runs that a command may use and no others, and none of the
// outputs that commands make. So a table that comes out right was made from
// those runs.
//
// A [Runner] is the way in: [Runner.Reports], [Runner.Probe], [Runner.Smoke] and
// [Runner.Rerun]. A [Failure] says why a command did not succeed, and whether
// this machine is to blame.
package rebuild

import (
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/artifact/artifact/internal/glob"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/metrics"
	"github.com/artifact/artifact/internal/runs"
	"github.com/artifact/artifact/internal/safefile"
	"github.com/artifact/artifact/internal/survey"
)

// maxLight is the most bytes of data that a copy holds without being asked.
const maxLight = 16 << 20

// minLinked is the size from which a file costs more to copy than to mount.
const minLinked = 1 << 20

// A workspace is one scratch copy.
type workspace struct {
	dir string
	// light says that checkpoints or large data were left out.
	light bool
	// env and read are what commands need to reach the data that is mounted.
	env, read []string
	// change is what a probe did to the logs.
	change Change
	// remove deletes the copy.
	remove func()
}

// A Layout says what a workspace holds.
type Layout struct {
	// Runs are the runs whose files it has.
	Runs []*runs.Run
	// Inputs are patterns, or names of data sets, that it has whatever their size.
	Inputs []string
	// Whole asks for all data and checkpoints.
	Whole bool

	// without holds more files and checkpoints to leave out.
	without map[string]bool
	// linked lets large data and checkpoints be read from the author's disk, and not copied.
	linked bool
	// perturbed changes the runs' numbers.
	perturbed bool
	// stripped also removes the runs' files whose numbers cannot be changed.
	stripped bool
	// mounts, unless nil, take the place of the runner's.
	mounts *Mounts
}

// newWorkspace makes a scratch copy. Call remove.
func (r *Runner) newWorkspace(ctx context.Context, l Layout) (*workspace, error) {
	dir, remove, err := safefile.Scratch("work")
	if err != nil {
		return nil, err
	}
	// Commands print the path that has no links.
	dir, err = filepath.EvalSymlinks(dir)
	w := &workspace{dir: filepath.Join(dir, "project"), remove: remove}
	if err == nil {
		err = r.fill(ctx, w, l)
	}
	if err == nil && l.perturbed {
		err = r.perturb(w, l)
	}
	if err != nil {
		remove()
		return nil, err
	}
	return w, nil
}

// path returns the place of a project path in the copy.
func (w *workspace) path(name string) string { return filepath.Join(w.dir, filepath.FromSlash(name)) }

func (r *Runner) fill(ctx context.Context, w *workspace, l Layout) error {
	s := r.Survey
	absent, split := LeftOut(s, l.Runs)
	for _, report := range s.Reports {
		for _, e := range report.Files {
			absent[e.Path] = absent[e.Path] || report.Run != ""
		}
	}
	for _, name := range heavyFiles(s, l) {
		w.light = w.light || !absent[name]
		absent[name] = true
	}
	maps.Copy(absent, l.without)
	links := r.linkLarge(l, absent)
	if err := os.Mkdir(w.dir, 0o777); err != nil {
		return err
	}
	err := s.Restore(ctx, w.dir, func(name string) bool { return !absent[name] && split[name] == nil })
	for name, kept := range split {
		err = errors.Join(err, w.writeParts(s, name, kept))
	}
	return errors.Join(err, r.mount(w, l, links))
}

// linkLarge marks the large data and checkpoints absent, and returns where they
// lie on the author's disk. Only a sandbox keeps a command from writing there.
func (r *Runner) linkLarge(l Layout, absent map[string]bool) map[string]string {
	s, links := r.Survey, map[string]string{}
	if !l.linked || s.Dir == "" || r.Policy.Off {
		return links
	}
	for _, name := range heavyFiles(s, Layout{}) {
		e, _ := s.Files.Listing.Find(name)
		if place, err := filepath.EvalSymlinks(filepath.Join(s.Dir, name)); err == nil && e.Size >= minLinked && !absent[name] {
			links[name], absent[name] = place, true
		}
	}
	return links
}

// LeftOut says what a copy with only some runs lacks: the files, links and folders that are true in absent,
// and of each file in split all but the given runs.
func LeftOut(s *survey.Survey, kept []*runs.Run) (absent map[string]bool, split map[string][]*runs.Run) {
	present := map[*runs.Run]bool{}
	for _, run := range kept {
		present[run] = true
	}
	return absentFiles(s, present), splitFiles(s, present)
}

// absentFiles returns the files, links and folders of the runs that are left
// out. Where runs are nested, the inner one has the say.
func absentFiles(s *survey.Survey, present map[*runs.Run]bool) map[string]bool {
	all := slices.Clone(s.Ledger.Runs)
	slices.SortStableFunc(all, func(a, b *runs.Run) int { return len(a.File()) - len(b.File()) })
	absent, decidedBy, folders := map[string]bool{}, map[string]string{}, map[string]bool{}
	for _, run := range all {
		for _, e := range run.Files {
			if by, ok := decidedBy[e.Path]; !ok || present[run] || len(by) != len(run.File()) {
				absent[e.Path], decidedBy[e.Path] = !present[run], run.File()
			}
		}
		folders[run.Path] = folders[run.Path] || present[run]
	}
	layout := &s.Store.Facts.Layout
	others := slices.Clone(layout.EmptyDirs)
	for name := range layout.Links {
		others = append(others, name)
	}
	for _, name := range others {
		for dir := name; dir != "."; dir = path.Dir(dir) {
			if kept, isRun := folders[dir]; isRun {
				absent[name] = !kept
				break
			}
		}
	}
	return absent
}

// heavyFiles returns the data and checkpoints that a copy does without.
func heavyFiles(s *survey.Survey, l Layout) (names []string) {
	if l.Whole {
		return nil
	}
	inputs := glob.NewSet(l.Inputs...)
	leave := func(places []string, above int64) {
		var bytes int64
		var found []string
		for _, place := range places {
			for _, e := range s.Files.At(place) {
				if !inputs.Covers(e.Path, false) {
					found, bytes = append(found, e.Path), bytes+e.Size
				}
			}
		}
		if bytes > above {
			names = append(names, found...)
		}
	}
	var data, checkpoints []string
	for _, d := range s.Manifest.Data {
		if d.Packed && !slices.Contains(l.Inputs, d.Name) {
			data = append(data, d.Path)
		}
	}
	for _, c := range s.Index.Checkpoints {
		if c.State == manifest.Packed {
			checkpoints = append(checkpoints, c.Name)
		}
	}
	leave(data, maxLight)
	leave(checkpoints, 0)
	return names
}

// splitFiles returns, for each file that holds several runs of which only some are present, those runs.
func splitFiles(s *survey.Survey, present map[*runs.Run]bool) map[string][]*runs.Run {
	kept, partial := map[string][]*runs.Run{}, map[string][]*runs.Run{}
	for _, run := range s.Ledger.Runs {
		if run.Part != nil && present[run] {
			kept[run.File()] = append(kept[run.File()], run)
		}
	}
	for _, run := range s.Ledger.Runs {
		if run.Part != nil && !present[run] && kept[run.File()] != nil {
			partial[run.File()] = kept[run.File()]
		}
	}
	return partial
}

func (w *workspace) writeParts(s *survey.Survey, name string, kept []*runs.Run) error {
	in, err := s.Files.Open(name)
	if err != nil {
		return err
	}
	defer in.Close()
	if err := os.MkdirAll(filepath.Dir(w.path(name)), 0o777); err != nil {
		return err
	}
	out, err := os.Create(w.path(name))
	if err != nil {
		return err
	}
	parts := map[string]bool{}
	for _, run := range kept {
		parts[runs.PartName(run.Part)] = true
	}
	err = metrics.Keep(name, in, out, *kept[0].Split(), func(part map[string]string) bool { return parts[runs.PartName(part)] })
	return errors.Join(err, out.Close())
}

// relative takes the place of the copy, which is another each time, out of a command's output.
func (w *workspace) relative(output string) string {
	return strings.NewReplacer(w.dir+"/", "", w.dir, ".").Replace(output)
}

// within calls do with the copy as a root. A command may leave links anywhere, and none is followed out of it.
func (w *workspace) within(do func(*os.Root) error) error {
	root, err := os.OpenRoot(w.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return do(root)
}

func (w *workspace) mkdir(name string) error {
	return w.within(func(root *os.Root) error { return root.MkdirAll(name, 0o777) })
}
