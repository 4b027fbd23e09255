package lock

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/artifact/artifact/internal/manifest"
)

// A table is a TOML table or a JSON object. What is absent, or of another
// type than asked for, reads as empty.
type table map[string]any

func (t table) text(key string) string {
	s, _ := t[key].(string)
	return s
}

func (t table) table(key string) table {
	m, _ := t[key].(map[string]any)
	return m
}

func (t table) list(key string) []any {
	items, _ := t[key].([]any)
	return items
}

// tables returns what key holds, whether one table or a list of them.
func (t table) tables(key string) []table {
	var out []table
	for _, item := range append(t.list(key), t[key]) {
		if m, ok := item.(map[string]any); ok {
			out = append(out, m)
		}
	}
	return out
}

func (t table) keys() []string { return slices.Sorted(maps.Keys(t)) }

// allHashed reports whether there are files, and each has a digest.
func allHashed(files []table) bool {
	return len(files) > 0 && !slices.ContainsFunc(files, func(f table) bool {
		return f.text("hash") == "" && len(f.table("hashes")) == 0
	})
}

func (l *Lock) toml(content string, read reader) error {
	var doc table
	if err := toml.Unmarshal([]byte(content), &doc); err != nil {
		line := 0
		if at, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ = at.Position()
		}
		return invalid(l.Path, line, "is not valid TOML: %s", strings.TrimPrefix(err.Error(), "toml: "))
	}
	switch {
	case doc["lock-version"] != nil:
		l.pylock(doc)
	case slices.ContainsFunc(doc.tables("package"), func(p table) bool { return p["checksum"] != nil }):
		return l.unknownFormat("TOML") // Cargo's lock, whose names are not Python's
	case doc["package"] != nil && doc["metadata"] == nil && doc["version"] != nil:
		l.uv(doc, read)
	case doc.list("package") != nil:
		l.poetry(doc, read)
	case doc["manifest_format"] != nil:
		l.julia(doc.table("deps"), doc.text("julia_version"))
	case slices.ContainsFunc(doc.keys(), func(name string) bool {
		return slices.ContainsFunc(doc.tables(name), func(p table) bool { return p["uuid"] != nil })
	}):
		l.julia(doc, "")
	default:
		return l.unknownFormat("TOML")
	}
	return nil
}

func (l *Lock) uv(doc table, read reader) {
	l.Format, l.Fix = "uv", "uv lock"
	l.setRuntime("python", strings.ReplaceAll(doc.text("requires-python"), " ", ""))
	roots := unconditional(doc.table("manifest").tables("requirements")) // a script's lock has no project
	needs := map[string][]string{}
	for _, p := range doc.tables("package") {
		e := l.resolved(p.text("name"), p.text("version"), allHashed(append(p.tables("wheels"), p.tables("sdist")...)))
		needs[e.name] = append(needs[e.name], unconditional(p.tables("dependencies"))...)
		source := p.table("source")
		if source["git"] != nil {
			e.atCommit(source.text("git"))
			l.clonedFrom(&e, source.text("git"))
		}
		if l.from(&e, cmp.Or(source.text("editable"), source.text("virtual"), source.text("directory"), source.text("path"))) {
			l.entries = append(l.entries, e)
		} else {
			roots = append(roots, e.name)
		}
	}
	markOptional(l.entries, roots, needs)
	if len(l.entries) == 0 && len(roots) > 0 {
		l.standardLibrary(read)
	}
}

func unconditional(dependencies []table) (names []string) {
	for _, d := range dependencies {
		if d["marker"] == nil {
			names = append(names, Normalize(d.text("name")))
		}
	}
	return names
}

var leadingName = pattern(`^[\w.-]*`)

// dependencies says of each package that p needs whether it always does. Poetry
// writes a table, and PDM a list of requirements.
func dependencies(p table) map[string]bool {
	always := map[string]bool{}
	for name := range p.table("dependencies") {
		// A list gives one constraint for each Python or platform, and need not cover them all.
		_, plain := p.table("dependencies")[name].(string)
		if d := p.table("dependencies").table(name); d != nil {
			plain = d["markers"] == nil && d["python"] == nil && d["platform"] == nil && d["optional"] != true
		}
		always[Normalize(name)] = always[Normalize(name)] || plain
	}
	for _, item := range p.list("dependencies") {
		line, _ := item.(string)
		name := Normalize(leadingName().FindString(line))
		always[name] = always[name] || !strings.Contains(line, ";")
	}
	delete(always, Normalize(p.text("name"))) // PDM's entry for an extra needs the package itself
	return always
}

