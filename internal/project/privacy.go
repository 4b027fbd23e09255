package project

import (
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Privacy holds the keys that keep secrets and identities out of an artifact.
type Privacy struct {
	// Files whose secrets are masked in the packed copy.
	Redact []Path `json:"redact,omitempty"`
	// Findings to waive, as PATH:LINE or PATH, each with the reason why it is no secret.
	Allow Waivers `json:"allow,omitempty"`
	// More words for `pack --anonymous` to replace.
	Anonymize []string `json:"anonymize,omitempty"`
}

// Waivers maps PATH:LINE, or a PATH with one finding, to a reason. It may also be written as a list.
type Waivers map[string]string

// Place splits a key of [Waivers]. The line is 0 where the key gives none.
func (Waivers) Place(key string) (path string, line int) {
	path = strings.TrimPrefix(strings.ReplaceAll(strings.TrimSpace(key), `\`, "/"), "./")
	if file, line, ok := strings.CutLast(path, ":"); ok {
		if n, err := strconv.Atoi(strings.TrimSpace(line)); err == nil && n > 0 {
			return strings.TrimSpace(file), n
		}
	}
	return path, 0
}

// reshape turns a list of PLACE, {PLACE: REASON} or {path, line, reason} into one mapping.
func (Waivers) reshape(n *yaml.Node) *yaml.Node {
	items := n.Content
	if n.Kind != yaml.SequenceNode {
		items = []*yaml.Node{n}
	}
	long := &yaml.Node{Kind: yaml.MappingNode, Line: n.Line}
	add := func(at *yaml.Node, place, reason string) {
		entry := under(place, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: reason, Line: at.Line})
		long.Content = append(long.Content, entry.Content...)
	}
	for _, item := range items {
		switch item = unalias(item); {
		case item.Kind == yaml.ScalarNode:
			add(item, item.Value, strings.TrimLeft(item.LineComment, "# "))
		case item.Kind != yaml.MappingNode:
			return n
		case hasKey(item, "path", "file") && hasKey(item, "line", "reason"):
			field := map[string]string{}
			for _, p := range pairs(item) {
				field[p.key.Value] = p.value.Value
			}
			add(item, strings.TrimSuffix(field["path"]+field["file"]+":"+field["line"], ":"), field["reason"])
		default:
			long.Content = append(long.Content, item.Content...)
		}
	}
	return long
}
