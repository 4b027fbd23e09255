package rebuild

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/artifact/artifact/internal/glob"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/metrics"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/runs"
	"github.com/artifact/artifact/internal/text"
	"github.com/artifact/artifact/internal/tree"
)

// A trial makes one run again, in a copy that holds no answer for it to find.
type trial struct {
	*Runner
	original *runs.Run
	code     *state
	again    *Repeat
}

// try runs the command once. With furnished, the run's folder and config are there before it starts.
func (t *trial) try(ctx context.Context, furnished bool) error {
	layout := t.layout()
	w, err := t.newWorkspace(ctx, layout)
	if err != nil {
		return err
	}
	defer w.remove()
	return w.within(func(root *os.Root) error {
		if err := errors.Join(t.code.restore(root, t.answers(layout.Runs)), t.furnish(root, furnished)); err != nil {
			return err
		}
		j := t.job(w)
		if rec := t.original.Record; rec != nil {
			log, err := create(root, path.Join(rec.Dir, runs.LogName))
			if err != nil {
				return err
			}
			defer log.Close()
			j.log = log
		}
		if t.again.Failure, err = t.run(ctx, w, j); err == nil && t.again.Failure == nil {
			t.again.Metrics, t.again.Failure = t.read(root, layout.Runs)
		}
		return err
	})
}

// layout keeps the run's parents, and leaves out all other runs and checkpoints, and every report.
func (t *trial) layout() Layout {
	s, run := t.Survey, t.original
	inherits := func(name string) bool {
		return slices.ContainsFunc(run.Parents, func(p manifest.Parent) bool { return glob.Within(name, p.Name) || glob.Within(p.Name, name) })
	}
	l := Layout{Whole: true, without: map[string]bool{}}
	for _, other := range s.Ledger.Runs {
		twin := other == run || other.Of == run.Attempt
		if !twin && (inherits(other.Path) || slices.ContainsFunc(other.Files, func(e tree.Entry) bool { return inherits(e.Path) })) {
			l.Runs = append(l.Runs, other)
		}
	}
	t.withhold(l.without, inherits)
	for _, name := range slices.Concat(t.code.later, t.answers(l.Runs)) {
		l.without[name] = true
	}
	for _, source := range run.Metrics {
		l.without[source.Path] = true
	}
	return l
}

// withhold marks every report, and the checkpoints that the run does not inherit.
func (t *trial) withhold(without map[string]bool, inherits func(string) bool) {
	s, run := t.Survey, t.original
	leave := func(files tree.Listing, out bool) {
		for _, e := range files {
			without[e.Path] = out
		}
	}
	for _, report := range s.Reports {
		leave(report.Files, true)
	}
	for _, c := range s.Index.Checkpoints {
		if !inherits(c.Name) {
			without[c.Name] = true
			leave(s.Files.At(c.Name), true)
		}
	}
	// Its data stays, even if another run made it, and unless that would bring its own files back.
	for _, d := range s.Manifest.Data {
		if d.Packed && run.Data[d.Name] != "" && !slices.ContainsFunc(run.Files, func(e tree.Entry) bool { return glob.Within(e.Path, d.Path) }) {
			leave(s.Files.At(d.Path), false)
		}
	}
}

// answers lists the copies of the run's logs, such as a backup, outside its parents. It lists none
// unless each log has one, as a run may copy an input into its folder, where it looks like a log.
func (t *trial) answers(parents []*runs.Run) (names []string) {
	all := manifest.DigestsOf(t.Survey.Files.Listing)
	maps.Copy(all, t.code.files)
	for _, run := range append(slices.Clone(parents), t.original) {
		for _, e := range run.Files {
			delete(all, e.Path)
		}
	}
	for _, source := range t.original.Metrics {
		log, _ := t.Survey.Files.Listing.Find(source.Path)
		before := len(names)
		for name, d := range all {
			if d == log.Digest && log.Size > 0 {
				names = append(names, name)
			}
		}
		if len(names) == before && log.Size > 0 {
			return nil
		}
	}
	return names
}

