package survey

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/artifact/artifact/internal/glob"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/runs"
	"github.com/artifact/artifact/internal/tree"
)

// readCheckpoints lists the released checkpoints.
func (s *Survey) readCheckpoints() {
	taken := map[string]bool{}
	for i, spec := range s.Project.Checkpoints {
		found := s.matchCheckpoints(spec)
		if found == nil {
			s.note(runs.Unmatched(s.Project, spec.Glob, "checkpoints", strconv.Itoa(i), "glob"))
		}
		for _, c := range found {
			if !taken[c.Name] {
				taken[c.Name] = true
				s.Index.Checkpoints = append(s.Index.Checkpoints, c)
				s.listUnpacked(c)
			}
		}
	}
	s.Unpacked.Sort()
	s.sortIndex()
}

func (s *Survey) sortIndex() {
	slices.SortStableFunc(s.Index.Checkpoints, func(a, b *manifest.Checkpoint) int { return strings.Compare(a.Name, b.Name) })
}

func (s *Survey) matchCheckpoints(spec *project.Checkpoints) (found []*manifest.Checkpoint) {
	pattern := glob.New(spec.Glob)
	if spec.URI == "" {
		for _, m := range s.Files.Glob(pattern) {
			if c := s.packed(m.Path); c.Digest != "" {
				found = append(found, &manifest.Checkpoint{Name: m.Path, Content: c, State: manifest.Packed})
			}
		}
		return found
	}
	for _, ref := range s.Store.Facts.References {
		if ref.Kind != manifest.CheckpointReference || !pattern.Match(ref.Name, ref.Folder) {
			continue
		}
		words := map[string]string{"path": ref.Name, "name": path.Base(ref.Name), "sha256": ref.Digest.Encoded()}
		maps.Copy(words, pattern.Captures(ref.Name))
		uri := glob.Fill(spec.URI, func(key string) (string, bool) { word, ok := words[key]; return word, ok })
		found = append(found, &manifest.Checkpoint{Name: ref.Name, Content: ref.Content, State: manifest.Referenced, URI: uri})
	}
	return found
}

func (s *Survey) listUnpacked(c *manifest.Checkpoint) {
	if c.State != manifest.Referenced {
		return
	}
	if !c.Folder {
		s.Unpacked = append(s.Unpacked, tree.Entry{Path: c.Name, Digest: c.Digest, Size: c.Size})
	}
	shards, err := s.Inside(c.Content)
	if err != nil {
		s.note(runs.Fault("source-damaged", c.Name, err))
	}
	for _, e := range shards {
		s.Unpacked = append(s.Unpacked, tree.Entry{Path: path.Join(c.Name, e.Path), Digest: e.Digest})
	}
}
