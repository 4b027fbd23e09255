package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/artifact/artifact/internal/compare"
	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/result"
	"github.com/artifact/artifact/internal/rlevel"
	"github.com/artifact/artifact/internal/text"
)

// A mark says how one thing fared. Marks are in order from best to worst.
type mark int

const (
	good    mark = iota
	caveat       // holds, with something to know
	skipped      // not asked for
	unknown      // asked for, and could not be checked
	bad
)

// Each mark has a sign of its own, so that none depends on colour.
func (m mark) sign() string  { return [...]string{"✓", "!", "–", "?", "✗"}[m] }
func (m mark) class() string { return [...]string{"good", "caveat", "skipped", "unknown", "bad"}[m] }
func (m mark) word() string {
	return [...]string{"holds", "holds, with a caveat", "not checked", "could not be checked", "failed"}[m]
}

// A row is one line of the summary that all formats share.
type row struct {
	mark        mark
	label, text string
}

const dot = " · "

// summary returns a row for each link of the chain. A list in a row stops after a few items.
func summary(r *result.Result, few int) []row {
	if !r.Files.Intact {
		return []row{{bad, "Files", "have the errors above, so nothing else was checked"}}
	}
	logs := recalled(r, "", rlevel.R1)
	rows := slices.Concat([]row{
		filesRow(r), runsRow(r, few).hearsay(logs), inputsRow(r).hearsay(recalled(r, "", rlevel.R2)), tablesRow(r, few),
		claimsRow(r, few).hearsay(logs), probeRow(r, few), smokeRow(r, few), rerunRow(r, few), sandboxRow(r),
	}, receiptRows(r, few), []row{snapshotRow(r, few)})
	return slices.DeleteFunc(rows, func(x row) bool { return x.text == "" })
}

// hint says how to ask for what was not checked.
func hint(r *result.Result, flag string) string {
	switch {
	case !r.Elsewhere:
		return " (add " + flag + ")"
	case r.Author:
		return " (use artifact check " + flag + ")"
	}
	return " (use artifact verify " + flag + ")"
}

func hasError(r *result.Result, codes ...string) bool {
	return slices.ContainsFunc(r.Findings, func(f finding.Finding) bool { return isError(f) && slices.Contains(codes, f.Code) })
}

func filesRow(r *result.Result) row {
	size := humanize.IBytes(uint64(max(r.Files.Bytes, 0)))
	switch {
	case hasError(r, "manifest-mismatch"):
		return row{bad, "Files", "do not say what the manifest says"}
	case hasError(r, "id-mismatch"):
		return row{bad, "Files", "are not those of the artifact expected"}
	case r.Files.Count == 0:
		return row{}
	case r.Author:
		return row{good, "Files", fmt.Sprintf("%d hashed, %s", r.Files.Count, size)}
	}
	return row{good, "Files", fmt.Sprintf("%d intact, %s", r.Files.Count, size)}
}

// commonFirst returns the keys of a tally, the most frequent first.
func commonFirst(tally map[string]int) []string {
	return slices.SortedFunc(maps.Keys(tally), func(a, b string) int { return cmp.Or(tally[b]-tally[a], strings.Compare(a, b)) })
}