// poetry also reads PDM's lock, which has the same shape.
func (l *Lock) poetry(doc table, read reader) {
	l.Format, l.Fix = "poetry", "poetry lock"
	metadata := doc.table("metadata")
	if metadata["lock_version"] != nil {
		l.Format, l.Fix = "pdm", "pdm lock"
	}
	needs, needed := map[string][]string{}, map[string]bool{}
	var roots []string
	for _, p := range doc.tables("package") {
		name := p.text("name")
		hashed := allHashed(append(p.tables("files"), metadata.table("files").tables(name)...))
		e := l.resolved(name, p.text("version"), hashed || len(metadata.table("hashes").list(name)) > 0)
		e.optional = conditional(p)
		if l.Format == "poetry" && p["groups"] != nil { // since Poetry 2, each package says when it is installed
			roots = append(roots, e.name)
		}
		for dependency, always := range dependencies(p) {
			if needed[dependency] = true; always && !e.optional {
				needs[e.name] = append(needs[e.name], dependency)
			}
		}
		if l.fromSource(&e, p) {
			l.entries = append(l.entries, e)
		}
	}
	for _, e := range l.entries {
		if !needed[e.name] {
			roots = append(roots, e.name)
		}
	}
	markOptional(l.entries, roots, needs)
	if len(doc.list("package")) == 0 {
		l.standardLibrary(read)
	}
}

// conditional reports whether Poetry or PDM installs p only for some groups, extras or platforms.
func conditional(p table) bool {
	// Where the groups differ, Poetry's markers are a table of those groups that have any.
	marked := p["marker"] != nil || p.text("markers") != "" || p.table("markers")["main"] != nil
	return marked || p["optional"] == true || p["category"] == "dev" ||
		p["groups"] != nil && !slices.ContainsFunc(p.list("groups"), func(g any) bool { return g == "main" || g == "default" })
}

// fromSource is [Lock.from] for a package of Poetry's or PDM's.
func (l *Lock) fromSource(e *entry, p table) bool {
	source := p.table("source")
	switch kind, url := source.text("type"), source.text("url"); {
	case kind == "git" || p["git"] != nil:
		e.atCommit(cmp.Or(source.text("resolved_reference"), source.text("reference"), p.text("revision")))
		l.clonedFrom(e, cmp.Or(url, p.text("git")))
	case kind == "url" || p["url"] != nil:
		e.downloadedFrom(cmp.Or(url, p.text("url")))
	case kind == "directory" || kind == "file":
		return l.from(e, url)
	}
	return l.from(e, p.text("path"))
}

func (l *Lock) pylock(doc table) {
	l.Format, l.Fix = "pylock", "python3 -m pip lock -r requirements.txt"
	l.setRuntime("python", strings.ReplaceAll(doc.text("requires-python"), " ", ""))
	for _, p := range doc.tables("packages") {
		files := slices.Concat(p.tables("wheels"), p.tables("sdist"), p.tables("archive"))
		e := l.resolved(p.text("name"), p.text("version"), allHashed(files))
		e.optional = p["marker"] != nil
		archive := p.table("archive")
		if p["vcs"] != nil {
			e.atCommit(p.table("vcs").text("commit-id"))
			l.clonedFrom(&e, cmp.Or(p.table("vcs").text("url"), p.table("vcs").text("path")))
		} else if !e.exact() && archive.text("url") != "" && e.hashed {
			e.version, e.at.Why = Source(archive.text("url"), ""), ""
		}
		if l.from(&e, cmp.Or(p.table("directory").text("path"), archive.text("path"), archive.text("url"))) {
			l.entries = append(l.entries, e)
		}
	}
}

func (l *Lock) julia(deps table, version string) {
	l.Format, l.Fix = "julia", `julia --project -e "using Pkg; Pkg.resolve()"`
	l.setRuntime("julia", version)
	for _, name := range deps.keys() {
		for _, p := range deps.tables(name) {
			if p["git-tree-sha1"] == nil && p["path"] == nil {
				continue // the standard library, which comes with Julia
			}
			e := l.resolved(name, cmp.Or(p.text("version"), p.text("git-tree-sha1")), p["git-tree-sha1"] != nil)
			l.clonedFrom(&e, p.text("repo-url"))
			if e.name = JuliaPrefix + name; l.from(&e, p.text("path")) {
				l.entries = append(l.entries, e)
			}
		}
	}
	if len(l.entries) == 0 && version != "" {
		l.Grade = manifest.Pinned
	}
}
