package lock

import (
	"slices"
	"strings"

	"github.com/artifact/artifact/internal/manifest"
)

// vendored are the packages that setuptools carries inside itself. Importing it
// puts their folder at the end of Python's search path.
const vendored = `autocommand backports-tarfile importlib-metadata importlib-resources inflect jaraco-collections jaraco-context
jaraco-functools jaraco-text more-itertools packaging platformdirs tomli typeguard typing-extensions wheel zipp`

// Installed reads the name==version lines that a running program wrote for all
// on its search path, as W&B does. Of two with one name, Python imports the first.
func Installed(path string, read func(path string) ([]byte, error)) (*Lock, error) {
	content, err := load(path, read)
	if err != nil {
		return nil, err
	}
	var all []entry
	for n, line := range logicalLines(content) {
		// A name that starts with a mark is what an interrupted pip left behind.
		if name, version, _ := strings.Cut(line, "=="); version != "" && pipNamed().MatchString(name) {
			all = append(all, entry{name: Normalize(name), version: scrub(strings.TrimLeft(version, "=")), at: Hold{Path: path, Line: n}})
		}
	}
	l := &Lock{Path: path, Format: "pip", Fix: pipFix, Files: []string{path}}
	seen := map[string]bool{}
	for _, e := range withoutVendored(all) {
		if !seen[e.name] {
			seen[e.name], l.entries = true, append(l.entries, e)
		}
	}
	l.Environment = manifest.Environment{Packages: packages(l.entries)}
	l.Grade, l.Holds = l.grade()
	return l, nil
}

func withoutVendored(entries []entry) []entry {
	left, end := strings.Fields(vendored), len(entries)
	for ; end > 0; end-- {
		i := slices.Index(left, entries[end-1].name)
		if i < 0 {
			break
		}
		left = slices.Delete(left, i, i+1)
	}
	if slices.Contains(left, "autocommand") || slices.Contains(left, "jaraco-text") {
		return entries
	}
	return entries[:end]
}
