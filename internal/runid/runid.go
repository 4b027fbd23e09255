// Package runid computes RunIDs, as specified in docs/format.md.
//
// A RunID is the digest of six lines, one for each input. Each line holds the
// digest of that input's canonical text, or the word none or unknown. The
// functions named after the inputs, such as [Environment], return those texts.
package runid

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/artifact/artifact/internal/config"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/source"
	"github.com/artifact/artifact/internal/tree"
)

// Of returns the RunID of six inputs. Their bases play no part.
func Of(in *manifest.Inputs) digest.Digest {
	text := []byte("artifact-run-v1\n")
	for name, input := range in.All() {
		text = fmt.Appendf(text, "%s %s\n", name, input.Digest)
	}
	return tree.Sum(text)
}

// Commit is the text of a state of a git repository.
func Commit(s source.State) []byte {
	text := []byte("commit " + s.Commit + "\n")
	switch s.Dirty {
	case source.Clean:
		return append(text, "clean\n"...)
	case source.Dirty:
		return slices.Concat(text, []byte("dirty\n"), s.Changes.Bytes())
	}
	return append(text, "dirty unknown\n"...)
}

// Tree is the commit text of source that is not in git.
func Tree(files tree.Listing) []byte { return append([]byte("tree\n"), files.Bytes()...) }

// Data is the text of the data sets that a run used, by name.
func Data(sets map[string]digest.Digest) []byte {
	listing := make(tree.Listing, 0, len(sets))
	for name, d := range sets {
		listing = append(listing, tree.Entry{Path: name, Digest: d})
	}
	listing.Sort()
	return listing.Bytes()
}

// Environment is the text of an environment.
func Environment(e manifest.Environment) []byte {
	// Strings, integers and maps of them always survive both steps.
	plain, _ := json.Marshal(e)
	value, _ := config.ParseJSON(plain)
	return config.Canonical(value)
}

// Seed is the text of a run's seeds, each already spelt by [config.SeedText].
func Seed(seeds []string) []byte { return lines(seeds) }

// Parent is the text of a run's parents.
func Parent(parents []digest.Digest) []byte {
	hex := make([]string, len(parents))
	for i, d := range parents {
		hex[i] = d.Encoded()
	}
	slices.Sort(hex)
	return lines(slices.Compact(hex))
}

// Hub returns the digest of a hub model, which it has only with a revision
// that cannot move.
func Hub(uri string) (digest.Digest, bool) {
	_, revision, _ := strings.Cut(uri, "@")
	if slices.Contains([]string{"", "main", "master", "latest", "HEAD"}, revision) {
		return "", false
	}
	return tree.Sum([]byte(uri)), true
}

// Attempt derives the attempt id of a run that was found at a path.
func Attempt(path string) string { return tree.Sum([]byte(path)).Encoded()[:16] }

func lines(items []string) []byte { return []byte(strings.Join(items, "\n") + "\n") }
