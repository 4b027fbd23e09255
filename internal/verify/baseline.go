package verify

import (
	"fmt"
	"os"
	"regexp"
	"slices"

	"github.com/artifact/artifact/internal/compare"
	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/result"
	"github.com/artifact/artifact/internal/rlevel"
	"github.com/artifact/artifact/internal/text"
	"github.com/artifact/artifact/internal/tree"
)

func baselineChecks() []*Check {
	return []*Check{{
		Code: "level-lowered", Severity: finding.Error, Local: true,
		Summary: "With --baseline, the project and each report support at least the level that they did.",
		Remedy:  "Close the gaps listed, or write a new baseline with `artifact check --format json`.",
	}}
}

// ReadBaseline reads an earlier result.
func ReadBaseline(name string) (*result.Result, error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	old := new(result.Result)
	if err := manifest.Decode(name, text.Decode(data), "result", old); err != nil {
		return nil, fmt.Errorf("%v; a baseline is what `artifact check --format json` prints", err) //nolint:errorlint // no longer a finding
	}
	return old, nil
}

// Forgive makes a result fail on what is worse than in an earlier one, and on nothing else:
// errors that were known become warnings, and new gaps become errors.
func Forgive(r, old *result.Result) {
	if r.Detail == nil {
		return // nothing was checked
	}
	lineNumbers := regexp.MustCompile(`\bline \d+`)
	key := func(of *result.Result, f finding.Finding, path string) [5]string {
		return [5]string{f.Code, path, f.Report, lineNumbers.ReplaceAllString(f.Message, "line"), differing(of, f, path)}
	}
	known := map[[5]string]int{}
	for _, f := range old.Findings {
		for _, path := range f.AllPaths() {
			known[key(old, f, path)]++
		}
	}
	// The gaps of a level that the baseline was too far from to list are not new.
	listed, found, forgiven := horizon(old.Level, ""), lowered(r, old), 0
	for _, f := range r.Findings {
		if f.Severity == finding.Warning || confirmsOnly(f) || among(f, snapshotChecks()) || f.Severity == finding.Gap && listed.Below(f.Blocks) {
			found = append(found, f)
			continue
		}
		for _, path := range f.AllPaths() {
			one := f
			one.Path, one.Paths, one.Severity = path, nil, finding.Error
			if known[key(r, f, path)]--; known[key(r, f, path)] >= 0 {
				if one.Severity = f.Severity; f.Severity == finding.Error {
					one.Severity, forgiven = finding.Warning, forgiven+1
				}
			}
			if found = append(found, one); f.Runs != nil {
				f.Runs = []string{} // the group has them once
			}
		}
	}
	if forgiven > 0 {
		r.Notes = append(r.Notes, text.Count(forgiven, "error")+" known from the baseline did not count")
	}
	settle(r, found)
}

// differing stands for all the cells behind a finding that names only the first.
func differing(r *result.Result, f finding.Finding, path string) string {
	for _, report := range r.Reports {
		for _, out := range report.Outputs {
			if f.Code == "report-differs" && out.Path == path {
				return out.Differing
			}
		}
	}
	return ""
}

// sumOfDifferences is the same wherever in the file they lie.
func sumOfDifferences(all []compare.Difference) string {
	var cells []byte
	for _, d := range all {
		cells = fmt.Appendf(cells, "%q %q %q %q\n", d.RowName, d.ColName, d.Packed, d.Rebuilt)
	}
	return tree.Sum(cells).String()
}

func lowered(r, old *result.Result) (found []finding.Finding) {
	compare := func(who string, now, then rlevel.Level) {
		if now.Below(then) {
			found = append(found, finding.New("level-lowered", "", "%s supports %s, and %s in the baseline", who, now, then))
		}
	}
	if compare("the project", r.Level.Supported, old.Level.Supported); found != nil {
		return found
	}
	for _, report := range r.Reports {
		if i := slices.IndexFunc(old.Reports, func(o *result.Report) bool { return o.Name == report.Name }); i >= 0 {
			compare(report.Name, report.Level.Supported, old.Reports[i].Level.Supported)
		}
	}
	return found
}
