package verify

import (
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/artifact/artifact/internal/config"
	"github.com/artifact/artifact/internal/project"
)

// maxUnfilled is how many of a command's unfilled braces are held against the keys.
const maxUnfilled = 8

// commandMisspelt finds a {key} in a command that is nearly a key of its runs. Any other is the shell's own, as in awk '{print}'.
func commandMisspelt(p *Pass) {
	seen := map[string]bool{"": true}
	for _, r := range p.Counted {
		command := r.Reading.Command
		if seen[command] {
			continue
		}
		seen[command] = true
		var unfilled []string
		project.Expand(command, func(key string) (any, bool) {
			if _, ok := r.Value(key); !ok && key != "dir" && len(unfilled) < maxUnfilled {
				unfilled = append(unfilled, key)
			}
			return nil, false
		})
		for _, key := range unfilled {
			keys := slices.Concat([]string{"dir"}, slices.Sorted(maps.Keys(config.Flatten(r.Config))), slices.Sorted(maps.Keys(r.Labels)))
			if i := slices.IndexFunc(keys, func(other string) bool { return misspells(key, other) }); i >= 0 {
				p.Fault(r.Path, "has no value for {%s} in its command; did you mean %q?", key, keys[i])
			}
		}
	}
}

// misspells reports whether a word is a slip or two away from a key.
func misspells(word, key string) bool {
	const longest = 200
	return max(len(word), len(key)) <= longest && levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(key)) <= min(len(key)/3, 2)
}
