package project

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"
	"go.yaml.in/yaml/v3"

	"github.com/artifact/artifact/internal/config"
	"github.com/artifact/artifact/internal/text"
	"github.com/artifact/artifact/internal/tree"
)

// Analysis holds the keys for what the verifier recomputes by itself.
//
// Claims and the contract are hashed into run records and copied into the
// manifest, so every key of theirs must vanish from JSON when it is not set.
type Analysis struct {
	// Comparisons that the paper makes, by name.
	Claims map[string]*Claim `json:"claims,omitempty"`
	// What was planned before the runs were made.
	Contract *Contract `json:"contract,omitempty"`
	// The paper's LaTeX or Markdown source.
	Paper []Path `json:"paper,omitempty"`
}

// A Metric says which of the numbers that a run logged stands for it.
type Metric struct {
	Name string `json:"name" short:""`
	// Take the highest or lowest value that was logged. The default is the last.
	Best string `json:"best,omitempty" jsonschema:"enum=max,enum=min"`
	// Take the value from where this other metric, such as one of validation, was best.
	By string `json:"by,omitempty"`
}

// A Claim says that one arm does better than another.
type Claim struct {
	Metric Metric `json:"metric"`
	// A config key and two of its values: the arm that is said to do better, then the other.
	Compare map[string][]any `json:"compare"`
	// Config values. A run must have one of those listed for each key.
	Where map[string][]any `json:"where,omitempty"`
	// The config keys that name a task. Tasks weigh the same.
	Across []string `json:"across,omitempty"`
	// Compare the arms seed by seed.
	Paired        bool `json:"paired,omitempty"`
	LowerIsBetter bool `json:"lower_is_better,omitempty"`
	// The gain to exceed, in the metric's units. A negative one claims "no worse than".
	Margin float64 `json:"margin,omitempty"`
	// The paper's main claim, which is not corrected for the others.
	Primary bool `json:"primary,omitempty"`
	// The verdict that the paper states. The default is supported.
	Says string `json:"says,omitempty" jsonschema:"enum=supported,enum=not-supported,enum=inconclusive"`
	// The budgets that the arms share; or true, for those that the logs show.
	Matched Matched `json:"matched,omitzero"`
	// Other claims, which the proposed mechanism predicts.
	Prediction []string `json:"prediction,omitempty"`
	// Other claims, in which the proposed mechanism says that the effect is absent.
	Control []string `json:"control,omitempty"`
}

// Matched names what must be equal in both arms: config keys, metrics, seconds or gpu_hours.
type Matched struct {
	// Any of those; or compute, data, updates, evaluation or tuning, as the logs show them.
	Keys       []string `json:"keys,omitempty" short:""`
	Compute    []string `json:"compute,omitempty"`
	Data       []string `json:"data,omitempty"`
	Updates    []string `json:"updates,omitempty"`
	Evaluation []string `json:"evaluation,omitempty"`
	Tuning     []string `json:"tuning,omitempty"`
	// The share by which a measured budget may differ. The default is 0.1 for times, else 0.
	Tolerance *float64 `json:"tolerance,omitempty"`
}

// AllBudgets is the key that `matched: true` stands for.
const AllBudgets = "true"

func (Matched) reshape(n *yaml.Node) *yaml.Node {
	var on bool
	switch {
	case n.Kind != yaml.ScalarNode || n.Decode(&on) != nil:
		return n
	case on:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: AllBudgets, Line: n.Line}
	}
	return &yaml.Node{Kind: yaml.MappingNode, Line: n.Line}
}

// A Contract states a study's plan.
type Contract struct {
	Hypothesis string `json:"hypothesis,omitempty" short:""`
	// The result that would show the hypothesis to be wrong.
	RefutedBy string `json:"refuted_by,omitempty"`
	Budget    Budget `json:"budget,omitzero"`
}

// A Budget is what a study may spend.
type Budget struct {
	// In words.
	Text string `json:"text,omitempty" short:""`
	// Research runs, failed and excluded ones included.
	Runs     int     `json:"runs,omitempty"`
	GPUHours float64 `json:"gpu_hours,omitempty"`
}