// furnish makes the folder that the command expects, and puts back the configs that it reads.
func (t *trial) furnish(root *os.Root, all bool) error {
	run, dir := t.original, t.original.Dir
	if run.Dir == run.Path && !all && !strings.Contains(run.Command, run.Dir+"/") {
		dir = path.Dir(dir)
	}
	err := root.MkdirAll(dir, 0o777)
	for to, from := range t.inputs(all) {
		in, openErr := t.Survey.Files.Open(from)
		if openErr != nil {
			return openErr
		}
		err = errors.Join(err, put(root, to, in), in.Close())
	}
	return err
}

// inputs maps the place of each of the run's own files that its command reads to the packed copy.
func (t *trial) inputs(all bool) map[string]string {
	run, files := t.original, map[string]string{}
	if run.Record == nil {
		for _, name := range configFiles(run) {
			if all || mentions(run.Command, name) {
				files[name] = name
			}
		}
		return files
	}
	for _, e := range run.Files {
		// What lay in its folder and it did not write was there for it to read.
		if run.Record.Outputs()[e.Path] == "" && !logs(run, e.Path) && !glob.Within(e.Path, run.Record.Dir) {
			files[e.Path] = e.Path
		}
	}
	start := run.Record.First()
	for from, saved := range t.savedConfigs() {
		place := path.Join(start.Cwd, from)
		wrote := run.Record.Outputs()[place] != "" || run.Record.Outputs()[path.Join(run.Dir, from)] != ""
		switch {
		case elsewhere(start, from):
			files[saved] = saved
		case !wrote || all && !logs(run, place):
			files[place] = saved
		}
	}
	return files
}

// savedConfigs maps each file of --config, as the command line gave it, to the copy that was saved.
func (t *trial) savedConfigs() map[string]string {
	start, all := t.original.Record.First(), map[string]string{}
	for i, spec := range start.ConfigFrom[:min(len(start.ConfigFrom), len(start.Config))] {
		from, _, _ := strings.Cut(spec, "#")
		saved, _, _ := strings.Cut(path.Join(t.original.Record.Dir, start.Config[i]), "#")
		if t.Survey.Files.Has(saved) {
			all[from] = saved
		}
	}
	return all
}

// elsewhere reports whether a path of a recorded command line lay outside the project.
func elsewhere(start *manifest.Start, name string) bool {
	return path.IsAbs(name) || strings.HasPrefix(name, "~") || !project.Inside(path.Join(start.Cwd, name))
}

// configFiles lists the run's own files that hold its config and none of its metrics.
func configFiles(run *runs.Run) (names []string) {
	patterns := []string{run.Inputs.Config.From}
	for _, spec := range run.Reading.Config {
		name, _, _ := strings.Cut(spec, "#")
		patterns = append(patterns, runs.Resolve(run.Dir, run.Labels, name))
	}
	set := glob.NewSet(slices.DeleteFunc(patterns, func(p string) bool { return p == "" || p == run.Dir })...)
	for _, e := range run.Files {
		if set.Covers(e.Path, false) && !logs(run, e.Path) {
			names = append(names, e.Path)
		}
	}
	return names
}

func (t *trial) job(w *workspace) job {
	run := t.original
	j := job{Run: run.Command, Timeout: t.Survey.Project.Rerun.Timeout, locked: t.lockedFor(run.Environment, nil), untimed: true}
	for _, name := range slices.Sorted(maps.Keys(run.Data)) {
		// With no path, a data set is one that the command gets by itself.
		if d := t.Survey.Project.Data[name]; d != nil && d.Path != "" {
			j.Inputs = append(j.Inputs, name)
		}
	}
	for _, p := range run.Parents {
		j.Inputs = append(j.Inputs, p.Name)
	}
	if run.Record == nil {
		return j
	}
	start := run.Record.First()
	for name, value := range start.Host.Variables {
		// These placed the job on the author's machine, and do not bear on its results.
		if !strings.HasPrefix(name, "SLURM_") && name != "CUDA_VISIBLE_DEVICES" && name != "WORLD_SIZE" {
			j.env = append(j.env, name+"="+value)
		}
	}
	j.env = append(j.env, "ARTIFACT_RUN_DIR="+w.path(cmp.Or(start.Out, run.Record.Dir)))
	if run.Reading.Command == "" {
		j.Cwd, j.Run = start.Cwd, text.Shell(t.argv(w)...)
	}
	return j
}

