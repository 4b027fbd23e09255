package runs

import (
	"slices"

	"github.com/artifact/artifact/internal/glob"
	"github.com/artifact/artifact/internal/manifest"
)

// dropRedone finds the recorded runs that were made again in their own folder, with other code or
// in another environment, to the same bytes. No digest shows that they were written over.
func (l *Ledger) dropRedone() {
	attempts := map[[2]string][]*Run{}
	for _, r := range l.Runs {
		if r.Record != nil && r.Uncounted == "" && r.Kind == manifest.Research && r.RepeatOf() == "" && r.Done() && r.Mergeable() {
			in := r.Inputs
			key := [2]string{r.Dir, in.Config.Digest + in.Data.Digest + in.Seed.Digest + in.Parent.Digest}
			attempts[key] = append(attempts[key], r)
		}
	}
	for _, all := range attempts {
		slices.SortStableFunc(all, func(a, b *Run) int { return a.Started.Compare(b.Started) })
		last := all[len(all)-1]
		for _, r := range all {
			if r.recipe() != last.recipe() && last.rewrote(r) {
				r.Uncounted, r.Of = manifest.Overwritten, last.Attempt
			}
		}
	}
}

// rewrote reports whether r wrote each file that an earlier run had written in its folder, and there was one.
func (r *Run) rewrote(earlier *Run) (some bool) {
	for name := range earlier.Record.Outputs() {
		if glob.Within(name, earlier.Dir) {
			if some = r.Record.Outputs()[name] != ""; !some {
				return false
			}
		}
	}
	return some
}
