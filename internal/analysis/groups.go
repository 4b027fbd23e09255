package analysis

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/artifact/artifact/internal/config"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/runs"
	"github.com/artifact/artifact/internal/stats"
	"github.com/artifact/artifact/internal/text"
)

// A group is the runs that have the same values for some keys.
type group struct {
	// id is equal for groups with the same values.
	id     string
	values []any
	runs   []*runs.Run
}

func (g *group) String() string { return strings.Join(words(g), " / ") }

// groupBy sorts runs into groups, in the order of their values. It leaves out those that lack a key.
func groupBy(of []*runs.Run, keys []string) []*group {
	if len(keys) == 0 && len(of) > 0 {
		return []*group{{runs: slices.Clip(of)}}
	}
	byID, spelt := map[string]*group{}, spellings{}
	var id []byte
	var values []any
	for _, r := range of {
		id, values = id[:0], values[:0]
		for _, key := range keys {
			if v, ok := r.Value(key); ok {
				values, id = append(values, v), append(id, spelt.of(v)...)
			}
		}
		if len(values) < len(keys) {
			continue
		}
		g := byID[string(id)]
		if g == nil {
			g = &group{id: string(id), values: slices.Clone(values)}
			byID[g.id] = g
		}
		g.runs = append(g.runs, r)
	}
	return slices.SortedFunc(maps.Values(byID), func(a, b *group) int {
		return cmp.Or(slices.CompareFunc(a.values, b.values, func(x, y any) int { return natural(config.Text(x), config.Text(y)) }),
			strings.Compare(a.id, b.id))
	})
}

// spellings remembers what stands for each word and whole number in a group's id.
type spellings map[any]string

func (s spellings) of(v any) string {
	switch v.(type) {
	case string, config.Int:
		if s[v] == "" {
			s[v] = strconv.Quote(config.Key(v))
		}
		return s[v]
	}
	return strconv.Quote(config.Key(v))
}

func lacking(of []*runs.Run, key string) []*runs.Run {
	return filter(of, func(r *runs.Run) bool { _, ok := r.Value(key); return !ok })
}

// natural puts numbers first, by size, and then text, with task2 before task10.
func natural(a, b string) int { return readName(a).compare(readName(b)) }

// A sortedName is a text, with the number that it spells if it does.
type sortedName struct {
	text    string
	number  float64
	numeric bool
}

func readName(text string) sortedName {
	number, err := strconv.ParseFloat(text, 64)
	return sortedName{text, number, err == nil}
}