// argv is the recorded command line, less its paths that only the author's machine has.
func (t *trial) argv(w *workspace) []string {
	start := t.original.Record.First()
	argv := slices.Clone(start.Argv)
	for i, word := range argv {
		if i == 0 && strings.Contains(word, "/bin/") && !t.Survey.Files.Has(path.Join(start.Cwd, word)) {
			argv[i] = path.Base(word)
		}
		for from, saved := range t.savedConfigs() {
			if option, ok := strings.CutSuffix(word, from); ok && elsewhere(start, from) {
				argv[i] = option + w.path(saved)
			}
		}
	}
	return argv
}

// read finds the new run in the copy, and returns its metrics.
func (t *trial) read(root *os.Root, parents []*runs.Run) (map[string]Curve, *Failure) {
	files := &project.Files{Opener: func(name string) (io.ReadCloser, error) { return root.Open(name) }}
	_ = walk(root, func(name string, info fs.FileInfo) error { // what cannot be listed is not found
		files.Listing = append(files.Listing, tree.Entry{Path: name, Digest: tree.Sum([]byte(name)), Size: info.Size()})
		return nil
	})
	files.Listing.Sort()
	var made *runs.Run
	if t.original.Record != nil {
		made = t.recorded(files)
	} else if made = t.found(files, parents); made == nil {
		return nil, &Failure{Why: "ended without an error, and did not make the run"}
	}
	curves, err := Curves(metrics.NewLoader(files.Open), made, t.Survey.Project.Rerun.Tolerance)
	switch {
	case err != nil:
		return nil, &Failure{Why: fmt.Sprintf("left metrics that cannot be read: %v", err)}
	case len(made.Metrics) == 0 && len(t.original.Metrics) > 0:
		return nil, &Failure{Why: "ended without an error, and logged no metrics"}
	}
	return curves, nil
}

// found looks for the run as any is looked for. Its name may hold the time of day, and so be another.
func (t *trial) found(files *project.Files, parents []*runs.Run) *runs.Run {
	ledger := runs.Find(&runs.World{
		Project: t.Survey.Project, Files: files, Environments: &runs.Environments{Files: files},
		Resolve: func(string) (runs.Code, error) { return runs.Code{}, nil },
	})
	if same := ledger.Attempt(t.original.Attempt); same != nil && (same.Metrics != nil || len(ledger.Runs) == 1) {
		return same
	}
	fresh := slices.DeleteFunc(ledger.Runs, func(run *runs.Run) bool {
		return run.Group != t.original.Group || slices.Contains(runs.Attempts(parents), run.Attempt) || !slices.Equal(run.Seeds, t.original.Seeds)
	})
	if len(fresh) > 1 {
		fresh = slices.DeleteFunc(fresh, func(run *runs.Run) bool { return run.Inputs.Config.Digest != t.original.Inputs.Config.Digest })
	}
	if len(fresh) != 1 {
		return nil
	}
	return fresh[0]
}

// recorded looks for the run in its own folder, and then in each new folder that is as deep.
func (t *trial) recorded(files *project.Files) *runs.Run {
	run := t.original
	made, depth := run.Remade(files, run.Dir), strings.Count(run.Dir, "/")+1
	tried := map[string]bool{}
	for _, e := range files.Listing {
		parts := strings.Split(e.Path, "/")
		dir := path.Join(parts[:min(depth, len(parts)-1)]...)
		if made.Metrics == nil && len(parts) > depth && !tried[dir] && !t.Survey.Files.IsDir(dir) {
			made, tried[dir] = run.Remade(files, dir), true
		}
	}
	return made
}

// walk calls each for the regular files of a copy.
func walk(root *os.Root, each func(name string, info fs.FileInfo) error) error {
	return fs.WalkDir(root.FS(), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || !d.Type().IsRegular() {
			return err
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		return each(name, info)
	})
}
