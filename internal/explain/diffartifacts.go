package explain

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/artifact/artifact/internal/analysis"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/result"
	"github.com/artifact/artifact/internal/rlevel"
	"github.com/artifact/artifact/internal/runs"
	"github.com/artifact/artifact/internal/survey"
	"github.com/artifact/artifact/internal/text"
)

type artifactDiff struct {
	Subject string `json:"subject"`
	// Verdict is about everything, files included.
	Verdict Verdict `json:"verdict"`
	// Numbers is about the runs' metrics, the tables and the claims.
	Numbers Verdict     `json:"numbers"`
	Summary string      `json:"summary"`
	A       artifactRef `json:"a"`
	B       artifactRef `json:"b"`
	// Files holds the author's files that differ, packed or by reference, by project path.
	Files  []change     `json:"files"`
	Runs   ledgerDiff   `json:"runs"`
	Tables []outputDiff `json:"tables"`
	Claims []change     `json:"claims"`

	claims int
}

type artifactRef struct {
	Name string `json:"name"`
	// ID is empty for a project.
	ID        string       `json:"id,omitempty"`
	Redacted  bool         `json:"redacted"`
	Supported rlevel.Level `json:"supported"`
	Claimed   rlevel.Level `json:"claimed"`
	// OK says that a check which runs no code passes.
	OK bool `json:"ok"`
}

type ledgerDiff struct {
	// Verdict is about which runs there are, their inputs and how they are counted.
	Verdict Verdict      `json:"verdict"`
	Matched int          `json:"matched"`
	OnlyA   []runRef     `json:"only_a"`
	OnlyB   []runRef     `json:"only_b"`
	Changed []changedRun `json:"changed"`
	// Uncompared are the counted runs that have no metrics to read, and whose files differ.
	Uncompared []runRef `json:"uncompared"`
	// Redacted counts, for each input whose digest redaction may change, the runs in which it did.
	Redacted map[string]int `json:"redacted,omitempty"`
}

type changedRun struct {
	A       runRef   `json:"a"`
	B       runRef   `json:"b"`
	Changes []change `json:"changes,omitempty"`
	Metrics []change `json:"metrics,omitempty"`
}

func (d *artifactDiff) Outcome() Verdict { return d.Verdict }

// Artifacts compares two artifacts, either of which may be a project. The names are for the reader.
func Artifacts(ctx context.Context, names [2]string, a, b *survey.Survey) (Diff, error) {
	ctx = analysis.ReadingOnce(ctx)
	var results [2]*result.Result
	var refs [2]artifactRef
	for i, s := range []*survey.Survey{a, b} {
		r, err := judge(ctx, s)
		if err != nil {
			return nil, err
		}
		results[i], refs[i] = r, artifactRef{names[i], s.ID.String(), s.Store.Facts.Redacted, r.Level.Supported, r.Level.Claimed, r.OK}
	}
	d := &artifactDiff{Subject: "artifacts", A: refs[0], B: refs[1], Numbers: Same, claims: len(results[0].Claims)}
	d.Files = append([]change{}, changes(contents(a), contents(b))...)
	d.compareRuns(pairRuns(newSide(a), newSide(b), d.redacted()))
	d.compareOutputs([2]*survey.Survey{a, b}, results)
	d.Claims = append([]change{}, d.unredacted(changes(claimWords(results[0]), claimWords(results[1])))...)
	d.Numbers = d.Numbers.and(verdict(len(d.Claims) == 0))
	if d.Verdict = verdict(a.ID == b.ID); a.ID == "" || b.ID == "" {
		d.Verdict = verdict(len(d.Files) == 0 && d.Runs.Verdict == Same && d.A.Supported == d.B.Supported)
	}
	d.Summary = d.summary()
	return d, ctx.Err()
}

func (d *artifactDiff) redacted() bool { return d.A.Redacted || d.B.Redacted }

// unredacted drops the changes that are only stand-ins.
func (d *artifactDiff) unredacted(all []change) []change {
	return where(all, func(c change) bool { return !d.redacted() || c.A == nil || c.B == nil || !alike(*c.A, *c.B) })
}

func contents(s *survey.Survey) manifest.Digests {
	files := manifest.DigestsOf(s.Files.Listing)
	for _, ref := range s.Store.Facts.References {
		files[ref.Kind+" "+ref.Name+" (by reference)"] = ref.Digest
	}
	return files
}

func claimWords(r *result.Result) map[string]string {
	words := map[string]string{}
	for _, c := range r.Claims {
		words[c.Name] = c.Verdict
		if c.Estimate != nil {
			words[c.Name] += fmt.Sprintf(", estimate %.10g", *c.Estimate)
		}
		if c.Low != nil && c.High != nil {
			words[c.Name] += fmt.Sprintf(" [%.4g, %.4g]", *c.Low, *c.High)
		}
	}
	return words
}

