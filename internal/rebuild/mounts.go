package rebuild

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/artifact/artifact/internal/glob"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/runs"
	"github.com/artifact/artifact/internal/safefile"
	"github.com/artifact/artifact/internal/survey"
	"github.com/artifact/artifact/internal/text"
)

// maxStandIns is how many files of one folder get a stand-in.
const maxStandIns = 1000

// Mounts says where on this machine the things that are held by reference lie.
type Mounts struct {
	// Data is by name, and Checkpoints by project path.
	Data, Checkpoints map[string]string
}

// mount links each thing that is held by reference to where commands look for it.
func (r *Runner) mount(w *workspace, l Layout, links map[string]string) error {
	mounts := cmp.Or(l.mounts, &r.Mounts)
	w.env, w.read = nil, nil
	for name, place := range mounts.Checkpoints {
		if !l.without[name] {
			links[name] = place
		}
	}
	for name, place := range mounts.Data {
		d := r.Survey.Project.Data[name]
		variable, rest, _ := strings.Cut(d.Path, "/")
		switch {
		case d.Local():
			links[d.Path] = place
		case strings.HasPrefix(variable, "$") && filepath.IsLocal(path.Join("x", rest)) && filepath.IsLocal(variable):
			variable = strings.Trim(variable, "${}")
			base := path.Join(".artifact/mounts", variable)
			links[path.Join(base, rest)], w.env = place, append(w.env, variable+"="+w.path(base))
		default:
			w.read = append(w.read, place)
		}
	}
	root, err := os.OpenRoot(w.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for name, place := range links {
		// A run that is left out takes its checkpoints with it.
		if _, err := root.Stat(path.Dir(name)); err != nil && mounts.Checkpoints[name] != "" && r.inRun(name) {
			continue
		}
		if err := errors.Join(root.MkdirAll(path.Dir(name), 0o777), root.RemoveAll(name), root.Symlink(place, name)); err != nil {
			return err
		}
		w.read = append(w.read, place)
	}
	return nil
}

func (r *Runner) inRun(name string) bool {
	return slices.ContainsFunc(r.Survey.Ledger.Runs, func(run *runs.Run) bool { return glob.Within(name, run.Path) })
}

// A reference is a data set or checkpoint that is not packed.
type reference struct {
	name, path string
	checkpoint bool
	content    manifest.Content
}

func (ref reference) String() string {
	if ref.checkpoint {
		return "the checkpoint " + ref.name
	}
	return "the data set " + ref.name
}

// unmounted lists what is held by reference and is not on this machine.
func (r *Runner) unmounted() (all []reference) {
	for _, d := range r.Survey.Manifest.Data {
		if !d.Packed && r.Mounts.Data[d.Name] == "" {
			all = append(all, reference{name: d.Name, path: r.Survey.Project.Data[d.Name].Path, content: d.Content})
		}
	}
	for _, c := range r.Survey.Index.Checkpoints {
		if c.State == manifest.Referenced && r.Mounts.Checkpoints[c.Name] == "" {
			all = append(all, reference{name: c.Name, path: c.Name, checkpoint: true, content: c.Content})
		}
	}
	return all
}

// unreachable finds something that is held by reference and not mounted, and
// that a command's inputs name or its output mentions.
func (r *Runner) unreachable(inputs []string, output string) *Failure {
	needed := func(name, place string) bool {
		variable, rest, _ := strings.Cut(place, "/")
		if strings.HasPrefix(variable, "$") && mentions(output, strings.Trim(variable, "${}")) {
			return true
		} else if strings.HasPrefix(variable, "$") {
			place = rest
		}
		return slices.Contains(inputs, name) || place != "" && (mentions(output, place) || slices.ContainsFunc(inputs, func(input string) bool {
			p := glob.New(input)
			return p.Covers(place, true) || p.Covers(place, false) || glob.Within(p.Base, place)
		}))
	}
	for _, ref := range r.unmounted() {
		if needed(ref.name, ref.path) {
			return &Failure{Here: true, Unreachable: true, lasting: true, Why: "needs " + ref.String() + ", which is held by reference and is not here"}
		}
	}
	return nil
}

// BlameAbsent fails a report as unreachable if it looks for something that is held by reference
// and is not here, as a command does that takes whatever a pattern matches. It does
// if stand-ins change what it makes, and a second try without them does not.
func (r *Runner) BlameAbsent(ctx context.Context, report *survey.Report, all map[string]*Made, alike func(r *survey.Report, a, b *Made) bool) error {
	absent, made := r.unmounted(), all[report.Name]
	if absent == nil || made.Failure != nil && (made.Failure.Here || made.Failure.lasting) || blockedBy(report, all) != nil {
		return nil
	}
	dir, remove, err := safefile.Scratch("stand-ins")
	if err != nil {
		return err
	}
	defer remove()
	standIns, err := r.standIns(dir, absent)
	if err != nil {
		return err
	}
	for _, mounts := range []*Mounts{standIns, nil} {
		l := LayoutOf(report)
		l.Whole, l.mounts = made.Whole, mounts
		w, err := r.newWorkspace(ctx, l)
		if err != nil {
			return err
		}
		again, err := r.make(ctx, w, report, all)
		if w.remove(); err != nil || alike(report, made, again) == (mounts != nil) {
			return err
		}
	}
	var names []string
	for _, ref := range absent {
		names = append(names, ref.name)
	}
	made.Failure = &Failure{Here: true, Unreachable: true, Why: "looks for what is held by reference and is not here, among " + text.Some(names, 2)}
	return nil
}

// standIns returns the runner's mounts, and for what is absent files of the right names, which it writes in dir.
func (r *Runner) standIns(dir string, absent []reference) (*Mounts, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	m := &Mounts{Data: map[string]string{}, Checkpoints: map[string]string{}}
	maps.Copy(m.Data, r.Mounts.Data)
	maps.Copy(m.Checkpoints, r.Mounts.Checkpoints)
	for i, ref := range absent {
		place, places := strconv.Itoa(i), m.Data
		if ref.checkpoint {
			places = m.Checkpoints
		}
		places[ref.name] = filepath.Join(dir, place)
		inside, listErr := r.Survey.Inside(ref.content)
		if err = errors.Join(err, listErr); len(inside) == 0 {
			err = errors.Join(err, put(root, place, strings.NewReader("0\n")))
		}
		for _, e := range inside[:min(len(inside), maxStandIns)] {
			err = errors.Join(err, put(root, path.Join(place, e.Path), strings.NewReader("0\n")))
		}
	}
	return m, err
}