func runsRow(r *result.Result, few int) row {
	runs := r.Runs
	x, parts := row{mark: good, label: "Runs"}, []string{fmt.Sprintf("%d counted", runs.Counted)}
	if runs.Expected > 0 {
		parts = slices.Insert(parts, 0, fmt.Sprintf("%d expected", runs.Expected))
	}
	if runs.Missing > 0 {
		x.mark, parts = bad, append(parts, fmt.Sprintf("%d missing", runs.Missing))
	}
	if reasons := commonFirst(runs.Excluded); len(reasons) > 0 {
		n := 0
		for _, reason := range reasons {
			n += runs.Excluded[reason]
		}
		parts = append(parts, fmt.Sprintf("%d excluded (%s)", n, text.Some(reasons, few)))
	}
	for _, cause := range commonFirst(runs.Uncounted) {
		if n := runs.Uncounted[cause]; cause == manifest.Repeat || cause == manifest.Duplicate {
			parts = append(parts, text.Count(n, cause))
		} else {
			parts = append(parts, fmt.Sprintf("%d %s", n, cause))
		}
	}
	x.text = strings.Join(parts, ", ")
	if runs.Expected == 0 {
		x.mark, x.text = max(x.mark, caveat), x.text+dot+"no grid says how many to expect"
	}
	if runs.Unchecked > 0 {
		x.mark, x.text = max(x.mark, caveat), x.text+dot+fmt.Sprintf("completion unchecked for %d", runs.Unchecked)
	}
	if slices.ContainsFunc(r.Findings, func(f finding.Finding) bool { return isError(f) && f.Blocks == rlevel.R1 }) {
		x.mark = bad
	}
	return x
}

func bases() []manifest.Basis {
	return []manifest.Basis{manifest.Captured, manifest.Recovered, manifest.Declared, manifest.NoBasis}
}

// inputsRow files each input under the weakest basis that it has in any run.
func inputsRow(r *result.Result) row {
	by := map[manifest.Basis][]string{}
	for name := range new(manifest.Inputs).All() {
		for _, basis := range slices.Backward(bases()) {
			n := r.Inputs[name][basis]
			if n == 0 {
				continue
			}
			if n < r.Runs.Counted {
				name += " (" + text.Count(n, "run") + ")"
			}
			by[basis] = append(by[basis], name)
			break
		}
	}
	x, parts := row{mark: good, label: "Inputs"}, []string{}
	for _, basis := range bases() {
		if names := by[basis]; names != nil {
			parts = append(parts, strings.Join(names, ", ")+" "+string(basis))
		}
	}
	if by[manifest.Declared] != nil || by[manifest.NoBasis] != nil {
		x.mark = caveat
	}
	x.text = strings.Join(parts, dot)
	return x
}

// rebuildRow words the outcome of a rebuild.
func rebuildRow(outcome result.Rebuild) row {
	switch outcome {
	case result.Identical:
		return row{mark: good, text: "rebuilt, identical"}
	case result.Equivalent:
		return row{mark: good, text: "rebuilt, equivalent"}
	case result.Regenerated:
		return row{mark: caveat, text: "regenerated, with figures not identical"}
	case result.Differs:
		return row{mark: bad, text: "rebuilt, differing"}
	case result.Failed:
		return row{mark: bad, text: "failed to rebuild"}
	case result.CouldNotRun:
		return row{mark: unknown, text: "could not be rebuilt here"}
	}
	return row{mark: skipped, text: "not rebuilt"}
}

func restsOnRuns(report *result.Report) bool { return !report.Illustration && report.Quoted == "" }

func tablesRow(r *result.Result, few int) row {
	if len(r.Reports) == 0 {
		return row{caveat, "Tables", "none named"}
	}
	x, parts := row{label: "Tables"}, []string{}
	by, loose := map[row][]string{}, []string{}
	for _, report := range r.Reports {
		if restsOnRuns(report) || report.Rebuild != result.NotRun {
			one := reportRow(r, report)
			by[one] = append(by[one], report.Name)
		}
		if words := toleranceWords(report, few); words != "" {
			loose = append(loose, report.Name+" "+words)
		}
	}
	for _, one := range slices.SortedFunc(maps.Keys(by), func(a, b row) int { return cmp.Or(int(b.mark-a.mark), strings.Compare(a.text, b.text)) }) {
		words := fmt.Sprintf("%d %s", len(by[one]), one.text)
		if one.mark >= unknown {
			words += " (" + text.Some(by[one], few) + ")"
		} else if one.mark == skipped && blockedBy(r, "not-rebuilt") && !recalled(r, "", rlevel.R1) {
			words += hint(r, "--rebuild")
		}
		x.mark, parts = max(x.mark, one.mark), append(parts, words)
	}
	if len(parts) == 0 {
		return row{caveat, "Tables", "none rests on runs"}
	}
	if len(loose) > 0 {
		x.mark, parts = max(x.mark, caveat), append(parts, text.Some(loose, few))
	}
	if hasError(r, "output-missing", "output-edited") {
		x.mark = bad
	}
	x.text = strings.Join(parts, dot)
	return x
}

