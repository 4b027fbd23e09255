// Package verify judges an artifact, or a project as it would be packed.
//
// It works in three steps. [Gather] reads what the checks need beyond the
// survey, and lets those look that need no more. [Evidence.Conclude] runs what
// was asked for, and lets the rest look. Then the findings give the levels.
// A [Check] only looks, and changes nothing.
package verify

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/result"
	"github.com/artifact/artifact/internal/rlevel"
	"github.com/artifact/artifact/internal/survey"
)

// Options says what to do beyond reading the files.
type Options struct {
	// Require is the level below which the result fails.
	Require rlevel.Level
	// Expect is the ID that the artifact must have, or its first 16 digits or more.
	Expect string
	// Snapshot stands in for what a project lacks.
	Snapshot *Snapshot
	ExecOptions
	DataOptions
	TrustOptions
}

// Evidence is all that the checks look at.
type Evidence struct {
	*survey.Survey
	Options Options
	// Gathered holds the faults met in gathering, in need of their checks' wording.
	Gathered []finding.Finding

	// outputs holds each report's packed files, by report.
	outputs   map[string][]*result.Output
	modelCard []byte
	execution execution
	repeats   repeats
	analysis  analysed
	trust     trust
}

// Artifact verifies the ZIP or folder at name.
func Artifact(ctx context.Context, name string, o Options) (*result.Result, error) {
	s, err := survey.Open(ctx, name)
	if err != nil {
		return Refusal(err, false)
	}
	defer s.Close()
	return Judge(ctx, s, o)
}

// Judge gathers the evidence on a survey and concludes.
func Judge(ctx context.Context, s *survey.Survey, o Options) (*result.Result, error) {
	e, err := Gather(ctx, s)
	if err != nil {
		return Refusal(err, s.Dir != "")
	}
	return e.Conclude(ctx, o)
}

// Gather reads and checks what follows from the artifact's own files. It runs none of them.
func Gather(ctx context.Context, s *survey.Survey) (*Evidence, error) {
	e := &Evidence{Survey: s}
	for _, gather := range []func(context.Context) error{e.readOutputs, e.readModelCard, e.proveSources, e.compareMetrics, e.compareRepeats, e.analyse} {
		if err := gather(ctx); err != nil {
			return nil, err
		}
	}
	e.Gathered = slices.Concat(e.Gathered, e.faultsOfRuns(), e.runChecks(false))
	return e, cmp.Or(ctx.Err(), s.Meter.Err())
}

// Conclude does what the options ask for, and judges.
func (e *Evidence) Conclude(ctx context.Context, o Options) (*result.Result, error) {
	e.Options = o
	if err := e.readReceipts(ctx); err != nil {
		return nil, err
	}
	// Code is not run from an artifact that is forged, or is not the one expected, nor without the logs.
	if o.Asked() && !e.forged() && !e.lacksLogs() {
		if err := e.execute(ctx); err != nil {
			return Refusal(err, e.Dir != "")
		}
	} else if (o.Fetch || len(o.Copies) > 0) && !e.forged() {
		if _, err := e.mounts(ctx); err != nil {
			return nil, err
		}
	}
	return e.judge(false), ctx.Err()
}

// Portable judges by what follows from the artifact alone, as a plain verify anywhere would.
func (e *Evidence) Portable() *result.Result { return e.judge(true) }

func (e *Evidence) forged() bool {
	return !e.isExpected() || finding.Any(e.Findings, "manifest-mismatch")
}

func (e *Evidence) note(f finding.Finding) { e.Gathered = append(e.Gathered, f) }

// Refusal returns the result for an error that is a fault of the artifact or
// project, and any other error as it is.
func Refusal(err error, author bool) (*result.Result, error) {
	damage, ok := errors.AsType[*survey.Damage](survey.AsDamage("", err))
	if !ok {
		return nil, err
	}
	r := newResult(author)
	r.ID, r.Findings, r.Exit = damage.ID.String(), Complete(damage.Findings), result.ExitFailed
	r.Obstacles = r.Findings
	return r, nil
}

func newResult(author bool) *result.Result {
	return &result.Result{
		Format: manifest.Format, Author: author,
		Level:   result.Levels{Claimed: rlevel.None, Supported: rlevel.None, Confirmed: rlevel.None},
		Reports: []*result.Report{}, Claims: []*result.Claim{}, Findings: []finding.Finding{},
	}
}
