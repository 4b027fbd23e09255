package rebuild

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/artifact/artifact/internal/disk"
	"github.com/artifact/artifact/internal/glob"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/runs"
	"github.com/artifact/artifact/internal/survey"
)

// Made is what came of one report's command.
type Made struct {
	// Files holds what it wrote, by project path.
	Files map[string][]byte
	// Failure is nil if the command succeeded.
	Failure *Failure
	// Whole says that it was given all data and checkpoints.
	Whole bool
	// Change is what a probe did to its logs.
	Change Change
}

// Reports runs the command of each report that has one, each after those that
// it needs. A first try goes without large data and checkpoints; where good
// rejects what that made, the report is tried again with them. With a nil good
// there is one try, with everything.
func (r *Runner) Reports(ctx context.Context, good func(*survey.Report, *Made) bool) (map[string]*Made, error) {
	return r.reports(ctx, func(report *survey.Report) []Layout {
		light, whole := LayoutOf(report), LayoutOf(report)
		if whole.Whole, whole.linked = true, good == nil; good == nil {
			return []Layout{whole}
		}
		return []Layout{light, whole}
	}, good)
}

// reports tries each report in its layouts, until one is good or has all that there is.
func (r *Runner) reports(ctx context.Context, layouts func(*survey.Report) []Layout, good func(*survey.Report, *Made) bool) (map[string]*Made, error) {
	all := map[string]*Made{}
	shared := workspaces{}
	defer shared.remove()
	for _, report := range r.Survey.Reports {
		if report.Run == "" {
			continue
		}
		if all[report.Name] = blockedBy(report, all); all[report.Name] != nil {
			continue
		}
		for _, l := range layouts(report) {
			w, err := shared.get(ctx, r, l)
			if err != nil {
				return nil, err
			}
			made, err := r.make(ctx, w, report, all)
			if err != nil {
				return nil, err
			}
			all[report.Name], made.Whole, made.Change = made, l.Whole, w.change
			if good == nil || !w.light || made.Failure == nil && good(report, made) || made.Failure != nil && made.Failure.lasting {
				break
			}
		}
	}
	return all, nil
}

func blockedBy(report *survey.Report, all map[string]*Made) *Made {
	for _, need := range report.Needs {
		if made := all[need]; made != nil && made.Failure != nil {
			return &Made{Failure: &Failure{Here: made.Failure.Here, Why: "was not run, as it needs " + need, Remedy: "See to " + need + " first."}}
		}
	}
	return nil
}

// LayoutOf returns what a report's command may see.
func LayoutOf(report *survey.Report) Layout {
	if report.Uncounted != "" {
		return Layout{Runs: report.Selected, Inputs: report.Inputs}
	}
	return Layout{Runs: report.Rests, Inputs: report.Inputs}
}

// workspaces lets reports that see the same files share one copy.
type workspaces map[string]*workspace

func (ws workspaces) get(ctx context.Context, r *Runner, l Layout) (*workspace, error) {
	key := fmt.Sprint(l.Whole, l.Inputs, runs.Attempts(l.Runs))
	if ws[key] == nil {
		w, err := r.newWorkspace(ctx, l)
		if err != nil {
			return nil, err
		}
		ws[key] = w
	}
	return ws[key], nil
}

func (ws workspaces) remove() {
	for _, w := range ws {
		w.remove()
	}
}

