package render

import (
	"cmp"
	"net/url"
	"path"
	"path/filepath"
	"strings"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/result"
	"github.com/artifact/artifact/internal/text"
	"github.com/artifact/artifact/internal/verify"
)

type object = map[string]any

const (
	// maxResults is the most that GitHub takes; it refuses a file with more. The gravest come first.
	maxResults = 25_000
	// maxRelated is how many further paths of one finding get a location.
	maxRelated = 100
)

func sarifLog(r *result.Result, folder string) object {
	rules, results := []object{}, []object{}
	for i, group := range byCode(r.Findings[:min(len(r.Findings), maxResults)]) {
		check := verify.CheckOf(group[0])
		summary := sarifText(cmp.Or(check.Summary, check.Code))
		rules = append(rules, object{
			"id": check.Code, "shortDescription": summary, "fullDescription": summary,
			"help":                 sarifText(cmp.Or(check.Remedy, check.Code)),
			"defaultConfiguration": object{"level": sarifLevel(finding.Finding{Severity: check.Severity})},
		})
		for _, f := range group {
			results = append(results, sarifResult(f, i, folder))
		}
	}
	return object{
		"$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
		"version": "2.1.0",
		"runs": []object{{
			"tool":        object{"driver": object{"name": "artifact", "rules": rules}},
			"invocations": []object{{"executionSuccessful": r.Exit != result.ExitUnchecked, "exitCode": r.Exit}},
			"results":     results,
			"properties":  object{"id": r.ID, "ok": r.OK, "level": r.Level},
		}},
	}
}

func sarifLevel(f finding.Finding) string {
	switch {
	case isError(f):
		return "error"
	case f.Severity == finding.Gap && !f.Unchecked:
		return "note"
	}
	return "warning"
}

// sarifText keeps braces from being read as placeholders, and brackets as links.
func sarifText(s string) object {
	return object{"text": strings.NewReplacer("{", "{{", "}", "}}", "](", "] (").Replace(text.Printable(s))}
}

func sarifResult(f finding.Finding, rule int, folder string) object {
	out := object{
		"ruleId": f.Code, "ruleIndex": rule, "level": sarifLevel(f),
		"message":    sarifText(oneLine(f) + ". " + f.Remedy),
		"locations":  []object{{"physicalLocation": sarifPlace(folder, f.Path, f.Line)}},
		"properties": object{"severity": f.Severity, "blocks": f.Blocks, "unchecked": f.Unchecked},
	}
	var related []object
	for _, name := range f.Paths {
		if name != f.Path && len(related) < maxRelated {
			related = append(related, object{"id": len(related) + 1, "physicalLocation": sarifPlace(folder, name, f.Line)})
		}
	}
	if related != nil {
		out["relatedLocations"] = related
	}
	return out
}

// sarifPlace puts what has no place in the project at the project file, since viewers drop a result without one.
func sarifPlace(folder, name string, line int) object {
	if file, part, _ := strings.Cut(name, "#"); strings.Contains(part, "=") {
		name = file // one run among many in a file
	}
	if !filepath.IsLocal(name) {
		name, line = project.FileName, 0
	}
	uri := strings.ReplaceAll((&url.URL{Path: path.Join(folder, name)}).EscapedPath(), ":", "%3A")
	return object{"artifactLocation": object{"uri": uri, "uriBaseId": "%SRCROOT%"}, "region": object{"startLine": max(line, 1)}}
}
