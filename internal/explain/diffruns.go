package explain

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/artifact/artifact/internal/config"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/runid"
	"github.com/artifact/artifact/internal/runs"
	"github.com/artifact/artifact/internal/source"
	"github.com/artifact/artifact/internal/survey"
	"github.com/artifact/artifact/internal/tree"
)

// A Verdict says how two things compare.
type Verdict string

// The verdicts, each of which outweighs those before it.
const (
	Same    Verdict = "same"
	Unknown Verdict = "unknown"
	Differs Verdict = "differs"
)

func (v Verdict) and(other Verdict) Verdict {
	if v == Same || other == Differs {
		return other
	}
	return v
}

func verdict(same bool) Verdict {
	if same {
		return Same
	}
	return Differs
}

// A Diff is an answer about two things.
type Diff interface {
	Answer
	Outcome() Verdict
}

// A change is one key whose values differ. A side that lacks it is null.
type change struct {
	Key string  `json:"key"`
	A   *string `json:"a"`
	B   *string `json:"b"`
}

func (c change) String() string {
	word := func(s *string) string {
		switch {
		case s == nil && c.Key == unreadable:
			return "no"
		case s == nil:
			return "(absent)"
		case c.Key == unreadable:
			return *s
		case strings.HasPrefix(*s, "sha256:"):
			return short(*s)
		}
		return clip(*s, 60)
	}
	return c.Key + ": " + word(c.A) + " → " + word(c.B)
}

// changes compares two maps, by key.
func changes[V ~string](a, b map[string]V) (all []change) {
	for key, value := range a {
		if other, ok := b[key]; !ok {
			all = append(all, change{Key: key, A: new(string(value))})
		} else if other != value {
			all = append(all, change{key, new(string(value)), new(string(other))})
		}
	}
	for key, value := range b {
		if _, ok := a[key]; !ok {
			all = append(all, change{Key: key, B: new(string(value))})
		}
	}
	slices.SortFunc(all, func(x, y change) int { return strings.Compare(x.Key, y.Key) })
	return all
}

// valueChanges compares two configs. A string is quoted where that is all that tells it from a number.
func valueChanges(a, b any) (all []change) {
	for _, c := range config.Diff(a, b) {
		word := config.Text
		if word(c.A) == word(c.B) {
			word = func(v any) string { return strings.TrimSpace(string(config.Canonical(v))) }
		}
		own := change{Key: c.Key}
		if c.InA {
			own.A = new(word(c.A))
		}
		if c.InB {
			own.B = new(word(c.B))
		}
		all = append(all, own)
	}
	return all
}

type inputDiff struct {
	Verdict Verdict        `json:"verdict"`
	A       manifest.Input `json:"a"`
	B       manifest.Input `json:"b"`
	Summary string         `json:"summary"`
	Changes []change       `json:"changes,omitempty"`
}

type runDiff struct {
	Subject string  `json:"subject"`
	Verdict Verdict `json:"verdict"`
	A       runRef  `json:"a"`
	B       runRef  `json:"b"`
	// Differ and Unknown name inputs.
	Differ  []string              `json:"differ"`
	Unknown []string              `json:"unknown"`
	Inputs  map[string]*inputDiff `json:"inputs"`
	// Labels holds what their paths say of them, where that differs and their configs do not say it.
	Labels []change `json:"labels,omitempty"`
	// Metrics holds the last values that differ. They play no part in the verdict.
	Metrics []change `json:"metrics,omitempty"`
}

func (d *runDiff) Outcome() Verdict { return d.Verdict }

// Runs compares the six inputs of two runs.
func Runs(ctx context.Context, s *survey.Survey, nameA, nameB string) (Diff, error) {
	var pair [2]*runs.Run
	for i, name := range []string{nameA, nameB} {
		x, err := one(s, runSubjects(s), name, "run")
		if err != nil {
			return nil, err
		}
		pair[i] = x.run
	}
	a, b := pair[0], pair[1]
	d := &runDiff{Subject: "runs", Verdict: Same, A: refer(a), B: refer(b), Differ: []string{}, Unknown: []string{}, Inputs: map[string]*inputDiff{}}
	inputsB, valuesA, valuesB := maps.Collect(b.Inputs.All()), inputValues(a), inputValues(b)
	for name, in := range a.Inputs.All() {
		own := &inputDiff{Verdict: Same, A: *in, B: *inputsB[name], Summary: valuesA[name]}
		switch {
		case !own.A.Known() && !own.B.Known():
			own.Verdict, own.Summary, d.Unknown = Unknown, "in both runs", append(d.Unknown, name)
		case !own.A.Known() || !own.B.Known():
			own.Verdict, own.Summary, d.Unknown = Unknown, valuesA[name]+" → "+valuesB[name], append(d.Unknown, name)
		case own.A.Digest != own.B.Digest:
			own.Verdict, own.Summary, d.Differ = Differs, valuesA[name]+" → "+valuesB[name], append(d.Differ, name)
			own.detail(ctx, s, name, a, b)
		}
		d.Inputs[name], d.Verdict = own, d.Verdict.and(own.Verdict)
	}
	if a.Setting() != b.Setting() {
		d.Verdict, d.Labels = Differs, changes(a.Labels, b.Labels)
	}
	numbers := newSide(s)
	d.Metrics = changes(numbers.last(a), numbers.last(b))
	return d, ctx.Err()
}

