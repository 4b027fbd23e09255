package survey

import (
	"cmp"
	"iter"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/opencontainers/go-digest"

	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/runs"
	"github.com/artifact/artifact/internal/tree"
)

// traceLineage adds the parents that are not released, and gives each checkpoint its maker and its parents.
func (s *Survey) traceLineage() {
	released := slices.Clone(s.Index.Checkpoints)
	s.addAncestors()
	if len(s.Index.Checkpoints) == 0 {
		return
	}
	m := newMakers(s)
	productive := map[*runs.Run]bool{}
	for _, c := range s.Index.Checkpoints {
		if maker := m.inPlace(c); maker != nil {
			credit(c, maker)
			productive[maker], m.byDigest[c.Digest] = true, cmp.Or(m.byDigest[c.Digest], maker)
		}
	}
	for _, c := range s.Index.Checkpoints {
		if maker := m.byDigest[c.Digest]; c.Run == "" && maker != nil {
			credit(c, maker)
		}
	}
	// A found run that is said to start from the only checkpoint in its folder
	// is taken to have made it, so that the slip shows as a cycle.
	for _, c := range released {
		if r := m.found(c.Name); c.Run == "" && r != nil && !productive[r] && slices.Contains(r.Parents, asParent(c)) {
			credit(c, r)
		}
	}
}

func asParent(c *manifest.Checkpoint) manifest.Parent {
	return manifest.Parent{Name: c.Name, Digest: c.Digest}
}

func credit(c *manifest.Checkpoint, maker *runs.Run) {
	c.Run = maker.Attempt
	for _, p := range maker.Parents {
		if p.Digest != "" {
			c.Parents = append(c.Parents, p.Digest)
		}
	}
	slices.Sort(c.Parents)
	c.Parents = slices.Compact(c.Parents)
}

func (s *Survey) addAncestors() {
	listed := map[digest.Digest]bool{}
	for _, c := range s.Index.Checkpoints {
		listed[c.Digest] = true
	}
	for _, r := range s.Ledger.Runs {
		for _, p := range r.Parents {
			if p.Digest != "" && !listed[p.Digest] {
				listed[p.Digest] = true
				s.Index.Checkpoints = append(s.Index.Checkpoints, s.ancestor(p))
			}
		}
	}
	s.sortIndex()
}

func (s *Survey) ancestor(p manifest.Parent) *manifest.Checkpoint {
	c := &manifest.Checkpoint{Name: p.Name, Digest: p.Digest, State: manifest.Absent}
	if IsHub(p.Name) {
		c.State, c.URI = manifest.Hub, p.Name
	} else if held, _ := Content(s.Files.Listing, p.Name); held.Digest == p.Digest {
		c.State, c.Content = manifest.Packed, s.packed(p.Name)
	}
	return c
}

// IsHub reports whether a parent's name is the URI of a hub model.
func IsHub(name string) bool { return strings.Contains(name, "://") }

// contents yields the digest of each file of a sorted listing, and of each folder above one.
func contents(files tree.Listing) iter.Seq2[string, digest.Digest] {
	return func(yield func(string, digest.Digest) bool) {
		seen := map[string]bool{".": true, "/": true}
		for _, e := range files {
			if !yield(e.Path, e.Digest) {
				return
			}
			for dir := path.Dir(e.Path); !seen[dir]; dir = path.Dir(dir) {
				if seen[dir] = true; !yield(dir, files.Rel(dir).Digest()) {
					return
				}
			}
		}
	}
}

// makers finds the run that made a checkpoint. A run never makes what it started from.
type makers struct {
	*Survey
	// written holds recorded runs by each file and folder that they wrote.
	written map[manifest.Parent]*runs.Run
	// byDigest holds all runs by RunID, and by each file and folder of theirs.
	byDigest map[digest.Digest]*runs.Run
	// byFolder holds the found runs.
	byFolder map[string]*runs.Run
	started  map[start]bool
}

type start struct {
	run  *runs.Run
	from digest.Digest
}

func newMakers(s *Survey) *makers {
	m := &makers{s, map[manifest.Parent]*runs.Run{}, map[digest.Digest]*runs.Run{}, map[string]*runs.Run{}, map[start]bool{}}
	// Counted runs come first, so that they are preferred to their repeats.
	for _, counted := range []bool{true, false} {
		for _, r := range s.Ledger.Runs {
			if r.Counted == counted {
				m.add(r)
			}
		}
	}
	delete(m.byDigest, tree.Sum(nil))
	return m
}

