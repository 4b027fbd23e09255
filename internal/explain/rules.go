package explain

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/result"
	"github.com/artifact/artifact/internal/rlevel"
	"github.com/artifact/artifact/internal/survey"
	"github.com/artifact/artifact/internal/verify"
)

type rule struct {
	Subject  string           `json:"subject"`
	Code     string           `json:"code"`
	Severity finding.Severity `json:"severity"`
	Blocks   rlevel.Level     `json:"blocks,omitempty"`
	// It holds down only the confirmed level.
	Confirms bool `json:"confirms,omitempty"`
	// Only check and pack can find it.
	Local   bool   `json:"local,omitempty"`
	Summary string `json:"summary"`
	Remedy  string `json:"remedy"`
}

func ruleOf(c *verify.Check) *rule {
	return &rule{"finding", c.Code, c.Severity, c.Blocks, c.Confirms, c.Local, c.Summary, c.Remedy}
}

// Code explains a finding's code. It returns nil for a word that is none.
func Code(word string) Answer {
	if c := verify.Lookup(strings.ReplaceAll(strings.ToLower(word), "_", "-")); c != nil {
		return ruleOf(c)
	}
	return nil
}

// effect says what a finding does to a result.
func (r *rule) effect() string {
	parts := []string{string(r.Severity)}
	if r.Blocks.Valid() && r.Confirms {
		parts = append(parts, fmt.Sprintf("keeps %s from being confirmed", r.Blocks))
	} else if r.Blocks.Valid() {
		parts = append(parts, fmt.Sprintf("blocks %s", r.Blocks))
	}
	if r.Local {
		parts = append(parts, "in a project only")
	}
	return strings.Join(parts, ", ")
}

func (r *rule) write(p *page) {
	p.line("%s (%s)", r.Code, r.effect())
	p.field("Rule", r.Summary)
	p.field("Remedy", r.Remedy)
}

type levelAnswer struct {
	Subject string       `json:"subject"`
	Name    rlevel.Level `json:"name"`
	Meaning string       `json:"meaning"`
	// Rules are those that this level adds to the levels below.
	Rules []*rule `json:"rules"`
	// The rest is absent with no project or artifact.
	Level    *result.Levels    `json:"level,omitempty"`
	Blocking []finding.Finding `json:"blocking,omitzero"`
}

func explainLevel(ctx context.Context, s *survey.Survey, level rlevel.Level) (Answer, error) {
	a := &levelAnswer{Subject: "level", Name: level, Meaning: level.Meaning(), Rules: []*rule{}}
	for _, c := range verify.Checks() {
		if c.Blocks == level {
			a.Rules = append(a.Rules, ruleOf(c))
		}
	}
	if s == nil {
		return a, nil
	}
	r, err := judge(ctx, s)
	if err != nil {
		return nil, err
	}
	a.Level, a.Blocking = &r.Level, upTo(level, r.Obstacles)
	return a, nil
}

// upTo returns the obstacles to a level, the lowest first.
func upTo(level rlevel.Level, obstacles []finding.Finding) []finding.Finding {
	blocking := []finding.Finding{}
	for _, l := range rlevel.Ladder {
		if !level.Below(l) {
			blocking = append(blocking, where(obstacles, func(f finding.Finding) bool { return f.Blocks == l })...)
		}
	}
	return blocking
}

func (a *levelAnswer) write(p *page) {
	p.line("%s: %s", a.Name, a.Meaning)
	if a.Name == rlevel.R0 {
		p.heading("It needs")
	} else {
		p.heading("It needs the levels below, and")
	}
	for _, r := range a.Rules {
		p.field(r.Code, r.Summary)
	}
	if a.Level != nil {
		p.heading("Here: " + levelWords(*a.Level))
		writeBlocking(p, a.Name, a.Blocking)
	}
}

func levelWords(l result.Levels) string {
	return fmt.Sprintf("supported %s, confirmed %s without running code, claimed %s", l.Supported, l.Confirmed, l.Claimed)
}

// writeBlocking parts what the author has to mend from what a verifier has yet to see.
func writeBlocking(p *page, level rlevel.Level, blocking []finding.Finding) {
	unseen := func(f finding.Finding) bool { return f.Unchecked || verify.CheckOf(f).Confirms }
	writeFindings(p, "To support "+string(level), slices.DeleteFunc(slices.Clone(blocking), unseen))
	writeFindings(p, "To confirm it", where(blocking, unseen))
}

// worded gives findings that were never judged the severity and remedy of their checks.
func worded(found []finding.Finding) []finding.Finding {
	found = slices.Clone(found)
	for i, f := range found {
		found[i].Severity, found[i].Remedy = cmp.Or(f.Severity, verify.CheckOf(f).Severity), cmp.Or(f.Remedy, verify.CheckOf(f).Remedy)
	}
	return found
}

func writeFindings(p *page, title string, found []finding.Finding) {
	if len(found) == 0 {
		return
	}
	p.heading(title)
	for _, f := range found[:min(len(found), maxListed)] {
		if len(f.Paths) > 1 {
			f.Path += fmt.Sprintf(" and %d more", len(f.Paths)-1)
		}
		p.field(f.Code, f.Error(), f.Remedy)
	}
	if len(found) > maxListed {
		p.line("  and %d more", len(found)-maxListed)
	}
}
