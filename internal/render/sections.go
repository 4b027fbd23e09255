package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/result"
	"github.com/artifact/artifact/internal/rlevel"
	"github.com/artifact/artifact/internal/verify"
)

// A section is findings under one heading, or a sentence in their place.
type section struct {
	title    string
	found    []finding.Finding
	sentence string
}

func isError(f finding.Finding) bool     { return f.Severity == finding.Error }
func isUnchecked(f finding.Finding) bool { return f.Unchecked && !isError(f) }

// isStep reports whether a finding is listed under the level that it blocks, rather than as a fault.
func isStep(f finding.Finding) bool {
	return f.Severity == finding.Gap && !f.Unchecked && f.Blocks.Valid()
}

// isFlag reports whether a finding says only that this check was not asked to do something.
func isFlag(f finding.Finding) bool { return isStep(f) && verify.CheckOf(f).Confirms }

func only(found []finding.Finding, keep func(finding.Finding) bool) []finding.Finding {
	return slices.DeleteFunc(slices.Clone(found), func(f finding.Finding) bool { return !keep(f) })
}

func findingMark(f finding.Finding) mark {
	switch {
	case isError(f):
		return bad
	case f.Unchecked:
		return unknown
	case isStep(f):
		return skipped
	}
	return caveat
}

// where is a finding's PATH or PATH:LINE.
func where(f finding.Finding) string {
	if f.Line > 0 && f.Path != "" {
		return fmt.Sprintf("%s:%d", f.Path, f.Line)
	}
	return f.Path
}

// statement is "PATH: message", as scripts expect it.
func statement(f finding.Finding) string {
	if f.Path == "" {
		return f.Message
	}
	return where(f) + ": " + f.Message
}

// faults sorts what is not a step towards a level, the gravest first.
func faults(found []finding.Finding) []section {
	return slices.DeleteFunc([]section{
		{title: "Errors", found: only(found, isError)},
		{title: "Could not be checked here", found: only(found, isUnchecked)},
		{title: "Warnings", found: only(found, func(f finding.Finding) bool { return findingMark(f) == caveat })},
	}, func(s section) bool { return len(s.found) == 0 })
}

// steps says what blocks the levels above the one reached. The last section is the next step.
// With all, it covers every level that has a gap among the findings.
func steps(r *result.Result, all bool) (sections []section) {
	next := r.Reached().Next()
	if next == "" {
		return nil
	}
	all = all || hasError(r, "level-overclaimed", "level-below-required", "level-lowered")
	lacking := func(f finding.Finding) bool { return isStep(f) && !isFlag(f) }
	for _, level := range slices.Backward(rlevel.Ladder) {
		found := only(r.Findings, func(f finding.Finding) bool { return all && lacking(f) && f.Blocks == level })
		if level == r.Level.Supported.Next() {
			found = only(r.Blocking(level), lacking)
		}
		if next.Below(level) && len(found) > 0 {
			sections = append(sections, section{title: "What blocks " + string(level), found: found})
		}
	}
	last := section{title: "To reach " + string(next), found: only(r.Blocking(next), lacking)}
	if !r.Level.Supported.Below(next) {
		last.found = only(r.Blocking(next), isStep)
	}
	if !r.Files.Intact || !r.OK && slices.ContainsFunc(r.Blocking(next), isError) {
		last.sentence = "Mend the errors above."
	} else if len(last.found) == 0 {
		last.sentence = "See the findings above."
	}
	return append(sections, last)
}

// byCode groups findings, in the order in which their codes first appear.
func byCode(found []finding.Finding) (groups [][]finding.Finding) {
	at := map[string]int{}
	for _, f := range found {
		i, ok := at[f.Code]
		if !ok {
			i, at[f.Code], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], f)
	}
	return groups
}

// maxAlike is the most findings of one code that are listed one by one.
const maxAlike = 4

// fold makes one finding of many with the same code, which stands for all their paths.
func fold(group []finding.Finding) []finding.Finding {
	if len(group) <= maxAlike {
		return group
	}
	one := group[0]
	one.Paths = nil
	for _, f := range group {
		one.Paths = append(one.Paths, f.AllPaths()...)
	}
	return []finding.Finding{one}
}

// headline is the first line of a finding, with a count of the others that it stands for.
func headline(f finding.Finding) (line string, rest []string) {
	lines := strings.Split(strings.TrimRight(f.Message, "\r\n"), "\n")
	f.Message = lines[0]
	if line = statement(f); len(f.Paths) > 1 {
		line += fmt.Sprintf(" (and %d more like it)", len(f.Paths)-1)
	}
	return line, lines[1:]
}

// oneLine is a finding's headline, and the rest of its message.
func oneLine(f finding.Finding) string {
	line, rest := headline(f)
	return strings.Join(append([]string{line}, rest...), " ")
}

// minor reports whether a section holds warnings.
func (s section) minor() bool { return len(s.found) > 0 && findingMark(s.found[0]) == caveat }