func (m *makers) add(r *runs.Run) {
	for _, p := range r.Parents {
		m.started[start{r, p.Digest}] = true
	}
	files := r.Files
	if r.Record != nil {
		files = r.Record.Outputs().Listing()
	} else {
		m.byFolder[r.Path] = cmp.Or(m.byFolder[r.Path], r)
	}
	m.byDigest[r.ID] = cmp.Or(m.byDigest[r.ID], r)
	for name, d := range contents(files) {
		if m.started[start{r, d}] {
			continue
		}
		m.byDigest[d] = cmp.Or(m.byDigest[d], r)
		if place := (manifest.Parent{Name: name, Digest: d}); r.Record != nil {
			m.written[place] = cmp.Or(m.written[place], r)
		}
	}
}

// found returns the found run whose folder holds a path, or nil.
func (m *makers) found(name string) *runs.Run {
	for ; name != "." && name != "/"; name = path.Dir(name) {
		if r := m.byFolder[name]; r != nil {
			return r
		}
	}
	return nil
}

// inPlace returns the run that made a checkpoint where it lies, or nil.
func (m *makers) inPlace(c *manifest.Checkpoint) *runs.Run {
	if c.State == manifest.Hub {
		return nil
	}
	r := cmp.Or(m.written[asParent(c)], m.ofShards(c), m.found(c.Name))
	if m.started[start{r, c.Digest}] {
		return nil
	}
	return r
}

// ofShards returns the recorded run that wrote all that is left of a folder, or nil.
func (m *makers) ofShards(c *manifest.Checkpoint) (maker *runs.Run) {
	shards, _ := m.Inside(c.Content) // a listing that is damaged has its finding already
	for _, e := range shards {
		r := m.written[manifest.Parent{Name: path.Join(c.Name, e.Path), Digest: e.Digest}]
		if r == nil || maker != nil && r != maker {
			return nil
		}
		maker = r
	}
	return maker
}

// A Lineage leads from a run to its parents, and from those to the runs that made them.
type Lineage struct {
	survey   *Survey
	byPlace  map[manifest.Parent]*manifest.Checkpoint
	byDigest map[digest.Digest]*manifest.Checkpoint
	holders  func() map[digest.Digest]string
}

// Lineage indexes the checkpoints.
func (s *Survey) Lineage() *Lineage {
	l := &Lineage{s, map[manifest.Parent]*manifest.Checkpoint{}, map[digest.Digest]*manifest.Checkpoint{}, sync.OnceValue(s.holders)}
	for _, c := range s.Index.Checkpoints {
		l.byPlace[asParent(c)], l.byDigest[c.Digest] = c, cmp.Or(l.byDigest[c.Digest], c)
	}
	return l
}

// Checkpoint returns the entry of a parent, or nil for one that has no digest.
func (l *Lineage) Checkpoint(p manifest.Parent) *manifest.Checkpoint {
	return cmp.Or(l.byPlace[p], l.byDigest[p.Digest])
}

// Maker returns the run that made a checkpoint, or nil.
func (l *Lineage) Maker(c *manifest.Checkpoint) *runs.Run {
	if c == nil {
		return nil
	}
	return l.survey.Ledger.Attempt(c.Run)
}

// IsRun reports whether an entry stands for a parent run that released no checkpoint.
func (l *Lineage) IsRun(c *manifest.Checkpoint) bool {
	maker := l.Maker(c)
	return maker != nil && maker.ID == c.Digest
}

// Holder returns the path or data set under which the artifact holds, or
// refers to, the content of a checkpoint. It returns "" if there is none.
func (l *Lineage) Holder(c *manifest.Checkpoint) string {
	if c.State != manifest.Absent {
		return c.Name
	}
	return l.holders()[c.Digest]
}

func (s *Survey) holders() map[digest.Digest]string {
	holders := map[digest.Digest]string{}
	for _, d := range s.Manifest.Data {
		holders[d.Digest] = "data set " + d.Name
		inside, _ := s.Inside(d.Content) // with no listing, only the whole is known
		for name, sum := range contents(inside) {
			holders[sum] = name + " of data set " + d.Name
		}
	}
	files := slices.Concat(s.Files.Listing, s.Unpacked)
	files.Sort()
	for name, sum := range contents(files) {
		holders[sum] = name
	}
	return holders
}