func (x sortedName) compare(y sortedName) int {
	a, b := x.text, y.text
	switch {
	case x.numeric && y.numeric:
		if order := cmp.Compare(x.number, y.number); order != 0 {
			return order
		}
		return strings.Compare(a, b)
	case x.numeric:
		return -1
	case y.numeric:
		return 1
	}
	stemA, stemB := strings.TrimRight(a, "0123456789"), strings.TrimRight(b, "0123456789")
	return cmp.Or(strings.Compare(stemA, stemB), cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}

// A unit is one seed, and the runs that share it.
type unit struct {
	seed string
	runs []*runs.Run
}

// unknownSeed is the one unit of all the runs whose seeds may be the same, for all that is known.
const unknownSeed = "unknown"

// seedOf names a run's replicate. A run that is known to have no seed is a replicate of its own.
func seedOf(r *runs.Run) string {
	if len(r.Seeds) > 0 {
		return r.Seeds[0]
	}
	if v, ok := r.Value("seed"); ok && v != nil && r.Inputs.Seed.Digest != manifest.None {
		return config.SeedText(v)
	}
	if r.Inputs.Seed.Known() {
		return ownSeed(r)
	}
	return unknownSeed
}

func ownSeed(r *runs.Run) string { return "none (" + r.Attempt + ")" }

func seedless(r *runs.Run) bool {
	seed := seedOf(r)
	return seed == unknownSeed || strings.HasPrefix(seed, "none") && seed == ownSeed(r)
}

// units sorts runs by the seed that a function gives them.
func units(of []*runs.Run, seed func(*runs.Run) string) []unit {
	if len(of) == 0 {
		return nil
	}
	type seeded struct {
		sortedName
		place int
	}
	order := make([]seeded, len(of))
	for i, r := range of {
		order[i] = seeded{readName(seed(r)), i}
	}
	slices.SortFunc(order, func(a, b seeded) int { return cmp.Or(a.compare(b.sortedName), a.place-b.place) })
	all, sorted, first := make([]unit, 0, len(of)), make([]*runs.Run, len(of)), 0
	for i, s := range order {
		if sorted[i] = of[s.place]; i+1 == len(order) || order[i+1].text != s.text {
			all, first = append(all, unit{s.text, sorted[first : i+1 : i+1]}), i+1
		}
	}
	return all
}

// means returns one value for each unit: the mean of its runs.
func means(of []unit, value func(*runs.Run) float64) []float64 {
	points := make([]float64, len(of))
	var values []float64
	for i, u := range of {
		values = values[:0]
		for _, r := range u.runs {
			values = append(values, value(r))
		}
		points[i] = mean(values)
	}
	return points
}

// mean is [stats.Mean], which is exact and slow, and gives one ordinary number back as it is.
func mean(x []float64) float64 {
	if len(x) == 1 && usable(x[0]) && usable(1/x[0]) {
		return x[0]
	}
	return stats.Mean(x)
}

// settings returns a run's labels and config values, less its seeds and ignored keys.
func settings(r *runs.Run) map[string]any {
	all := map[string]any{}
	for key, v := range r.Labels {
		all[key] = v
	}
	if r.Config != nil {
		maps.Copy(all, config.Flatten(config.Without(r.Config, slices.Concat(r.Reading.Ignore, r.SeedKeys)...)))
	}
	for _, key := range slices.Concat(r.SeedKeys, []string{"seed"}) {
		delete(all, key)
	}
	return all
}

// averagedOver returns the keys in which runs that share a seed differ.
func averagedOver(of []unit) []string {
	keys := map[string]bool{}
	for _, u := range of {
		if len(u.runs) < 2 {
			continue
		}
		first := settings(u.runs[0])
		for _, r := range u.runs[1:] {
			for _, change := range config.Diff(first, settings(r)) {
				keys[change.Key] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(keys))
}

// unevenSeeds says which seeds have unequal numbers of runs, or nothing.
func unevenSeeds(of []unit) string {
	size := func(x, y unit) int { return len(x.runs) - len(y.runs) }
	few, many := slices.MinFunc(of, size), slices.MaxFunc(of, size)
	if size(few, many) == 0 {
		return ""
	}
	return fmt.Sprintf("its seeds do not have the same runs: seed %s has %s (%s), and seed %s has %d",
		few.seed, text.Count(len(few.runs), "run"), text.Some(paths(few.runs), 1), many.seed, len(many.runs))
}

// unlikeMix says how two sets of seeds differ in the runs that they average, or nothing: a mean over easier tasks is higher.
// Once the keys in which they agree tell each seed's runs apart, the others are only settings or names of those runs.
func unlikeMix(name string, of []unit, otherName string, others []unit, keys []string) (why string) {
	values := func(of []unit, key string) []string {
		var all []*runs.Run
		for _, u := range of {
			all = append(all, u.runs...)
		}
		return mapped(groupBy(all, []string{key}), (*group).String)
	}
	var agreed []string
	fewest := math.MaxInt
	for _, key := range keys {
		switch own, other := values(of, key), values(others, key); {
		case len(own) == 0 || len(other) == 0:
		case slices.Equal(own, other):
			agreed = append(agreed, key)
		case len(own)+len(other) < fewest:
			fewest = len(own) + len(other)
			why = fmt.Sprintf("%s has the %s %s where %s has %s", name, key, text.Some(own, 5), otherName, text.Some(other, 5))
		}
	}
	if !slices.ContainsFunc(slices.Concat(of, others), func(u unit) bool { return len(groupBy(u.runs, agreed)) < len(u.runs) }) {
		return ""
	}
	return why
}

// suggestKey says which key of the runs may have been meant.
func suggestKey(of []*runs.Run, key string) string {
	keys := map[string]bool{}
	for _, r := range of[:min(len(of), 100)] {
		for k := range settings(r) {
			keys[k] = true
		}
	}
	return text.Suggest(key, slices.Sorted(maps.Keys(keys)))
}

// whyNone says why none of some runs has the values that are asked for.
func whyNone(of []*runs.Run, asked ...map[string][]any) string {
	for _, where := range asked {
		for _, key := range slices.Sorted(maps.Keys(where)) {
			if len(of) == 0 {
				break
			}
			var have []string
			for _, g := range groupBy(of, []string{key}) {
				have = append(have, g.String())
			}
			if have == nil {
				return "no counted run has the key " + strconv.Quote(key) + "; " + suggestKey(of, key)
			}
			if of = filter(of, func(r *runs.Run) bool { return r.Has(map[string][]any{key: where[key]}) }); of == nil {
				wanted := config.Text(where[key][0])
				return "no counted run has " + key + "=" + wanted + "; " + text.Suggest(wanted, have)
			}
		}
	}
	return "there are no counted runs for it"
}