func (v *validator) analysis() {
	for _, name := range sorted(v.Claims) {
		v.claim(name, v.Claims[name], "claims", name)
	}
	for _, name := range sorted(v.Reports) {
		v.builtIn(name, v.Reports[name], "reports", name)
	}
}

func (v *validator) claim(name string, c *Claim, at ...string) {
	v.metric(c.Metric, join(at, "metric"))
	v.choices(c.Where, join(at, "where"))
	v.choices(c.Compare, join(at, "compare"))
	distinct := false
	for _, key := range sorted(c.Compare) {
		arms := c.Compare[key]
		distinct = distinct || len(arms) != 2 || !config.Same(arms[0], arms[1])
		if len(arms) != 2 {
			v.fault(join(at, "compare", key), "give two values: the arm that is said to do better, then the other")
		}
		if slices.Contains(c.Across, key) {
			v.fault(join(at, "across"), "%s tells the arms apart, so it cannot also name the tasks", key)
		}
	}
	if !distinct {
		v.fault(join(at, "compare"), "name two different arms, as in `compare: {method: [ours, base]}`")
	}
	if slices.Contains(c.Across, "seed") {
		v.fault(join(at, "across"), "claims are always across seeds; name here only the keys of tasks")
	}
	if t := c.Matched.Tolerance; t != nil && (*t < 0 || *t >= 1) {
		v.fault(join(at, "matched", "tolerance"), "give a share from 0 to below 1, such as 0.1")
	}
	v.otherClaims(name, c.Prediction, join(at, "prediction"))
	v.otherClaims(name, c.Control, join(at, "control"))
}

func (v *validator) otherClaims(own string, names, at []string) {
	for _, name := range names {
		if name == own {
			v.fault(at, "name another claim than this one")
		} else if v.Claims[name] == nil {
			v.fault(at, "no claim is named %q; %s", name, text.Suggest(name, sorted(v.Claims)))
		}
	}
}

func (v *validator) metric(m Metric, at []string) {
	if m.Name == "" {
		v.fault(at, "name the metric, as in `metric: accuracy`")
	}
	if m.By != "" && m.Best == "" {
		v.fault(at, "say which %s is best, with `best: max` or `best: min`", m.By)
	}
}

func (v *validator) choices(where map[string][]any, at []string) {
	for _, key := range sorted(where) {
		if _, err := json.Marshal(where[key]); err != nil || len(where[key]) == 0 {
			v.fault(join(at, key), "give values; put NaN or an infinity in quotes")
		}
	}
}

// IsPrimary reports whether a claim is marked as primary, or is the only one.
func (a *Analysis) IsPrimary(name string) bool { return len(a.Claims) == 1 || a.Claims[name].Primary }

// The keys of a plan.
const (
	PlanClaim    = "claims."
	PlanContract = "contract"
)

// Plan returns the digest of each claim, as "claims.NAME", and of "contract", for a run's record.
// A digest covers what is tested, and neither the verdict stated nor the way it is typed.
func (a *Analysis) Plan() map[string]digest.Digest {
	plan := map[string]digest.Digest{}
	for name, claim := range a.Claims {
		c := *claim
		c.Says, c.Where = "", maps.Clone(c.Where)
		for key, values := range c.Where {
			c.Where[key] = slices.SortedFunc(slices.Values(values), func(a, b any) int { return strings.Compare(config.Text(a), config.Text(b)) })
		}
		m := &c.Matched
		for _, list := range []*[]string{&c.Across, &c.Prediction, &c.Control, &m.Keys, &m.Compute, &m.Data, &m.Updates, &m.Evaluation, &m.Tuning} {
			*list = slices.Sorted(slices.Values(*list))
		}
		plan[PlanClaim+name] = tree.Sum(config.Canonical(c))
	}
	if a.Contract != nil {
		c := *a.Contract
		for _, words := range []*string{&c.Hypothesis, &c.RefutedBy, &c.Budget.Text} {
			*words = strings.Join(strings.Fields(*words), " ")
		}
		plan[PlanContract] = tree.Sum(config.Canonical(c))
	}
	return plan
}
