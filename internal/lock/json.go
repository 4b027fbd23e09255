package lock

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"
)

func (l *Lock) json(content string) error {
	var doc table
	if err := json.Unmarshal([]byte(content), &doc); err != nil {
		line := 0
		if at, ok := errors.AsType[*json.SyntaxError](err); ok {
			line = 1 + strings.Count(content[:at.Offset], "\n")
		}
		return invalid(l.Path, line, "is not valid JSON: %v", err)
	}
	switch {
	case doc["_meta"] != nil:
		l.pipenv(doc)
	case doc["R"] != nil:
		l.renv(doc)
	default:
		return l.unknownFormat("JSON")
	}
	return nil
}

// onlyPython matches markers that ask about nothing but Python's version. Pipenv gives
// them to nearly every package, and they hold, since it resolves for one Python.
var onlyPython = pattern(`^(?:[\s()]|and|or|python_(?:full_)?version\s*(?:[<>=!~]+|not in|in)\s*(?:'[^']*'|"[^"]*"))*$`)

func (l *Lock) pipenv(doc table) {
	l.Format, l.Fix = "pipenv", "pipenv lock"
	requires := doc.table("_meta").table("requires")
	l.setRuntime("python", cmp.Or(requires.text("python_full_version"), requires.text("python_version")))
	for _, category := range doc.keys() {
		if category == "_meta" {
			continue
		}
		for _, name := range doc.table(category).keys() {
			p := doc.table(category).table(name)
			e := l.resolved(name, p.text("version"), len(p.list("hashes")) > 0)
			e.optional = category != "default" || !onlyPython().MatchString(p.text("markers"))
			e.fromSpecifier(p.text("version"))
			if p["ref"] != nil || p["git"] != nil {
				e.atCommit(p.text("ref"))
				l.clonedFrom(&e, p.text("git"))
			} else if file := p.text("file"); file != "" && !e.exact() {
				e.at.Why = ""
				e.fromLocation(file)
			} else {
				e.downloadedFrom(file)
			}
			if l.from(&e, cmp.Or(p.text("path"), p.text("file"))) {
				l.entries = append(l.entries, e)
			}
		}
	}
}

// renv's Hash covers a package's DESCRIPTION and not its code, so it pins no
// more than the version does.
func (l *Lock) renv(doc table) {
	l.Format, l.Fix = "renv", `Rscript -e "renv::snapshot()"`
	l.setRuntime("r", doc.table("R").text("Version"))
	for _, name := range doc.table("Packages").keys() {
		p := doc.table("Packages").table(name)
		e := l.resolved(name, p.text("Version"), false)
		e.name = RPrefix + name
		source := strings.ToLower(p.text("Source"))
		if strings.ContainsAny(source, `/\`) { // a path stands for a local package
			source, p = "local", table{"Path": p.text("Source")}
		}
		switch source {
		case "github", "gitlab", "bitbucket", "git", "git2r", "xgit":
			if !commitID().MatchString(p.text("RemoteSha")) {
				e.at.Why = noCommit
			}
		case "local":
			if location := cmp.Or(p.text("RemoteUrl"), p.text("Path")); location == "" || !inProject(l.Path, location) {
				e.at.Why = notAPin
			}
		case "unknown":
			e.at.Why = "renv does not know where it came from, so it cannot be installed again"
		}
		l.entries = append(l.entries, e)
	}
}