func (d *artifactDiff) compareRuns(p *pairing) {
	d.Runs = ledgerDiff{
		Matched: len(p.pairs), OnlyA: referAll(p.left[0]), OnlyB: referAll(p.left[1]),
		Changed: []changedRun{}, Uncompared: []runRef{}, Redacted: map[string]int{},
	}
	d.Runs.Verdict = verdict(len(p.left[0])+len(p.left[1]) == 0)
	d.Numbers = verdict(!slices.ContainsFunc(slices.Concat(p.left[0], p.left[1]), (*runs.Run).Usable))
	for _, pair := range p.pairs {
		a, b := pair[0], pair[1]
		c := changedRun{A: refer(a), B: refer(b), Changes: d.runChanges(a, b), Metrics: p.metricChanges(a, b)}
		if c.Metrics == nil && a.Usable() && logs(a) != logs(b) && !p.sides[0].hasMetrics(a) {
			d.Runs.Uncompared, d.Numbers = append(d.Runs.Uncompared, c.A), d.Numbers.and(Unknown)
		}
		if c.Changes != nil || c.Metrics != nil {
			d.Runs.Changed = append(d.Runs.Changed, c)
		}
		d.Runs.Verdict = d.Runs.Verdict.and(verdict(c.Changes == nil))
		d.Numbers = d.Numbers.and(verdict(c.Metrics == nil && a.Usable() == b.Usable()))
	}
}

// runChanges lists how a run differs from its match. Redaction gives a new
// digest to whatever held a name, so then only configs and seeds can be held to account.
func (d *artifactDiff) runChanges(a, b *runs.Run) []change {
	standing := func(r *runs.Run) map[string]string {
		return map[string]string{"labels": r.Setting(), "kind": r.Kind, "status": r.Status, "counted": sentence(": ", fmt.Sprint(r.Counted), r.Uncounted)}
	}
	all, inputsB := d.unredacted(changes(standing(a), standing(b))), maps.Collect(b.Inputs.All())
	for name, in := range a.Inputs.All() {
		other := inputsB[name]
		if in.Digest == other.Digest {
			continue
		}
		hashed := strings.HasPrefix(in.Digest, "sha256:") && strings.HasPrefix(other.Digest, "sha256:")
		inside := inputChanges(name, a, b)
		if d.redacted() && hashed && name != "seed" && (name != "config" && name != "environment" || d.unredacted(inside) == nil) {
			d.Runs.Redacted[name]++
			continue
		}
		if inside = d.unredacted(inside); inside == nil || !hashed {
			all = append(all, change{name, new(inputValues(a)[name]), new(inputValues(b)[name])})
			continue
		}
		for _, c := range inside {
			all = append(all, change{name + " " + c.Key, c.A, c.B})
		}
	}
	return all
}

func (d *artifactDiff) summary() string {
	if d.Verdict == Same {
		return "They are the same."
	}
	words := map[Verdict]string{
		Same: "the numbers are the same", Differs: "the numbers differ", Unknown: "no number that could be compared differs, but not all could be",
	}[d.Numbers]
	switch {
	case d.Runs.Verdict == Same && d.Numbers == Same:
		return "The runs and the numbers are the same."
	case d.Runs.Verdict == Same:
		return "The runs are the same; " + words + "."
	}
	return "The runs differ; " + words + "."
}

func (r artifactRef) write(p *page, label string) {
	var notes []string
	if r.Redacted {
		notes = append(notes, "redacted")
	}
	if !r.OK {
		notes = append(notes, "fails its checks")
	}
	p.row(label, r.Name, sentence("  ", short(r.ID), strings.Join(notes, ", ")))
}

func (d *artifactDiff) write(p *page) {
	d.A.write(p, "A")
	d.B.write(p, "B")
	p.row()
	d.writeFiles(p)
	d.Runs.write(p)
	writeOutputs(p, d.Tables)
	if len(d.Claims) > 0 {
		p.field("Claims", some(d.Claims, change.String)...)
	} else if d.claims > 0 {
		p.field("Claims", fmt.Sprintf("%d the same", d.claims))
	}
	arrow := func(a, b rlevel.Level) string {
		return strings.Join(slices.Compact([]string{string(a), string(b)}), " → ")
	}
	p.field("Level", "supported "+arrow(d.A.Supported, d.B.Supported)+", claimed "+arrow(d.A.Claimed, d.B.Claimed))
	p.heading(d.Summary)
}

func (d *artifactDiff) writeFiles(p *page) {
	if len(d.Files) == 0 {
		p.field("Files", "the author's files are the same")
		return
	}
	onlyA, onlyB := where(d.Files, func(c change) bool { return c.B == nil }), where(d.Files, func(c change) bool { return c.A == nil })
	p.field("Files", fmt.Sprintf("%d changed, %d only in A, %d only in B", len(d.Files)-len(onlyA)-len(onlyB), len(onlyA), len(onlyB)))
	p.field("", some(d.Files, fileChange)...)
}

func (l *ledgerDiff) write(p *page) {
	p.field("Runs", fmt.Sprintf("%d in both, of which %d changed; %d only in A, %d only in B", l.Matched, len(l.Changed), len(l.OnlyA), len(l.OnlyB)))
	p.field("", some(l.Changed, func(c changedRun) string {
		return c.A.Path + ": " + text.Some(some(slices.Concat(c.Changes, c.Metrics), change.String), 4)
	})...)
	p.field("", some(l.OnlyA, func(r runRef) string { return "only in A: " + r.String() })...)
	p.field("", some(l.OnlyB, func(r runRef) string { return "only in B: " + r.String() })...)
	if len(l.Uncompared) > 0 {
		p.field("", "not compared: "+text.Count(len(l.Uncompared), "run")+" with different files and no metrics to read, such as "+l.Uncompared[0].Path)
	}
	if len(l.Redacted) > 0 {
		p.field("", "taken as redaction: other digests for "+strings.Join(slices.Sorted(maps.Keys(l.Redacted)), ", "))
	}
}
