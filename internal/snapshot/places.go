package snapshot

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/runs"
	"github.com/artifact/artifact/internal/survey"
	"github.com/artifact/artifact/internal/tree"
)

// places holds places by their paths.
type places map[string]*Place

// add makes places of the paths that none of that kind holds yet.
func (ps places) add(kind string, names ...string) {
	for _, name := range names {
		if name = path.Clean(name); name == "." || name == project.FileName || ps[name] != nil {
			continue
		}
		if outer := ps.owner(name); outer == nil || outer.Kind != kind {
			ps[name] = &Place{Path: name, Kind: kind}
		}
	}
}

// mainPlaces returns the outputs, the runs and the checkpoints that are there.
func mainPlaces(s *survey.Survey) places {
	all := places{}
	for _, r := range s.Reports {
		for _, e := range r.Files {
			all.add(kindOutput, e.Path)
		}
	}
	for _, r := range s.Ledger.Runs {
		if all.add(kindLogs, r.File()); r.Record != nil {
			all.add(kindLogs, r.Record.Dir)
		}
	}
	for _, c := range s.Index.Checkpoints {
		if c.State == manifest.Packed || c.State == manifest.Referenced {
			all.add(kindData, c.Name)
		}
	}
	return all
}

// allPlaces adds the data, and the files outside their folders that runs are read from.
func allPlaces(s *survey.Survey) places {
	all := mainPlaces(s)
	for _, d := range s.Manifest.Data {
		all.add(kindData, s.Project.Data[d.Name].Path, d.From)
	}
	for _, r := range s.Ledger.Runs {
		all.add(kindLogs, slices.DeleteFunc(readBy(r), func(name string) bool { return all.owner(name) != nil || !s.Files.Has(name) })...)
	}
	return all
}

// readBy lists the files that a run is read from, in its folder or not.
func readBy(r *runs.Run) (names []string) {
	for _, name := range runs.Named(&r.Reading) {
		names = append(names, runs.Resolve(r.Dir, r.Labels, name))
	}
	for _, e := range r.Files {
		names = append(names, e.Path)
	}
	for _, in := range r.Inputs.All() {
		names = append(names, in.From)
	}
	if r.Environment != nil {
		for _, l := range r.Environment.Locks {
			names = append(names, l.Files...)
		}
	}
	return names
}

// owner returns the innermost place that holds a path, or nil.
func (ps places) owner(name string) *Place {
	for ; ps[name] == nil; name = path.Dir(name) {
		if path.Dir(name) == name {
			return nil
		}
	}
	return ps[name]
}

func (ps places) sorted() []*Place {
	return slices.SortedFunc(maps.Values(ps), func(a, b *Place) int { return strings.Compare(a.Path, b.Path) })
}

// A division is a project's files, parted among places.
type division struct {
	held   map[*Place][]file
	source Sum
	exact  map[string]Sum
}

func (ps places) divide(s *survey.Survey, files []file) division {
	prose := map[string]bool{project.FileName: true, s.Readme(): true, s.ModelCard(): true}
	for _, e := range s.Files.Expand(s.Project.Paper...) {
		prose[e.Path] = true
	}
	d, raw := division{held: map[*Place][]file{}}, map[string]tree.Listing{}
	var rest []file
	for _, f := range files {
		if p := ps.owner(f.Path); p != nil {
			d.held[p], raw[p.Kind] = append(d.held[p], f), append(raw[p.Kind], f.Entry)
		} else if !prose[f.Path] {
			rest = append(rest, f)
		}
	}
	d.source = sumOfAll(rest)
	d.exact = map[string]Sum{kindLogs: sumOf(raw[kindLogs].Bytes()), kindData: sumOf(raw[kindData].Bytes())}
	return d
}

func sumOfAll(files []file) Sum {
	listing := make(tree.Listing, len(files))
	for i, f := range files {
		listing[i] = tree.Entry{Path: f.Path, Digest: f.portable}
	}
	return sumOf(listing.Bytes())
}

// name is what the place calls one of its files.
func (p *Place) name(f file) string {
	if f.Path == p.Path {
		return "."
	}
	return strings.TrimPrefix(f.Path, p.Path+"/")
}

const groupPrefix = "**/*"

// group is the name for all the files of this one's type.
func (f file) group() string { return groupPrefix + path.Ext(f.Path) }

// sums returns a sum for each name that the files go by.
func sums(files []file, name func(file) string) map[string]Sum {
	named := map[string][]file{}
	for _, f := range files {
		named[name(f)] = append(named[name(f)], f)
	}
	all := map[string]Sum{}
	for name, files := range named {
		if all[name] = Sum(files[0].portable.Encoded()[:sumDigits]); strings.HasPrefix(name, groupPrefix) {
			all[name] = sumOfAll(files)
		}
	}
	return all
}

// maxNamed is how many files of one type a place lists one by one.
const maxNamed = 8

// A class says whether a clone has a file.
type class int

const (
	required class = iota
	addable
	optional
)

// fill lists a place's files. Of one type, only those of the commonest class share a sum.
func (p *Place) fill(files []file, classOf func(file) class) {
	var parts [optional + 1][]file
	counts := map[string][optional + 1]int{}
	for _, f := range files {
		c, count := classOf(f), counts[f.group()]
		count[c]++
		parts[c], counts[f.group()] = append(parts[c], f), count
	}
	list := func(c class) map[string]Sum {
		return sums(parts[c], func(f file) string {
			if count := counts[f.group()]; count[c] > maxNamed && slices.Index(count[:], slices.Max(count[:])) == int(c) {
				return f.group()
			}
			return p.name(f)
		})
	}
	p.Required, p.Addable, p.Optional = list(required), list(addable), list(optional)
}
