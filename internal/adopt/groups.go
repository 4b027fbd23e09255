package adopt

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/artifact/artifact/internal/glob"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/runs"
	"github.com/artifact/artifact/internal/tracker"
)

// A group is runs that were saved in one way.
type group struct {
	project.Group
	layout string
	paths  []string
	shape  shape
	// keys holds the keys of its configs.
	keys map[string]bool
	// doneGuess is a value for done that may be true.
	doneGuess string
	// strays are matches of its glob that are no runs.
	strays []string
	runs   []*runs.Run
	expect expectation
}

func (s *study) findRuns() {
	if written, _ := runs.Folders(s.root); s.files.IsDir(project.RunsDir) {
		s.recorded, s.taken = &group{layout: recorded, Glob: project.RunsDir + "/"}, setOf(written)
	}
	s.groups = cluster(s.folderSites())
	s.take(s.groups)
	configured := s.recorded != nil || slices.ContainsFunc(s.groups, (*group).hasConfig)
	elsewhere := s.recorded != nil || len(s.groups) > 0
	for _, g := range cluster(s.fileSites()) {
		// One file of many seeds, beside the runs themselves, is a table of them.
		if elsewhere && !g.hasConfig() && len(g.paths) == 1 {
			continue
		}
		s.groups, configured = append(s.groups, g), configured || g.hasConfig()
	}
	s.take(s.groups)
	s.groups = slices.DeleteFunc(s.groups, func(g *group) bool {
		if !configured || g.hasConfig() || g.layout == inFolders {
			return false
		}
		s.aside = append(s.aside, g)
		s.note("runs-unsure", []string{g.shape.String()}, "holds logs with no config, which may be of the same runs, so it is left as a comment",
			"If these are runs of their own, uncomment the entry under runs.")
		return true
	})
}

func (s *study) take(groups []*group) {
	for _, g := range groups {
		maps.Copy(s.taken, setOf(g.paths))
	}
}

func (g *group) hasConfig() bool {
	return g.Config != nil || !slices.Contains([]string{inFolders, inFiles, tracker.TensorBoard}, g.layout)
}

// cluster groups the sites that lie side by side and are read alike.
func cluster(sites []site) (groups []*group) {
	place := func(at site) string {
		top, _, nested := strings.Cut(at.path, "/")
		_, ext := splitExtension(at.path)
		if !nested {
			top = ""
		}
		if at.layout != inFiles {
			ext = "/"
		}
		return fmt.Sprint(top, strings.Count(at.path, "/"), ext)
	}
	// A run that died before it wrote a config belongs with those beside it.
	slices.SortStableFunc(sites, func(a, b site) int { return len(b.config) - len(a.config) })
	byKey, byPlace := map[string]*group{}, map[string]*group{}
	for _, at := range sites {
		key := fmt.Sprint(place(at), at.layout, at.config, at.split)
		g := byKey[key]
		if g == nil && at.config == nil && (at.layout == inFolders || at.layout == tracker.TensorBoard) {
			g = byPlace[place(at)]
		}
		if g == nil {
			g = &group{layout: at.layout, Config: at.config}
			if at.split != nil {
				g.Split = &project.Split{Columns: at.split}
			}
			byKey[key], groups = g, append(groups, g)
			if at.config != nil && byPlace[place(at)] == nil {
				byPlace[place(at)] = g
			}
		}
		g.paths = append(g.paths, at.path)
	}
	for _, g := range groups {
		slices.Sort(g.paths)
		g.shape = shapeOf(g.paths, g.layout == inFiles)
		g.Glob = g.shape.String()
	}
	slices.SortStableFunc(groups, func(a, b *group) int { return strings.Compare(a.Glob, b.Glob) })
	return groups
}

// capture gives a slot a name that nothing else in the group has.
func (g *group) capture(p *piece) {
	names := []string{"method", "task", "setting"}
	if p.seed {
		names = []string{"seed"}
	} else if plainName().MatchString(p.hint) && (settingColumn().MatchString(p.hint) || p.isID()) {
		names = []string{p.hint}
	}
	for n := 2; p.name == ""; n++ {
		for _, name := range names {
			used := g.keys[name] && !p.seed || g.Split != nil && slices.Contains(g.Split.Columns, name)
			if p.name == "" && !used && !slices.ContainsFunc(g.shape, func(other *piece) bool { return other.name == name }) {
				p.name = name
			}
		}
		names = []string{fmt.Sprint("setting", n)}
	}
}

var plainName = pattern(`^[A-Za-z_]\w*$`)

// maxChoices is the most names that a glob lists to keep out what is no run.
const maxChoices = 40

// narrow makes a group's glob match its runs, and little else.
func (s *study) narrow(g *group) {
	own, above := setOf(g.paths), map[string]bool{}
	for name := range s.taken {
		for dir := path.Dir(name); !above[dir]; dir = path.Dir(dir) {
			above[dir] = true
		}
	}
	others := func(name string) bool { return above[name] || under(s.taken, name) }
	strays := func() (found []string) {
		for _, m := range s.files.Glob(glob.New(g.shape.String())) {
			if !own[m.Path] && (others(m.Path) || !s.died(m)) {
				found = append(found, m.Path)
			}
		}
		return found
	}
	g.strays = strays()
	for _, p := range g.shape.slots() {
		for i, ways := 0, p.narrower(); i < len(ways) && g.strays != nil; i++ {
			if len(ways[i].choices) > maxChoices && !slices.ContainsFunc(g.strays, others) {
				continue
			}
			before := *p
			p.wildcard, p.choices = ways[i].wildcard, ways[i].choices
			if left := strays(); len(left) < len(g.strays) {
				g.strays = left
			} else {
				*p = before
			}
		}
	}
	g.Glob, g.strays = g.shape.String(), slices.DeleteFunc(g.strays, others)
}

// died reports whether a match that was not taken for a run is one that got no further than a config or a log.
func (s *study) died(m project.Match) bool {
	if base := path.Base(m.Path); seedInName().MatchString(base) || !m.Folder {
		e, _ := s.files.Listing.Find(m.Path)
		return seedInName().MatchString(base) || e.Size == 0
	}
	files := s.inside(m.Path)
	if len(s.files.At(m.Path)) == 0 || bestConfig(files) != "" {
		return !reportFolder().MatchString(m.Path) && !tracker.NotARun(m.Path)
	}
	return idName().MatchString(path.Base(m.Path))
}
