package metrics

import (
	"path"
	"slices"
	"strings"
)

// sameCurve tells two event files of one run from those for other data, such as
// Keras writes to train/ and validation/ under the same tags.
func sameCurve(a, b string) bool {
	return formatByName(a) == eventFormat && formatByName(b) == eventFormat && slices.Equal(splitsIn(a), splitsIn(b))
}

func splitsIn(file string) []string {
	words := strings.FieldsFunc(strings.ToLower(path.Dir(file)), func(r rune) bool { return r < 'a' || r > 'z' })
	return slices.DeleteFunc(words, func(word string) bool {
		return !slices.Contains([]string{"train", "training", "val", "valid", "validation", "dev", "eval", "test"}, word)
	})
}

// splitPrefixes returns what goes before the tags of each event file: the splits
// that its folders name, less those that all of the run's event files start with.
func splitPrefixes(sources []Source) map[string]string {
	splits := map[string][]string{}
	var shared []string
	for _, src := range sources {
		if formatByName(src.Path) != eventFormat {
			continue
		}
		own := splitsIn(src.Path)
		if splits[src.Path] = own; len(splits) == 1 {
			shared = own
		}
		for !slices.Equal(shared, own[:min(len(own), len(shared))]) {
			shared = shared[:len(shared)-1]
		}
	}
	prefixes := map[string]string{}
	for file, own := range splits {
		if len(own) > len(shared) {
			prefixes[file] = strings.Join(own[len(shared):], "/") + "/"
		}
	}
	return prefixes
}

// tagName is what a tag is called under a prefix. The step belongs to no split.
func tagName(prefix, tag string) string {
	if tag == "step" {
		return tag
	}
	return prefix + tag
}

// tagsOf is the inverse of [tagName] for those names that can come from it.
func tagsOf(names []string, prefix string) (tags []string) {
	for _, name := range names {
		if tag := strings.TrimPrefix(name, prefix); tagName(prefix, tag) == name {
			tags = append(tags, tag)
		}
	}
	return tags
}
