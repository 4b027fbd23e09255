package record

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/artifact/artifact/internal/config"
	"github.com/artifact/artifact/internal/disk"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/runs"
	"github.com/artifact/artifact/internal/tree"
)

// findParts makes a run of each folder that --each matches and the command wrote, and returns their files.
func (e *ending) findParts() (files []tree.File) {
	matches, err := disk.Glob(e.root, e.start.Each)
	if err != nil {
		e.warn("not all of the sweep is pinned: %v", err)
	}
	taken := readIndex(e.root).writers
	for _, m := range matches {
		wrote, _ := e.wrote(m.Path)
		if name, _ := e.runFolder(e.place(m.Path)); name == "" || len(wrote) == 0 || e.writtenMeanwhile(taken[m.Path]) {
			continue
		}
		files = append(files, wrote...)
		e.end.Parts = append(e.end.Parts, manifest.Part{Out: m.Path, Finished: e.hasDoneFile(m.Path, wrote), Argv: e.hydraCommand(m.Path)})
	}
	if e.end.Parts == nil {
		e.warn("the command wrote no folder that %s matches", e.start.Each)
	} else if e.end.Code != 0 && e.project.Record.Done == nil {
		e.warn("the sweep failed, and so does each of its runs; with record.done, those that finished would count")
	}
	return files
}

// hasDoneFile reports whether the project names a sign of completion that a
// run may have. The reader holds the run to the rest of that rule.
func (e *ending) hasDoneFile(folder string, wrote []tree.File) bool {
	done := e.project.Record.Done
	return done != nil && (done.File == "" || slices.ContainsFunc(wrote, func(f tree.File) bool {
		ok, _ := path.Match(strings.TrimPrefix(runs.Resolve(".", nil, done.File), "./"), strings.TrimPrefix(f.Path, folder+"/"))
		return ok
	}))
}

// hydraCommand returns the command that makes one job of a Hydra multirun alone, or nil.
func (e *ending) hydraCommand(folder string) []string {
	data, err := os.ReadFile(e.place(folder + "/.hydra/overrides.yaml"))
	if err != nil {
		return nil
	}
	parsed, _ := config.ParseYAML(data)
	overrides, ok := parsed.([]any)
	single := withoutSweep(e.start.Argv)
	if !ok || single == nil {
		return nil
	}
	for _, override := range overrides {
		single = append(single, config.Text(override))
	}
	return e.portable(append(single, "hydra.run.dir="+relative(e.root, e.Dir, folder)))
}

// withoutSweep takes from a command line what makes it a multirun, and the
// overrides that each job saves for itself. It returns nil if it is no multirun.
func withoutSweep(argv []string) []string {
	program := slices.IndexFunc(argv, func(word string) bool { return strings.HasSuffix(word, ".py") && !strings.Contains(word, "=") })
	for i := 1; i+1 < len(argv) && (program < 0 || i < program); i++ {
		if argv[i] == "-m" && slices.ContainsFunc(argv[:i], func(word string) bool { return strings.HasPrefix(path.Base(word), "python") }) {
			program = i + 1 // this -m is Python's
		}
	}
	program = max(program, 0)
	single, multirun := slices.Clone(argv[:program+1]), false
	for _, word := range argv[program+1:] {
		key, _, override := strings.Cut(strings.ReplaceAll(strings.TrimLeft(word, "+~"), "/", "."), "=")
		setting, ofHydra := strings.CutPrefix(key, "hydra.")
		group, _, _ := strings.Cut(setting, ".")
		switch {
		case word == "-m" || word == "--multirun" || key == "hydra.mode":
			multirun = true
		case strings.HasPrefix(word, "-"), !override && !strings.HasPrefix(word, "~"),
			ofHydra && !slices.Contains([]string{"run", "sweep", "sweeper", "launcher"}, group): // such as hydra.job.chdir
			single = append(single, word)
		}
	}
	if !multirun {
		return nil
	}
	return single
}
