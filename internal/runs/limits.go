package runs

import (
	"strings"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/project"
)

// Each report, claim and grid looks at every run, and each exclusion at every run and expected run.
const (
	maxUses      = 3_000_000
	maxExclusion = 100_000_000
)

// overLimit returns the finding for a project that has too many runs for what it asks of them.
func overLimit(f *project.File, runs int) (finding.Finding, bool) {
	grids, cells := f.GridSizes()
	users := grids + len(f.Reports) + len(f.Claims)
	longest := longestRepeated(f)
	fault := func(format string, args ...any) (finding.Finding, bool) {
		return finding.New("limit-exceeded", project.FileName, format, args...).Remedied("Narrow the globs of runs, or split the project in two."), true
	}
	switch {
	case runs > project.MaxRuns:
		return fault("finds more than the limit of %d runs", project.MaxRuns)
	case users*runs > maxUses:
		return fault("has %d reports, claims and grids over %d runs, and the limit for their product is %d", users, runs, maxUses)
	case len(f.Exclude)*(runs+cells) > maxExclusion:
		return fault("has %d exclusions over %d found and expected runs, and the limit for their product is %d", len(f.Exclude), runs+cells, maxExclusion)
	case longest*runs > project.MaxRead:
		tooLong, _ := fault("has a reason, citation, command or declaration of %d bytes that %d runs may repeat, and the limit for their product is %d MiB", longest, runs, project.MaxRead>>20)
		return tooLong.Remedied("Move the text to a file, and name that file in its place."), true
	}
	return finding.Finding{}, false
}

// longestRepeated returns the size of the longest text of a project file that is listed again with each of its runs.
func longestRepeated(f *project.File) (longest int) {
	of := func(r *project.Reading) int {
		return max(len(r.Command), len(r.Declare.Seed), len(strings.Join(r.Declare.Parent, " ")))
	}
	longest = of(&f.Record.Reading)
	for _, g := range f.Runs {
		longest = max(longest, len(g.Quoted), of(&g.Reading))
	}
	for _, reason := range f.Exclude {
		longest = max(longest, len(reason))
	}
	return longest
}