// make runs one report's command in a workspace, given what earlier reports made.
func (r *Runner) make(ctx context.Context, w *workspace, report *survey.Report, earlier map[string]*Made) (*Made, error) {
	// A command may leave links anywhere, so all that follows stays under one root.
	root, err := os.OpenRoot(w.dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if err := r.prepare(root, report, earlier); err != nil {
		return &Made{Failure: &Failure{Why: fmt.Sprintf("has no place for its outputs: %v", err)}}, nil //nolint:nilerr // an earlier command's doing
	}
	j := job{Step: report.Step, locked: r.lockedFor(report.Locked, report.Rests)}
	j.Run = CommandOf(report)
	printed := &capped{room: project.MaxRead}
	if report.Stdout != "" {
		j.stdout = printed
	}
	failure, err := r.run(ctx, w, j)
	if failure != nil || err != nil {
		return &Made{Failure: failure}, err
	}
	made := &Made{Files: map[string][]byte{}}
	err = collect(root, report, made.Files)
	if report.Stdout != "" {
		made.Files[report.Stdout] = printed.bytes()
	}
	if printed.over() {
		err = errTooLarge
	}
	if err != nil {
		made.Failure = &Failure{Why: fmt.Sprintf("left outputs that cannot be read: %v", err)}
	}
	return made, nil
}

var errTooLarge = fmt.Errorf("they pass the limit of %d MiB for one report", project.MaxRead>>20)

// CommandOf returns a report's command, with {runs...} as the paths of the runs that it may use.
func CommandOf(report *survey.Report) string {
	var paths []any
	for _, run := range LayoutOf(report).Runs {
		paths = append(paths, run.File())
	}
	paths = slices.Compact(paths)
	return project.Expand(report.Run, func(key string) (any, bool) { return paths, key == "runs" })
}

// prepare clears away all that commands have made, puts back what the report needs, and makes the folders of its outputs.
func (r *Runner) prepare(root *os.Root, report *survey.Report, earlier map[string]*Made) (err error) {
	for _, other := range r.Survey.Reports {
		if other.Run == "" {
			continue
		}
		names, _ := outputs(root, other)
		for _, name := range names {
			err = errors.Join(err, root.Remove(name))
		}
	}
	for _, need := range Needs(r.Survey, report) {
		if made := earlier[need]; made != nil {
			for name, data := range made.Files {
				err = errors.Join(err, root.MkdirAll(path.Dir(name), 0o777), root.WriteFile(name, data, 0o666))
			}
		}
	}
	for _, e := range report.Files {
		err = errors.Join(err, root.MkdirAll(path.Dir(e.Path), 0o777))
	}
	for _, pattern := range report.Made() {
		p := glob.New(pattern)
		if p.Plain() && !p.Folders {
			p.Base = path.Dir(p.Base)
		}
		err = errors.Join(err, root.MkdirAll(p.Base, 0o777))
	}
	return err
}

// Needs lists all the reports that one needs, directly or not.
func Needs(s *survey.Survey, report *survey.Report) []string {
	names := slices.Clone(report.Needs)
	for i := 0; i < len(names); i++ {
		for _, need := range s.Report(names[i]).Needs {
			if !slices.Contains(names, need) {
				names = append(names, need)
			}
		}
	}
	return names
}

// outputs lists the files of a workspace that a report's patterns cover.
func outputs(root *os.Root, report *survey.Report) (names []string, err error) {
	for _, pattern := range report.Made() {
		matches, err := disk.Glob(root.Name(), pattern)
		if err != nil {
			return nil, err
		}
		for _, m := range matches {
			err := fs.WalkDir(root.FS(), m.Path, func(name string, d fs.DirEntry, err error) error {
				if err == nil && !d.IsDir() && !slices.ContainsFunc(strings.Split(name, "/"), disk.Litter) {
					names = append(names, name)
				}
				return err
			})
			if err != nil {
				return nil, err
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

func collect(root *os.Root, report *survey.Report, into map[string][]byte) error {
	names, err := outputs(root, report)
	if err != nil {
		return err
	}
	var total int64
	for _, name := range names {
		info, err := root.Stat(name)
		if err != nil {
			return err
		}
		if !info.Mode().IsRegular() {
			continue
		}
		if total += info.Size(); total > project.MaxRead {
			return errTooLarge
		}
		if into[name], err = root.ReadFile(name); err != nil {
			return err
		}
	}
	return nil
}
