package rebuild

import (
	"context"
	"errors"
	"os"
	"path"
	"slices"

	"github.com/artifact/artifact/internal/compare"
	"github.com/artifact/artifact/internal/config"
	"github.com/artifact/artifact/internal/glob"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/metrics"
	"github.com/artifact/artifact/internal/runs"
	"github.com/artifact/artifact/internal/source"
	"github.com/artifact/artifact/internal/survey"
)

// A Change is what was done to the logs in a copy.
type Change struct {
	// Numbers is how many were changed.
	Numbers int
	// Opaque lists the runs' files that may hold numbers and could not be changed.
	Opaque []string
}

// Probe makes the reports again as [Runner.Reports] did, from logs whose numbers are changed.
// With stripped, the runs also lose the files whose numbers cannot be.
func (r *Runner) Probe(ctx context.Context, before map[string]*Made, stripped bool) (map[string]*Made, error) {
	return r.reports(ctx, func(report *survey.Report) []Layout {
		l := LayoutOf(report)
		l.Whole, l.perturbed, l.stripped = before[report.Name].Whole, true, stripped
		return []Layout{l}
	}, nil)
}

// perturb changes the measured numbers of the runs in a copy, and of the tables that the verifier makes from them.
func (r *Runner) perturb(w *workspace, l Layout) error {
	var weights glob.Set
	for _, c := range r.Survey.Project.Checkpoints {
		weights = append(weights, glob.New(c.Glob))
	}
	owners := map[string]*runs.Run{}
	for _, report := range r.Survey.Reports {
		for _, e := range report.Files {
			if report.IsBuiltIn() {
				owners[e.Path] = &runs.Run{}
			}
		}
	}
	for _, run := range l.Runs {
		for _, name := range logFiles(run) {
			if logs(run, name) || !weights.Covers(name, false) {
				owners[name] = run
			}
		}
	}
	defer func() { slices.Sort(w.change.Opaque) }()
	return w.within(func(root *os.Root) (err error) {
		for name, run := range owners {
			err = errors.Join(err, w.perturbFile(root, name, func(key string) bool { return protected(run, key) }))
		}
		for _, name := range w.change.Opaque {
			if l.stripped {
				err = errors.Join(err, root.Remove(name))
			}
		}
		return err
	})
}

// logFiles lists the files of a run that may hold its results.
func logFiles(run *runs.Run) (names []string) {
	configs := configFiles(run)
	for _, e := range run.Files {
		code := source.IsSourceType(e.Path) && !metrics.Readable(e.Path) && !slices.Contains([]string{".yaml", ".yml", ".toml"}, path.Ext(e.Path))
		if !code && !slices.Contains(configs, e.Path) && path.Base(path.Dir(e.Path)) != manifest.RecordDir {
			names = append(names, e.Path)
		}
	}
	for _, s := range run.Metrics {
		names = append(names, s.Path)
	}
	return names
}

func protected(run *runs.Run, key string) bool {
	if done := run.Reading.Done; done != nil && done.Key == key || slices.Contains(run.SeedKeys, key) {
		return true
	}
	// A section of the config, such as "test", is no setting by itself.
	value, _ := config.Get(run.Config, key)
	_, section := value.(map[string]any)
	return key != "" && !section && isSetting(run, key)
}

func (w *workspace) perturbFile(root *os.Root, name string, protect func(string) bool) error {
	in, err := root.Open(name)
	if err != nil {
		return nil //nolint:nilerr // it was left out of this copy
	}
	defer in.Close()
	changed := name + ".probe"
	out, err := create(root, changed)
	if err != nil {
		return err
	}
	n, err := metrics.Perturb(name, in, out, protect)
	if closeErr := out.Close(); closeErr != nil {
		return closeErr
	}
	if err != nil || compare.IsFigure(name) {
		w.change.Opaque = append(w.change.Opaque, name)
		return root.Remove(changed)
	}
	w.change.Numbers += n
	return root.Rename(changed, name)
}
