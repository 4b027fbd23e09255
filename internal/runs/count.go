package runs

import (
	"cmp"
	"maps"
	"slices"

	"github.com/artifact/artifact/internal/config"
	"github.com/artifact/artifact/internal/manifest"
)

// An exclusion is one entry of exclude in the project file.
type exclusion struct {
	*Selector
	reason string
	used   bool
}

// count decides which runs are counted, and why each of the others is not.
func (l *Ledger) count(w *World) {
	l.exclude(w)
	l.settleOverlaps()
	l.dropRedone()
	var declared []*Run
	recipes := map[string][]*Run{}
	for _, r := range l.Runs {
		r.checkSegments()
		switch {
		case r.Uncounted != "":
		case r.RepeatOf() != "":
			declared = append(declared, r)
		case r.Kind != manifest.Research:
			r.Uncounted = manifest.OtherKind
		default:
			recipe := r.recipe()
			recipes[recipe] = append(recipes[recipe], r)
		}
	}
	for _, attempts := range recipes {
		choose(attempts)
	}
	l.dropCopies(w)
	for _, r := range declared {
		l.placeRepeat(r)
	}
}

func (l *Ledger) exclude(w *World) {
	exact := map[string]*exclusion{}
	var general []*exclusion
	for _, key := range slices.Sorted(maps.Keys(w.Project.Exclude)) {
		e := &exclusion{Selector: NewSelector(key), reason: w.Project.Exclude[key]}
		l.exclusions = append(l.exclusions, e)
		exact[e.pattern.Literal] = e
	}
	for _, r := range l.Runs {
		if e := cmp.Or(exact[r.Path], exact[r.Attempt]); e != nil {
			e.used, r.Uncounted, r.Reason, r.Of = true, manifest.Excluded, e.reason, ""
		}
	}
	for _, e := range l.exclusions {
		if !e.used {
			general = append(general, e)
		}
	}
	for _, r := range l.Runs {
		for _, e := range general {
			if e.Matches(r) {
				e.used, r.Uncounted, r.Reason, r.Of = true, manifest.Excluded, e.reason, ""
			}
		}
	}
}

// Mergeable reports whether another attempt with the same RunID is known to be the same experiment.
func (r *Run) Mergeable() bool { return r.Inputs.Config.Known() && r.Seeds != nil }

// Setting is the run's labels that its config and seed do not already hold.
func (r *Run) Setting() string {
	return spell(r.Labels, func(key string) bool {
		value, inConfig := config.Get(r.Config, key)
		_, nested := value.(map[string]any)
		return (!inConfig || nested) && !slices.Contains(r.SeedKeys, key)
	})
}

// recipe is equal for attempts of one experiment.
func (r *Run) recipe() string { return r.ID.String() + r.patch.String() + r.Setting() }

// choose counts the earliest finished attempt of a recipe.
func choose(attempts []*Run) {
	slices.SortStableFunc(attempts, func(a, b *Run) int {
		return cmp.Or(cmp.Compare(a.lateness(), b.lateness()), a.Started.Compare(b.Started), cmp.Compare(len(a.Path), len(b.Path)))
	})
	var first *Run
	copies := map[string]*Run{}
	for _, r := range attempts {
		content := ""
		if len(attempts) > 1 && r.Record == nil {
			content = r.content()
		}
		switch original := copies[content]; {
		case !r.Done():
			r.Uncounted = manifest.Unfinished
		case content != "" && original != nil:
			r.Uncounted, r.Of = manifest.Duplicate, original.Attempt
		case first != nil && r.Mergeable():
			r.Uncounted, r.Of, copies[content] = manifest.Repeat, first.Attempt, r
		default:
			r.Counted, first, copies[content] = true, cmp.Or(first, r), r
		}
	}
	for _, r := range attempts {
		if r.Uncounted == manifest.Unfinished && first != nil && r.Mergeable() {
			r.Uncounted, r.Of = manifest.Superseded, first.Attempt
		}
	}
}

// lateness puts found runs, which may have no time, before recorded ones.
func (r *Run) lateness() int {
	if r.Record == nil {
		return 0
	}
	return 1
}