// tolerances says how far each number may move.
func tolerances(all map[string]compare.Tolerance) (each []string) {
	for _, key := range slices.Sorted(maps.Keys(all)) {
		var bounds []string
		if all[key].Abs > 0 {
			bounds = append(bounds, fmt.Sprintf("±%g", all[key].Abs))
		}
		if all[key].Rel > 0 {
			bounds = append(bounds, fmt.Sprintf("±%.6g%%", 100*all[key].Rel))
		}
		if key == "*" {
			key = "any number"
		}
		if bounds != nil {
			each = append(each, key+" "+strings.Join(bounds, " or "))
		}
	}
	return each
}

// toleranceWords says how far a report's numbers may move, and how many did.
func toleranceWords(report *result.Report, few int) string {
	each := tolerances(report.Tolerance)
	if each == nil {
		return ""
	}
	words, moved := "has a tolerance: "+text.Some(each, few), 0
	for _, out := range report.Outputs {
		moved += out.Tolerated
	}
	if moved > 0 {
		words += " (used by " + text.Count(moved, "number") + ")"
	}
	return words
}

func blockedBy(r *result.Result, code string) bool {
	return slices.ContainsFunc(r.Obstacles, func(f finding.Finding) bool { return f.Code == code })
}

// claimStanding says how a claim stands to what the paper says of it. A negative result that is stated as one holds.
func claimStanding(c *result.Claim) (m mark, words string) {
	words = strings.ReplaceAll(c.Verdict, "-", " ")
	switch {
	case c.Estimate == nil:
		return bad, "not tested"
	case c.Says != c.Verdict:
		return bad, words + ", where the paper says " + strings.ReplaceAll(c.Says, "-", " ")
	case slices.ContainsFunc(c.Budgets, func(b result.Budget) bool { return b.Outcome == result.Unequal }):
		return bad, words + " on unequal budgets"
	case c.Verdict != "supported":
		words += " as stated"
	}
	if c.Order == result.PostHoc {
		return caveat, words + " (post hoc)"
	}
	return good, words
}

func claimMark(c *result.Claim) mark { m, _ := claimStanding(c); return m }

func claimWords(c *result.Claim) string { _, words := claimStanding(c); return words }

// claimsRow has the worst claims first and, among equals, the primary ones.
func claimsRow(r *result.Result, few int) row {
	x, parts := row{label: "Claims"}, []string{}
	rank := func(c *result.Claim) int { return slices.Index([]bool{c.Primary, true}, true) - 2*int(claimMark(c)) }
	for _, c := range slices.SortedStableFunc(slices.Values(r.Claims), func(a, b *result.Claim) int { return rank(a) - rank(b) }) {
		x.mark, parts = max(x.mark, claimMark(c)), append(parts, c.Name+" "+claimWords(c))
	}
	doubts := []string{"exclusion-one-sided", "seeds-picked", "claim-unbalanced", "pair-unmatched", "plan-dropped"}
	if x.text = text.Some(parts, few); hasError(r, "budget-unknown") {
		x.mark = bad
	} else if len(parts) > 0 && slices.ContainsFunc(r.Findings, func(f finding.Finding) bool { return f.Report == "" && slices.Contains(doubts, f.Code) }) {
		x.mark, x.text = max(x.mark, caveat), x.text+dot+"see the warnings"
	}
	return x
}
