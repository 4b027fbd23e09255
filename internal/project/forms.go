package project

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"go.yaml.in/yaml/v3"
)

// A Grid maps each config key to the values that must all occur. The key
// "count" gives the number of runs in each cell instead.
type Grid map[string]Axis

// size is how many runs the grid expects, or else one more than the limit.
func (g Grid) size() int {
	runs := 1
	for _, axis := range g {
		runs = min(runs*min(max(len(axis.Values), axis.Count, 1), MaxRuns+1), MaxRuns+1)
	}
	return runs
}

// GridSizes returns the number of grids, and of the runs that they expect.
func (f *File) GridSizes() (grids, runs int) {
	all := slices.Clone(f.Expect)
	for _, g := range f.Runs {
		all = append(all, g.Expect...)
	}
	for _, grid := range all {
		runs += grid.size()
	}
	return len(all), runs
}

// An Axis is the values of one key: a list, a range such as 0..4, or {count: N}.
type Axis struct {
	Values []any `json:"values,omitempty" short:""`
	// So many different values, whichever they are.
	Count int `json:"count,omitempty"`
}

func (Grid) reshape(n *yaml.Node) *yaml.Node {
	if n.Kind != yaml.MappingNode {
		return n
	}
	long := &yaml.Node{Kind: yaml.MappingNode, Line: n.Line}
	for _, p := range pairs(n) {
		if p.key.Value == "count" && p.value.Kind == yaml.ScalarNode {
			p.value = under("count", p.value)
		}
		long.Content = append(long.Content, p.key, p.value)
	}
	return long
}

// reshape spells out ranges. A backward or huge one leaves no values, for validation to refuse.
func (Axis) reshape(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.MappingNode {
		return n
	}
	items := n.Content
	if n.Kind == yaml.ScalarNode {
		items = []*yaml.Node{n}
	}
	long := &yaml.Node{Kind: yaml.SequenceNode, Line: n.Line}
	for _, item := range items {
		from, to, _ := strings.Cut(item.Value, "..")
		low, errLow := strconv.Atoi(strings.TrimSpace(from))
		high, errHigh := strconv.Atoi(strings.TrimSpace(to))
		if errLow != nil || errHigh != nil || item.Style != 0 && n.Kind != yaml.ScalarNode {
			long.Content = append(long.Content, item)
			continue
		}
		if high < low || uint(high-low) >= maxRange || len(long.Content) > maxRange {
			return &yaml.Node{Kind: yaml.SequenceNode, Line: n.Line}
		}
		for i := range high - low + 1 {
			long.Content = append(long.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: strconv.Itoa(low + i), Line: item.Line})
		}
	}
	return long
}

// maxRange is the most values that a range may stand for.
const maxRange = 100_000

func (Smokes) reshape(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.ScalarNode || hasKey(n, "run") {
		return under("smoke", n)
	}
	return n
}

func (Tolerances) reshape(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.ScalarNode {
		n = under("abs", n)
	}
	if hasKey(n, "abs", "rel") {
		n = under("*", n)
	}
	if n.Kind != yaml.MappingNode {
		return n
	}
	long := &yaml.Node{Kind: yaml.MappingNode, Line: n.Line}
	for _, p := range pairs(n) {
		if p.value.Kind == yaml.ScalarNode {
			p.value = under("abs", p.value)
		}
		long.Content = append(long.Content, p.key, p.value)
	}
	return long
}

func (Selection) reshape(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.MappingNode && !hasKey(n, "paths", "where") {
		return under("where", n)
	}
	return n
}

// A Duration is a number of seconds, or a time such as 30m.
type Duration time.Duration

func (d *Duration) parse(s string) error {
	unit := ""
	if _, err := strconv.ParseFloat(s, 64); err == nil {
		unit = "s"
	}
	parsed, err := time.ParseDuration(strings.ReplaceAll(s, " ", "") + unit)
	if err != nil || parsed <= 0 {
		return fmt.Errorf("%q is not a time such as 90, 30m or 2h", s)
	}
	*d = Duration(parsed)
	return nil
}

// Or returns d, or fallback where none was given.
func (d Duration) Or(fallback time.Duration) time.Duration {
	if d == 0 {
		return fallback
	}
	return time.Duration(d)
}

// A Regexp is a regular expression in RE2 syntax.
type Regexp string

func (r *Regexp) parse(s string) error {
	*r = Regexp(s)
	parsed, err := syntax.Parse(s, syntax.Perl)
	if err != nil {
		return err
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err == nil && len(program.Inst) > maxSteps {
		return fmt.Errorf("the pattern is longer than the limit of %d steps, with its repeats spelt out", maxSteps)
	}
	return err
}

// Compile returns the expression, which [Parse] has checked, or nil for none.
func (r Regexp) Compile() *regexp.Regexp {
	if r == "" {
		return nil
	}
	if known, ok := compiled.Load(r); ok {
		return known.(*regexp.Regexp)
	}
	re := regexp.MustCompile(string(r))
	compiled.Store(r, re)
	return re
}

// compiled spares each of many runs the compiling of its group's patterns.
var compiled sync.Map
