package lock

import (
	"cmp"
	"strings"
)

// resolved starts the entry for a package in a lock that a resolver wrote.
func (l *Lock) resolved(name, version string, hashed bool) entry {
	e := entry{name: cmp.Or(Normalize(name), "unnamed"), version: version, hashed: hashed}
	e.at = Hold{Path: l.Path, Text: strings.TrimSpace(name + " " + version)}
	if version == "" {
		e.version, e.at.Why = anyVersion, rangeWhy(anyVersion)
	}
	return e
}

// from notes where a resolved package comes from, if the lock says. It reports
// false for a path inside the project, whose code is packed.
func (l *Lock) from(e *entry, location string) bool {
	switch {
	case location == "":
	case !isLocal(location):
		if strings.HasPrefix(location, "git+") {
			e.atCommit(location)
		}
	case inProject(l.Path, location):
		return false
	default:
		e.version, e.at.Why = localPath, notAPin
	}
	return true
}

// clonedFrom notes a package's repository. A commit is no pin if only the author can fetch it.
func (l *Lock) clonedFrom(e *entry, repository string) {
	if place, _, _ := strings.Cut(repository, "?"); onDisk(place) && !inProject(l.Path, place) {
		e.version, e.at.Why = localPath, notAPin
	}
}

// downloadedFrom notes a URL that a package was installed from directly. With no
// digest it must fix the content by itself, whatever version was found there once.
func (e *entry) downloadedFrom(location string) {
	if direct := (entry{hashed: e.hashed}); !isLocal(location) {
		direct.fromLocation(location)
		e.at.Why = cmp.Or(e.at.Why, direct.at.Why)
	}
}

// atCommit notes the revision of a package that comes from version control.
func (e *entry) atCommit(revision string) {
	m := commitID().FindStringSubmatch(revision)
	if m == nil {
		e.at.Why = noCommit
		return
	}
	e.version = strings.TrimSpace(strings.TrimSuffix(e.version, anyVersion) + " " + Source("", m[1]))
	e.hashed, e.at.Why = true, ""
}

// locate gives each hold of a structured lock the first line that names its package.
func (l *Lock) locate(content string) {
	var lines map[string]int
	for i := range l.entries {
		if e := &l.entries[i]; !e.exact() && e.at.Line == 0 {
			if lines == nil {
				lines = namingLines(content)
			}
			name, _, _ := strings.Cut(e.at.Text, " ")
			e.at.Line = lines[name]
		}
	}
}

var namingLine = pattern(`^(?:name = "(.+)"|[- ] name: (.+)|\s*"(.+)": \{|\[\[(?:deps\.)?(.+)\]\])$`)

func namingLines(content string) map[string]int {
	lines := map[string]int{}
	for i, line := range strings.Split(content, "\n") {
		if m := namingLine().FindStringSubmatch(line); m != nil {
			name := cmp.Or(m[1:]...)
			lines[name] = cmp.Or(lines[name], i+1)
		}
	}
	return lines
}

// markOptional marks the entries that no chain of unconditional needs reaches
// from the roots.
func markOptional(entries []entry, roots []string, needs map[string][]string) {
	reached := map[string]bool{}
	for len(roots) > 0 {
		name := roots[0]
		if roots = roots[1:]; !reached[name] {
			reached[name] = true
			roots = append(roots, needs[name]...)
		}
	}
	for i := range entries {
		entries[i].optional = entries[i].optional || !reached[entries[i].name]
	}
}
