package verify

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/result"
	"github.com/artifact/artifact/internal/rlevel"
	"github.com/artifact/artifact/internal/runs"
)

// A Check is one rule. `artifact explain CODE` and docs/findings.md come from it.
type Check struct {
	Code     string
	Severity finding.Severity
	// Blocks is the lowest level that a finding puts out of reach.
	Blocks rlevel.Level
	// Confirms marks a check of what this verifier saw. It holds down only the confirmed level.
	Confirms bool
	// Local marks a check that can fire only on the author's disk, and never on the artifact.
	Local bool
	// Summary states the rule, and Remedy says what to do when it is broken.
	Summary, Remedy string
	// Run looks at the evidence. It is nil where the fault shows while the evidence is gathered.
	Run func(*Pass)
	// Late marks a Run that needs the options, the receipts or what came of running code. It looks
	// for each result. The others see the files alone, and look once.
	Late bool
}

// Checks returns all the checks, in the order in which their findings are listed.
var Checks = sync.OnceValue(func() []*Check {
	return slices.Concat(
		fileChecks(), privacyChecks(), ledgerChecks(), escapeChecks(), inputChecks(), sourceChecks(), dataChecks(), lineageChecks(),
		reportChecks(), executionChecks(), repeatChecks(), claimChecks(), snapshotChecks(), receiptChecks(), replicationChecks(), levelChecks(), baselineChecks(),
	)
})

var checkIndex = sync.OnceValue(func() map[string]int {
	index := map[string]int{}
	for i, c := range Checks() {
		index[c.Code] = i
	}
	return index
})

// Lookup returns the check with that code, or nil.
func Lookup(code string) *Check {
	if i, ok := checkIndex()[code]; ok {
		return Checks()[i]
	}
	return nil
}

// CheckOf returns a finding's check. One that has none is as grave as can be.
func CheckOf(f finding.Finding) *Check {
	return cmp.Or(Lookup(f.Code), &Check{Code: f.Code, Severity: finding.Error, Blocks: rlevel.R0})
}

// A Pass is one check's look at the evidence.
type Pass struct {
	*Evidence
	// Counted are the counted runs.
	Counted []*runs.Run

	holes []hole
	check *Check
	found []finding.Finding
}

func newPass(e *Evidence) *Pass {
	return &Pass{Evidence: e, Counted: e.Ledger.Counted(), holes: findHoles(e.Ledger)}
}

// Fault reports a finding of this check. The result may be filled in further until the next call.
func (p *Pass) Fault(path, format string, args ...any) *finding.Finding {
	p.found = append(p.found, finding.New(p.check.Code, path, format, args...))
	return &p.found[len(p.found)-1]
}

// FaultRuns reports one finding for several runs, if there are any. It bears on the reports that rest on them.
func (p *Pass) FaultRuns(of []*runs.Run, format string, args ...any) *finding.Finding {
	if len(of) == 0 {
		return new(finding.Finding)
	}
	f := p.Fault(of[0].Path, format, args...)
	scope(f, of)
	return f
}

func scope(f *finding.Finding, of []*runs.Run) {
	for _, r := range of {
		f.Runs, f.Paths = append(f.Runs, r.Attempt), append(f.Paths, r.Path)
	}
}

// where returns the runs for which a test holds.
func where[T any](all []T, test func(T) bool) (some []T) {
	for _, r := range all {
		if test(r) {
			some = append(some, r)
		}
	}
	return some
}

// Complete gives findings their checks' wording, makes one of those that say the same, and sorts them.
func Complete(found []finding.Finding) []finding.Finding {
	for i := range found {
		f := &found[i]
		c := CheckOf(*f)
		f.Severity, f.Remedy, f.Blocks = cmp.Or(f.Severity, c.Severity), cmp.Or(f.Remedy, c.Remedy), cmp.Or(f.Blocks, c.Blocks)
	}
	weight := func(f finding.Finding) int {
		if f.Code == contradicted {
			return -1
		}
		return slices.Index([]finding.Severity{finding.Error, finding.Gap, finding.Warning}, f.Severity)
	}
	slices.SortStableFunc(found, func(a, b finding.Finding) int {
		return cmp.Or(weight(a)-weight(b), checkIndex()[a.Code]-checkIndex()[b.Code],
			strings.Compare(a.Path, b.Path), a.Line-b.Line, strings.Compare(a.Message, b.Message))
	})
	return group(found)
}

// group makes one finding, with all their paths and runs, of those that say the same.
func group(found []finding.Finding) []finding.Finding {
	type key struct {
		code, message, remedy, report string
		severity                      finding.Severity
		blocks                        rlevel.Level
		line                          int
		scoped, unchecked             bool
	}
	grouped, first := []finding.Finding{}, map[key]int{}
	for _, f := range found {
		k := key{f.Code, f.Message, f.Remedy, f.Report, f.Severity, f.Blocks, f.Line, f.Runs != nil, f.Unchecked}
		if f.Paths == nil {
			f.Paths = []string{f.Path}
		}
		if i, ok := first[k]; ok {
			grouped[i].Paths, grouped[i].Runs = append(grouped[i].Paths, f.Paths...), append(grouped[i].Runs, f.Runs...)
		} else {
			f.Paths, f.Runs = slices.Clone(f.Paths), slices.Clone(f.Runs)
			first[k], grouped = len(grouped), append(grouped, f)
		}
	}
	for i := range grouped {
		f := &grouped[i]
		slices.Sort(f.Runs)
		if f.Runs, f.Paths = slices.Compact(f.Runs), slices.Compact(f.Paths); len(f.Paths) < 2 {
			f.Paths = nil
		}
	}
	return grouped
}

// Warn adds a warning to a finished result.
func Warn(r *result.Result, f finding.Finding) {
	r.Findings = append(r.Findings, Complete([]finding.Finding{f})...)
}

func among(f finding.Finding, checks []*Check) bool {
	return slices.ContainsFunc(checks, func(c *Check) bool { return c.Code == f.Code })
}