// detail finds what differs inside an input. The changes then take the summary's place.
func (d *inputDiff) detail(ctx context.Context, s *survey.Survey, name string, a, b *runs.Run) {
	if name == "commit" {
		var note string
		d.Changes, note = sourceChanges(ctx, s, a.Code, b.Code)
		d.Summary = sentence("; ", d.Summary, note)
	} else if d.Changes = inputChanges(name, a, b); d.Changes != nil {
		d.Summary = ""
	}
}

// inputChanges lists what differs inside an input other than the commit.
func inputChanges(name string, a, b *runs.Run) []change {
	parsed := func(canonical []byte) any { v, _ := config.ParseJSON(canonical); return v }
	switch name {
	case "config":
		if own := valueChanges(a.Settings(), b.Settings()); own != nil {
			return own
		}
		return valueChanges(parsed(a.ConfigText), parsed(b.ConfigText))
	case "data":
		return changes(a.Data, b.Data)
	case "environment":
		if a.Environment != nil && b.Environment != nil {
			return valueChanges(parsed(runid.Environment(a.Environment.Environment)), parsed(runid.Environment(b.Environment.Environment)))
		}
	case "parent":
		return changes(parentDigests(a), parentDigests(b))
	}
	return nil
}

func parentDigests(r *runs.Run) manifest.Digests {
	digests := manifest.Digests{}
	for _, p := range r.Parents {
		digests[p.Name] = p.Digest
	}
	return digests
}

// sourceChanges lists the files in which two states of the source differ, or says why it cannot.
func sourceChanges(ctx context.Context, s *survey.Survey, a, b runs.Code) ([]change, string) {
	var files [2]manifest.Digests
	for i, code := range []runs.Code{a, b} {
		base, err := committed(ctx, s, code.Commit)
		if err != nil && a.Commit != b.Commit {
			return nil, fmt.Sprintf("the files of commit %.12s are not to be had here", code.Commit)
		}
		files[i] = manifest.DigestsOf(base)
		maps.Copy(files[i], manifest.DigestsOf(code.Changes))
		for name, d := range files[i] {
			// Source outside git is only files of source types.
			if d == source.Deleted && err == nil || (a.Commit == "") != (b.Commit == "") && !source.IsSourceType(name) {
				delete(files[i], name)
			}
		}
	}
	if all := changes(files[0], files[1]); all != nil {
		return all, ""
	}
	return nil, "no source file is known to differ"
}

// committed returns the source of a commit: from the artifact or, in a project, from git.
func committed(ctx context.Context, s *survey.Survey, commit string) (tree.Listing, error) {
	if commit == "" {
		return nil, nil
	}
	for _, state := range s.Store.Facts.Sources {
		if state.Commit == commit && state.Files != "" {
			return s.Store.Listing(state.Files)
		}
	}
	if s.Dir == "" {
		return nil, source.ErrNoCommit
	}
	repo, err := source.Open(s.Dir)
	if err != nil {
		return nil, err
	}
	defer repo.Close()
	export, err := repo.Export(ctx, commit, s.IsSource())
	if err != nil {
		return nil, err
	}
	return export.Files, nil
}

// fileChange words a change whose values are digests of files.
func fileChange(c change) string {
	switch {
	case c.A == nil:
		return c.Key + ": only in B"
	case c.B == nil:
		return c.Key + ": only in A"
	}
	return c.Key + ": changed"
}

func (d *runDiff) write(p *page) {
	p.line("A  %s", d.A)
	p.line("B  %s", d.B)
	p.row()
	for name := range new(manifest.Inputs).All() {
		in, word := d.Inputs[name], change.String
		if name == "commit" {
			word = fileChange
		}
		label, state := name, string(in.Verdict)
		for _, line := range append([]string{in.Summary}, some(in.Changes, word)...) {
			if line != "" {
				p.row("  "+label, state, line)
				label, state = "", ""
			}
		}
	}
	p.row()
	p.field("Labels", some(d.Labels, change.String)...)
	p.field("Last metrics", some(d.Metrics, change.String)...)
	if d.Labels != nil || d.Metrics != nil {
		p.row()
	}
	p.row(d.summary())
}

func (d *runDiff) summary() string {
	var differ, unknown string
	if len(d.Differ) > 0 {
		differ = "They differ in " + strings.Join(d.Differ, ", ") + "."
	}
	if len(d.Unknown) > 0 {
		unknown = "It is not known whether they differ in " + strings.Join(d.Unknown, ", ") + "."
	}
	var declared []string
	for name := range new(manifest.Inputs).All() {
		if in := d.Inputs[name]; in.A.Basis == manifest.Declared || in.B.Basis == manifest.Declared {
			declared = append(declared, name)
		}
	}
	same := "All six inputs are the same"
	if declared != nil {
		same += " (on the author's word: " + strings.Join(declared, ", ") + ")"
	}
	return cmp.Or(sentence(" ", differ, unknown), same+".")
}
