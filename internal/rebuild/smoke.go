package rebuild

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/artifact/artifact/internal/disk"
	"github.com/artifact/artifact/internal/glob"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/text"
)

// A trace is what one pass of a command printed and wrote.
type trace struct {
	printed []byte
	files   map[string]digest.Digest
}

// Smoke runs a quick command in a copy with all counted runs. One that is
// deterministic runs a second time, from a new copy, and must agree with itself.
func (r *Runner) Smoke(ctx context.Context, smoke *project.Smoke) (*Failure, error) {
	counted := r.Survey.Ledger.Counted()
	layout := Layout{Runs: counted, Whole: true, without: map[string]bool{}}
	for _, e := range r.Survey.Files.Expand(smoke.Outputs...) {
		layout.without[e.Path] = true
	}
	w, err := r.newWorkspace(ctx, layout)
	if err != nil {
		return nil, err
	}
	defer w.remove()
	j := job{Step: smoke.Step, locked: r.lockedFor(nil, counted)}
	if !smoke.Deterministic {
		return r.run(ctx, w, j)
	}
	first, failure, err := r.trace(ctx, w, j, smoke.Outputs)
	if failure != nil || err != nil {
		return failure, err
	}
	// The second copy is at the same path, which the command may write down.
	if err := os.RemoveAll(w.dir); err != nil {
		return nil, err
	}
	if err := r.fill(ctx, w, layout); err != nil {
		return nil, err
	}
	second, failure, err := r.trace(ctx, w, j, smoke.Outputs)
	if failure != nil || err != nil {
		return failure, err
	}
	return first.against(second), nil
}

// trace runs a command, and takes down the named outputs or, with none, all that it printed and changed.
func (r *Runner) trace(ctx context.Context, w *workspace, j job, outputs []string) (*trace, *Failure, error) {
	printed := &capped{room: project.MaxRead}
	if outputs == nil {
		j.stdout = printed
	}
	if failure, err := r.run(ctx, w, j); failure != nil || err != nil {
		return nil, failure, err
	}
	t, wanted := &trace{printed.bytes(), map[string]digest.Digest{}}, glob.NewSet(outputs...)
	err := w.within(func(root *os.Root) error {
		return walk(root, func(name string, _ fs.FileInfo) error {
			if slices.ContainsFunc(strings.Split(name, "/"), disk.Litter) || outputs != nil && !wanted.Covers(name, false) {
				return nil
			}
			file, err := root.Open(name)
			if err != nil {
				return err
			}
			defer file.Close()
			t.files[name], err = digest.FromReader(file)
			return err
		})
	})
	if err != nil || printed.over() {
		return nil, &Failure{Why: "printed or wrote what cannot be compared", Remedy: "Name the files to compare under outputs."}, nil //nolint:nilerr // the command's doing
	}
	for i, p := range wanted {
		if !slices.ContainsFunc(slices.Collect(maps.Keys(t.files)), func(name string) bool { return p.Covers(name, false) }) {
			return nil, &Failure{Why: "ended without writing " + outputs[i]}, nil
		}
	}
	if outputs == nil && len(t.printed) == 0 && !r.changed(t.files) {
		return nil, &Failure{Why: "printed and wrote nothing, so there is nothing to compare", Remedy: "Make it print or save its result, or take deterministic away."}, nil
	}
	return t, nil, nil
}

// changed reports whether any of the files is not as it is packed.
func (r *Runner) changed(files map[string]digest.Digest) bool {
	for name, d := range files {
		if e, _ := r.Survey.Files.Listing.Find(name); e.Digest != d {
			return true
		}
	}
	return false
}

// against says how two passes differ, or returns nil.
func (t *trace) against(second *trace) *Failure {
	const remedy = "Seed all that is random. If only times differ, name the files to compare under outputs."
	either := maps.Clone(t.files)
	maps.Copy(either, second.files)
	maps.DeleteFunc(either, func(name string, _ digest.Digest) bool { return t.files[name] == second.files[name] })
	if len(either) > 0 {
		return &Failure{Why: "is not deterministic: two passes differ in " + text.Some(slices.Sorted(maps.Keys(either)), 3), Remedy: remedy}
	}
	if bytes.Equal(t.printed, second.printed) {
		return nil
	}
	a, b := strings.Split(string(t.printed), "\n"), strings.Split(string(second.printed), "\n")
	line := 0
	for line < min(len(a), len(b))-1 && a[line] == b[line] {
		line++
	}
	return &Failure{Why: fmt.Sprintf("is not deterministic: it printed %.120q, and then %.120q", a[line], b[line]), Remedy: remedy}
}
