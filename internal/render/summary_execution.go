package render

import (
	"fmt"
	"strings"

	"github.com/artifact/artifact/internal/compare"
	"github.com/artifact/artifact/internal/result"
	"github.com/artifact/artifact/internal/rlevel"
	"github.com/artifact/artifact/internal/text"
)

func outcomeMark(outcome string) mark {
	switch outcome {
	case result.Passed:
		return good
	case result.Broke:
		return bad
	}
	return unknown
}

// outcomesRow counts names by their outcome, the worst first.
func outcomesRow(label string, by map[mark][]string, passed, failed string, few int) row {
	x, parts := row{label: label}, []string{}
	words := map[mark]string{bad: failed, unknown: "could not run", good: passed}
	for _, m := range []mark{bad, unknown, good} {
		if by[m] != nil {
			x.mark, parts = max(x.mark, m), append(parts, fmt.Sprintf("%d %s (%s)", len(by[m]), words[m], text.Some(by[m], few)))
		}
	}
	x.text = strings.Join(parts, dot)
	return x
}

func smokeRow(r *result.Result, few int) row {
	if len(r.Smoke) == 0 && blockedBy(r, "smoke-missing") {
		return row{skipped, "Smoke", "no command"}
	} else if len(r.Smoke) == 0 && blockedBy(r, "smoke-not-run") {
		return row{skipped, "Smoke", "not run" + hint(r, "--smoke")}
	}
	by := map[mark][]string{}
	for _, s := range r.Smoke {
		by[outcomeMark(s.Outcome)] = append(by[outcomeMark(s.Outcome)], s.Name)
	}
	return outcomesRow("Smoke", by, "passed", "failed", few)
}

func probeRow(r *result.Result, few int) row {
	by := map[mark][]string{}
	for _, p := range r.Probe {
		by[outcomeMark(p.Outcome)] = append(by[outcomeMark(p.Outcome)], p.Report)
	}
	return outcomesRow("Probe", by, "changed with the logs", "did not change with the logs", few)
}

func rerunRow(r *result.Result, few int) row {
	again := r.Rerun
	if again == nil && blockedBy(r, "not-rerun") && rlevel.R2.Below(r.Level.Supported) {
		return row{skipped, "Reruns", "none" + hint(r, "--rerun N")}
	} else if again == nil {
		return row{}
	}
	x := row{good, "Reruns", fmt.Sprintf("%d of %s repeated, %d within tolerance", again.Repeated, text.Count(again.Of, "run"), again.Agreed)}
	allowed := map[string]compare.Tolerance{}
	for _, run := range again.Runs {
		x.mark = max(x.mark, outcomeMark(run.Outcome))
		for _, m := range run.Metrics {
			allowed[m.Name] = m.Tolerance
		}
	}
	if each := tolerances(allowed); each != nil {
		x.text += " (" + text.Some(each, few) + ")"
	}
	if again.Pick != "" {
		x.text += dot + "--pick " + again.Pick
	}
	if len(again.Environment) > 0 {
		x.mark, x.text = max(x.mark, caveat), x.text+dot+"the environment differed: "+text.Some(again.Environment, few)
	}
	if again.Repeated == 0 {
		x.mark = max(x.mark, unknown)
	}
	return x
}

func sandboxRow(r *result.Result) row {
	if r.Sandbox != nil && len(r.Sandbox) == 0 {
		return row{caveat, "Sandbox", "none: the commands ran unconfined"}
	}
	return row{good, "Sandbox", strings.Join(r.Sandbox, ", ")}
}
